//! Finds what differs between the settings of two runs.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::Change;
use crate::record::{CaseRecord, Conditions, Results, StepRecord};
use crate::report::case;

/// Clocks wander by this share with nothing changed.
const CLOCK_TOLERANCE: f64 = 0.03;

/// The parts of a case's identity that nothing else here or in the notes tells of.
const COMPARED_PARTS: [&str; 9] = [
    "compiler's input",
    "variables",
    "data",
    "verify",
    "threads",
    "measure",
    "rounds",
    "alone",
    "itt",
];

#[derive(PartialEq, Eq, Hash, Serialize)]
pub struct Difference {
    pub what: String,
    pub old: String,
    pub new: String,
}

impl Difference {
    fn new(what: &str, old: &str, new: &str) -> Self {
        Self { what: what.into(), old: old.into(), new: new.into() }
    }
}

type Facts = IndexMap<String, String>;

pub fn differences(old: &Results, new: &Results, changes: &[Change]) -> Vec<Difference> {
    let matched = || changes.iter().filter_map(|change| change.old.zip(change.new));
    let mut found = IndexSet::new();
    let devices: IndexSet<_> = matched().map(|(old, new)| (&old.device, &new.device)).collect();
    for &(before, after) in &devices {
        found.extend(differing(machine(old, before), machine(new, after)));
        let cases = || matched().filter(|(old, _)| &old.device == before);
        found.extend(clock("clock", cases(), |conditions| conditions.clock_mhz));
        found.extend(clock("memory clock", cases(), |conditions| conditions.memory_clock_mhz));
    }
    let steps = matched().flat_map(|(old, new)| old.steps.iter().zip(&new.steps));
    found.extend(steps.flat_map(|(old, new)| late_versions(old, new)));
    for part in COMPARED_PARTS {
        found.extend(matched().find_map(|(old, new)| identity_part(part, old, new)));
    }
    for (before, after) in matched().filter_map(|(old, new)| method(old).zip(method(new))) {
        found.extend(differing(before, after));
    }
    found.into_iter().collect()
}

fn differing(old: Facts, new: Facts) -> Vec<Difference> {
    let names: IndexSet<_> = old.keys().chain(new.keys()).collect();
    let all = names.into_iter().map(|name| {
        let [old, new] = [&old, &new].map(|facts| facts.get(name).map_or("none", String::as_str));
        Difference::new(name, old, new)
    });
    all.filter(|difference| difference.old != difference.new).collect()
}

fn machine(results: &Results, id: &str) -> Facts {
    let environment = &results.header.environment;
    let mut facts = Facts::from([("device".into(), id.into())]);
    if let Some(device) = environment.device(id) {
        facts.insert("device".into(), format!("{id}: {}", device.name));
        facts.insert("processors".into(), device.processors.to_string());
        facts.extend(device.versions().map(|(name, version)| (name.into(), version.into())));
    }
    facts.insert("system".into(), environment.os.clone());
    facts.insert("opseq".into(), environment.opseq.clone());
    facts
}

/// A C compiler, and a library that is loaded only when needed, tell their versions with each step.
fn late_versions<'a>(old: &'a StepRecord, new: &'a StepRecord) -> impl Iterator<Item = Difference> {
    old.versions().filter_map(|(what, before)| {
        let (_, after) = new.versions().find(|(name, after)| *name == what && *after != before)?;
        Some(Difference::new(what, before, after))
    })
}

fn identity_part(part: &str, old: &CaseRecord, new: &CaseRecord) -> Option<Difference> {
    let before = old.identity.get(part)?;
    let after = new.identity.get(part).filter(|after| *after != before)?;
    Some(Difference::new(part, before, after))
}

fn method(case: &CaseRecord) -> Option<Facts> {
    let how = case.measurement.as_ref()?;
    Some(Facts::from([
        ("timer".into(), how.timer.clone()),
        ("cache".into(), case::word(how.cache)),
        ("launch".into(), case::word(how.launch)),
    ]))
}

/// Compares the runs' median clocks.
fn clock<'a>(
    what: &str,
    cases: impl Iterator<Item = (&'a CaseRecord, &'a CaseRecord)>,
    read: fn(&Conditions) -> Option<u32>,
) -> Option<Difference> {
    let of = |case: &CaseRecord| read(case::conditions(case)?);
    let (old, new): (Vec<_>, Vec<_>) = cases.filter_map(|(old, new)| of(old).zip(of(new))).unzip();
    let median = |mut clocks: Vec<u32>| {
        clocks.sort_unstable();
        clocks.get(clocks.len() / 2).copied()
    };
    let old = median(old)?;
    let new = median(new)?;
    clocks_differ(old, new)
        .then(|| Difference::new(what, &format!("{old} MHz"), &format!("{new} MHz")))
}

pub fn clocks_differ(old: u32, new: u32) -> bool {
    f64::from(old.abs_diff(new)) > CLOCK_TOLERANCE * f64::from(old)
}
