//! `opseq suites`: the specs that are built in, with what `--set` can change in each.

use std::path::Path;
use std::process::ExitCode;

use super::{Outcome, output};
use crate::import::{SUITES, Suite};
use crate::report::document::{Block, Cell, Column, Row, Table, Tone};
use crate::report::{Style, terminal};
use crate::spec::{Diagnostic, NodeId, Tree};

/// The most values of one axis that the list of all suites shows.
const SHOWN: usize = 6;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq suites
  opseq suites cudnn-ops
  opseq run @resnet50 --set batch=8 --set dtype=f32,f16
  opseq import @resnet50 -o resnet50.yaml")]
pub struct Arguments {
    /// Shows this suite alone, with every value of its axes
    name: Option<String>,
}

pub fn run(Arguments { name }: Arguments) -> Outcome {
    let input = name.map(|name| format!("@{}", name.trim_start_matches('@')));
    let named = input.map(|input| Suite::named(Path::new(&input))).transpose()?.flatten();
    let mut rows = Vec::new();
    let shown = if named.is_some() { usize::MAX } else { SHOWN };
    for suite in named.map_or(SUITES, std::slice::from_ref) {
        rows.extend(describe(suite, shown)?);
    }
    let hints = [
        "`opseq run @NAME --set VARIABLE=V1,V2` runs one; values with commas between them are swept.",
        "`opseq import @NAME -o FILE` writes a copy to edit.",
    ];
    let columns = ["suite", "what it runs, and its variables"].map(Column::text).into();
    let blocks =
        [Block::Table(Table::new(columns, rows)), Block::Aside(hints.map(String::from).into())];
    output::print(|out| terminal::write(out, &blocks, &Style::for_stdout(false)))?;
    Ok(ExitCode::SUCCESS)
}

fn describe(suite: &Suite, shown: usize) -> Result<[Row; 2], Diagnostic> {
    let tree = Tree::parse(suite.text())?;
    let key = |key| tree.find(tree.documents[0], key).unwrap_or(NodeId::NONE);
    let axes = tree.entries(key("sweep")).iter().map(|(name, axis)| {
        let values = tree.items(*axis);
        let label = |value: &NodeId| scalar(&tree, tree.place_of(*value, "name"));
        let labels: Vec<_> = values.iter().filter_map(label).collect();
        match labels.len() {
            count if count > shown => format!("{name}={},…({count})", labels[..2].join(",")),
            _ => format!("{name}={}", labels.join(",")),
        }
    });
    // A template is derived from the other variables, and is not there to be set.
    let defaults = tree.entries(key("vars")).iter().filter_map(|(name, value)| {
        let value = scalar(&tree, *value).filter(|value| !value.contains("{{"))?;
        Some(format!("{name}={value}"))
    });
    let variables: Vec<_> = axes.chain(defaults).collect();
    let description = scalar(&tree, key("description")).unwrap_or_default();
    Ok([
        vec![Cell::new(format!("@{}", suite.name)), Cell::new(description)].into(),
        vec![Cell::default(), Cell::new(variables.join(" ")).toned(Tone::Good)].into(),
    ])
}

fn scalar(tree: &Tree, node: NodeId) -> Option<String> {
    tree.verbatim(node).ok().flatten()
}
