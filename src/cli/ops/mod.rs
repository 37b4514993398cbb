//! `opseq ops`: the catalogue, or one op's formula, keys and implementations.

mod description;
mod implementations;
mod markdown;
mod terminal;

use std::process::ExitCode;

use description::Description;

use super::{Outcome, Refusal, output};
use crate::ops::{self, CATALOGUE, Entry};
use crate::report::write_json;
use crate::spec::{NodeId, unknown_op};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq ops
  opseq ops gemm
  opseq ops softmax --samples > samples.yaml && opseq run samples.yaml --check-only")]
pub struct Arguments {
    /// The op to describe; all are listed when none is named
    name: Option<String>,
    /// What standard output gets
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Print specs of small, awkward cases, which test a device or an implementation
    #[arg(long, conflicts_with = "format")]
    samples: bool,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For a terminal
    #[default]
    Table,
    /// A manual page
    #[value(alias = "md")]
    Markdown,
    /// For programs
    Json,
}

pub fn run(arguments: Arguments) -> Outcome {
    let named = arguments.name.as_deref().map(find).transpose()?;
    if arguments.samples {
        let entries = named.map_or(CATALOGUE, std::slice::from_ref);
        let samples: Vec<_> = entries.iter().map(|entry| entry.samples).collect();
        output::print(|out| out.write_all(samples.join("---\n").as_bytes()))?;
    } else if let Some(entry) = named {
        let implementations = implementations::on_this_machine(entry)?;
        let op = Description { implementations, ..Description::of(entry) };
        output::print(|out| match arguments.format {
            Format::Table => terminal::op(out, &op),
            Format::Markdown => markdown::op(out, &op),
            Format::Json => write_json(out, &op),
        })?;
    } else {
        let ops: Vec<_> = CATALOGUE.iter().map(Description::of).collect();
        output::print(|out| match arguments.format {
            Format::Table => terminal::catalogue(out, &ops),
            Format::Markdown => markdown::catalogue(out, &ops),
            Format::Json => write_json(out, &ops),
        })?;
    }
    Ok(ExitCode::SUCCESS)
}

fn find(name: &str) -> Result<&'static Entry, Refusal> {
    let unknown = || unknown_op(NodeId::NONE, &name.escape_debug().to_string(), &[]);
    ops::find(name).ok_or_else(|| unknown().to_string().into())
}
