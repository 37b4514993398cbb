//! What a comparison says, for the formats that people read.

use super::totals::{self, Total};
use super::{Change, Comparison, Verdict};
use crate::record::{CaseRecord, Status};
use crate::report::document::{Block, Cell, Column, Row, Table, Tone};
use crate::report::notes::{self, Remark};
use crate::report::summary::device_lines;
use crate::report::{case, number, text};

pub fn document(comparison: &Comparison) -> Vec<Block> {
    let devices = comparison.new.results.header.environment.devices.iter();
    let mut about: Vec<_> = devices.map(device_lines).collect();
    about.extend(comparison.names.shared());
    about.extend(comparison.differences.is_empty().then(|| "The environments agree.".into()));
    let mut blocks = vec![Block::Heading(comparison.title())];
    blocks.extend((!about.is_empty()).then_some(Block::Aside(about)));
    blocks.extend(differences_table(comparison));
    blocks.extend(changes_table(comparison));
    blocks.extend(method(comparison));
    blocks.push(Block::Verdict(conclusion(comparison)));
    blocks
}

pub fn differences_table(comparison: &Comparison) -> Option<Block> {
    let rows = comparison.differences.iter().map(|difference| {
        Row::from(Vec::from([&difference.what, &difference.old, &difference.new].map(Cell::new)))
    });
    let table = Table::new(["differs", "old", "new"].map(Column::text).into(), rows.collect());
    (!table.rows.is_empty()).then_some(Block::Table(table))
}

/// The table of cases, its legend and its notes.
pub fn changes_table(comparison: &Comparison) -> Vec<Block> {
    let changes = comparison.gravest_first();
    let (citations, notes) = notes::number(changes.iter().map(|change| remarks(change)));
    let mut columns = vec![Column::text("case")];
    columns.extend(["count", "old", "new", "change", "noise"].map(Column::numbers));
    columns.extend([Column::text("verdict"), Column::marks()]);
    let weighted = totals::have_weights(&comparison.changes);
    let rows = changes.into_iter().zip(citations).map(|(change, citation)| {
        let tone = change.verdict.tone();
        let ratio = change.shift.map(|shift| Cell::number(shift.ratio, number::change).toned(tone));
        let noise =
            change.shift.map(|shift| Cell::number(shift.noise, number::margin).toned(Tone::Faint));
        Row::from(vec![
            Cell::new(comparison.names.of(change.case)),
            if weighted { Cell::new(change.case.weight.to_string()) } else { Cell::default() },
            outcome(change.old),
            outcome(change.new),
            ratio.unwrap_or_default(),
            noise.unwrap_or_default(),
            Cell::new(change.verdict.to_string()).toned(tone),
            Cell::new(citation),
        ])
    });
    let legend = format!(
        "change: in median time; it counts if longer ÷ shorter passes the threshold of {} and the \
         noise",
        number::percent(comparison.threshold)
    );
    let mut blocks = vec![Block::Table(Table::new(columns, rows.collect()))];
    blocks.extend(comparison.shifts().next().map(|_| Block::Aside(vec![legend])));
    blocks.extend(notes);
    blocks
}

fn remarks<'a>(change: &Change<'a>) -> Vec<Remark<'a>> {
    let failure = change.new.filter(|new| !case::status(new).ran()).map(Remark::failure);
    let is_unverified =
        |case| case::time(case).is_some() && case::status(case) == Status::Unverified;
    let unverified = [("old", change.old), ("new", change.new)]
        .into_iter()
        .filter(|(_, case)| case.is_some_and(is_unverified))
        .map(|(run, _)| Remark::new(Tone::Doubtful, format!("the {run} time is unverified")));
    let causes = (!change.causes.is_empty())
        .then(|| Remark::new(change.verdict.tone(), change.causes.join("\n")));
    failure.into_iter().chain(unverified).chain(causes).chain(one_sided_warnings(change)).collect()
}

/// A warning that both runs gave is the spec's own, and tells nothing of their difference.
fn one_sided_warnings<'a>(change: &Change<'a>) -> Vec<Remark<'a>> {
    let Some((old, new)) = change.old.zip(change.new) else { return Vec::new() };
    let of_one = |run: &str, case: &CaseRecord, other: &CaseRecord| -> Vec<_> {
        let own = case.warnings.iter().filter(|warning| !other.warnings.contains(warning));
        own.map(|warning| Remark::new(Tone::Doubtful, format!("the {run} run warned: {warning}")))
            .collect()
    };
    of_one("old", old, new).into_iter().chain(of_one("new", new, old)).collect()
}

fn outcome(case: Option<&CaseRecord>) -> Cell {
    let Some(case) = case else { return Cell::new(number::NONE).toned(Tone::Faint) };
    match (case::time(case), case::status(case)) {
        (Some(time), _) => Cell::number(time.median, number::duration),
        (None, status) => Cell::status(status),
    }
}

/// Advice, where a change as large as the threshold could hide in the noise.
pub fn method(comparison: &Comparison) -> Option<Block> {
    let blunt = comparison.shifts().filter(|shift| shift.noise > comparison.threshold).count();
    let has_rounds = |case: Option<&CaseRecord>| {
        case.and_then(case::time).is_none_or(|time| time.rounds.len() > 1)
    };
    let mut sides = comparison.changes.iter().flat_map(|change| [change.old, change.new]);
    let advice = match sides.all(has_rounds) {
        true => "More rounds, or a quieter machine, would narrow it.",
        false => "Drift between processes is assumed; `opseq run --rounds 5` measures it.",
    };
    let extent = format!("The noise exceeds the threshold in {}.", text::counted(blunt, "case"));
    (blunt > 0).then(|| Block::Aside(vec![extent, advice.into()]))
}

pub fn total_lines(comparison: &Comparison) -> Vec<Cell> {
    let line = |total: &Total| {
        let mut line = String::from("Weighted total");
        if comparison.totals.len() > 1 {
            line += &format!(", {}", total.workload);
        }
        let old = number::duration(total.old_us);
        let new = number::duration(total.new_us);
        let change = total.time_ratio.map_or(number::NONE.into(), number::change);
        let calls = text::counted(total.calls, "call");
        let cases = text::counted(total.cases, "case");
        line += &format!(": {old} → {new} ({change}) for {calls} of {cases}");
        if total.unverified > 0 {
            line += &format!(", {} unverified", total.unverified);
        }
        if total.left_out > 0 {
            line += &format!(", leaving out {} not timed in both", total.left_out);
        }
        let is_whole = total.unverified + total.left_out == 0;
        Cell::new(line).toned(if is_whole { Tone::Plain } else { Tone::Doubtful })
    };
    comparison.totals.iter().map(line).collect()
}

/// The geometric mean and any weighted totals, then whether the gate is passed.
pub fn conclusion(comparison: &Comparison) -> Vec<Cell> {
    let compared = comparison.shifts().count();
    let mean = comparison.geometric_mean().filter(|_| compared > 1).map(|mean| {
        let cases = text::counted(compared, "case");
        let change = number::change(mean);
        let speed = number::ratio(mean.recip());
        Cell::new(format!("Geometric mean of {cases}: time {change}, or {speed} as fast"))
    });
    let counts = comparison.counts();
    let parts: Vec<_> =
        counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect();
    let (finding, tone) = match comparison.regressed() {
        true => ("Regression", Tone::Bad),
        false if comparison.changes.iter().all(|change| change.times().is_none()) => {
            ("No times were compared, and nothing newly fails", Tone::Doubtful)
        }
        false if counts.contains_key(&Verdict::Inconclusive) => {
            ("No regression shown", Tone::Doubtful)
        }
        false => ("No regression", Tone::Good),
    };
    mean.into_iter()
        .chain(total_lines(comparison))
        .chain([Cell::new(format!("{finding}: {}", parts.join(", "))).toned(tone)])
        .collect()
}
