//! How a device or its libraries differ from what a saved case ran on.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::{Run, survey};
use crate::record::{Backend, CaseRecord, Environment, LibraryInfo};

pub struct Upgrades<'a> {
    run: &'a Run<'a>,
    then: &'a Environment,
    now: &'a Environment,
    /// Found when a case first needs them.
    surveys: HashMap<Backend, Vec<LibraryInfo>>,
}

impl<'a> Upgrades<'a> {
    pub fn new(run: &'a Run, then: &'a Environment, now: &'a Environment) -> Self {
        Self { run, then, now, surveys: HashMap::new() }
    }

    /// As in `cuda:0 has changed (cudnn 9.14.0 → 9.19.0)`; `None` if the case's time still holds.
    pub fn since(&mut self, case: &CaseRecord) -> Option<String> {
        let id = self.run.devices.iter().find(|id| id.to_string() == case.device)?;
        let then = self.then.device(&case.device)?;
        let now = self.now.device(&case.device)?;
        let mut changes = IndexSet::new();
        let mut compare = |name: &str, old: Option<&str>, new: Option<&str>| {
            if old != new {
                let [old, new] = [old, new].map(|version| version.unwrap_or("none"));
                changes.insert(format!("{name} {old} → {new}"));
            }
        };
        compare("device", Some(&then.name), Some(&now.name));
        let [old, new] = [then, now].map(|device| device.versions().collect::<IndexMap<_, _>>());
        for name in old.keys().chain(new.keys()) {
            compare(name, old.get(name).copied(), new.get(name).copied());
        }

        // A library that is loaded only when needed tells its version with each step.
        let steps = case.steps.iter();
        let late = steps
            .filter_map(|step| step.implementation.as_ref().zip(step.library_version.as_ref()));
        for (name, old) in late {
            let survey = || survey::libraries(self.run.program, id.backend);
            let found = self.surveys.entry(id.backend).or_insert_with(survey);
            let mut named = found.iter().filter(|library| library.name == *name);
            if let Some(new) = named.find_map(|library| library.version.as_deref()) {
                compare(name, Some(old), Some(new));
            }
        }
        (!changes.is_empty())
            .then(|| format!("{id} has changed ({})", Vec::from_iter(changes).join(", ")))
    }
}
