//! What every format may say of one case.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::text;
use crate::record::{
    self, Accuracy, AlgoRecord, CaseRecord, Conditions, Params, Status, StepRecord, Time, label,
};

/// Medians closer than this are the same: where buffers happen to lie moves a time as much.
const RESOLUTION: f64 = 0.01;

/// A case is no better than its failed steps, whatever its file says.
pub fn status(case: &CaseRecord) -> Status {
    let failed_step =
        || case.steps.iter().map(|step| step.status).find(|status| status.is_failure());
    if case.status.ran() { failed_step().unwrap_or(case.status) } else { case.status }
}

/// Only a case that ran has a time, whatever its file says.
pub fn time(case: &CaseRecord) -> Option<&Time> {
    let is_sound = |time: &&Time| time.median >= 0.0 && time.median.is_finite();
    case.time_us.as_ref().filter(is_sound).filter(|_| status(case).ran())
}

/// How many times as fast `this` is. An empty problem may take no time, and then has no ratio.
pub fn speed_up(baseline: &Time, this: &Time) -> Option<f64> {
    Some(baseline.median / this.median).filter(|ratio| ratio.is_normal())
}

pub fn same(a: &Time, b: &Time) -> bool {
    let overlap = a.ci95.zip(b.ci95).is_some_and(|(a, b)| a[0] <= b[1] && b[0] <= a[1]);
    overlap || a.median.max(b.median) <= a.median.min(b.median) * (1.0 + RESOLUTION)
}

/// FLOPs or bytes a second.
pub fn rate(amount: u64, microseconds: f64) -> Option<f64> {
    Some(amount as f64 * 1e6 / microseconds).filter(|rate| rate.is_normal() && *rate > 0.0)
}

pub fn is_product(step: &StepRecord) -> bool {
    let families = ["gemm", "conv", "attention", "fully_connected"];
    let named = families.iter().any(|family| step.op.contains(family));
    named || (step.op == "custom" && (step.arithmetic.is_some() || step.flops / 4 > step.bytes))
}

/// The largest errors of any step, and the least share checked.
pub fn worst_error<'a>(steps: impl IntoIterator<Item = &'a StepRecord>) -> Option<Accuracy> {
    steps.into_iter().filter_map(|step| step.error).reduce(|a, b| Accuracy {
        relative: a.relative.max(b.relative),
        of_bound: a.of_bound.max(b.of_bound),
        checked: a.checked.min(b.checked),
    })
}

/// What made the checks of a case that passed them less than the usual ones, or its result less than final.
pub fn caveats_of_check(case: &CaseRecord) -> Vec<String> {
    let steps = || case.steps.iter().filter(|step| step.status == Status::Ok);
    let mut caveats: IndexSet<String> =
        steps().flat_map(|step| &step.shortcuts).map(|name| text::line(name)).collect();
    caveats.extend(steps().any(|step| step.one_data_set).then(|| "one data set".into()));
    caveats.extend(steps().any(|step| step.unfused).then(|| "unfused".into()));
    caveats.extend(case.outdated.then(|| "outdated".into()));
    caveats.extend(case.rounds_left.map(|left| text::counted(left, "round") + " left"));
    if status(case).ran() { caveats.into_iter().collect() } else { Vec::new() }
}

/// The case's message, or else that of its first step that has one, or else why steps had no check.
pub fn message(case: &CaseRecord) -> Option<String> {
    let of_a_step = || {
        let step = case.steps.iter().find(|step| step.message.is_some())?;
        Some(format!("step {}: {}", step.name, step.message.as_ref()?))
    };
    case.message.clone().or_else(of_a_step).or_else(|| run_by_reference(&case.steps))
}

fn run_by_reference(steps: &[StepRecord]) -> Option<String> {
    let unchecked = steps.iter().filter(|step| {
        step.status == Status::Unverified && step.implementation.as_deref() == Some("reference")
    });
    let names = text::listed(unchecked.map(|step| &step.name), 4);
    (!names.is_empty())
        .then(|| format!("only the reference runs {names} here, and it cannot check itself"))
}

/// The label of the case's value on an axis, `device` included.
pub fn label_on(case: &CaseRecord, axis: &str) -> Option<String> {
    match axis {
        "device" => Some(case.device.clone()),
        _ => case.params.get(axis).map(label),
    }
}

/// The labels of a case's parameters. A record with no name gives each of its fields.
pub fn coordinates(case: &CaseRecord, except: Option<&str>) -> IndexMap<String, String> {
    let mut labels = IndexMap::new();
    for (axis, value) in case.params.iter().filter(|(axis, _)| Some(axis.as_str()) != except) {
        match value {
            Value::Object(record) if !record.contains_key("name") => {
                for (field, value) in record {
                    let taken = case.params.contains_key(field) || labels.contains_key(field);
                    let name = match taken || field == "device" {
                        true => format!("{axis}.{field}"),
                        false => field.clone(),
                    };
                    labels.insert(name, label(value));
                }
            }
            _ => drop(labels.insert(axis.clone(), label(value))),
        }
    }
    labels
}

/// A label, with its axis where the label alone says nothing: `bf16`, `tokens=16`.
pub fn telling_label(axis: &str, label: &str) -> String {
    let is_word = label.starts_with(char::is_alphabetic) && label.parse::<bool>().is_err();
    if is_word || label.contains('=') { label.into() } else { format!("{axis}={label}") }
}

/// `mlp tokens=16 dtype=f32`
pub fn title(case: &CaseRecord) -> String {
    let pairs = coordinates(case, None).into_iter().map(|(axis, label)| format!("{axis}={label}"));
    format!("{} {}", case.spec, Vec::from_iter(pairs).join(" ")).trim_end().into()
}

/// Equal for the cases of one variant on one device: the only ones whose times add up to anything.
pub fn workload(case: &CaseRecord, compared: Option<&str>) -> String {
    match compared.filter(|&axis| axis != "device") {
        Some(axis) => {
            format!("{axis}={} on {}", label_on(case, axis).unwrap_or_default(), case.device)
        }
        None => case.device.clone(),
    }
}

/// Equal for cases of one spec name and parameters, in whatever order those are written.
pub fn identity(case: &CaseRecord) -> (String, String) {
    let mut params = Value::Object(case.params.clone());
    params.sort_all_objects();
    (case.spec.clone(), params.to_string())
}

/// A mode as specs and results spell it.
pub fn word(mode: impl serde::Serialize) -> String {
    serde_json::to_value(mode).as_ref().map(label).unwrap_or_default()
}

pub fn conditions(case: &CaseRecord) -> Option<&Conditions> {
    case.measurement.as_ref()?.conditions.as_ref()
}

pub fn is_noisy(case: &CaseRecord) -> bool {
    case.measurement.as_ref().is_some_and(|how| how.noisy)
}

/// A step's name without the `#2` that marks a repetition.
pub fn stem(name: &str) -> &str {
    match name.rsplit_once('#') {
        Some((stem, number)) if number.parse::<usize>().is_ok() => stem,
        _ => name,
    }
}

/// The case's median less the sum of its steps', if all of those are known.
pub fn gap(case: &CaseRecord) -> Option<f64> {
    let timed = case.steps.iter().filter(|step| !step.setup);
    let sum: Option<f64> = timed.map(|step| Some(step.time_us.as_ref()?.median)).sum();
    Some(time(case)?.median - sum?)
}

/// Only an algorithm that ran, in a case that ran, has a time.
pub fn algo_time<'a>(case: &CaseRecord, algo: &'a AlgoRecord) -> Option<&'a Time> {
    algo.time_us.as_ref().filter(|_| algo.status.ran() && status(case).ran())
}

/// The steps that were tuned or list algorithms, without repetitions that found the same.
pub fn searched_steps(case: &CaseRecord) -> impl Iterator<Item = &StepRecord> {
    let mut seen = HashSet::new();
    let searched = case.steps.iter().filter(|step| step.tuning.is_some() || !step.algos.is_empty());
    searched
        .filter(move |step| seen.insert((stem(&step.name), step.flops, step.bytes, winner(step))))
}

/// The tuning values that a step ran with.
pub fn winner(step: &StepRecord) -> Option<String> {
    step.tuning.as_ref()?.best.as_ref().map(assignments)
}

/// `BM=64 BN=128`
pub fn assignments(values: &Params) -> String {
    record::assignments(values, " ")
}

/// A C++ kernel's name without its return type and parameters.
pub fn kernel_name(signature: &str) -> &str {
    let name = signature.strip_prefix("void ").unwrap_or(signature);
    let mut depth = 0;
    let opens_parameters = |c| {
        depth += i32::from(c == ')') - i32::from(c == '(');
        depth == 0
    };
    name.rfind(opens_parameters)
        .filter(|&at| at > 0 && name.ends_with(')'))
        .map_or(name, |at| &name[..at])
}
