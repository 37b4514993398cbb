//! Says what changed inside a case.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::environment::clocks_differ;
use super::{Verdict, significance};
use crate::record::{CaseRecord, Status, StepRecord};
use crate::report::{case, number, text};

pub const PROBLEM_CHANGED: &str =
    "the ops, shapes, types or fills have changed, so the old case and the new are not compared";

/// An error must change by this factor to be news.
const ERROR_FACTOR: f64 = 2.0;
/// Rounds that differ by this factor were disturbed.
const ERRATIC_FACTOR: f64 = 1.5;
const MOST_NAMED: usize = 3;

type StepPair<'a> = (&'a StepRecord, &'a StepRecord);

pub fn between(old: &CaseRecord, new: &CaseRecord, verdict: Verdict) -> Vec<String> {
    let before = case::status(old);
    let after = case::status(new);
    if !after.ran() {
        return Vec::new();
    }
    if !before.ran() {
        return vec![format!("it was {before}, and now runs")];
    }
    let by_name: HashMap<_, _> = old.steps.iter().map(|step| (&step.name, step)).collect();
    let steps: Vec<StepPair> =
        new.steps.iter().filter_map(|step| Some((*by_name.get(&step.name)?, step))).collect();
    let mut causes = Vec::new();
    if (before, after) == (Status::Ok, Status::Unverified) {
        causes.push("it was verified, and no longer is".into());
    }
    if case::time(old).is_some() != case::time(new).is_some() {
        causes.push("only one of the runs timed it".into());
    }
    if matches!(verdict, Verdict::Slower | Verdict::Faster) {
        causes.extend(moved_most(old, new, &steps, verdict));
    }
    if verdict != Verdict::Same {
        causes.extend(conditions(old, new));
    }
    if verdict == Verdict::Inconclusive {
        causes.extend([("old", old), ("new", new)].into_iter().filter_map(erratic_rounds));
        causes.extend(doubt_of_the_slower(old, new));
    }
    for (run, _) in [("old", old), ("new", new)].into_iter().filter(|(_, case)| case.outdated) {
        causes
            .push(format!("the {run} result is outdated: its run has changed since it was saved"));
    }
    // The first release hashed kernels in another way.
    let hashes_compare = old.identity.is_empty() == new.identity.is_empty();
    causes.extend(step_changes(&steps, hashes_compare));
    causes
}

fn doubt_of_the_slower(old: &CaseRecord, new: &CaseRecord) -> Option<String> {
    let is_new_slower = case::time(new)?.median > case::time(old)?.median;
    let (run, slower, faster) = if is_new_slower { ("new", new, old) } else { ("old", old, new) };
    let seen = case::conditions(slower).cloned().unwrap_or_default();
    if seen.is_crowded() {
        None
    } else if seen.beside_other_work {
        Some(format!("the {run} run had busy neighbours, which can halve a core's speed"))
    } else if significance::may_have_shared_cores(slower) {
        Some(format!(
            "a virtual machine's host may have put two of the {run} run's threads on one core; \
             `--rounds 5` or `--set threads=1` tells"
        ))
    } else {
        significance::was_as_fast_at_times(slower, faster)
            .then(|| format!("some of the {run} run's samples were as fast as the other's median"))
    }
}

fn erratic_rounds((run, case): (&str, &CaseRecord)) -> Option<String> {
    let rounds = case::time(case)?.rounds.iter().copied();
    let least = rounds.clone().reduce(f64::min)?;
    let most = rounds.reduce(f64::max)?;
    (most > ERRATIC_FACTOR * least).then(|| {
        let [least, most] = [least, most].map(number::duration);
        format!("the {run} run's rounds took from {least} to {most}; measure it again")
    })
}

/// Repetitions of a step count together, and the gaps between steps count as one more.
fn moved_most(
    old: &CaseRecord,
    new: &CaseRecord,
    steps: &[StepPair],
    verdict: Verdict,
) -> Option<String> {
    let mut parts: IndexMap<String, (f64, f64)> = IndexMap::new();
    for (before, after) in steps {
        if let Some((from, to)) = before.time_us.as_ref().zip(after.time_us.as_ref()) {
            let sums = parts.entry(format!("step {}", case::stem(&after.name))).or_default();
            *sums = (sums.0 + from.median, sums.1 + to.median);
        }
    }
    if new.steps.len() < 2 || parts.is_empty() {
        return None;
    }
    parts.extend(
        case::gap(old).zip(case::gap(new)).map(|gaps| ("the gap between steps".into(), gaps)),
    );
    let sign = if verdict == Verdict::Slower { 1.0 } else { -1.0 };
    let movement = |(from, to): &(f64, f64)| sign * (to - from);
    let (name, (from, to)) =
        parts.into_iter().max_by(|(_, a), (_, b)| movement(a).total_cmp(&movement(b)))?;
    Some(format!("{name} moved most: {} → {}", number::duration(from), number::duration(to)))
}

fn conditions(old: &CaseRecord, new: &CaseRecord) -> Vec<String> {
    let [before, after] = [old, new].map(case::conditions);
    let mut causes = Vec::new();
    if let Some((from, to)) = before.zip(after).and_then(|(a, b)| a.clock_mhz.zip(b.clock_mhz))
        && clocks_differ(from, to)
    {
        causes.push(format!("clock {from} → {to} MHz"));
    }
    for (run, conditions) in [("old", before), ("new", after)] {
        let Some(conditions) = conditions else { continue };
        if !conditions.throttled_by.is_empty() {
            let reasons = conditions.throttled_by.join(", ");
            causes.push(format!("the {run} run was throttled: {reasons}"));
        }
        if conditions.other_processes > 0 {
            causes.push(format!("the {run} run shared the device with another process"));
        }
        if conditions.is_crowded() {
            causes.push(format!("the {run} run's threads had to wait for cores"));
        }
    }
    causes
}

/// Steps that changed in the same way are named together.
fn step_changes(steps: &[StepPair], hashes_compare: bool) -> Vec<String> {
    let mut by_change: IndexMap<String, Vec<&str>> = IndexMap::new();
    for &(old, new) in steps {
        let algo = |step: &StepRecord| Some(step.algo.clone().unwrap_or("default".into()));
        // The winner of `algo: best` is the algorithm, which is named already.
        let tuned = |step| case::winner(step).filter(|_| old.algo == new.algo);
        let facts = [
            ("impl", old.implementation.clone(), new.implementation.clone()),
            ("algorithm", algo(old), algo(new)),
            ("tuning", tuned(old), tuned(new)),
        ];
        let changed = facts.into_iter().filter_map(|(what, from, to)| {
            let (from, to) = from.zip(to)?;
            (from != to).then(|| format!("{what} {from} → {to}"))
        });
        let edited = edit(old, new).filter(|_| hashes_compare);
        let others = [edited, kernel_change(old, new), error_change(old, new)];
        let changes: Vec<_> = changed.chain(others.into_iter().flatten()).collect();
        if !changes.is_empty() {
            by_change.entry(changes.join(", ")).or_default().push(&new.name);
        }
    }
    let rest: usize = by_change.values().skip(MOST_NAMED).map(Vec::len).sum();
    let named = by_change.iter().take(MOST_NAMED);
    let named =
        named.map(|(change, names)| format!("step {}: {change}", text::listed(names, MOST_NAMED)));
    named
        .chain((rest > 0).then(|| format!("{} changed too", text::counted(rest, "other step"))))
        .collect()
}

fn edit(old: &StepRecord, new: &StepRecord) -> Option<String> {
    let name = new.implementation.as_ref().filter(|_| old.implementation == new.implementation)?;
    (old.kernel_hash.as_ref()? != new.kernel_hash.as_ref()?).then(|| format!("{name} was edited"))
}

/// Names only the kernels that went and came. A timer that names none tells nothing.
fn kernel_change(old: &StepRecord, new: &StepRecord) -> Option<String> {
    let [before, after] = [old, new].map(|step| step.kernels.iter().collect::<IndexSet<_>>());
    let only_in = |these: &IndexSet<&String>, those| match these.is_subset(those) {
        true => "none".into(),
        false => {
            text::listed(these.difference(those).map(|name| case::kernel_name(name)), MOST_NAMED)
        }
    };
    let is_news = !before.is_empty() && !after.is_empty() && before != after;
    is_news.then(|| format!("kernel {} → {}", only_in(&before, &after), only_in(&after, &before)))
}

fn error_change(old: &StepRecord, new: &StepRecord) -> Option<String> {
    let from = old.error?.relative;
    let to = new.error?.relative;
    let is_news = from.max(to) > ERROR_FACTOR * from.min(to);
    is_news.then(|| format!("error {} → {}", number::error(from), number::error(to)))
}
