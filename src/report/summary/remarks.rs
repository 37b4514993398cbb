//! What a reader must know of a case beyond its numbers.

use indexmap::IndexMap;

use crate::record::{CacheMode, CaseRecord, Measurement, Status, StepRecord};
use crate::report::document::Tone;
use crate::report::notes::Remark;
use crate::report::section::Section;
use crate::report::{case, text};

pub fn of_each_case<'a>(section: &Section<'a>) -> impl Iterator<Item = Vec<Remark<'a>>> {
    let mut measurements = section.cases().filter_map(|case| case.measurement.as_ref());
    let rotates = measurements.any(|how| how.cache == CacheMode::Rotate);
    section.cases().map(move |case| remarks(case, rotates))
}

fn remarks(case: &CaseRecord, others_rotate: bool) -> Vec<Remark<'_>> {
    let status = case::status(case);
    let mut warnings = case.warnings.clone();
    let outdated = "outdated: the run has changed since this was saved; `--resume` runs it again";
    warnings.extend(case.outdated.then(|| outdated.into()));
    if status.ran() {
        if status == Status::Unverified {
            warnings.extend(case::message(case).map(|why| format!("unverified: {why}")));
        }
        warnings.extend(partial_check(case));
        warnings.extend(fallbacks(&case.steps));
        if let Some(how) = &case.measurement {
            let asked = case::label_on(case, "cache");
            let asked_to_rotate = asked.map_or(others_rotate, |mode| mode == "rotate");
            warnings.extend(disturbances(case, how, asked_to_rotate));
        }
    }
    let failure = (!status.ran()).then(|| Remark::failure(case));
    failure
        .into_iter()
        .chain(warnings.into_iter().map(|text| Remark::new(Tone::Doubtful, text)))
        .chain(set_verdict(case))
        .collect()
}

fn set_verdict(case: &CaseRecord) -> Option<Remark<'_>> {
    let verdict = case.steps.iter().find_map(|step| step.set_verdict.as_ref())?;
    let outcome = if verdict.passes { "passed" } else { "failed" };
    let agrees = verdict.passes == case::status(case).ran();
    let set = text::line(&verdict.set);
    let too = if agrees { " too" } else { "" };
    let said = format!("{set}'s own tolerance would have {outcome} it{too}");
    Some(Remark::new(if agrees { Tone::Plain } else { Tone::Doubtful }, said))
}

fn partial_check(case: &CaseRecord) -> Option<String> {
    let checked = |step: &StepRecord| step.error.map_or(1.0, |error| error.checked);
    let least = case.steps.iter().min_by(|a, b| checked(a).total_cmp(&checked(b)))?;
    // Rounded down, so that nearly all never reads as all.
    let share = match checked(least) * 100.0 {
        100.0.. => return None,
        share @ 0.1.. => format!("{}%", (share * 10.0).floor() / 10.0),
        _ => "under 0.1%".into(),
    };
    Some(format!("only a sample was checked: {share} of the elements of step {}", least.name))
}

fn fallbacks(steps: &[StepRecord]) -> Vec<String> {
    let mut by_reason: IndexMap<(&str, &str), Vec<&str>> = IndexMap::new();
    for step in steps {
        if let Some(reason) = &step.fallback {
            let ran = step.implementation.as_deref().unwrap_or("builtin");
            by_reason.entry((ran, reason)).or_default().push(&step.name);
        }
    }
    let remark =
        |((ran, reason), names)| format!("auto ran {ran} for {}: {reason}", text::listed(names, 4));
    by_reason.into_iter().map(remark).collect()
}

/// What the case's own warnings have not said already.
fn disturbances(case: &CaseRecord, how: &Measurement, asked_to_rotate: bool) -> Vec<String> {
    let unsaid = |word: &str| !case.warnings.iter().any(|warning| warning.contains(word));
    let mut found = Vec::new();
    if asked_to_rotate && how.cache == CacheMode::Flush && unsaid("flush") {
        found.push("the cache was flushed, since rotating copies could not outgrow it".into());
    }
    if how.timer.ends_with("_ungated") && case.steps.iter().any(|step| step.host_us.is_some()) {
        found.push("its code waits for the device or launches too much to queue, so the host's pace is in its time".into());
    }
    if let Some(conditions) = &how.conditions {
        if !conditions.throttled_by.is_empty() && unsaid("throttl") {
            found.push(format!("the clock was throttled: {}", conditions.throttled_by.join(", ")));
        }
        if conditions.other_processes > 0 && unsaid("other process") {
            found.push("another process was using the device".into());
        }
        if conditions.is_crowded() {
            let remedy = "stop the other work, and with several threads try `--set threads=1`";
            found
                .push(format!("the CPU was crowded, so this may be many times too slow; {remedy}"));
        }
    }
    found
}
