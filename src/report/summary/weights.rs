//! Totals count × time, and names the cases that matter most.

use indexmap::IndexMap;

use crate::report::document::{Block, Cell, Column, Row, Table, Tone};
use crate::report::section::Section;
use crate::report::{number, text};

const RANKED: usize = 10;

/// The cases of one variant on one device: the only ones whose times add up to anything.
#[derive(Default)]
struct Workload {
    parts: Vec<Part>,
    untimed: usize,
}

struct Part {
    name: String,
    weight: u64,
    median: f64,
}

impl Part {
    fn total(&self) -> f64 {
        self.weight as f64 * self.median
    }
}

/// Nothing, unless some case has a weight other than 1.
pub fn weighted_totals(sections: &[Section]) -> Vec<Block> {
    if sections.iter().flat_map(Section::cases).all(|case| case.weight == 1) {
        return Vec::new();
    }
    let workloads = workloads(sections);
    let mut rows = Vec::new();
    let mut totals = Vec::new();
    let is_alone = workloads.len() == 1;
    for (name, mut workload) in workloads {
        let total: f64 = workload.parts.iter().map(Part::total).sum();
        workload.parts.sort_by(|a, b| b.total().total_cmp(&a.total()));
        let first = rows.len();
        rows.extend(ranking(&workload.parts, total));
        if let Some(row) = rows.get_mut(first) {
            totals.push(total_line(if is_alone { "" } else { &name }, &workload, total));
            row.caption = (!is_alone).then_some(name);
        }
    }
    if rows.is_empty() {
        return Vec::new();
    }
    let mut columns = vec![Column::numbers("rank"), Column::text("case")];
    columns.extend(["count", "time", "count × time", "share", "running"].map(Column::numbers));
    vec![
        Block::Heading("Where the time goes".into()),
        Block::Table(Table::new(columns, rows)),
        Block::Verdict(totals),
    ]
}

fn workloads(sections: &[Section]) -> IndexMap<String, Workload> {
    let mut workloads: IndexMap<String, Workload> = IndexMap::new();
    for section in sections {
        for point in &section.points {
            let name = match section.point_name(point) {
                name if sections.len() == 1
                    || section.axes.first().is_none_or(|axis| axis == "spec") =>
                {
                    name
                }
                name => format!("{} {name}", section.title),
            };
            for entry in &point.entries {
                let key = match section.compared.filter(|&axis| axis != "device") {
                    Some(axis) => format!(
                        "{axis}={} on {}",
                        section.variants[entry.variant], entry.case.device
                    ),
                    None => entry.case.device.clone(),
                };
                let workload = workloads.entry(key).or_default();
                match entry.time {
                    Some(time) => workload.parts.push(Part {
                        name: name.clone(),
                        weight: entry.case.weight,
                        median: time.median,
                    }),
                    None => workload.untimed += 1,
                }
            }
        }
    }
    workloads
}

fn ranking(parts: &[Part], total: f64) -> impl Iterator<Item = Row> {
    (1..=RANKED).zip(parts).scan(0.0, move |running, (rank, part)| {
        *running += part.total();
        Some(Row::from(vec![
            Cell::new(rank.to_string()),
            Cell::new(&part.name),
            Cell::new(part.weight.to_string()),
            Cell::number(part.median, number::duration),
            Cell::number(part.total(), number::duration),
            Cell::number(part.total() / total, number::percent),
            Cell::number(*running / total, number::percent),
        ]))
    })
}

fn total_line(name: &str, workload: &Workload, total: f64) -> Cell {
    let calls =
        workload.parts.iter().fold(0, |sum: usize, part| sum.saturating_add(part.weight as usize));
    let line = format!(
        "Weighted total{}{name}: {} for {} of {}",
        if name.is_empty() { "" } else { ", " },
        number::duration(total),
        text::counted(calls, "call"),
        text::counted(workload.parts.len(), "case"),
    );
    match workload.untimed {
        0 => Cell::new(line),
        untimed => {
            Cell::new(format!("{line}, leaving out {untimed} with no time")).toned(Tone::Doubtful)
        }
    }
}
