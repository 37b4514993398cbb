//! Decides what runs a step, and compiles or plans it.

mod unfused;

use std::cell::Cell;
use std::sync::Arc;

use tracing::debug;

use super::{python, race, tensors};
use crate::backends::{Device, Error, Library, Prepared, Program, Request, Result};
use crate::host::{Routine, Threads};
use crate::kernel::{Family, InPlace, Kernel, Scratch, Shortcut};
use crate::ops::AnyOp;
use crate::plan::{Algo, Case, Implementation, Problem, Step, UserKernel};
use crate::primitive::Primitive;
use crate::record::StepRecord;
use crate::tensor::{HostTensor, TensorDesc};
use crate::verify;

const LEAST_DEFAULT_WORKSPACE: usize = 256 << 20;
const BUILTIN: &str = "builtin";
pub const REFERENCE: &str = "reference";

#[derive(Default)]
pub struct Choice {
    /// Run in order; none for a view, and for a step whose outputs are empty.
    pub programs: Vec<Box<dyn Program>>,
    /// The size of each scratch buffer.
    pub scratch: Vec<usize>,
    pub implementation: String,
    pub library_version: Option<String>,
    pub algo: Option<String>,
    pub workspace: Option<usize>,
    /// Why a library that has this op does not run it.
    pub fallback: Option<String>,
    pub warning: Option<String>,
    /// The inputs that must be copied to outputs before each launch.
    pub inout: Vec<InPlace>,
    /// A user's kernel has these in place of `scratch`.
    pub own_scratch: Vec<Scratch>,
    /// What a user's kernel does on purpose; `None` for any other implementation.
    pub shortcuts: Option<Vec<Shortcut>>,
    /// Its library keeps copies of static inputs.
    pub repacks: bool,
    /// The step asked for a library through the variable `impl`, and none here has its op.
    pub passed_over: Option<String>,
    /// A custom step runs the ops of its reference.
    pub is_unfused: bool,
}

pub struct Chooser<'a> {
    device: &'a dyn Device,
    case: &'a Case,
    problem: &'a Problem,
    primitive: Option<Primitive>,
    default_workspace: usize,
    step: &'a Step,
    static_buffers: Vec<usize>,
    /// Given to the compiler of every kernel.
    extra_options: &'a [&'a str],
    /// A library has a choice of algorithms for this step, so a named one must be met.
    has_algorithms: Cell<bool>,
}

/// Why no library took a primitive.
#[derive(Default)]
struct Refusals {
    declined: Vec<String>,
    missing: Vec<String>,
}

impl<'a> Chooser<'a> {
    pub fn new(
        device: &'a dyn Device,
        case: &'a Case,
        step: &'a Step,
        problem: &'a Problem,
    ) -> Self {
        let op = problem.op.as_ref().filter(|_| !problem.is_view);
        let primitive = op.and_then(|op| op.primitive(&problem.out));
        let needed = tensors::footprint(&case.buffers);
        let spare = device.free_memory().unwrap_or(0).saturating_sub(needed);
        let static_buffers = (0..step.inputs.len())
            .filter(|&port| case.buffers[step.inputs[port]].is_static)
            .collect();
        Self {
            device,
            case,
            step,
            problem,
            primitive,
            default_workspace: default_workspace(spare),
            static_buffers,
            extra_options: &[],
            has_algorithms: Cell::new(false),
        }
    }

    pub fn compiling_with(self, extra_options: &'a [&'a str]) -> Self {
        Self { extra_options, ..self }
    }

    pub fn choose(&self) -> Result<Choice> {
        let choice = self.implementation()?;
        let runner = &choice.implementation;
        let step = &self.step.name;
        let warning = match &self.step.algo {
            Algo::Named { name, from_variable }
                if choice.workspace.is_none() && (!from_variable || self.has_algorithms.get()) =>
            {
                let reason = choice.fallback.unwrap_or(format!("{runner} has no algorithms"));
                return Err(Error::Unsupported(format!("`algo: {name}` cannot be met: {reason}")));
            }
            Algo::Preferred { library, name }
                if runner == library && choice.algo.as_ref() != Some(name) =>
            {
                format!("{library} has no algorithm {name} for {step}: its default ran")
            }
            Algo::All if choice.warning.is_none() && self.algorithms_of(&choice).is_none() => {
                format!("{runner} has no algorithms to list for {step}")
            }
            _ => return Ok(choice),
        };
        Ok(Choice { warning: Some(warning), ..choice })
    }

    /// The library that would run the step, with its algorithms.
    pub fn algorithms(&self) -> Option<(String, Vec<String>)> {
        let choice = self.implementation().ok()?;
        let names = self.algorithms_of(&choice)?;
        Some((choice.implementation, names))
    }

    fn libraries(&self) -> impl Iterator<Item = &dyn Library> {
        self.device.libraries().iter().map(|library| &**library)
    }

    fn algorithms_of(&self, choice: &Choice) -> Option<Vec<String>> {
        let library = self.libraries().find(|library| library.name() == choice.implementation)?;
        let names = library.algorithms(&self.request(library, self.primitive.as_ref()?)).ok()?;
        (!names.is_empty()).then_some(names)
    }

    fn request<'r>(&'r self, library: &dyn Library, primitive: &'r Primitive) -> Request<'r> {
        let stated = self.case.measure.workspace;
        let workspace = stated.unwrap_or(self.default_workspace.min(library.usual_workspace()));
        Request { static_buffers: &self.static_buffers, ..Request::new(primitive, workspace) }
    }

    fn prepare(&self, library: &dyn Library, primitive: &Primitive) -> Result<Prepared> {
        let request = self.request(library, primitive);
        let (name, from_variable) = match &self.step.algo {
            Algo::Named { name, from_variable } => (name, from_variable),
            Algo::Preferred { library: owner, name } if owner == library.name() => {
                let has_it = library.algorithms(&request)?.contains(name);
                return library.prepare(&Request { algo: has_it.then_some(name), ..request });
            }
            _ => return library.prepare(&request),
        };
        let names = library.algorithms(&request)?;
        self.has_algorithms.set(self.has_algorithms.get() || !names.is_empty());
        let by_number = |number: usize| {
            library.numbered_algorithm(number).or_else(|| names.get(number).cloned())
        };
        let by_name = names.iter().find(|known| known.eq_ignore_ascii_case(name)).cloned();
        match by_name.or_else(|| by_number(name.parse().ok()?)) {
            Some(found) => library.prepare(&Request { algo: Some(&found), ..request }),
            None if *from_variable && !self.has_algorithms.get() => library.prepare(&request),
            None if names.is_empty() => {
                Err(Error::Unsupported("it offers no choice of algorithm here".into()))
            }
            None => Err(Error::Unsupported(format!(
                "it has no algorithm `{name}` for this problem; `algo: all` lists its {}",
                names.len()
            ))),
        }
    }

    fn implementation(&self) -> Result<Choice> {
        match &self.step.implementation {
            Implementation::Torch { .. } if self.problem.runs_nothing() => self.builtin(),
            Implementation::Torch { from_variable, .. } => {
                match python::torch(self.device, self.case, self.step)? {
                    Ok(choice) => Ok(choice),
                    Err(reason) if *from_variable && self.problem.op.is_some() => {
                        Ok(Choice { passed_over: Some(reason), ..self.auto()? })
                    }
                    Err(reason) => Err(Error::Unsupported(reason)),
                }
            }
            Implementation::Auto | Implementation::Builtin | Implementation::Library { .. }
                if self.problem.op.is_none() =>
            {
                self.unfused()
            }
            Implementation::Tuned(space) => self.user_kernel(&space.first),
            Implementation::Auto => self.auto(),
            Implementation::Builtin => self.builtin(),
            Implementation::Library { name, from_variable } => {
                self.library(name.as_deref(), *from_variable)
            }
            Implementation::Kernel(kernel) => self.user_kernel(kernel),
            Implementation::Declined(reason) => Err(Error::Unsupported(reason.clone())),
        }
    }

    fn auto(&self) -> Result<Choice> {
        if self.problem.runs_nothing() || self.prefers_builtin() {
            return self.builtin();
        }
        let Refusals { mut declined, missing } = match self.ask(None)? {
            Ok(choice) if self.may_lose_to_builtin() => return self.unless_outrun(choice),
            Ok(choice) => return self.unless_unoptimised(choice),
            Err(refusals) => refusals,
        };
        // A CPU with no library installed is the usual case, but a GPU without one is worth a word.
        if self.device.limits().is_some() && declined.is_empty() {
            declined = missing;
        }
        Ok(Choice {
            fallback: (!declined.is_empty()).then(|| declined.join("; ")),
            ..self.builtin()?
        })
    }

    /// A step that asks for algorithms wants the library.
    fn prefers_builtin(&self) -> bool {
        let Some(primitive) = &self.primitive else { return false };
        let slower = self.libraries().find(|library| library.is_slower_than_builtin(primitive));
        let slower = slower.filter(|_| matches!(self.step.algo, Algo::Default));
        slower
            .inspect(|it| debug!("{}: builtin is faster than {}", self.step.name, it.name()))
            .is_some()
    }

    /// On tensor cores, `builtin` is the faster for some grouped products.
    fn may_lose_to_builtin(&self) -> bool {
        matches!(self.primitive, Some(Primitive::GroupedGemm(_)))
            && matches!(self.step.algo, Algo::Default)
            && self.device.limits().is_some_and(|limits| limits.family > Family::Other)
    }

    fn unless_outrun(&self, choice: Choice) -> Result<Choice> {
        let builtin = self.builtin()?;
        let ([theirs], [own], []) = (&*choice.programs, &*builtin.programs, &*builtin.scratch)
        else {
            return Ok(choice);
        };
        let wins = race::fastest(self.device, self.problem, &[&**theirs, &**own])? == 1;
        Ok(if wins { builtin } else { choice })
    }

    fn unless_unoptimised(&self, choice: Choice) -> Result<Choice> {
        if choice.programs.iter().all(|program| program.caveat().is_none()) {
            return Ok(choice);
        }
        let builtin = self.builtin()?;
        if builtin.implementation == REFERENCE {
            return Ok(choice);
        }
        let reason = format!("{}: it has only unoptimised code for this", choice.implementation);
        Ok(Choice { fallback: Some(reason), ..builtin })
    }

    fn library(&self, name: Option<&str>, from_variable: bool) -> Result<Choice> {
        let Refusals { declined, missing } = match self.ask(name)? {
            Ok(choice) => return Ok(choice),
            Err(refusals) => refusals,
        };
        if !declined.is_empty() {
            return Err(Error::Unsupported(declined.join("; ")));
        }
        let op = self.step.work.op_name();
        let reason = match name {
            _ if !missing.is_empty() => missing.join("; "),
            Some(name) if self.libraries().any(|library| library.name() == name) => {
                format!("{name} has no {op}")
            }
            Some(name) => format!("{name} does not run on this device"),
            None => format!("no vendor library of this device has {op}"),
        };
        match from_variable {
            true => Ok(Choice { passed_over: Some(reason), ..self.auto()? }),
            false => Err(Error::Unsupported(reason)),
        }
    }

    /// Offers the primitive to the named library, or to each in turn. The first that takes it is the
    /// fastest, except for a grouped product: there one call and a call for each group are raced.
    fn ask(&self, name: Option<&str>) -> Result<Result<Choice, Refusals>> {
        let wanted = || self.libraries().filter(|it| name.is_none_or(|name| it.name() == name));
        let mut refusals = Refusals::default();
        let Some(primitive) = &self.primitive else { return Ok(Err(refusals)) };
        let is_raced = matches!(primitive, Primitive::GroupedGemm(_));
        let mut takers = Vec::new();
        if let Some((plain, key)) = primitive.without_serving_keys() {
            let lacking = wanted().filter(|it| it.implements(&plain) && !it.implements(primitive));
            let decline = |name| format!("{name}: opseq does not call it with {key}");
            refusals.declined.extend(lacking.map(|library| library.name()).map(decline));
        }
        for library in wanted().filter(|library| library.implements(primitive)) {
            let prepared = self.prepare(library, primitive);
            match &prepared {
                Ok(_) => debug!("{}: {} takes it", self.step.name, library.name()),
                Err(reason) => debug!("{}: {} declines: {reason}", self.step.name, library.name()),
            }
            match prepared {
                Ok(prepared) => {
                    let caveat = prepared.program.caveat().map(String::from);
                    takers.push(Choice {
                        warning: caveat.or(prepared.passed_over),
                        library_version: library.version(),
                        algo: prepared.algo,
                        repacks: library.repacks(),
                        workspace: Some(prepared.workspace),
                        ..Choice::of(library.name(), vec![prepared.program])
                    });
                    if !is_raced {
                        break;
                    }
                }
                Err(Error::Unsupported(reason)) => {
                    refusals.declined.push(format!("{}: {reason}", library.name()))
                }
                Err(Error::Unavailable(reason)) => refusals.missing.push(reason),
                Err(error) => return Err(error),
            }
        }
        if takers.len() > 1 {
            let programs: Vec<_> = takers.iter().map(|taker| &*taker.programs[0]).collect();
            let fastest = race::fastest(self.device, self.problem, &programs)?;
            takers.swap(0, fastest);
        }
        Ok(takers.into_iter().next().ok_or(refusals))
    }

    fn builtin(&self) -> Result<Choice> {
        let Problem { op, out, .. } = self.problem;
        let op = op
            .as_ref()
            .ok_or_else(|| Error::Unsupported("a custom step needs its own kernel".into()))?;
        if self.problem.runs_nothing() {
            return Ok(Choice::of(BUILTIN, Vec::new()));
        }
        if let Some(limits) = self.device.limits() {
            let kernels = op.kernels(out, &limits);
            let programs = kernels.kernels.iter().map(|kernel| self.compile(kernel));
            return Ok(Choice {
                scratch: kernels.scratch,
                ..Choice::of(BUILTIN, programs.collect::<Result<_>>()?)
            });
        }
        let threads = self.device.threads().expect("a device without kernels is the CPU");
        let (name, routine) = match op.routine(out, &threads) {
            Some(routine) => (BUILTIN, routine.map_err(Error::Unsupported)?),
            None => (REFERENCE, reference_as_routine(op.clone(), self.problem, &threads)),
        };
        Ok(Choice::of(name, vec![Box::new(routine)]))
    }

    fn user_kernel(&self, kernel: &UserKernel) -> Result<Choice> {
        if kernel.python.is_some() {
            return python::kernel(self.device, self.case, self.step, kernel);
        }
        let programs = kernel.launches().map(|launch| self.compile(launch));
        Ok(Choice::of_user(kernel, programs.collect::<Result<_>>()?))
    }

    fn compile(&self, kernel: &Kernel) -> Result<Box<dyn Program>> {
        let mut kernel = kernel.clone();
        kernel.code.options.extend(self.extra_options.iter().map(|&option| option.into()));
        self.device.compile(&kernel)
    }
}

impl Choice {
    pub fn is_users(&self) -> bool {
        self.shortcuts.is_some()
    }

    pub fn is_vendors(&self) -> bool {
        self.workspace.is_some()
    }

    pub fn note_in(&self, step: &mut StepRecord) {
        step.implementation = Some(self.implementation.clone());
        step.unfused = self.is_unfused;
        step.library_version = self.library_version.clone();
        step.algo = self.algo.clone();
        step.fallback = self.fallback.clone();
        step.workspace = self.workspace;
    }

    pub fn of(implementation: &str, programs: Vec<Box<dyn Program>>) -> Self {
        Self { implementation: implementation.into(), programs, ..Self::default() }
    }

    pub fn of_user(kernel: &UserKernel, programs: Vec<Box<dyn Program>>) -> Self {
        Self {
            inout: kernel.inout.clone(),
            own_scratch: kernel.scratch.clone(),
            shortcuts: Some(kernel.shortcuts.clone()),
            repacks: kernel.python.as_ref().is_some_and(|python| python.setup.is_some()),
            ..Self::of(&kernel.name, programs)
        }
    }
}

/// A quarter of the spare memory, as a power of two so that it seldom differs between runs.
fn default_workspace(spare: usize) -> usize {
    1 << (spare / 4).max(LEAST_DEFAULT_WORKSPACE).ilog2()
}

/// The last resort on the CPU.
fn reference_as_routine(op: Arc<dyn AnyOp>, problem: &Problem, threads: &Threads) -> Routine {
    let input_descs = problem.inputs.clone();
    let output_descs: Vec<_> = problem.out.iter().map(|out| out.desc.clone()).collect();
    Routine::parallel(problem.inputs.len(), threads, move |inputs, outputs| {
        let copy = |(desc, bytes): (&TensorDesc, &&[u8])| {
            let mut tensor = HostTensor::zeroed(desc.clone());
            tensor.bytes.copy_from_slice(bytes);
            tensor
        };
        let tensors: Vec<_> = input_descs.iter().zip(inputs).map(copy).collect();
        let results = verify::evaluate(&*op, &tensors.iter().collect::<Vec<_>>(), &output_descs);
        for ((bytes, desc), expected) in outputs.iter_mut().zip(&output_descs).zip(results) {
            let values: Vec<f64> = expected.iter().map(|element| element.value).collect();
            bytes.copy_from_slice(&HostTensor::from_values(desc.clone(), &values).bytes);
        }
    })
}

#[cfg(test)]
mod tests {
    use super::default_workspace;

    #[test]
    fn the_default_workspace_grows_with_the_spare_memory() {
        let limits = [0, 1 << 30, 6 << 30, 190 << 30].map(default_workspace);
        assert_eq!(limits, [256 << 20, 256 << 20, 1 << 30, 32 << 30]);
    }
}
