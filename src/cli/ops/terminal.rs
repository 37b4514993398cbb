//! Ops as tables for a terminal.

use std::io::{self, Write};

use super::description::{Description, Key};
use crate::report::document::{Block, Cell, Column, Row, Table};
use crate::report::{Style, terminal};

pub fn catalogue(out: &mut dyn Write, ops: &[Description]) -> io::Result<()> {
    let rows = ops.iter().map(|op| [op.name.into(), op.summary.clone()]);
    let hint = "`opseq ops NAME` shows an op's keys and implementations.";
    let blocks = [table(["op", "computes"], rows), Block::Aside(vec![hint.into()])];
    terminal::write(out, &blocks, &Style::for_stdout(false))
}

pub fn op(out: &mut dyn Write, op: &Description) -> io::Result<()> {
    let row =
        |key: &Key| [key.name.clone(), key.takes.clone(), key.when_absent(), key.meaning.clone()];
    let mut blocks = vec![
        Block::Heading(op.name.into()),
        Block::Verdict([&op.summary].into_iter().chain(&op.details).map(Cell::new).collect()),
        table(["key", "takes", "default", "meaning"], op.keys.iter().map(row)),
    ];
    for key in op.keys.iter().filter(|key| !key.choices.is_empty()) {
        let rows = key.choices.iter().map(|choice| [choice.name.clone(), choice.meaning.clone()]);
        blocks.push(table([&key.name, "meaning"], rows));
    }
    let rows = op.implementations.iter().map(|on| [on.device.clone(), on.in_words()]);
    blocks.push(table(["device", "implementations"], rows));
    terminal::write(out, &blocks, &Style::for_stdout(false))
}

fn table<const N: usize>(titles: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Block {
    let rows = rows.map(|cells| Row::from(cells.map(Cell::new).to_vec()));
    Block::Table(Table::new(titles.map(Column::text).into(), rows.collect()))
}
