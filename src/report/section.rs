//! Arranges cases as the rows and variants of a comparison.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::same_work::is_same_work;
use super::{case, roof};
use crate::record::{
    CaseRecord, Environment, Metric, ReportOptions, Results, SpecRecord, StepRecord, Time,
};

/// This many specs of one row each, one after another, share a table.
const LEAST_TO_SHARE: usize = 3;

/// The cases of one table: a spec, or a run of specs that have one row each.
pub struct Section<'a> {
    pub title: String,
    pub description: Option<&'a str>,
    /// The axis whose values are the variants.
    pub compared: Option<&'a str>,
    /// With no compared axis there is one, with an empty label.
    pub variants: Vec<String>,
    pub baseline: usize,
    /// The variants do the same work. Otherwise none has a speed-up, and none is the best.
    pub is_ranked: bool,
    environment: &'a Environment,
    pub metric: Option<Metric>,
    /// The axes that never vary, with their labels.
    pub constants: Vec<(String, String)>,
    /// The axes that tell the rows apart.
    pub axes: Vec<String>,
    pub points: Vec<Point<'a>>,
}

/// One point of the sweep.
pub struct Point<'a> {
    /// On each of the section's axes.
    pub labels: Vec<String>,
    pub entries: Vec<Entry<'a>>,
}

pub struct Entry<'a> {
    pub case: &'a CaseRecord,
    /// Its place among the section's cases, point by point.
    pub ordinal: usize,
    pub variant: usize,
    pub time: Option<&'a Time>,
    pub speed_up: Option<f64>,
    pub same_as_baseline: bool,
    /// Nothing at this point is clearly faster, and something is clearly slower.
    pub best: bool,
}

struct Spec<'a> {
    name: &'a str,
    record: Option<&'a SpecRecord>,
    cases: Vec<&'a CaseRecord>,
}

pub fn sections(results: &Results) -> Vec<Section<'_>> {
    let records: HashMap<_, _> =
        results.header.specs.iter().map(|spec| (&spec.name, spec)).collect();
    let mut specs: IndexMap<&str, Spec> = IndexMap::new();
    for case in &results.cases {
        let record = records.get(&case.spec).copied();
        let spec = Spec { name: &case.spec, record, cases: Vec::new() };
        specs.entry(&case.spec).or_insert(spec).cases.push(case);
    }
    let specs: Vec<_> = specs.into_values().collect();
    let can_share =
        |a: &Spec, b: &Spec| a.options() == b.options() && a.is_one_row() && b.is_one_row();
    let runs = specs.chunk_by(can_share);
    runs.flat_map(|run| run.chunks(if run.len() < LEAST_TO_SHARE { 1 } else { run.len() }))
        .map(|specs| Section::new(specs, &results.header.environment))
        .collect()
}

impl<'a> Spec<'a> {
    fn options(&self) -> Option<&'a ReportOptions> {
        self.record.map(|record| &record.report)
    }

    fn compared(&self) -> Option<&'a str> {
        self.options()?.compare.as_deref()
    }

    /// Devices aside, since a log is often replayed on several.
    fn is_one_row(&self) -> bool {
        let first = case::coordinates(self.cases[0], self.compared());
        self.cases[1..].iter().all(|other| case::coordinates(other, self.compared()) == first)
    }
}

impl<'a> Section<'a> {
    fn new(specs: &[Spec<'a>], environment: &'a Environment) -> Self {
        let first = &specs[0];
        let is_shared = specs.len() > 1;
        let cases: Vec<_> = specs.iter().flat_map(|spec| spec.cases.iter().copied()).collect();
        let variant_of =
            |case| first.compared().and_then(|axis| case::label_on(case, axis)).unwrap_or_default();
        let variants: IndexSet<_> = cases.iter().map(|case| variant_of(case)).collect();
        let compared = first.compared().filter(|_| variants.len() > 1);
        let wanted = first.options().and_then(|options| options.baseline.as_ref());
        let baseline = wanted.and_then(|label| variants.get_index_of(label)).unwrap_or(0);

        let places: Vec<_> = cases.iter().map(|case| place(case, compared, is_shared)).collect();
        let names: IndexSet<_> = places.iter().flat_map(IndexMap::keys).cloned().collect();
        let varies =
            |axis: &String| places.iter().any(|place| place.get(axis) != places[0].get(axis));
        let (axes, constants): (Vec<_>, Vec<_>) = names.into_iter().partition(varies);

        let placed = cases.iter().zip(&places).map(|(&case, place)| {
            let labels = axes.iter().map(|axis| place.get(axis).cloned().unwrap_or_default());
            (labels.collect(), variants.get_index_of(&variant_of(case)).unwrap_or(0), case)
        });
        let mut points = points(placed, baseline);
        let variants = compared.map_or(vec![String::new()], |_| variants.into_iter().collect());
        let is_named = first.record.is_some_and(|record| !record.is_comparison_guessed);
        let cases_at = |point: &Point<'a>| point.entries.iter().map(|entry| entry.case).collect();
        let is_ranked = compared.is_some_and(|axis| {
            is_same_work(axis, &variants, is_named, points.iter().map(cases_at))
        });
        if !is_ranked && compared.is_some() {
            for entry in points.iter_mut().flat_map(|point| &mut point.entries) {
                *entry = Entry { speed_up: None, same_as_baseline: false, best: false, ..*entry };
            }
        }

        let record = first.record.filter(|_| !is_shared);
        let constants = constants.into_iter().filter(|axis| axis != "device");
        Self {
            title: if is_shared { format!("{} specs", specs.len()) } else { first.name.into() },
            description: record.and_then(|record| record.description.as_deref()),
            compared,
            variants,
            baseline,
            is_ranked,
            environment,
            metric: first.options().and_then(|options| options.metric),
            constants: constants.map(|axis| (axis.clone(), places[0][&axis].clone())).collect(),
            axes,
            points,
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry<'a>> + Clone {
        self.points.iter().flat_map(|point| &point.entries)
    }

    /// Each entry with its point.
    pub fn placed(&self) -> impl Iterator<Item = (&Point<'a>, &Entry<'a>)> {
        self.points.iter().flat_map(|point| point.entries.iter().map(move |entry| (point, entry)))
    }

    pub fn cases(&self) -> impl Iterator<Item = &'a CaseRecord> + Clone {
        self.entries().map(|entry| entry.case)
    }

    pub fn metric_of(&self, case: &CaseRecord) -> Metric {
        self.metric.unwrap_or_else(|| roof::metric_of(case, self.environment.device(&case.device)))
    }

    pub fn share_of_roof(&self, case: &CaseRecord) -> Option<f64> {
        roof::share_of_roof(case, self.environment.device(&case.device)?)
    }

    pub fn variant_name(&self, variant: usize) -> String {
        let label = &self.variants[variant];
        self.compared.map_or_else(|| label.clone(), |axis| case::telling_label(axis, label))
    }

    /// `model=gpt2 tokens=16`, or the section's title if it has one point.
    pub fn point_name(&self, point: &Point) -> String {
        let pairs = self.axes.iter().zip(&point.labels).filter(|(_, label)| !label.is_empty());
        let words = pairs.map(|(axis, label)| match axis.as_str() {
            "spec" => label.clone(),
            _ => format!("{axis}={label}"),
        });
        if self.axes.is_empty() { self.title.clone() } else { words.collect::<Vec<_>>().join(" ") }
    }

    /// `model=gpt2 tokens=16 dtype=f32`
    pub fn entry_name(&self, point: &Point, entry: &Entry) -> String {
        let variant = &self.variants[entry.variant];
        match self.compared {
            Some(axis) if self.axes.is_empty() => format!("{axis}={variant}"),
            Some(axis) => format!("{} {axis}={variant}", self.point_name(point)),
            None => self.point_name(point),
        }
    }

    /// The entry's name, unless the section's title already says which case it is.
    pub fn caption(&self, point: &Point, entry: &Entry) -> Option<String> {
        let is_alone = self.axes.is_empty() && self.compared.is_none();
        (!is_alone).then(|| self.entry_name(point, entry))
    }

    /// `tokens=16 dtype=f32, step up`
    pub fn step_name(&self, point: &Point, entry: &Entry, step: &StepRecord) -> String {
        format!("{}, step {}", self.entry_name(point, entry), step.name)
    }
}

/// A case's label on every axis but the compared one.
fn place(case: &CaseRecord, compared: Option<&str>, with_spec: bool) -> IndexMap<String, String> {
    let mut labels = case::coordinates(case, compared);
    if with_spec {
        if let Some(own) = labels.shift_remove("spec") {
            labels.insert("params.spec".into(), own);
        }
        labels.shift_insert(0, "spec".into(), case.spec.clone());
    }
    if compared != Some("device") {
        labels.insert("device".into(), case.device.clone());
    }
    labels
}

/// Gathers cases, each with its labels and variant, into points.
fn points<'a>(
    placed: impl Iterator<Item = (Vec<String>, usize, &'a CaseRecord)>,
    baseline: usize,
) -> Vec<Point<'a>> {
    // A sweep may list a value twice; the second case then starts a point of its own.
    let mut seen: HashMap<_, usize> = HashMap::new();
    let mut members: IndexMap<_, Vec<_>> = IndexMap::new();
    for (labels, variant, case) in placed {
        let occurrence = seen.entry((labels.clone(), variant)).or_default();
        members.entry((labels, *occurrence)).or_default().push((variant, case));
        *occurrence += 1;
    }
    let points = members.into_iter().scan(0, |ordinal, ((labels, _), members)| {
        let entries = rank(members, baseline, *ordinal);
        *ordinal += entries.len();
        Some(Point { labels, entries })
    });
    points.collect()
}

fn rank(mut members: Vec<(usize, &CaseRecord)>, baseline: usize, first: usize) -> Vec<Entry<'_>> {
    members.sort_by_key(|(variant, _)| *variant);
    let base = members.iter().find(|(variant, _)| *variant == baseline);
    let base = base.and_then(|(_, case)| case::time(case));
    let times: Vec<_> = members.iter().map(|(_, case)| case::time(case)).collect();
    let fastest = times.iter().flatten().copied().min_by(|a, b| a.median.total_cmp(&b.median));
    let ties = |time: &Time| fastest.is_some_and(|fastest| case::same(fastest, time));
    let has_slower = !times.iter().flatten().all(|time| ties(time));
    let entries =
        (first..).zip(members).zip(times).map(|((ordinal, (variant, case)), time)| Entry {
            case,
            ordinal,
            variant,
            time,
            speed_up: base.zip(time).and_then(|(base, time)| case::speed_up(base, time)),
            same_as_baseline: base.zip(time).is_some_and(|(base, time)| case::same(base, time)),
            best: has_slower && time.is_some_and(ties),
        });
    entries.collect()
}
