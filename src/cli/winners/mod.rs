//! `opseq winners`: what earlier searches chose, for people and for builds.

mod functions;

use std::io::{self, Write};
use std::process::ExitCode;

use comfy_table::{Table, presets};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::{Outcome, output};
use crate::record::{assignments, label};
use crate::report::{text, write_json};
use crate::supervisor::{Ending, Subject, Winner, stored_endings};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq winners
  opseq winners tiled --format c > tiles.h
  opseq winners tiled --format python > tiles.py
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
    /// A header of macros, and of functions from sizes to values
    C,
    /// A module of such functions
    Python,
    /// A file of variables to `include()`
    Cmake,
}

#[derive(Serialize)]
struct Listed {
    #[serde(flatten)]
    winner: Winner,
    /// A later search under the same name found no right candidate.
    outdated: bool,
}

impl Listed {
    /// Each reason not to trust it: a mark, and what that means.
    fn marks(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let outdated = ("outdated", "a later search found no right candidate");
        let unverified =
            ("unverified", "nothing checked the candidates, so a wrong one may have won");
        let old = ("old", "an earlier release chose it, and checked it on one data set");
        let Winner { subject, unverified: is_unverified, .. } = &self.winner;
        let marks = [
            (self.outdated, outdated),
            (*is_unverified, unverified),
            (subject.cache.is_none(), old),
        ];
        marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark))
    }
}

/// By name. After an edit or an upgrade there are several for one shape, and the latest stands.
fn latest_winners() -> IndexMap<String, Listed> {
    let mut winners = IndexMap::new();
    for ending in stored_endings() {
        match ending {
            Ending::Won(winner) => {
                winners.insert(prefix(&winner.subject), Listed { winner, outdated: false });
            }
            Ending::Lost(subject) => {
                winners.entry(prefix(&subject)).and_modify(|older| older.outdated = true);
            }
        }
    }
    winners.sort_keys();
    winners
}

pub fn run(arguments: Arguments) -> Outcome {
    let mut winners = latest_winners();
    if let Some(name) = &arguments.name {
        winners.retain(|_, listed| listed.winner.subject.name == *name);
    }
    if winners.is_empty() {
        let of_what = arguments.name.map(|name| format!(" for `{name}`")).unwrap_or_default();
        return Err(format!(
            "no search{of_what} has finished with a winner; run a spec with `tune:` or `algo: best` first"
        )
        .into());
    }
    let functions = || functions::of(winners.values()).into_iter();
    output::print(|out| match arguments.format {
        Format::Table => writeln!(out, "{}", table(winners.values())),
        Format::Json => write_json(out, &Vec::from_iter(winners.values())),
        Format::C => {
            writeln!(out, "// Tuning values that opseq measured.\n#pragma once")?;
            let define = |name, value: &Value| format!("#define {name} {}", c_value(value));
            definitions(out, &winners, "//", define)?;
            functions().try_for_each(|function| function.write_c(out))
        }
        Format::Python => {
            writeln!(out, "# Tuning values that opseq measured.")?;
            functions().try_for_each(|function| function.write_python(out))
        }
        Format::Cmake => {
            writeln!(out, "# Tuning values that opseq measured.")?;
            let define = |name, value: &Value| format!("set({name} {})", cmake_value(value));
            definitions(out, &winners, "#", define)
        }
    })?;
    for listed in winners.values() {
        let name = &listed.winner.subject.name;
        let shapes = shapes(&listed.winner.subject);
        for (mark, meaning) in listed.marks() {
            output::warn(text::line(&format!(
                "the winner of `{name}` for {shapes} is {mark}: {meaning}; run its spec to see why"
            )));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn shapes(subject: &Subject) -> String {
    let shape = |sizes: &[usize]| sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
    let inputs = subject.inputs.iter().filter(|input| !input.shape.is_empty());
    let typed = inputs.map(|input| format!("{} {}", input.dtype, shape(&input.shape)));
    Vec::from_iter(typed).join(" ")
}

fn identifier(text: &str) -> String {
    let name: String = text
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' })
        .collect();
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("K{name}") } else { name }
}

fn cache_mode(subject: &Subject) -> String {
    subject.cache.map_or("unknown".into(), |mode| label(&serde_json::json!(mode)))
}

/// The device's default cache mode goes unsaid, so a run in another never changes what a build gets.
fn prefix(subject: &Subject) -> String {
    let mode = if subject.is_other_cache { cache_mode(subject) } else { String::new() };
    let parts = [subject.name.clone(), subject.architecture.clone(), shapes(subject), mode];
    identifier(&Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(" "))
}

fn table<'a>(winners: impl Iterator<Item = &'a Listed>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.set_header(["impl", "device", "inputs", "cache", "µs", "winner"]);
    for listed @ Listed { winner, .. } in winners {
        let subject = &winner.subject;
        let mut values = assignments(&winner.values, " ");
        values.extend(listed.marks().map(|(mark, _)| format!(" ({mark})")));
        let time = winner.time_us.map(|time| format!("{time:.2}")).unwrap_or_default();
        let mode = cache_mode(subject);
        let cells = [&subject.name, &subject.device, &shapes(subject), &mode, &time, &values];
        table.add_row(cells.map(|cell| text::line(cell)));
    }
    table.trim_fmt()
}

fn definitions(
    out: &mut dyn Write,
    winners: &IndexMap<String, Listed>,
    comment: &str,
    define: impl Fn(String, &Value) -> String,
) -> io::Result<()> {
    for (prefix, listed) in winners {
        writeln!(out, "\n{comment} cache: {}", cache_mode(&listed.winner.subject))?;
        for (mark, meaning) in listed.marks() {
            writeln!(out, "{comment} This winner is {mark}: {meaning}.")?;
        }
        for (name, value) in &listed.winner.values {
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
