//! What ran on one device, as a section of a Markdown file such as `docs/support.md`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{Run, ops_where, passes, text};
use crate::support::list;

pub struct Findings {
    heading: String,
    summary: String,
    pub columns: Vec<Column>,
    pub exceptions: BTreeSet<String>,
    pub failures: Vec<String>,
}

#[derive(Default)]
pub struct Column {
    pub library: String,
    pub version: String,
    /// For each op, the types in which it ran `ok`.
    pub types: BTreeMap<String, BTreeSet<String>>,
}

impl Findings {
    pub(super) fn new(builtin: &Run) -> Self {
        let Run { device, cases } = builtin;
        let backend = text(&device["id"]).split(':').next().unwrap_or_default();
        let versions = list(&device["libraries"]).iter().filter(|one| one["version"].is_string());
        let versions: String = versions
            .map(|one| format!(", {} {}", text(&one["name"]), text(&one["version"])))
            .collect();
        let summary = format!(
            "opseq {}{versions}.\n`builtin` passed {} of {} samples of {} ops.",
            env!("CARGO_PKG_VERSION"),
            cases.iter().filter(|case| passes(case)).count(),
            cases.len(),
            ops_where(cases, |_| true).len(),
        );
        let (columns, exceptions, failures) = Default::default();
        let heading = format!("## {backend}: {}\n", text(&device["name"]));
        Self { heading, summary, columns, exceptions, failures }
    }

    /// Replaces this device's section, or adds it. The rest of the file stays.
    pub fn write_into(&self, file: &Path, ops: &[&str]) {
        let old = match file.exists() {
            true => std::fs::read_to_string(file).unwrap(),
            false => "# Conformance\n".into(),
        };
        let (before, rest) = old.split_once(&self.heading).unwrap_or((&old, ""));
        let after = rest.find("\n## ").map_or("", |start| &rest[start..]);
        let new = format!("{}\n\n{}{after}", before.trim_end(), self.section(ops));
        std::fs::write(file, new).unwrap();
    }

    fn section(&self, ops: &[&str]) -> String {
        let mut parts = vec![self.heading.clone(), format!("{}\n", self.summary)];
        if !self.columns.is_empty() {
            parts.push(self.table(ops));
        }
        let exceptions: Vec<_> = self.exceptions.iter().cloned().collect();
        for (title, lines) in [("Exceptions", &exceptions), ("Failures", &self.failures)] {
            let items: String =
                lines.iter().map(|line| format!("- {}\n", line.replace('\n', " "))).collect();
            if !items.is_empty() {
                parts.push(format!("{title}:\n\n{items}"));
            }
        }
        parts.join("\n")
    }

    fn table(&self, ops: &[&str]) -> String {
        let row = |first: &str, cell: &dyn Fn(&Column) -> String| {
            let cells: Vec<_> = self.columns.iter().map(cell).collect();
            format!("| {first} | {} |\n", cells.join(" | "))
        };
        let mut table = row("Op", &|column| format!("`{}` {}", column.library, column.version));
        table += &format!("|---{}|\n", "|---".repeat(self.columns.len()));
        let ran = |op: &&&str| self.columns.iter().any(|column| column.types.contains_key(**op));
        for op in ops.iter().filter(ran) {
            table += &row(&format!("`{op}`"), &|column| {
                let types = column.types.get(*op).into_iter().flatten();
                types.map(String::as_str).collect::<Vec<_>>().join(" ")
            });
        }
        table
    }
}
