//! The table of hardware counters.

use indexmap::IndexSet;

use crate::record::{PlainCounter, StepRecord};
use crate::report::document::{Block, Cell, Column, Row, Table};
use crate::report::number;
use crate::report::section::{Entry, Section};

/// A row for each step under the plain names; CUPTI's own are so long that each gets a row.
pub fn blocks(section: &Section) -> Vec<Block> {
    let names: IndexSet<&String> =
        section.entries().flat_map(counted).flat_map(|step| step.counters.keys()).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let (plain, others): (Vec<&String>, Vec<&String>) =
        names.into_iter().partition(|name| PlainCounter::named(name).is_some());
    let cell = |step: &StepRecord, name: &String| {
        Cell::optional(step.counters.get(name).copied(), |value| show(name, value))
    };
    let mut blocks = vec![Block::Heading(format!("Counters of {}", section.title))];
    if !plain.is_empty() {
        let columns = plain.iter().map(|name| Column::numbers(name));
        blocks.push(table(section, columns, |step| {
            vec![plain.iter().map(|name| cell(step, name)).collect()]
        }));
    }
    if !others.is_empty() {
        blocks.push(table(section, [Column::text("counter"), Column::numbers("value")], |step| {
            others.iter().map(|name| vec![Cell::new(name), cell(step, name)]).collect()
        }));
    }
    blocks
}

/// A case that has no time shows no figure of any kind.
fn counted<'a>(entry: &'a Entry) -> impl Iterator<Item = &'a StepRecord> {
    entry.case.steps.iter().filter(|step| entry.time.is_some() && !step.counters.is_empty())
}

fn table(
    section: &Section,
    columns: impl IntoIterator<Item = Column>,
    lines_of: impl Fn(&StepRecord) -> Vec<Vec<Cell>>,
) -> Block {
    let mut rows = Vec::new();
    for (point, entry) in section.placed() {
        let mut caption = section.caption(point, entry);
        for step in counted(entry) {
            for line in lines_of(step) {
                let cells = [Cell::new(&step.name)].into_iter().chain(line).collect();
                rows.push(Row { caption: caption.take(), cells });
            }
        }
    }
    Block::Table(Table::new([Column::text("step")].into_iter().chain(columns).collect(), rows))
}

fn show(name: &str, value: f64) -> String {
    match PlainCounter::named(name) {
        Some(PlainCounter::DramBytes) => number::traffic(value),
        Some(_) => format!("{value:.1}%"),
        None if value.fract() == 0.0 && value.abs() < 1e15 => format!("{value}"),
        None => number::significant(value, 4),
    }
}
