//! `opseq import`: prints another tool's file as a spec.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{Outcome, Refusal, output};
use crate::import::{Format, Imported, Options, Source};
use crate::plan::{Overrides, Plan};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq import sequence.yaml
  opseq import hipblaslt.log -o workload.yaml")]
pub struct Arguments {
    /// Another tool's file; `-` reads standard input
    input: PathBuf,

    /// Writes the spec to this file
    #[arg(short, long, value_name = "FILE", alias = "out")]
    output: Option<PathBuf>,

    #[command(flatten)]
    reading: Reading,
}

/// How to read inputs that are not specs. Every command that takes an input has these flags.
#[derive(clap::Args)]
pub struct Reading {
    /// The input's format, which is otherwise recognised by its content
    #[arg(long, value_name = "FORMAT")]
    from: Option<Format>,

    /// Makes one sequence of a log's calls, in place of a weighted case for each distinct call
    #[arg(long)]
    keep_order: bool,
}

impl Reading {
    /// Reads an input of any format, and says what of it was left out.
    pub fn read(&self, path: &Path) -> Result<(Format, Imported), Refusal> {
        let source = Source::open(path)?;
        let format = self.from.map_or_else(|| Format::of(&source), Ok)?;
        let imported = format.read(source, &Options { keep_order: self.keep_order })?;
        imported.report.iter().for_each(output::note);
        Ok((format, imported))
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let (format, imported) = arguments.reading.read(&arguments.input)?;
    if format == Format::Spec {
        let path = imported.spec.path.display().to_string();
        return Err(match Plan::new(vec![imported.spec], &Overrides::default()) {
            Ok(_) => format!("{path} is a spec already: `opseq run` takes it as it is"),
            Err(_) => format!(
                "{path} is in no format that opseq recognises; `opseq import --help` lists them, \
                 and --from names one"
            ),
        }
        .into());
    }
    for warning in &imported.warnings {
        output::note(format_args!("warning: {warning}"));
    }
    match &arguments.output {
        Some(path) if is_same_file(path, &arguments.input) => {
            return Err(format!("{} is the input; give -o another name", path.display()).into());
        }
        Some(path) => std::fs::write(path, &imported.spec.text)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?,
        None => output::print(|stdout| stdout.write_all(imported.spec.text.as_bytes()))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
