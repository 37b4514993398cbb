//! Chooses the axis that a table compares, and its baseline.

use indexmap::{IndexMap, IndexSet};

use super::{case, text};
use crate::record::{Metric, Results, SpecRecord};

const MOST_CHOICES: usize = 20;

/// An axis's name, and the labels of its values.
pub type Axis = (String, Vec<String>);

/// Settles `spec.report`. `axes` ends with `device`; `set_axes` are those that `--set` gave;
/// `compare` and `baseline` are the flags, which override the spec.
pub fn choose_layout(
    spec: &mut SpecRecord,
    axes: &[Axis],
    set_axes: &[String],
    compare: Option<&str>,
    baseline: Option<&str>,
) -> Result<(), String> {
    let name = &spec.name;
    let report = &mut spec.report;
    let find = |wanted: &str| axes.iter().find(|(name, _)| name == wanted);
    if let Some(compare) = compare {
        let implied = || default_axis(axes, set_axes, report.baseline.as_deref());
        let before = report.compare.as_ref().or_else(|| implied().map(|(name, _)| name));
        if before.is_none_or(|before| before != compare) {
            report.baseline = None;
        }
        report.compare = Some(compare.into());
    }
    let wanted = baseline.or(report.baseline.as_deref());
    let axis = match &report.compare {
        Some(compare) => Some(find(compare).ok_or_else(|| {
            let names = text::listed(axes.iter().map(|(name, _)| name), MOST_CHOICES);
            format!("cannot compare `{compare}`: `{name}` has no such axis; choose from {names}")
        })?),
        None => default_axis(axes, set_axes, wanted),
    };
    let Some((axis, labels)) = axis else {
        return baseline.map_or(Ok(()), |baseline| {
            Err(format!(
                "no axis of `{name}` has the baseline `{baseline}` among several values; name \
                 the axis with --compare"
            ))
        });
    };
    let found = wanted.and_then(|wanted| find_label(labels, wanted));
    // `--set` may have replaced the values, and the spec's baseline with them.
    let replaced = baseline.is_none() && (set_axes.contains(axis) || axis == "device");
    if let (Some(wanted), None, false) = (wanted, found, replaced) {
        let labels = text::listed(labels, MOST_CHOICES);
        return Err(format!(
            "the baseline `{wanted}` is not a value of `{axis}` in `{name}`; choose from {labels}"
        ));
    }
    let is_named = compare.is_some() || baseline.is_some() || found.is_some();
    spec.is_comparison_guessed =
        !is_named && (spec.is_comparison_guessed || report.compare.is_none());
    report.compare = Some(axis.clone());
    report.baseline = found.cloned();
    Ok(())
}

/// With a baseline and no axis named, the axis is the one that has that value.
fn default_axis<'a>(
    axes: &'a [Axis],
    set_axes: &[String],
    baseline: Option<&str>,
) -> Option<&'a Axis> {
    let varying = || axes.iter().filter(|(_, labels)| labels.len() > 1);
    let mut preferred = ["device", "impl"]
        .into_iter()
        .chain(set_axes.iter().rev().map(String::as_str))
        .filter_map(|wanted| varying().find(|(name, _)| name == wanted));
    let holder = baseline.and_then(|baseline| {
        let holds = |(_, labels): &&Axis| find_label(labels, baseline).is_some();
        preferred.clone().find(holds).or_else(|| varying().rfind(holds))
    });
    holder.or_else(|| preferred.next())
}

/// `cuda` names `cuda:0`, as it does for `--device`.
fn find_label<'a>(labels: &'a [String], wanted: &str) -> Option<&'a String> {
    let loosely = |label: &&String| label.trim_end_matches(":0").eq_ignore_ascii_case(wanted);
    labels.iter().find(|label| *label == wanted).or_else(|| labels.iter().find(loosely))
}

/// Overrides the rate that every spec's table shows.
pub fn choose_metric(results: &mut Results, metric: Option<Metric>) {
    for spec in &mut results.header.specs {
        spec.report.metric = metric.or(spec.report.metric);
    }
}

/// Settles the layout of every spec in saved results. The flags need suit only one of them.
pub fn choose_layouts(
    results: &mut Results,
    compare: Option<&str>,
    baseline: Option<&str>,
) -> Result<(), String> {
    let mut found: IndexMap<&str, IndexMap<&str, IndexSet<String>>> = IndexMap::new();
    for case in &results.cases {
        let axes = found.entry(&case.spec).or_default();
        for axis in case.params.keys().map(String::as_str).chain(["device"]) {
            axes.entry(axis).or_default().extend(case::label_on(case, axis));
        }
    }
    let saved = std::mem::take(&mut results.header.specs);
    let mut specs: IndexMap<_, _> =
        saved.into_iter().map(|spec| (spec.name.clone(), spec)).collect();
    let mut refusals = Vec::new();
    for (&name, axes) in &found {
        let axes: Vec<Axis> = axes
            .iter()
            .map(|(&axis, labels)| (axis.into(), labels.iter().cloned().collect()))
            .collect();
        // A shard may lack the saved baseline, as if `--set` had replaced the axis.
        let spec = specs
            .entry(name.into())
            .or_insert_with(|| SpecRecord { name: name.into(), ..Default::default() });
        let replaced = Vec::from_iter(spec.report.compare.clone());
        let mut chosen = spec.clone();
        match choose_layout(&mut chosen, &axes, &replaced, compare, baseline) {
            Ok(()) => *spec = chosen,
            Err(refusal) => refusals.push(refusal),
        }
    }
    results.header.specs = specs.into_values().collect();
    let suits_none = refusals.len() == found.len() && compare.or(baseline).is_some();
    match refusals.first() {
        Some(refusal) if suits_none => Err(text::line(refusal)),
        _ => Ok(()),
    }
}
