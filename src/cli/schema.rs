//! `opseq schema`: prints a JSON Schema.

use std::process::ExitCode;

use super::{Outcome, output};
use crate::{record, spec};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq schema > opseq.schema.json
  opseq schema results")]
pub struct Arguments {
    #[arg(value_enum, default_value_t)]
    of: Subject,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Subject {
    /// A spec, for editors and validators
    #[default]
    Spec,
    /// What `run --format json` prints
    Results,
}

pub fn run(arguments: Arguments) -> Outcome {
    let schema = match arguments.of {
        Subject::Spec => spec::schema(),
        Subject::Results => schemars::schema_for!(record::Results),
    };
    output::print(|out| writeln!(out, "{:#}", schema.as_value()))?;
    Ok(ExitCode::SUCCESS)
}
