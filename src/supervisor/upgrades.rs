//! How a device or its libraries differ from what saved cases ran on.

use indexmap::{IndexMap, IndexSet};

use super::{Program, survey};
use crate::record::{Backend, DeviceInfo, Results};

/// As in `cudnn 9.14.0 → 9.19.0`; `None` if the saved times hold for the device as it is `now`.
pub fn since(
    saved: &Results,
    now: &DeviceInfo,
    backend: Backend,
    program: &Program,
) -> Option<String> {
    let cases = || saved.cases.iter().filter(|case| case.device == now.id);
    let then = cases().next().and(saved.header.environment.device(&now.id))?;
    let mut changes = IndexSet::new();
    let mut compare = |name: &str, old: Option<&str>, new: Option<&str>| {
        if old != new {
            changes.insert(format!("{name} {} → {}", old.unwrap_or("none"), new.unwrap_or("none")));
        }
    };
    compare("device", Some(&then.name), Some(&now.name));
    let [old, new] = [then, now].map(|device| device.versions().collect::<IndexMap<_, _>>());
    for name in old.keys().chain(new.keys()) {
        compare(name, old.get(name).copied(), new.get(name).copied());
    }

    // A library that is loaded only when needed tells its version with each step.
    let steps = cases().flat_map(|case| &case.steps);
    let late: IndexSet<_> = steps
        .filter_map(|step| step.implementation.as_deref().zip(step.library_version.as_deref()))
        .collect();
    let found = if late.is_empty() { Vec::new() } else { survey::libraries(program, backend) };
    for (name, old) in late {
        let mut named = found.iter().filter(|library| library.name == name);
        if let Some(new) = named.find_map(|library| library.version.as_deref()) {
            compare(name, Some(old), Some(new));
        }
    }
    (!changes.is_empty()).then(|| Vec::from_iter(changes).join(", "))
}
