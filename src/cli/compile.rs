//! `opseq compile`: compiles a spec's kernels for a GPU, without one.

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use comfy_table::{CellAlignment, Table, presets};
use indexmap::IndexMap;
use rayon::prelude::*;

use super::inputs::Inputs;
use super::{Outcome, Refusal, output};
use crate::backends::{Error, Resources, Target};
use crate::kernel::{Arg, Code, Kernel, Limits};
use crate::plan::{Case, Implementation, Plan, Problem, Step, UserKernel};
use crate::record::{Params, assignments};
use crate::report::text;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq compile examples/mlp.yaml --target cuda:sm_90
  opseq compile examples/mlp.yaml --target hip:gfx942
  opseq compile sgemm.yaml --target cuda:sm_80 --set size=4096 --variants 3")]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
    /// The GPU to compile for, such as cuda:sm_90 or hip:gfx942
    #[arg(long, value_name = "BACKEND:ARCHITECTURE")]
    target: String,
    /// Compiles at most N variants of each kernel, which differ in types, tile sizes and such
    #[arg(long, value_name = "N")]
    variants: Option<NonZeroUsize>,
}

/// A kernel, with the first place that runs it.
struct Use {
    kernel: Kernel,
    implementation: String,
    /// Empty unless it is a tuned kernel's candidate.
    tuning: Params,
    step: String,
    case: usize,
}

impl Use {
    /// Its tuning values, where it stands for `count` variants.
    fn variants(&self, count: usize) -> String {
        let values = assignments(&self.tuning, " ");
        match count {
            1 => values,
            _ if values.is_empty() => format!("{count} variants"),
            _ => format!("{values} and {} more", count - 1),
        }
    }
}

type Compiled = Result<Resources, Error>;

pub fn run(arguments: Arguments) -> Outcome {
    let plan = arguments.inputs.plan()?;
    let target = Target::named(&arguments.target)?;
    let limits = target.limits();
    crate::backends::prune_cache();
    let all = distinct_kernels(&plan, &limits)?;
    let total = all.len();
    let uses = some_variants(all, arguments.variants.unwrap_or(NonZeroUsize::MAX).get());
    let of_total = if uses.len() < total { format!("{} of ", uses.len()) } else { String::new() };
    let results: Vec<_> = uses.par_iter().map(|used| target.compile(&used.kernel)).collect();
    output::print(|out| {
        writeln!(out, "{of_total}{} for {}", text::counted(total, "kernel"), target.description())?;
        if uses.is_empty() { Ok(()) } else { writeln!(out, "{}", table(&uses, &results)) }
    })?;

    // A typo in one source fails every variant and every case that uses it, in the same words.
    let mut remarks = IndexMap::new();
    for (used, result) in uses.iter().zip(&results) {
        let error = result.as_ref().err().map(|e| (e.status().is_failure(), e.to_string()));
        let oversize = oversize(&used.kernel, &limits).map(|message| (false, message));
        for remark in error.into_iter().chain(oversize) {
            remarks.entry((&used.implementation, remark)).or_insert((used, 0)).1 += 1;
        }
    }
    for ((_, (is_failure, message)), (used, count)) in &remarks {
        let level = if *is_failure { "error" } else { "warning" };
        let Use { implementation, step, case, .. } = used;
        let variants = match used.variants(*count) {
            variants if variants.is_empty() => variants,
            variants => format!(" ({variants})"),
        };
        let place = format!("{implementation}{variants}, step {step} of case {case}");
        output::note(text::lines(&format!("{level}: {place}:\n{message}")));
    }
    let has_failed = remarks.keys().any(|(_, (is_failure, _))| *is_failure);
    let is_all_declined = !results.is_empty() && results.iter().all(Result::is_err);
    Ok(ExitCode::from(u8::from(has_failed || is_all_declined)))
}

/// Why a kernel could not be launched, although it may compile.
fn oversize(kernel: &Kernel, limits: &Limits) -> Option<String> {
    let threads = kernel.block_threads();
    let most = limits.block_threads;
    (threads > most)
        .then(|| format!("a block of {threads} threads cannot be launched; the limit is {most}"))
}

fn distinct_kernels(plan: &Plan, limits: &Limits) -> Result<Vec<Use>, Refusal> {
    let mut uses: IndexMap<(Code, Vec<Discriminant<Arg>>, bool), Use> = IndexMap::new();
    for index in 0..plan.len() {
        let case = plan.case(index)?;
        for step in case.steps() {
            let implementation = match &step.implementation {
                Implementation::Kernel(user) => &user.name,
                Implementation::Tuned(space) => &space.name,
                _ => "builtin",
            };
            for (kernel, tuning) in kernels_of(step, &case, limits)? {
                let kinds = kernel.args.iter().map(discriminant).collect();
                let key = (kernel.code.clone(), kinds, oversize(&kernel, limits).is_some());
                let implementation = implementation.into();
                let step = step.name.clone();
                let used = Use { kernel, implementation, tuning, step, case: index };
                uses.entry(key).or_insert(used);
            }
        }
    }
    Ok(uses.into_values().collect())
}

/// Up to `most` uses of each kernel, evenly spread over those that it has, in their order.
fn some_variants(uses: Vec<Use>, most: usize) -> Vec<Use> {
    let mut of_kernel: IndexMap<_, Vec<usize>> = IndexMap::new();
    for (index, used) in uses.iter().enumerate() {
        let code = &used.kernel.code;
        // Several kernels may share a file. A user's is known by its name, since its entry may be tuned.
        let name = code.source.language.map_or(&code.entry, |_| &used.implementation);
        of_kernel.entry((&code.source.text, name)).or_default().push(index);
    }
    let spread = |indices: Vec<usize>| {
        let count = most.min(indices.len());
        (0..count).map(move |nth| indices[(2 * nth + 1) * indices.len() / (2 * count)])
    };
    let chosen: HashSet<usize> = of_kernel.into_values().flat_map(spread).collect();
    let numbered = uses.into_iter().enumerate();
    numbered.filter(|(index, _)| chosen.contains(index)).map(|(_, used)| used).collect()
}

/// Includes the portable kernels that would run if a library declined the step.
fn kernels_of(step: &Step, case: &Case, limits: &Limits) -> Result<Vec<(Kernel, Params)>, Refusal> {
    let launches = |user: &UserKernel, values: Params| -> Vec<_> {
        user.launches().map(|launch| (launch.clone(), values.clone())).collect()
    };
    match &step.implementation {
        python if python.is_python() => Ok(Vec::new()),
        Implementation::Kernel(user) => Ok(launches(user, Params::new())),
        Implementation::Tuned(space) => {
            let of_point = |point| launches(&space.kernel(point), space.values(point));
            Ok(space.candidates.iter().flat_map(|candidate| of_point(candidate.point)).collect())
        }
        Implementation::Declined(_) | Implementation::Library { from_variable: false, .. } => {
            Ok(Vec::new())
        }
        _ => {
            let problem = Problem::of(step, &case.buffers)?;
            let op = problem.op.as_ref().filter(|_| !problem.runs_nothing());
            let kernels = op.into_iter().flat_map(|op| op.kernels(&problem.out, limits).kernels);
            Ok(kernels.map(|kernel| (kernel, Params::new())).collect())
        }
    }
}

/// Variants that fail in the same words share a row.
fn table(uses: &[Use], results: &[Compiled]) -> String {
    let mut rows = IndexMap::new();
    for (index, (used, result)) in uses.iter().zip(results).enumerate() {
        let outcome = result.as_ref().map(|_| index).map_err(Error::to_string);
        rows.entry((&used.implementation, outcome)).or_insert((used, result, 0)).2 += 1;
    }
    let has_variants = rows.values().any(|(used, _, count)| !used.variants(*count).is_empty());
    let mut names = vec!["impl", "kernel", "step"];
    names.extend(has_variants.then_some("variant"));
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(names.iter().chain(&["case", "registers", "spills", "stack", "shared"]));
    for (used, result, count) in rows.into_values() {
        let cells =
            [&used.implementation, &used.kernel.code.entry, &used.step, &used.variants(count)];
        let mut row: Vec<_> = cells[..names.len()].iter().map(|cell| text::line(cell)).collect();
        row.push(used.case.to_string());
        match result {
            // Only a kernel that opseq compiles for the device has such figures.
            Ok(Resources { registers: 0, .. }) => {}
            Ok(resources) => {
                let shared_bytes = resources.shared_bytes.saturating_add(used.kernel.shared_bytes);
                let bytes = [resources.spill_bytes, resources.stack_bytes, shared_bytes];
                row.push(resources.registers.to_string());
                row.extend(bytes.map(|bytes| format!("{bytes} B")));
            }
            Err(error) => row.push(error.status().to_string()),
        }
        table.add_row(row);
    }
    for column in table.column_iter_mut().skip(names.len()) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    table.trim_fmt()
}
