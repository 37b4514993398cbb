//! Asks each kind of device on this machine what it has for an op.

use serde::Serialize;

use crate::backends::{self, Device};
use crate::cli::{Refusal, output};
use crate::host::Threads;
use crate::ops::Entry;
use crate::plan::{Overrides, Plan, Problem};
use crate::primitive::Primitive;
use crate::record::BackendInfo;
use crate::spec::SpecText;
use crate::supervisor;

#[derive(Serialize)]
pub struct Implementations {
    pub device: String,
    /// What `impl` can name, or `reference` where the CPU has nothing else.
    pub available: Vec<&'static str>,
    /// Libraries that have the op but cannot be loaded.
    pub missing: Vec<&'static str>,
}

/// What an op's samples lower to.
#[derive(Default)]
struct Lowerings {
    primitives: Vec<Primitive>,
    has_routine: bool,
}

impl Implementations {
    pub fn in_words(&self) -> String {
        let missing = self.missing.iter().map(|name| format!("{name} (not found)"));
        let available = self.available.iter().map(|&name| name.to_owned());
        available.chain(missing).collect::<Vec<_>>().join(", ")
    }
}

pub fn on_this_machine(entry: &Entry) -> Result<Vec<Implementations>, Refusal> {
    let lowerings = lowerings(entry)?;
    let on_first_device = |backend: &BackendInfo| {
        let id = backend.devices.first()?.id.parse().ok()?;
        let left_out = |error: &_| output::warn(format_args!("{id} is left out: {error}"));
        let device = backends::open(id).inspect_err(left_out).ok()?;
        Some(on_device(&*device, backend, &lowerings))
    };
    Ok(supervisor::survey().iter().filter_map(on_first_device).collect())
}

fn on_device(device: &dyn Device, backend: &BackendInfo, lowerings: &Lowerings) -> Implementations {
    let libraries = device.libraries().iter();
    let serving =
        libraries.filter(|library| lowerings.primitives.iter().any(|one| library.implements(one)));
    let is_missing = |name: &&str| {
        backend.libraries.iter().any(|library| library.name == *name && library.problem.is_some())
    };
    let (missing, mut available): (_, Vec<_>) =
        serving.map(|library| library.name()).partition(is_missing);
    let has_own = device.limits().is_some() || lowerings.has_routine;
    available.push(if has_own { "builtin" } else { "reference" });
    Implementations { device: backend.devices[0].id.clone(), available, missing }
}

fn lowerings(entry: &Entry) -> Result<Lowerings, Refusal> {
    let text = SpecText { path: format!("{}.yaml", entry.name).into(), text: entry.samples.into() };
    let plan = Plan::new(vec![text], &Overrides::default())?;
    let threads = Threads::new(1)?;
    let mut lowerings = Lowerings::default();
    for index in 0..plan.len() {
        let case = plan.case(index)?;
        for step in case.steps().filter(|step| step.work.op_name() == entry.name) {
            let problem = Problem::of(step, &case.buffers)?;
            if let Some(op) = problem.op.as_ref().filter(|_| !problem.is_empty()) {
                lowerings.primitives.extend(op.primitive(&problem.out));
                lowerings.has_routine |= op.routine(&problem.out, &threads).is_some();
            }
        }
    }
    Ok(lowerings)
}
