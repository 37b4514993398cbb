//! Totals count × time, and names the cases that matter most.

use indexmap::IndexMap;

use crate::record::{Results, Status, Time};
use crate::report::document::{Block, Cell, Column, Row, Table, Tone};
use crate::report::section::Section;
use crate::report::{case, number, text};

const RANKED: usize = 10;

/// The cases of one variant on one device.
#[derive(Default)]
struct Workload<'a> {
    parts: Vec<Part<'a>>,
    untimed: usize,
    is_baseline: bool,
}

struct Part<'a> {
    name: String,
    weight: u64,
    time: &'a Time,
    is_noisy: bool,
    is_unverified: bool,
}

impl Workload<'_> {
    fn total(&self) -> f64 {
        self.parts.iter().map(Part::total).sum()
    }

    fn has_the_cases_of(&self, other: &Self) -> bool {
        self.parts.iter().map(|part| &part.name).eq(other.parts.iter().map(|part| &part.name))
    }
}

impl Part<'_> {
    fn total(&self) -> f64 {
        self.weight as f64 * self.time.median
    }
}

/// Nothing, unless some case has a weight other than 1.
pub fn weighted_totals(results: &Results, sections: &[Section]) -> Vec<Block> {
    if sections.iter().flat_map(Section::cases).all(|case| case.weight == 1) {
        return Vec::new();
    }
    let workloads = workloads(sections);
    let baselines: Vec<_> = workloads.values().filter(|workload| workload.is_baseline).collect();
    let baseline = baselines.first().copied().filter(|_| baselines.len() == 1);
    let mut rows = Vec::new();
    let mut totals = Vec::new();
    for (name, workload) in workloads.iter().filter(|(_, workload)| !workload.parts.is_empty()) {
        let name = (workloads.len() > 1).then_some(name);
        let first = rows.len();
        rows.extend(ranking(workload));
        rows[first].caption = name.cloned();
        totals.push(total_line(name, workload, baseline));
    }
    if rows.is_empty() {
        return Vec::new();
    }
    totals.extend(absent_cases(results));
    // A lone case has nothing to be ranked against.
    if workloads.values().all(|workload| workload.parts.len() + workload.untimed == 1) {
        return vec![Block::Verdict(totals)];
    }
    let mut columns = vec![Column::numbers("rank"), Column::text("case")];
    columns.extend(["count", "time", "count × time", "share", "running"].map(Column::numbers));
    columns.push(Column::marks());
    vec![
        Block::Heading("Where the time goes".into()),
        Block::Table(Table::new(columns, rows)),
        Block::Verdict(totals),
    ]
}

fn workloads<'a>(sections: &[Section<'a>]) -> IndexMap<String, Workload<'a>> {
    let mut workloads: IndexMap<String, Workload> = IndexMap::new();
    for section in sections {
        for point in &section.points {
            let own_name = match &section.axes[..] {
                [axis] if axis != "spec" => case::telling_label(axis, &point.labels[0]),
                _ => section.point_name(point),
            };
            let is_plain =
                sections.len() == 1 || section.axes.first().is_none_or(|axis| axis == "spec");
            let name = if is_plain { own_name } else { format!("{} {own_name}", section.title) };
            for entry in &point.entries {
                let key = case::workload(entry.case, section.compared);
                let workload = workloads.entry(key).or_default();
                workload.is_baseline = entry.variant == section.baseline
                    && (section.is_ranked || section.compared.is_none());
                match entry.time {
                    Some(time) => workload.parts.push(Part {
                        name: name.clone(),
                        weight: entry.case.weight,
                        time,
                        is_noisy: case::is_noisy(entry.case),
                        is_unverified: case::status(entry.case) == Status::Unverified,
                    }),
                    None => workload.untimed += 1,
                }
            }
        }
    }
    workloads
}

fn ranking(workload: &Workload) -> impl Iterator<Item = Row> {
    let total = workload.total();
    let mut parts: Vec<_> = workload.parts.iter().collect();
    parts.sort_by(|a, b| b.total().total_cmp(&a.total()));
    (1..=RANKED).zip(parts).scan(0.0, move |running, (rank, part)| {
        *running += part.total();
        let about = about(part.is_noisy);
        Some(Row::from(vec![
            Cell::new(rank.to_string()),
            Cell::new(&part.name),
            Cell::new(part.weight.to_string()),
            Cell::number(part.time.median, |_| format!("{about}{}", number::measured(part.time))),
            Cell::number(part.total(), |total| format!("{about}{}", number::duration(total))),
            Cell::number(part.total() / total, number::percent),
            Cell::number(*running / total, number::percent),
            if part.is_unverified { Cell::status(Status::Unverified) } else { Cell::default() },
        ]))
    })
}

fn total_line(name: Option<&String>, workload: &Workload, baseline: Option<&Workload>) -> Cell {
    let parts = || workload.parts.iter();
    let calls = parts().map(|part| part.weight as usize).fold(0, usize::saturating_add);
    let mut line = format!(
        "Weighted total{}: {}{} for {} of {}",
        name.map(|name| format!(", {name}")).unwrap_or_default(),
        about(parts().any(|part| part.is_noisy)),
        number::duration(workload.total()),
        text::counted(calls, "call"),
        text::counted(workload.parts.len(), "case"),
    );
    let unverified = parts().filter(|part| part.is_unverified).count();
    if unverified > 0 {
        line += &format!(", {unverified} unverified");
    }
    let baseline =
        baseline.filter(|other| !workload.is_baseline && workload.has_the_cases_of(other));
    match (workload.untimed, baseline.map(|other| other.total() / workload.total())) {
        (0, Some(ratio)) if ratio.is_normal() => {
            line += &format!(", a speed-up of {}", number::ratio(ratio));
        }
        (0, _) => {}
        (untimed, _) => line += &format!(", leaving out {untimed} with no time"),
    }
    let is_whole = unverified + workload.untimed == 0;
    Cell::new(line).toned(if is_whole { Tone::Plain } else { Tone::Doubtful })
}

/// A shard, or a run with `--case`, has only a part of the workload.
fn absent_cases(results: &Results) -> Option<Cell> {
    let present = results.cases.len();
    let planned = results.header.planned.filter(|planned| *planned > present)?;
    let line = format!("This covers only {present} of the {planned} cases");
    Some(Cell::new(line).toned(Tone::Doubtful))
}

fn about(is_noisy: bool) -> &'static str {
    if is_noisy { "~" } else { "" }
}
