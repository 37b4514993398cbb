//! What the searches over tuning values and algorithms found.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::record::{CaseRecord, Leader, Rejection, Resources, Status, Time, Tuning, label};
use crate::report::document::{Block, Cell, Column, Row, Table, Tone};
use crate::report::section::Section;
use crate::report::{case, number, text};

/// With more searches than this, each gets one row unless the steps are asked for.
const MOST_IN_FULL: usize = 3;
const REUSED: &str = "An earlier run did this search; `--retune` searches again.";

struct Search<'a> {
    name: String,
    case: &'a CaseRecord,
    tuning: &'a Tuning,
}

pub fn blocks(section: &Section, in_full: bool) -> Vec<Block> {
    let mut searches = Vec::new();
    for (point, entry) in section.placed() {
        searches.extend(case::searched_steps(entry.case).filter_map(|step| {
            let tuning = step.tuning.as_deref()?;
            let name = section.step_name(point, entry, step);
            Some(Search { name, case: entry.case, tuning })
        }));
    }
    match in_full || searches.len() <= MOST_IN_FULL {
        true => searches.iter().flat_map(Search::in_full).collect(),
        false => in_brief(&section.title, &searches),
    }
}

impl Search<'_> {
    fn in_full(&self) -> Vec<Block> {
        let mut blocks =
            vec![Block::Heading(format!("Tuning of {}", self.name)), Block::Aside(self.account())];
        blocks.extend(self.leaders());
        let rejections =
            self.tuning.rejections.iter().map(|first| self.rejection_line(first, first.count));
        blocks.push(Block::Verdict(rejections.chain([self.finding()]).collect()));
        blocks
    }

    /// What became of the candidates.
    fn account(&self) -> Vec<String> {
        let Tuning { space, removed, valid, strategy, tried, rejected, dropped, reused, .. } =
            self.tuning;
        let mut lines = vec![format!(
            "{}, {valid} valid; {tried} tried ({}), {rejected} rejected, {dropped} dropped as slow",
            text::counted(*space, "candidate"),
            case::word(strategy),
        )];
        for removal in removed.iter().filter(|removal| removal.count > 0) {
            lines.push(text::line(&format!("{} removed by {}", removal.count, removal.by)));
        }
        lines.extend(reused.then(|| REUSED.into()));
        lines
    }

    fn time<'a>(&self, leader: &'a Leader) -> Option<&'a Time> {
        leader.time_us.as_ref().filter(|_| case::status(self.case).ran())
    }

    fn leaders(&self) -> Option<Block> {
        let mut leaders: Vec<_> = self.tuning.leaders.iter().collect();
        let winner = self.time(leaders.first()?);
        // The retiming gives some of them new times, which may fall behind those of the others.
        let median = |leader| self.time(leader).map_or(f64::INFINITY, |time| time.median);
        leaders[1..].sort_by(|a, b| median(a).total_cmp(&median(b)));
        let names: IndexSet<_> = leaders.iter().flat_map(|leader| leader.values.keys()).collect();
        let mut columns: Vec<_> = names.iter().map(|name| Column::text(name)).collect();
        columns.extend(
            ["time", "time ÷ best", "registers", "spills", "stack", "shared"].map(Column::numbers),
        );
        let has_stack =
            leaders.iter().any(|leader| leader.resources.is_some_and(|uses| uses.stack_bytes > 0));
        let rows = leaders.iter().enumerate().map(|(rank, leader)| {
            let time = self.time(leader);
            let standing = match winner.zip(time) {
                None => Cell::default(),
                Some(_) if leader.tied => Cell::new("tied").toned(Tone::Good),
                Some(_) if rank == 0 => Cell::new("best").toned(Tone::Good),
                Some((winner, time)) => Cell::optional(case::speed_up(time, winner), number::ratio),
            };
            let uses =
                |part: fn(Resources) -> usize| leader.resources.map(|uses| part(uses) as f64);
            let values = names
                .iter()
                .map(|&name| Cell::new(leader.values.get(name).map(label).unwrap_or_default()));
            let figures = [
                time.map(Cell::time).unwrap_or_default(),
                standing,
                Cell::optional(uses(|uses| uses.registers), |count| count.to_string()),
                Cell::optional(uses(|uses| uses.spill_bytes), number::memory),
                Cell::optional(uses(|uses| uses.stack_bytes).filter(|_| has_stack), number::memory),
                Cell::optional(uses(|uses| uses.shared_bytes), number::memory),
            ];
            Row::from(values.chain(figures).collect::<Vec<_>>())
        });
        Some(Block::Table(Table::new(columns, rows.collect())))
    }

    /// How many others cannot be told from the winner.
    fn ties(&self) -> usize {
        self.tuning.leaders.iter().skip(1).filter(|leader| leader.tied).count()
    }

    fn rejection_line(&self, first: &Rejection, count: usize) -> Cell {
        let status = first.status;
        let values = case::assignments(&first.values);
        let such_as = if count > 1 { ", such as" } else { ":" };
        let mut line = format!("{count} {status}{such_as} {values}");
        // Where none won, the note on the case has given the message already.
        if !case::message(self.case).is_some_and(|told| told.contains(&first.message)) {
            line += &format!(": {}", first_error(&first.message));
        }
        Cell::new(line).toned(Tone::of(status))
    }

    fn finding(&self) -> Cell {
        let Some(best) = self.tuning.best.as_ref().map(case::assignments) else {
            return Cell::new("No candidate won").toned(Tone::Bad);
        };
        let finding = match self.ties() {
            0 => format!("Best: {best}"),
            ties => format!("Chosen: {best}, tied with {}", text::counted(ties, "other")),
        };
        match case::status(self.case) {
            Status::Unverified => Cell::new(finding + " (unverified)").toned(Tone::Doubtful),
            _ => Cell::new(finding),
        }
    }
}

fn in_brief(title: &str, searches: &[Search]) -> Vec<Block> {
    let mut columns = Vec::from(["search", "chosen"].map(Column::text));
    columns.extend(["ties", "tried", "rejected", ""].map(Column::numbers));
    let count =
        |count: usize| if count > 0 { Cell::new(count.to_string()) } else { Cell::default() };
    let rows = searches.iter().map(|search| {
        let tuning = search.tuning;
        Row::from(vec![
            Cell::new(&search.name),
            Cell::new(tuning.best.as_ref().map_or("none".into(), case::assignments)),
            count(search.ties()),
            Cell::new(format!("{} of {}", tuning.tried, tuning.valid)),
            count(tuning.rejected),
            Cell::new(if tuning.reused { "reused" } else { "" }).toned(Tone::Faint),
        ])
    });
    let mut legend = vec!["A table with `--steps` shows each search in full.".to_owned()];
    if searches.iter().any(|search| search.tuning.reused) {
        legend.push("reused: an earlier run did the search; `--retune` searches again.".into());
    }
    let mut kinds: BTreeMap<Status, (&Search, &Rejection, usize)> = BTreeMap::new();
    for search in searches {
        for rejection in &search.tuning.rejections {
            kinds.entry(rejection.status).or_insert((search, rejection, 0)).2 += rejection.count;
        }
    }
    let rejections: Vec<_> = kinds
        .into_values()
        .map(|(search, first, count)| search.rejection_line(first, count))
        .collect();
    let mut blocks = vec![
        Block::Heading(format!("Tuning of {title}")),
        Block::Table(Table::new(columns, rows.collect())),
        Block::Aside(legend),
    ];
    blocks.extend((!rejections.is_empty()).then_some(Block::Verdict(rejections)));
    blocks
}

/// A compiler's message is cut to its first error; the results hold it whole.
fn first_error(message: &str) -> &str {
    let error = message.lines().find(|line| line.contains("error"));
    error.or_else(|| message.lines().next()).unwrap_or_default().trim()
}
