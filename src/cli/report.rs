//! `opseq report`: shows saved results.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{Outcome, Refusal, output};
use crate::api::store;
use crate::files::{self, Kind, Writer};
use crate::record::{self, Metric, Results};
use crate::report::{self, Format, Style};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq report results.jsonl --steps
  opseq report shard-*.jsonl --format markdown
  opseq report h100.jsonl mi300.jsonl --compare device")]
pub struct Arguments {
    /// Files written by `run --out` or `run --format json`; several are merged
    #[arg(required = true)]
    results: Vec<PathBuf>,
    /// What standard output gets
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Add each step's time, share, implementation and error
    #[arg(long)]
    steps: bool,
    /// The axis whose values become columns
    #[arg(long, value_name = "AXIS")]
    compare: Option<String>,
    /// The value that the others are compared with
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    baseline: Option<String>,
    /// The rate beside each time [default: the one that bounds the case]
    #[arg(long, value_enum)]
    metric: Option<Metric>,
    /// Also write the timeline of each case's steps and kernels, for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Puts the specs and kernels into the page or the JSON, which otherwise hold only their hashes
    #[arg(long)]
    embed_sources: bool,
    /// Lets --trace replace a file that is no trace
    #[arg(long)]
    overwrite: bool,
}

pub fn run(arguments: Arguments) -> Outcome {
    let named = |path: &PathBuf| Ok((path.display().to_string(), load(path)?));
    let files = arguments.results.iter().map(named).collect::<Result<_, Refusal>>()?;
    let (mut results, warnings) = report::merge(files).ok_or("name a results file")?;
    let compare = arguments.compare.as_deref();
    report::choose_layouts(&mut results, compare, arguments.baseline.as_deref())?;
    report::choose_metric(&mut results, arguments.metric);
    if arguments.embed_sources {
        store::embed(&mut results.header)?;
    } else if arguments.format.is_for_sharing() {
        results.make_shareable();
    }
    if let Some(path) = &arguments.trace {
        Writer::new(arguments.results.clone(), arguments.overwrite).claim(path, Kind::Trace)?;
        save_trace(path, &results)?;
    }
    let style = Style::for_stdout(arguments.steps);
    output::print(|out| report::write(out, &results, arguments.format, &style))?;
    warnings.iter().for_each(output::warn);
    Ok(ExitCode::SUCCESS)
}

pub fn save_trace(path: &Path, results: &Results) -> Result<(), String> {
    files::write_whole(path, |out| report::write_trace(out, results)).map(drop).map_err(|error| {
        format!("cannot write {}: {error}; choose another --trace", path.display())
    })
}

/// Reads a results file, warning if its run was cut short.
pub fn load(path: &Path) -> Result<Results, Refusal> {
    let saved = record::read_saved(path)?;
    saved.warning.iter().for_each(output::warn);
    if let Some(line) = saved.cut_off_line {
        output::warn(format_args!(
            "{}:{line}: the last line is cut off and is left out; `opseq run --resume` finishes the run",
            path.display()
        ));
    }
    Ok(saved.results)
}
