//! `opseq compare`: the regression gate.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::report::load;
use super::{Outcome, output};
use crate::record::{Results, without_absolute_paths};
use crate::report::{self, Comparison, Format, Run, Style, text};

const REGRESSION: u8 = 3;

#[derive(clap::Args)]
#[command(after_help = "\
Exits with 3 if a case is slower, newly failing or missing; else with 2 if no case of NEW ran,
or all of OLD were unsupported. Runs in different cache modes are refused with 2.

Examples:
  opseq compare main.jsonl branch.jsonl
  opseq compare main.jsonl branch.jsonl --threshold 10% --format markdown")]
pub struct Arguments {
    /// The results to compare against
    old: PathBuf,
    /// The results to judge
    new: PathBuf,
    /// The least change that counts, as 5% or 0.05
    #[arg(long, value_name = "PERCENT", default_value = "5%", value_parser = share, allow_hyphen_values = true)]
    threshold: f64,
    /// What standard output gets
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut old = load(&arguments.old)?;
    let mut new = load(&arguments.new)?;
    if arguments.format.is_for_sharing() {
        old.make_shareable();
        new.make_shareable();
    }
    let old = named(&arguments.old, &old);
    let new = named(&arguments.new, &new);
    let comparison = Comparison::new(old, new, arguments.threshold)?;
    let style = Style::for_stdout(false);
    output::print(|out| report::write_comparison(out, &comparison, arguments.format, &style))?;
    Ok(if comparison.regressed() { ExitCode::from(REGRESSION) } else { ExitCode::SUCCESS })
}

/// Warns if the file holds only a part of its run: what the old one lacks would pass as new.
fn named<'a>(path: &Path, results: &'a Results) -> Run<'a> {
    let name = path.display().to_string();
    let saved = results.cases.len();
    if let Some(planned) = results.header.planned.filter(|planned| saved < *planned) {
        let name = text::line(&name);
        output::warn(format_args!("{name} has only {saved} of its run's {planned} cases"));
    }
    Run { name: without_absolute_paths(&name), results }
}

/// A bare number is a share below 1, and a percentage from there up.
fn share(text: &str) -> Result<f64, String> {
    let percentage = text.trim().strip_suffix('%');
    match percentage.unwrap_or(text).trim().parse::<f64>() {
        Ok(value @ 0.0..1.0) if percentage.is_none() => Ok(value),
        Ok(value @ 0.0..f64::INFINITY) => Ok(value / 100.0),
        _ => Err("write a percentage that is not negative, such as 5%".into()),
    }
}
