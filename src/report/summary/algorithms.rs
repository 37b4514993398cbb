//! The table of a library's algorithms, under `algo: all`.

use indexmap::{IndexMap, IndexSet};

use crate::record::{AlgoRecord, CaseRecord, Status, StepRecord};
use crate::report::document::{Block, Cell, Column, Row, Table, Tone};
use crate::report::section::Section;
use crate::report::{case, number};

pub fn blocks(section: &Section) -> Vec<Block> {
    let mut rows: Vec<Row> = Vec::new();
    // Many decline for one long reason, which in their rows would squeeze the other columns.
    let mut declined: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    for (point, entry) in section.placed() {
        for step in case::searched_steps(entry.case).filter(|step| !step.algos.is_empty()) {
            let first = rows.len();
            rows.extend(step_rows(entry.case, step));
            rows[first].caption = Some(section.step_name(point, entry, step));
            for algo in step.algos.iter().filter(|algo| algo.status == Status::Unsupported) {
                declined.entry(reason_to_decline(algo)).or_default().insert(&algo.name);
            }
        }
    }
    if rows.is_empty() {
        return Vec::new();
    }
    let mut columns = vec![Column::text("algorithm")];
    columns.extend(["time", "speed-up"].map(Column::numbers));
    columns.push(Column::marks());
    columns.extend(["workspace", "error"].map(Column::numbers));
    columns.push(Column::text("note"));
    let legend = "each timed by itself · speed-up: over the library's first choice · * fastest";
    let reasons = declined.into_iter().map(|(reason, names)| {
        format!("unsupported ({}): {reason}", Vec::from_iter(names).join(", "))
    });
    vec![
        Block::Heading(format!("Algorithms of {}", section.title)),
        Block::Table(Table::new(columns, rows)),
        Block::Aside(std::iter::once(legend.into()).chain(reasons).collect()),
    ]
}

/// The fastest first, and those with no time last.
fn step_rows(case: &CaseRecord, step: &StepRecord) -> Vec<Row> {
    let time = |algo| case::algo_time(case, algo);
    let median = |algo| time(algo).map_or(f64::INFINITY, |time| time.median);
    let mut algos: Vec<_> = step.algos.iter().collect();
    algos.sort_by(|a, b| median(a).total_cmp(&median(b)));
    let baseline = step.algos.iter().find(|algo| algo.first_choice).and_then(time);
    let ties =
        |algo| time(algos[0]).zip(time(algo)).map(|(fastest, this)| case::same(fastest, this));
    let has_slower = algos.iter().any(|algo| ties(algo) == Some(false));
    let row = |&algo| {
        let is_best = has_slower && ties(algo) == Some(true);
        let outcome = match time(algo) {
            Some(time) => Cell::time(time),
            None => Cell::status(algo.status),
        };
        let speed_up = baseline.zip(time(algo)).map(|(baseline, this)| match algo.first_choice {
            true => Cell::new("baseline").toned(Tone::Faint),
            false if case::same(baseline, this) => Cell::number(1.0, |_| "same".into()),
            false => Cell::optional(case::speed_up(baseline, this), number::ratio),
        });
        Row::from(vec![
            Cell::new(&algo.name),
            if is_best { outcome.toned(Tone::Good) } else { outcome },
            speed_up.unwrap_or_default(),
            Cell::new(if is_best { "*" } else { "" }).toned(Tone::Good),
            Cell::optional(algo.workspace.map(|bytes| bytes as f64), number::memory),
            Cell::optional(algo.error.map(|error| error.relative), number::error),
            note(algo),
        ])
    };
    algos.iter().map(row).collect()
}

fn reason_to_decline(algo: &AlgoRecord) -> &str {
    let message = algo.message.as_deref().unwrap_or("no reason given");
    message.strip_prefix(&format!("`algo: {}` cannot be met: ", algo.name)).unwrap_or(message)
}

fn note(algo: &AlgoRecord) -> Cell {
    let remarks = [
        algo.first_choice.then_some("first choice"),
        (algo.status == Status::Unverified).then_some("unverified"),
        algo.message.as_deref().filter(|_| algo.status != Status::Unsupported),
    ];
    Cell::new(remarks.into_iter().flatten().collect::<Vec<_>>().join("; "))
}
