//! `opseq validate`: checks every case of some specs, with no device.

use std::process::ExitCode;

use super::inputs::Inputs;
use super::{Outcome, output};
use crate::report::text;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq validate bench.yaml
  opseq validate bench.yaml --set tokens=1,4096")]
pub struct Arguments {
    #[command(flatten)]
    inputs: Inputs,
}

pub fn run(arguments: Arguments) -> Outcome {
    let plan = arguments.inputs.plan()?;
    output::print(|out| {
        plan.specs().iter().try_for_each(|spec| {
            let name = spec.record.name.replace(char::is_control, " ");
            writeln!(out, "{name}: ok, {}", text::counted(spec.cases.len(), "case"))
        })
    })?;
    Ok(ExitCode::SUCCESS)
}
