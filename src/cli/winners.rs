//! `opseq winners`: what earlier searches chose, for people and for builds.

use std::io::{self, Write};
use std::process::ExitCode;

use comfy_table::{Table, presets};
use indexmap::IndexMap;
use serde_json::Value;

use super::{Outcome, output};
use crate::record::{assignments, label};
use crate::report::text;
use crate::supervisor::{Winner, stored_winners};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq winners
  opseq winners tiled --format c > tiles.h
  opseq winners tiled --format cmake > tiles.cmake")]
pub struct Arguments {
    /// Only those of this user kernel or library
    name: Option<String>,
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    /// A header of macros
    C,
    /// A file of variables to `include()`
    Cmake,
}

pub fn run(arguments: Arguments) -> Outcome {
    let wanted = stored_winners()
        .into_iter()
        .filter(|winner| arguments.name.as_ref().is_none_or(|name| *name == winner.name));
    // After an edit or an upgrade there are several for one shape, and the latest stands.
    let mut winners: IndexMap<String, Winner> =
        wanted.map(|winner| (prefix(&winner), winner)).collect();
    winners.sort_keys();
    if winners.is_empty() {
        let of_what = arguments.name.map(|name| format!(" for `{name}`")).unwrap_or_default();
        return Err(format!(
            "no search{of_what} has finished; run a spec with `tune:` or `algo: best` first"
        )
        .into());
    }
    output::print(|out| match arguments.format {
        Format::Table => writeln!(out, "{}", table(winners.values())),
        Format::Json => writeln!(
            out,
            "{}",
            serde_json::to_string_pretty(&winners.values().collect::<Vec<_>>())?
        ),
        Format::C => {
            writeln!(out, "// Tuning values that opseq measured.\n#pragma once")?;
            definitions(out, &winners, |name, value| format!("#define {name} {}", c_value(value)))
        }
        Format::Cmake => {
            writeln!(out, "# Tuning values that opseq measured.")?;
            definitions(out, &winners, |name, value| format!("set({name} {})", cmake_value(value)))
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

fn shapes(winner: &Winner) -> String {
    let shape = |sizes: &[usize]| sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
    let inputs = winner.inputs.iter().filter(|input| !input.shape.is_empty());
    inputs
        .map(|input| format!("{} {}", input.dtype, shape(&input.shape)))
        .collect::<Vec<_>>()
        .join(" ")
}

fn identifier(text: &str) -> String {
    let name: String = text
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' })
        .collect();
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("K{name}") } else { name }
}

fn prefix(winner: &Winner) -> String {
    identifier(format!("{} {} {}", winner.name, winner.architecture, shapes(winner)).trim())
}

fn table<'a>(winners: impl Iterator<Item = &'a Winner>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(["impl", "device", "inputs", "µs", "winner"]);
    for winner in winners {
        let values = assignments(&winner.values, " ");
        let time = winner.time_us.map(|time| format!("{time:.2}")).unwrap_or_default();
        table.add_row(
            [&winner.name, &winner.device, &shapes(winner), &time, &values]
                .map(|cell| text::line(cell)),
        );
    }
    table.trim_fmt()
}

fn definitions(
    out: &mut dyn Write,
    winners: &IndexMap<String, Winner>,
    define: impl Fn(String, &Value) -> String,
) -> io::Result<()> {
    for (prefix, winner) in winners {
        writeln!(out)?;
        for (name, value) in &winner.values {
            writeln!(out, "{}", define(identifier(&format!("{prefix} {name}")), value))?;
        }
    }
    Ok(())
}

/// Numbers and words stand as they did on the compiler's command line; other text is quoted.
fn bare(value: &Value) -> Option<String> {
    match value {
        Value::Bool(flag) => Some(u8::from(*flag).to_string()),
        Value::Number(number) => Some(number.to_string()),
        Value::String(word)
            if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') =>
        {
            Some(word.clone())
        }
        _ => None,
    }
}

fn c_value(value: &Value) -> String {
    bare(value).unwrap_or_else(|| Value::from(label(value)).to_string())
}

fn cmake_value(value: &Value) -> String {
    bare(value).unwrap_or_else(|| c_value(value).replace('$', "\\$"))
}
