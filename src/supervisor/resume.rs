//! Decides which saved cases a resumed run can keep.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::Run;
use super::identity::{Describer, Description};
use super::upgrades::Upgrades;
use crate::plan::Case;
use crate::record::{CaseRecord, Header, Params, Results};

#[derive(Default)]
pub struct Resumed {
    /// Cases of this run that still hold, with its numbers. Some may have rounds left.
    pub current: Vec<CaseRecord>,
    /// Cases that stay in the file: this run's until they are replaced, and then those that it lacks.
    pub others: Vec<CaseRecord>,
}

/// Cases are matched by what they are and not by number, so a sweep may grow between runs.
pub fn sort_saved(
    run: &Run,
    saved: Results,
    describers: &mut [Describer],
    header: &mut Header,
) -> Result<Resumed, String> {
    let key = |spec: &str, params: &Params, device: &str| {
        let mut params = params.clone();
        params.sort_keys();
        serde_json::json!([spec, params, device]).to_string()
    };
    let mut upgrades = Upgrades::new(run, &saved.header.environment, &header.environment);
    let mut by_key = HashMap::<String, Vec<CaseRecord>>::new();
    for case in saved.cases.into_iter().rev() {
        by_key.entry(key(&case.spec, &case.params, &case.device)).or_default().push(case);
    }
    let mut resumed = Resumed::default();
    let mut edited = IndexMap::new();
    let mut reasons = IndexSet::new();
    for (spec, planned) in
        run.plan.specs().iter().flat_map(|spec| spec.cases.clone().map(move |case| (spec, case)))
    {
        for (position, device) in run.devices.iter().enumerate() {
            let key = key(&spec.record.name, &run.plan.params(planned), &device.to_string());
            let Some(case) = by_key.get_mut(&key).and_then(Vec::pop) else { continue };
            let index = run.index(planned, position);
            let (job, now) = describers[position].job(planned, index)?;
            let reason = if case.identity.is_empty() {
                Some("an earlier release made the file".into())
            } else if case.problem != job.case.problem {
                Some(format!("the problem of `{}` has changed", case.spec))
            } else {
                let kernels = edited_kernels(&case, &job.case, &now);
                let edit = kernels.values().next().cloned();
                edited.extend(
                    kernels.into_iter().map(|(name, edit)| ((case.spec.clone(), name), edit)),
                );
                let part = now.first_change_since(&case);
                let change = part.map(|part| format!("`{}` has changed ({part})", case.spec));
                upgrades.since(&case).or(edit).or(change)
            };
            let case = CaseRecord { index, outdated: reason.is_some(), ..case };
            // Only a case that runs is dumped.
            match case.outdated || run.options.dump.is_some() {
                true => resumed.others.push(case),
                false => resumed.current.push(case),
            }
            reasons.extend(reason);
        }
    }
    let mut foreign: Vec<_> = by_key.into_values().flatten().collect();
    // The file describes each device and kernel once, which must be true of these too.
    let outdates = |case: &CaseRecord| {
        let mut names = case.steps.iter().filter_map(|step| step.implementation.clone());
        let edit = names.find_map(|name| edited.get(&(case.spec.clone(), name)));
        upgrades.since(case).or(edit.cloned())
    };
    if let Some(change) = foreign.iter().find_map(outdates) {
        return Err(format!(
            "{change}, and the file has cases on it that this run would not measure again; choose \
             another `--out`"
        ));
    }
    reasons.iter().for_each(|reason| run.observer.repeating(reason));
    foreign.sort_by_key(|case| case.index);
    for (case, index) in foreign.iter_mut().zip(run.planned()..) {
        let [then, now] = [&saved.header, &*header]
            .map(|header| header.specs.iter().find(|spec| spec.name == case.spec));
        case.outdated |=
            then.zip(now).is_some_and(|(then, now)| then.first_difference(now).is_some());
        case.index = index;
    }
    keep_descriptions(&foreign, saved.header, header);
    resumed.others.extend(foreign);
    Ok(resumed)
}

/// The user kernels that may not be the ones that the case was saved with, each with the reason.
fn edited_kernels(saved: &CaseRecord, case: &Case, now: &Description) -> IndexMap<String, String> {
    let mut edited = IndexMap::new();
    for ((step, now), saved) in case.steps().zip(&now.steps).zip(&saved.steps) {
        let Some(name) = step.implementation.user_kernel().map(|user| &user.name) else { continue };
        let change = if saved.implementation.as_ref().is_some_and(|then| then != name) {
            continue;
        } else if now.kernel_hash() != saved.kernel_hash {
            "has changed"
        } else if now.kernel.is_some_and(|hash| !hash.covers_headers) {
            "may have changed (a macro names one of its headers)"
        } else {
            continue;
        };
        edited.insert(name.clone(), format!("the kernel `{name}` {change}"));
    }
    edited
}

/// Carries over what the old header says of the foreign cases' specs and devices.
fn keep_descriptions(foreign: &[CaseRecord], old: Header, new: &mut Header) {
    for spec in old.specs {
        if foreign.iter().any(|case| case.spec == spec.name)
            && new.specs.iter().all(|known| known.name != spec.name)
        {
            new.specs.push(spec);
        }
    }
    let devices = &mut new.environment.devices;
    for device in old.environment.devices {
        if foreign.iter().any(|case| case.device == device.id)
            && devices.iter().all(|known| known.id != device.id)
        {
            devices.push(device);
        }
    }
}
