//! The table of each case's steps.

use indexmap::IndexMap;

use crate::record::{CaseRecord, DeviceInfo, Environment, Metric, Status, StepRecord, Time};
use crate::report::document::{Block, Cell, Column, Row, Table, Tone};
use crate::report::rate::RateUnit;
use crate::report::section::{Entry, Section};
use crate::report::{case, number, roof, text};

/// A case with more steps than this has its repetitions folded.
pub const MOST_UNFOLDED: usize = 12;
const LONGEST_KERNEL_NAME: usize = 32;

#[derive(Default)]
struct Line {
    step: Cell,
    op: Cell,
    dtype: Cell,
    implementation: Cell,
    time: Cell,
    share: Cell,
    alone: Cell,
    host: Cell,
    rate: Cell,
    roof: Cell,
    error: Cell,
    status: Cell,
    kernels: Cell,
}

pub fn blocks(section: &Section, environment: &Environment) -> Vec<Block> {
    let mut rows = Vec::new();
    let mut any_folded = false;
    let with_types = section.cases().any(has_several_types);
    for (point, entry) in section.placed().filter(|(_, entry)| !entry.case.steps.is_empty()) {
        let folds = fold(entry.case);
        any_folded |= folds.len() < entry.case.steps.len();
        let first = rows.len();
        let device = environment.device(&entry.case.device);
        let lines = folds.iter().map(|steps| Line {
            dtype: Cell::new(type_of(steps[0]).filter(|_| with_types).unwrap_or_default()),
            ..step_line(steps, entry.time, device)
        });
        rows.extend(lines.chain(totals(entry)).map(Line::into_row));
        rows[first].caption = section.caption(point, entry);
    }
    if rows.is_empty() {
        return Vec::new();
    }
    let mut columns = Vec::from(["step", "op", "type", "impl"].map(Column::text));
    columns
        .extend(["time", "share", "alone", "host", "rate", "roof", "error"].map(Column::numbers));
    columns.extend(["", "kernels"].map(Column::text));
    let mut legend = vec!["error: ‖got − expected‖ ÷ ‖expected‖".to_owned()];
    let table = Table::new(columns, rows);
    if table.columns.iter().any(|column| column.title == "roof") {
        legend.push("roof: share of the measured peak; a warm cache can pass 100%".into());
    }
    if table.columns.iter().any(|column| column.title == "host") {
        legend.push("host: what one call costs the host, which is no part of the time".into());
    }
    if with_types {
        legend.push("type: the first input's, then any other in which it multiplies".into());
    }
    if any_folded {
        legend.push("×N: the sum of N repetitions, with their worst error".into());
    }
    let mut blocks = vec![
        Block::Heading(format!("Steps of {}", section.title)),
        Block::Table(table),
        Block::Aside(vec![legend.join(" · ")]),
    ];
    if let [entry] = Vec::from_iter(section.entries())[..] {
        blocks.extend(largest_shares(entry));
    }
    blocks
}

/// The ops and the rows that take the most time, where there are too many rows to scan.
fn largest_shares(entry: &Entry) -> Option<Block> {
    let total = entry.time?.median;
    let folds = fold(entry.case);
    let line = |title: &str, label: fn(&[&StepRecord]) -> String| {
        let mut times: IndexMap<String, f64> = IndexMap::new();
        for steps in &folds {
            let timed = steps.iter().filter_map(|step| step.time_us.as_ref());
            *times.entry(label(steps)).or_default() += timed.map(|time| time.median).sum::<f64>();
        }
        times.sort_by(|_, a, _, b| b.total_cmp(a));
        let share =
            |(label, time): (String, f64)| format!("{label} {}", number::percent(time / total));
        let shares = Vec::from_iter(times.into_iter().take(4).map(share));
        Cell::new(format!("{title}: {}", shares.join(", ")))
    };
    (folds.len() > MOST_UNFOLDED).then(|| {
        Block::Verdict(vec![line("Longest", name), line("By op", |steps| steps[0].op.clone())])
    })
}

/// PyTorch's exporter ends every tensor's name alike, which only makes the column wrap.
fn name(steps: &[&StepRecord]) -> String {
    let name = steps[0].name.trim_end_matches("_output_0");
    match steps.len() {
        1 => name.into(),
        count => format!("{name} ×{count}"),
    }
}

fn has_several_types(case: &CaseRecord) -> bool {
    let mut types = case.steps.iter().filter_map(type_of);
    types.next().is_some_and(|first| types.any(|other| other != first))
}

/// `bf16`, or `f32 (tf32)`.
fn type_of(step: &StepRecord) -> Option<String> {
    let dtype = step.dtype.as_ref()?;
    // Every 8-bit float has the arithmetic `f8`.
    let other = step.arithmetic.as_ref().filter(|arithmetic| !dtype.starts_with(*arithmetic));
    Some(other.map_or_else(|| dtype.clone(), |arithmetic| format!("{dtype} ({arithmetic})")))
}

/// Repetitions that ran alike become one row, at the place of the first. Failures never do.
fn fold(case: &CaseRecord) -> Vec<Vec<&StepRecord>> {
    let mut folds: IndexMap<_, Vec<_>> = IndexMap::new();
    for (at, step) in case.steps.iter().enumerate() {
        let apart = (case.steps.len() <= MOST_UNFOLDED || step.status.is_failure()).then_some(at);
        let work = (&step.op, type_of(step), step.flops, step.bytes, step.setup);
        let how = (&step.implementation, &step.algo, step.status);
        folds.entry((apart, case::stem(&step.name), work, how)).or_default().push(step);
    }
    folds.into_values().collect()
}

fn step_line(steps: &[&StepRecord], case_time: Option<&Time>, device: Option<&DeviceInfo>) -> Line {
    let peaks = device.and_then(|device| device.measured.as_ref());
    let first = steps[0];
    let sum = |time: fn(&StepRecord) -> &Option<Time>| -> Option<f64> {
        steps.iter().map(|step| case_time.and(time(step).as_ref()).map(|time| time.median)).sum()
    };
    let time = sum(|step| &step.time_us);
    let implementation = first.implementation.as_deref().unwrap_or(number::NONE);
    let status = match first.status {
        Status::Ok if first.setup => Cell::new("setup").toned(Tone::Faint),
        Status::Ok => Cell::default(),
        status => Cell::status(status),
    };
    let floor =
        peaks.and_then(|peaks| peaks.floor_us(first)).map(|floor| floor * steps.len() as f64);
    let share = floor.zip(time).map(|(floor, time)| floor / time).filter(|share| share.is_finite());
    let error = case::worst_error(steps.iter().copied());
    Line {
        step: Cell::new(name(steps)),
        op: Cell::new(&first.op),
        implementation: Cell::new(match &first.algo {
            Some(algo) => format!("{implementation} ({algo})"),
            None => implementation.into(),
        }),
        alone: Cell::optional(sum(|step| &step.alone_us), number::duration),
        host: Cell::optional(case_time.and(first.host_us), number::duration),
        kernels: Cell::new(first.host_us.map(|_| kernels_in_short(first)).unwrap_or_default()),
        rate: time
            .and_then(|time| rate(first, time / steps.len() as f64, device))
            .unwrap_or_default(),
        roof: Cell::optional(share, number::percent),
        error: Cell::optional(error.map(|error| error.relative), number::error),
        status,
        ..Line::timed(time, case_time)
    }
}

/// Those that host code launched, without their namespaces and template arguments.
fn kernels_in_short(step: &StepRecord) -> String {
    let short = |name: &String| {
        let name = name.replace("(anonymous namespace)", "");
        let function = name.split(['<', '(']).next().unwrap_or_default().rsplit([':', ' ']).next();
        text::line(function.unwrap_or_default())
            .chars()
            .take(LONGEST_KERNEL_NAME)
            .collect::<String>()
    };
    text::listed(step.kernels.iter().map(short), 3)
}

fn rate(step: &StepRecord, microseconds: f64, device: Option<&DeviceInfo>) -> Option<Cell> {
    let unit = match roof::bounding_metric([step].into_iter(), device) == Metric::Flops {
        true => RateUnit::arithmetic(case::rate(step.flops, microseconds)?),
        false => RateUnit::BANDWIDTH,
    };
    let rate = unit.rate(step.flops, step.bytes, microseconds)?;
    Some(Cell::new(format!("{} {:<7}", number::significant(rate, 3), unit.name)))
}

/// The gap between the steps' sum and the case's time, then that time.
fn totals(entry: &Entry) -> Vec<Line> {
    let Some(total) = entry.time else { return Vec::new() };
    let line = |name: &str, time| Line {
        step: Cell::new(name).toned(Tone::Faint),
        ..Line::timed(Some(time), entry.time)
    };
    match case::gap(entry.case) {
        Some(gap) if entry.case.steps.len() == 1 && gap.abs() <= total.median * 0.001 => Vec::new(),
        // Events between the steps add to their times, but not to the total.
        Some(gap) if gap < 0.0 => vec![line("(overcounted)", gap), line("(total)", total.median)],
        Some(gap) => vec![line("(gaps)", gap), line("(total)", total.median)],
        None => vec![line("(total)", total.median)],
    }
}

impl Line {
    fn timed(time: Option<f64>, whole: Option<&Time>) -> Self {
        let share = time.zip(whole).map(|(time, whole)| time / whole.median);
        Self {
            time: Cell::optional(time, number::duration),
            share: Cell::optional(share, number::percent),
            ..Self::default()
        }
    }

    fn into_row(self) -> Row {
        vec![
            self.step,
            self.op,
            self.dtype,
            self.implementation,
            self.time,
            self.share,
            self.alone,
            self.host,
            self.rate,
            self.roof,
            self.error,
            self.status,
            self.kernels,
        ]
        .into()
    }
}
