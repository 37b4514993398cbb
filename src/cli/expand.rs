//! `opseq expand`: lists the cases with their cost, with no device.

use std::io;
use std::process::ExitCode;

use indexmap::IndexSet;
use rayon::prelude::*;

use super::inputs::Inputs;
use super::{Outcome, output};
use crate::plan::{Case, Implementation, Plan, Step};
use crate::report::{ListFormat, ListedCase, ListedStep, Listing, text};
use crate::spec::Diagnostic;

/// The rows that are made in parallel before they are written: this many, or about this much text.
const BATCH_ROWS: usize = 2048;
const BATCH_BYTES: usize = 4 << 20;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq expand spec.yaml
  opseq expand spec.yaml --set dtype=f16,bf16 --format csv")]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// What standard output gets
    #[arg(long, value_enum, default_value_t)]
    format: ListFormat,
}

pub fn run(arguments: Arguments) -> Outcome {
    let plan = arguments.inputs.plan()?;
    let mut warnings = IndexSet::new();
    let mut planned = Ok(());
    output::print(|out| {
        write(out, &plan, arguments.format, &mut warnings).map(|outcome| planned = outcome)
    })?;
    warnings.iter().for_each(|warning| output::warn(text::line(warning)));
    planned?;
    Ok(ExitCode::SUCCESS)
}

fn write(
    out: &mut dyn io::Write,
    plan: &Plan,
    format: ListFormat,
    warnings: &mut IndexSet<String>,
) -> io::Result<Result<(), Diagnostic>> {
    let specs: Vec<_> = plan.specs().iter().map(|spec| (&spec.record, &spec.axes[..])).collect();
    let (mut listing, opening) = Listing::start(format, &specs);
    out.write_all(opening.as_bytes())?;
    for spec in plan.specs() {
        out.write_all(listing.heading(&spec.record.name, &spec.axes, &spec.cases).as_bytes())?;
        let row = |index| {
            plan.case(index).map(|case| (listing.row(&listed(index, &case)), case.warnings))
        };
        let mut batch = spec.cases.start..spec.cases.start + 1;
        let mut longest = 1;
        while !batch.is_empty() {
            let rows: Vec<_> = match batch.clone().into_par_iter().map(row).collect() {
                Ok(rows) => rows,
                Err(diagnostic) => return Ok(Err(diagnostic)),
            };
            for (row, more) in rows {
                out.write_all(row.as_bytes())?;
                warnings.extend(more);
                longest = longest.max(row.len());
            }
            let size = (BATCH_BYTES / longest).clamp(1, BATCH_ROWS);
            batch = batch.end..spec.cases.end.min(batch.end + size);
        }
    }
    out.write_all(listing.closing().as_bytes()).map(Ok)
}

fn listed(index: usize, case: &Case) -> ListedCase<'_> {
    ListedCase {
        index,
        spec: &case.spec,
        problem: &case.problem,
        weight: case.weight,
        params: &case.params,
        warnings: &case.warnings,
        flops: case.flops(),
        bytes: case.bytes(),
        memory: case.memory() as u64,
        steps: case.steps().map(listed_step).collect(),
    }
}

fn listed_step(step: &Step) -> ListedStep<'_> {
    let message = match &step.implementation {
        Implementation::Declined(reason) => Some(reason.as_str()),
        _ => None,
    };
    let Step { name, work, setup, flops, bytes, .. } = step;
    ListedStep { name, op: work.op_name(), setup: *setup, flops: *flops, bytes: *bytes, message }
}
