//! Writes CSV that a spreadsheet opens safely: numbers are raw, and text is never a formula.

use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::section::sections;
use super::{case, text};
use crate::record::{AlgoRecord, CaseRecord, Params, Results, StepRecord, Time, label};

/// A row's fields, each with the name of its column.
pub type Fields = Vec<(&'static str, String)>;

pub fn text_field(raw: &str) -> String {
    let safe = text::lines(raw);
    let is_formula = safe.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{safe}") } else { safe }
}

pub fn number_field(value: Option<f64>) -> String {
    value.filter(|value| value.is_finite()).map(|value| value.to_string()).unwrap_or_default()
}

fn median_field(time: Option<&Time>) -> String {
    number_field(time.map(|time| time.median))
}

/// The title of an axis's column, which may be none of those that are `taken`.
pub fn axis_title(axis: &str, taken: &[&str]) -> String {
    if taken.contains(&axis) { format!("params.{axis}") } else { text_field(axis) }
}

/// Writes each row's index, spec, device and parameters, then its fields, which `titles` names.
pub fn write_rows<'a>(
    out: &mut dyn Write,
    cases: impl Iterator<Item = &'a CaseRecord>,
    titles: Fields,
    rows: impl Iterator<Item = (&'a CaseRecord, Fields)>,
) -> io::Result<()> {
    let axes: IndexSet<String> =
        cases.flat_map(|case| parameters(&case.params).into_keys()).collect();
    let leading = ["index", "spec", "device"];
    let trailing: Vec<_> = titles.iter().map(|(title, _)| *title).collect();
    let taken = [&leading, &trailing[..]].concat();
    let mut header = Vec::from(leading.map(String::from));
    header.extend(axes.iter().map(|axis| axis_title(axis, &taken)));
    header.extend(trailing.into_iter().map(String::from));
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(header).map_err(cause)?;
    for (case, fields) in rows {
        let mut values = parameters(&case.params);
        let record = [case.index.to_string(), text_field(&case.spec), text_field(&case.device)]
            .into_iter()
            .chain(axes.iter().map(|axis| values.swap_remove(axis).unwrap_or_default()))
            .chain(fields.into_iter().map(|(_, value)| value));
        writer.write_record(record).map_err(cause)?;
    }
    writer.flush()
}

/// Keeps an error's kind, by which a closed pipe is known.
fn cause(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

pub fn parameters(params: &Params) -> IndexMap<String, String> {
    params.iter().flat_map(|(axis, value)| axis_fields(axis, value)).collect()
}

/// An axis, and each field of a record as `axis.field`.
pub fn axis_fields(axis: &str, value: &Value) -> Vec<(String, String)> {
    let field = |value: &Value| {
        if value.is_number() { value.to_string() } else { text_field(&label(value)) }
    };
    let record = value.as_object().into_iter().flatten().filter(|(name, _)| *name != "name");
    let fields = record.map(|(name, value)| (format!("{axis}.{name}"), field(value)));
    [(axis.to_owned(), field(value))].into_iter().chain(fields).collect()
}

/// A row for each case, or with `steps` for each step; and within those, for each algorithm.
pub fn write(out: &mut dyn Write, results: &Results, steps: bool) -> io::Result<()> {
    let has_algos =
        results.cases.iter().flat_map(|case| &case.steps).any(|step| !step.algos.is_empty());
    let has_energy = results.cases.iter().any(|case| case.energy.energy_j.is_some());
    let case_fields = |case: &CaseRecord, speed_up| {
        let mut fields = case_fields(case, speed_up);
        fields.extend(has_energy.then(|| energy_fields(case)).into_iter().flatten());
        fields
    };
    let fields = |own: &Fields, is_timed, step, algo| {
        let mut fields = own.clone();
        fields.extend(steps.then(|| step_fields(step, is_timed)).into_iter().flatten());
        fields.extend(has_algos.then(|| algo_fields(algo, is_timed)).into_iter().flatten());
        fields
    };
    let sections = sections(results);
    let entries = sections.iter().flat_map(|section| {
        section.entries().map(|entry| (entry.case, section.compared.and(entry.speed_up)))
    });
    let rows = entries.flat_map(|(case, speed_up)| {
        let own = case_fields(case, speed_up);
        let is_timed = case::time(case).is_some();
        parts(case, steps)
            .into_iter()
            .map(move |(step, algo)| (case, fields(&own, is_timed, step, algo)))
    });
    let titles = fields(&case_fields(&CaseRecord::default(), None), false, None, None);
    write_rows(out, results.cases.iter(), titles, rows)
}

/// The step and the algorithm of each of a case's rows, of which there is at least one.
fn parts(case: &CaseRecord, steps: bool) -> Vec<(Option<&StepRecord>, Option<&AlgoRecord>)> {
    let mut parts = Vec::new();
    for step in &case.steps {
        parts.extend(step.algos.iter().map(|algo| (Some(step), Some(algo))));
        parts.extend((steps && step.algos.is_empty()).then_some((Some(step), None)));
    }
    if parts.is_empty() { vec![(None, None)] } else { parts }
}

fn energy_fields(case: &CaseRecord) -> Fields {
    let energy = case::time(case).map(|_| case.energy).unwrap_or_default();
    vec![
        ("energy_j", number_field(energy.energy_j)),
        ("power_w", number_field(energy.power_w)),
        ("sustained_us", number_field(energy.sustained_us)),
    ]
}

fn case_fields(case: &CaseRecord, speed_up: Option<f64>) -> Fields {
    let time = case::time(case);
    let of_time = |part: fn(&Time) -> Option<f64>| number_field(time.and_then(part));
    let rate = |amount, unit| {
        number_field(time.and_then(|time| case::rate(amount, time.median)).map(|rate| rate / unit))
    };
    let error = case::worst_error(&case.steps);
    let how = case.measurement.as_ref();
    let implementations: IndexSet<_> =
        case.steps.iter().filter_map(|step| step.implementation.as_deref()).collect();
    let winners: Vec<_> = case::searched_steps(case).filter_map(case::winner).collect();
    vec![
        ("status", case::status(case).to_string()),
        ("weight", case.weight.to_string()),
        ("median_us", median_field(time)),
        ("min_us", of_time(|time| time.min)),
        ("ci95_low_us", of_time(|time| Some(time.ci95?[0]))),
        ("ci95_high_us", of_time(|time| Some(time.ci95?[1]))),
        ("speed_up", number_field(speed_up)),
        ("flops", case.flops.to_string()),
        ("bytes", case.bytes.to_string()),
        ("tflop_per_s", rate(case.flops, 1e12)),
        ("gb_per_s", rate(case.bytes, 1e9)),
        ("gap_us", number_field(case::gap(case))),
        ("error", number_field(error.map(|error| error.relative))),
        ("checked", number_field(error.map(|error| error.checked))),
        ("ran", text_field(&Vec::from_iter(implementations).join(" "))),
        ("tuned", text_field(&winners.join("; "))),
        ("timer", how.map(|how| text_field(&how.timer)).unwrap_or_default()),
        ("cache_used", how.map(|how| case::word(how.cache)).unwrap_or_default()),
        ("launch_used", how.map(|how| case::word(how.launch)).unwrap_or_default()),
        ("noisy", how.map(|how| how.noisy.to_string()).unwrap_or_default()),
        ("message", text_field(&case::message(case).unwrap_or_default())),
        ("warnings", text_field(&case.warnings.join("; "))),
        ("caveats", text_field(&case::caveats_of_check(case).join("; "))),
        ("seed", case.seed.map(|seed| seed.to_string()).unwrap_or_default()),
    ]
}

fn counters(step: &StepRecord) -> String {
    let pairs: Vec<_> =
        step.counters.iter().map(|(name, value)| format!("{name}={value}")).collect();
    pairs.join("; ")
}

fn step_fields(step: Option<&StepRecord>, is_timed: bool) -> Fields {
    let words = |part: fn(&StepRecord) -> Option<String>| {
        text_field(&step.and_then(part).unwrap_or_default())
    };
    let timed = step.filter(|_| is_timed);
    let error = step.and_then(|step| step.error);
    vec![
        ("step", words(|step| Some(step.name.clone()))),
        ("step_op", words(|step| Some(step.op.clone()))),
        ("step_impl", words(|step| step.implementation.clone())),
        ("step_algo", words(|step| step.algo.clone())),
        ("step_status", words(|step| Some(step.status.to_string()))),
        ("step_setup", words(|step| Some(step.setup.to_string()))),
        ("step_median_us", median_field(timed.and_then(|step| step.time_us.as_ref()))),
        ("step_alone_us", median_field(timed.and_then(|step| step.alone_us.as_ref()))),
        ("step_flops", words(|step| Some(step.flops.to_string()))),
        ("step_bytes", words(|step| Some(step.bytes.to_string()))),
        ("step_error", number_field(error.map(|error| error.relative))),
        ("step_of_bound", number_field(error.map(|error| error.of_bound))),
        ("step_fallback", words(|step| step.fallback.clone())),
        ("step_counters", words(|step| Some(counters(step)))),
        ("step_kernels", words(|step| Some(step.kernels.join("; ")))),
    ]
}

fn algo_fields(algo: Option<&AlgoRecord>, is_timed: bool) -> Fields {
    let words = |part: fn(&AlgoRecord) -> Option<String>| {
        text_field(&algo.and_then(part).unwrap_or_default())
    };
    let timed = algo.filter(|algo| is_timed && algo.status.ran());
    vec![
        ("algo_name", words(|algo| Some(algo.name.clone()))),
        ("algo_status", words(|algo| Some(algo.status.to_string()))),
        ("algo_first_choice", words(|algo| Some(algo.first_choice.to_string()))),
        ("algo_median_us", median_field(timed.and_then(|algo| algo.time_us.as_ref()))),
        ("algo_workspace", words(|algo| Some(algo.workspace?.to_string()))),
        ("algo_error", number_field(algo.and_then(|algo| Some(algo.error?.relative)))),
        ("algo_message", words(|algo| algo.message.clone())),
    ]
}
