//! Builds a section's table, in the most compact layout that fits.

use crate::record::Status;
use crate::report::document::{Cell, Column, Row, Table, Tone};
use crate::report::rate::RateUnit;
use crate::report::section::{Entry, Point, Section};
use crate::report::{case, number, text};

/// More variants than this never fit side by side.
const MOST_GROUPS: usize = 8;
/// With more axes than this, a table that must wrap joins them in one column.
const MOST_WRAPPED_AXES: usize = 3;

pub fn build(section: &Section, citations: &[String], width: usize) -> Table {
    let builder = Builder {
        section,
        citations,
        rates: RateUnit::all_of(section),
        timed: section.entries().any(|entry| entry.time.is_some()),
        weighted: section.cases().any(|case| case.weight != 1),
    };
    let fits = |table: &Table| table.natural_width() <= width;
    if section.is_ranked
        && (2..=MOST_GROUPS).contains(&section.variants.len())
        && section.points.iter().all(has_one_weight)
    {
        let mut layouts = [false, true].into_iter().map(|tight| builder.side_by_side(tight));
        if let Some(table) = layouts.find(fits) {
            return table;
        }
    }
    let table = builder.row_for_each_case(false);
    match fits(&table) || section.axes.len() <= MOST_WRAPPED_AXES {
        true => table,
        false => builder.row_for_each_case(true),
    }
}

fn has_one_weight(point: &Point) -> bool {
    point.entries.iter().all(|entry| entry.case.weight == point.entries[0].case.weight)
}

struct Builder<'a> {
    section: &'a Section<'a>,
    citations: &'a [String],
    rates: Vec<RateUnit>,
    /// Without times, the table shows errors.
    timed: bool,
    weighted: bool,
}

impl Builder<'_> {
    /// A row for each point, and a group of columns for each variant.
    fn side_by_side(&self, tight: bool) -> Table {
        let section = self.section;
        let mut columns = self.axis_columns();
        columns.push(Column::numbers("count"));
        let measures = self.measure_columns(if tight { "ratio" } else { "speed-up" });
        for variant in 0..section.variants.len() {
            let is_baseline = variant == section.baseline && self.timed;
            let name = text::line(&section.variant_name(variant));
            let group = name + if is_baseline { " (baseline)" } else { "" };
            columns.extend(measures.iter().enumerate().map(|(at, column)| Column {
                group: Some(group.clone()),
                tight: column.tight || (tight && at > 0),
                ..column.clone()
            }));
        }
        let rows = section.points.iter().map(|point| {
            let mut cells: Vec<_> = point.labels.iter().map(Cell::new).collect();
            cells.push(self.count(&point.entries[0]));
            for variant in 0..section.variants.len() {
                let end = cells.len() + measures.len();
                match point.entries.iter().find(|entry| entry.variant == variant) {
                    Some(entry) => cells.extend(self.measures(entry, "")),
                    None => cells.push(Cell::new(number::NONE).toned(Tone::Faint)),
                }
                cells.resize(end, Cell::default());
            }
            Row::from(cells)
        });
        Table::new(columns, rows.collect())
    }

    fn row_for_each_case(&self, join_axes: bool) -> Table {
        let section = self.section;
        let mut columns = if join_axes { vec![Column::text("case")] } else { self.axis_columns() };
        let repeating = if section.compared.is_some() { columns.len() } else { 0 };
        columns
            .extend([Column::text(section.compared.unwrap_or_default()), Column::numbers("count")]);
        columns.extend(self.measure_columns("speed-up"));
        let mut rows = Vec::new();
        for (point, entry) in section.placed() {
            let mut cells = match join_axes {
                true => vec![Cell::new(section.point_name(point))],
                false => point.labels.iter().map(Cell::new).collect(),
            };
            cells.extend([Cell::new(&section.variants[entry.variant]), self.count(entry)]);
            cells.extend(self.measures(entry, "baseline"));
            rows.push(Row::from(cells));
        }
        Table { repeating, ..Table::new(columns, rows) }
    }

    fn axis_columns(&self) -> Vec<Column> {
        let column = |(at, axis): (usize, &String)| {
            let mut labels = self.section.points.iter().map(|point| &point.labels[at]);
            let numeric = labels.all(|label| label.is_empty() || label.parse::<f64>().is_ok());
            Column { numeric, ..Column::text(axis) }
        };
        self.section.axes.iter().enumerate().map(column).collect()
    }

    fn count(&self, entry: &Entry) -> Cell {
        if self.weighted { Cell::new(entry.case.weight.to_string()) } else { Cell::default() }
    }

    fn measure_columns(&self, ratio: &str) -> Vec<Column> {
        let mut titles = vec!["status", "error", "of bound"];
        if self.timed {
            titles = vec!["time"];
            let rate = if let [unit] = &self.rates[..] { unit.name } else { "rate" };
            titles.extend([rate, "of roof", ratio]);
        }
        titles.into_iter().map(Column::numbers).chain([Column::marks()]).collect()
    }

    /// A cell for each of [`Self::measure_columns`].
    fn measures(&self, entry: &Entry, baseline_word: &str) -> Vec<Cell> {
        let status = case::status(entry.case);
        let mut cells = vec![outcome(entry, status)];
        if self.timed {
            cells.push(self.rate(entry));
            let share = self.section.share_of_roof(entry.case).filter(|_| !self.rates.is_empty());
            cells.push(Cell::optional(share, number::percent));
            cells.push(match entry.speed_up {
                _ if entry.time.is_none() || !self.section.is_ranked => Cell::default(),
                _ if entry.variant == self.section.baseline => {
                    Cell::new(baseline_word).toned(Tone::Faint)
                }
                _ if entry.same_as_baseline => Cell::number(1.0, |_| "same".into()),
                Some(ratio) => Cell::number(ratio, number::ratio),
                None => Cell::new(number::NONE),
            });
        } else {
            let error = case::worst_error(&entry.case.steps);
            cells.push(Cell::optional(error.map(|error| error.relative), number::error));
            cells.push(Cell::optional(error.map(|error| error.of_bound), number::percent));
        }
        cells.push(self.marks(entry, status));
        cells
    }

    /// Where the cases are bound by different things, each cell has its own unit.
    fn rate(&self, entry: &Entry) -> Cell {
        let metric = self.section.metric_of(entry.case);
        let unit = self.rates.iter().find(|unit| unit.metric == metric);
        let Some(unit) = unit.filter(|_| entry.time.is_some()) else { return Cell::default() };
        let suffix = if self.rates.len() > 1 { format!(" {:7}", unit.name) } else { String::new() };
        match unit.rate_of(entry) {
            Some(rate) => Cell::number(rate, |rate| number::significant(rate, 3) + &suffix),
            None => Cell::new(number::NONE),
        }
    }

    fn marks(&self, entry: &Entry, status: Status) -> Cell {
        let unverified = entry.time.is_some() && status == Status::Unverified;
        let citation = self.citations[entry.ordinal].as_str();
        let caveats = case::caveats_of_check(entry.case).join(", ");
        let marks = [
            if entry.best { "*" } else { "" },
            if unverified { "unverified" } else { "" },
            &caveats,
            citation,
        ];
        let marks: Vec<_> = marks.into_iter().filter(|mark| !mark.is_empty()).collect();
        let tone = match marks[..] {
            ["*"] => Tone::Good,
            _ if status.is_failure() => Tone::Bad,
            _ => Tone::Doubtful,
        };
        Cell::new(marks.join(" ")).toned(tone)
    }
}

/// The time, or else the status.
fn outcome(entry: &Entry, status: Status) -> Cell {
    let Some(time) = entry.time else {
        return Cell::status(status);
    };
    let about = if case::is_noisy(entry.case) { "~" } else { "" };
    let cell = Cell::number(time.median, |_| format!("{about}{}", number::measured(time)));
    cell.toned(if entry.best { Tone::Good } else { Tone::Plain })
}
