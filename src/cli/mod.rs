//! The command line, one file a command.

mod compare;
mod compile;
mod completions;
mod devices;
mod escaping;
mod expand;
mod import;
mod init;
mod inputs;
mod ops;
mod output;
mod peaks;
mod profiling;
mod progress;
mod report;
mod run;
mod schema;
mod sources;
mod suites;
mod validate;
mod winners;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Sweeps, checks, times and compares sequences of tensor ops.
#[derive(Parser)]
#[command(name = "opseq", version)]
#[command(after_help = "\
Examples:
  opseq init
  opseq run bench.yaml --out before.jsonl
  opseq report before.jsonl --format html > report.html
  opseq compare before.jsonl after.jsonl")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Say on standard error which libraries were tried, and why each declined
    #[arg(long, short, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write a starter spec in this folder
    Init(init::Arguments),
    /// Expand, check, time and compare
    Run(Box<run::Arguments>),
    /// Check every case of some specs; needs no device and runs no user code
    Validate(validate::Arguments),
    /// List the ready-made specs, which `run @NAME` runs
    Suites(suites::Arguments),
    /// Print another tool's file, or a suite, as a spec
    Import(import::Arguments),
    /// List the cases with their FLOPs, bytes and memory; needs no device
    Expand(expand::Arguments),
    /// Show saved results, merging several files
    Report(report::Arguments),
    /// Compare two results files, and exit with 3 on a regression
    Compare(compare::Arguments),
    /// Write out the specs and kernels that a results file keeps, to run them again
    Sources(sources::Arguments),
    /// Compile every kernel that a spec would run, with no GPU
    Compile(compile::Arguments),
    /// List the devices and libraries found, and how to get those missing
    Devices(devices::Arguments),
    /// List the ops, or show one's formula, keys and implementations
    Ops(ops::Arguments),
    /// Print a JSON Schema
    Schema(schema::Arguments),
    /// List or export the tuning values and algorithms that searches have chosen
    Winners(winners::Arguments),
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

/// Bad input or usage: the text follows `error: ` on standard error, and the exit status is 2.
#[derive(Debug)]
struct Refusal(String);

impl<E: std::fmt::Display> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

type Outcome = Result<ExitCode, Refusal>;

fn dispatch(command: Command) -> Outcome {
    match command {
        Command::Run(arguments) => run::run(*arguments),
        Command::Compile(arguments) => compile::run(arguments),
        Command::Devices(arguments) => devices::run(arguments),
        Command::Winners(arguments) => winners::run(arguments),
        Command::Ops(arguments) => ops::run(arguments),
        Command::Validate(arguments) => validate::run(arguments),
        Command::Expand(arguments) => expand::run(arguments),
        Command::Schema(arguments) => schema::run(arguments),
        Command::Import(arguments) => import::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Suites(arguments) => suites::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Sources(arguments) => sources::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
    }
}

/// The command line. It is public only for the binary's sake.
pub fn main() -> ExitCode {
    crate::serve_if_worker();
    let Cli { command, verbose } = Cli::parse_from(crate::process::arguments());
    if verbose {
        crate::process::log_verbosely();
    }
    dispatch(command).unwrap_or_else(|Refusal(text)| {
        output::note(format_args!("error: {text}"));
        ExitCode::from(2)
    })
}
