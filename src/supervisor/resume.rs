//! Decides which saved cases a resumed run can keep.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Run, upgrades};
use crate::plan::{Case, Implementation, kernel_hashes};
use crate::protocol::Mode;
use crate::record::{CaseRecord, Header, Params, Results, Status};

#[derive(Default)]
pub struct Resumed {
    /// Cases of this run, with its numbers.
    pub done: Vec<CaseRecord>,
    /// Cases that this run does not have. They stay in the file, numbered after the run's own.
    pub foreign: Vec<CaseRecord>,
}

/// Cases are matched by what they are and not by number, so a sweep may grow between runs.
pub fn sort_saved(run: &Run, saved: Results, header: &mut Header) -> Result<Resumed, String> {
    let key = |spec: &str, params: &Params, device: &str| {
        let mut params = params.clone();
        params.sort_keys();
        serde_json::json!([spec, params, device]).to_string()
    };
    let was_unchecked = saved.header.environment.command.iter().any(|word| word == "--no-verify");
    let mut changed = IndexMap::new();
    for (id, now) in run.devices.iter().zip(&header.environment.devices) {
        let change = upgrades::since(&saved, now, id.backend, run.program);
        changed
            .extend(change.map(|change| (now.id.clone(), format!("{id} has changed ({change})"))));
    }
    let mut by_key = HashMap::<String, Vec<CaseRecord>>::new();
    for case in saved.cases.into_iter().rev() {
        by_key.entry(key(&case.spec, &case.params, &case.device)).or_default().push(case);
    }
    let (mut resumed, mut edited) = (Resumed::default(), IndexMap::new());
    for (spec, planned) in
        run.plan.specs().iter().flat_map(|spec| spec.cases.clone().map(move |case| (spec, case)))
    {
        for (position, device) in run.devices.iter().enumerate() {
            let found = by_key.get_mut(&key(
                &spec.record.name,
                &run.plan.params(planned),
                &device.to_string(),
            ));
            let Some(case) = found.and_then(Vec::pop) else { continue };
            let now = run.plan.case(planned).map_err(|error| error.to_string())?;
            if case.problem != now.problem {
                continue;
            }
            let kernels = edited_kernels(&case, &now);
            edited.extend(kernels.iter().map(|(&name, change)| {
                ((case.spec.clone(), name.to_owned()), format!("the kernel `{name}` {change}"))
            }));
            let lacks_time =
                run.options.mode == Mode::Time && case.status.ran() && case.time_us.is_none();
            let lacks_check =
                was_unchecked && !run.options.no_verify && case.status == Status::Unverified;
            let is_current = kernels.is_empty() && !changed.contains_key(&case.device);
            if is_current && !lacks_time && !lacks_check {
                resumed
                    .done
                    .push(CaseRecord { index: run.numbering().index(planned, position), ..case });
            }
        }
    }
    resumed.foreign = by_key.into_values().flatten().collect();
    // The file describes each device and kernel once, which must be true of every time in it.
    let outdates = |case: &CaseRecord| {
        let mut names = case.steps.iter().filter_map(|step| step.implementation.clone());
        let edit = names.find_map(|name| edited.get(&(case.spec.clone(), name)));
        changed.get(&case.device).or(edit)
    };
    if let Some(change) = resumed.foreign.iter().find_map(outdates) {
        return Err(format!(
            "{change}, and the file has cases on it that this run would not measure again; choose \
             another `--out`"
        ));
    }
    changed.values().chain(edited.values()).for_each(|change| run.observer.repeating(change));
    resumed.foreign.sort_by_key(|case| case.index);
    resumed.foreign.iter_mut().zip(run.planned()..).for_each(|(case, index)| case.index = index);
    keep_descriptions(&resumed.foreign, saved.header, header);
    Ok(resumed)
}

/// The user kernels that may not be the ones that the case was saved with, each with the reason.
fn edited_kernels<'a>(saved: &'a CaseRecord, now: &'a Case) -> IndexMap<&'a str, &'static str> {
    let mut edited = IndexMap::new();
    for ((step, hash), saved) in now.steps().zip(kernel_hashes(now)).zip(&saved.steps) {
        let name = match &step.implementation {
            Implementation::Kernel(user) => user.name.as_str(),
            Implementation::Tuned(space) => space.name.as_str(),
            _ => saved.implementation.as_deref().unwrap_or_default(),
        };
        if hash.as_ref().map(|hash| &hash.digits) != saved.kernel_hash.as_ref() {
            edited.insert(name, "has changed");
        } else if hash.is_some_and(|hash| !hash.covers_headers) {
            edited.insert(name, "may have changed (a macro names one of its headers)");
        }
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
