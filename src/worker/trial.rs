//! One case on the device: its steps compiled, its buffers filled.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use super::Bench;
use super::choose::{Choice, Chooser};
use super::tensors::Tensors;
use crate::backends::{self, Error, Launch, Region, Result};
use crate::plan::{Case, Implementation, Problem, Step};
use crate::protocol::{Job, Phase, Reply};
use crate::record::{Accuracy, CaseRecord};
use crate::tensor::DType;
use crate::verify::{self, Guarded, Recording};

pub struct Trial<'a> {
    pub bench: Bench<'a>,
    pub case: &'a Case,
    pub record: CaseRecord,
    // Declared before the buffers, so that launches are dropped before the memory that they use.
    pub steps: Vec<ReadyStep<'a>>,
    pub tensors: Tensors<'a>,
    /// By position among a step's scratch buffers and size, so that equal steps share them.
    scratch: Scratch,
    /// The share of the elements that there is time to check.
    pub checked_share: f64,
    pub warned_of_zeros: bool,
    /// What the steps took by the wall clock when they were checked.
    pub pass_time: Duration,
}

pub struct ReadyStep<'a> {
    pub step: &'a Step,
    pub problem: Problem,
    /// Bound just before its first run, when the setup outputs that a library may repack exist.
    pub bound: Option<Bound>,
    pub choice: Choice,
    /// Identifies the inputs and outputs that have passed the reference.
    pub passed: Option<(u64, Accuracy)>,
    /// The reference's results, where many candidates are to be held to them.
    pub recording: Option<Recording>,
}

impl<'a> ReadyStep<'a> {
    fn new(step: &'a Step, problem: Problem, choice: Choice) -> Self {
        Self { step, problem, choice, bound: None, passed: None, recording: None }
    }
}

/// A step bound to one copy of the buffers.
pub struct Bound {
    /// The copy behind an `inout` argument.
    pub preparation: Option<Box<dyn Launch>>,
    launches: Vec<Box<dyn Launch>>,
    /// Its domain and name as an ITT task, under `--itt`.
    task: Option<(ittapi::Domain, String)>,
}

impl Launch for Bound {
    fn enqueue(&self) -> Result<()> {
        let _task = self.task.as_ref().map(|(domain, name)| ittapi::Task::begin(domain, &**name));
        self.launches.iter().try_for_each(|launch| launch.enqueue())
    }
}

impl<'a> Trial<'a> {
    /// A case that cannot get this far is finished here.
    /// With `leave_last_open`, nothing is chosen for the last step, which a search fills in.
    pub fn prepare(bench: Bench<'a>, job: &'a Job, leave_last_open: bool) -> Option<Self> {
        let (case, mut record) = (&job.case, job.blank_record(bench.id));
        let prepared = choose_steps(bench, case, &mut record, leave_last_open).and_then(|steps| {
            bench.link.send(&Reply::Draft(record.clone()));
            bench.announce(job.index, case, None, Phase::Filling, Duration::ZERO);
            let buffers = allocate(bench, case, &steps).map_err(|error| (None, error))?;
            Ok((steps, buffers))
        });
        match prepared {
            Ok((steps, (tensors, scratch))) => {
                let flops = case.steps().map(|step| step.flops).fold(0, u64::saturating_add);
                let checked_share = verify::affordable_share(flops);
                Some(Self {
                    bench,
                    case,
                    record,
                    steps,
                    tensors,
                    scratch,
                    checked_share,
                    warned_of_zeros: false,
                    pass_time: Duration::ZERO,
                })
            }
            Err((step, error)) => {
                bench.condemn(&mut record, step, error);
                bench.link.send(&Reply::Finished(record));
                None
            }
        }
    }

    pub fn announce(&self, step: Option<usize>, phase: Phase) {
        self.bench.announce(self.record.index, self.case, step, phase, Duration::ZERO);
    }

    pub fn condemn(&mut self, step: Option<usize>, error: Error) {
        self.bench.condemn(&mut self.record, step, error);
    }

    pub fn warn(&mut self, warning: String) {
        if !self.record.warnings.contains(&warning) {
            self.record.warnings.push(warning);
        }
    }

    pub fn scratch_of(&self, step: usize) -> impl Iterator<Item = &Guarded> {
        self.steps[step]
            .choice
            .scratch
            .iter()
            .enumerate()
            .map(|(slot, &size)| &self.scratch[&(slot, size)])
    }

    /// Binds a step to the regions that `region_of` gives for the case's buffers.
    pub fn bind(&self, index: usize, region_of: impl Fn(usize) -> Region) -> Result<Bound> {
        let ReadyStep { step, choice, .. } = &self.steps[index];
        let tensors = step.inputs.iter().chain(&step.outputs).map(|&id| region_of(id));
        let buffers: Vec<Region> =
            tensors.chain(self.scratch_of(index).map(Guarded::data)).collect();
        let copy =
            |input: usize| self.bench.device.copy(buffers[input], buffers[step.inputs.len()]);
        let name = || format!("{} case {}: {}", self.case.spec, self.record.index, step.name);
        Ok(Bound {
            task: self
                .bench
                .options
                .itt
                .then(|| (ittapi::Domain::new("opseq"), name().replace('\0', " "))),
            preparation: choice.inout.map(copy).transpose()?,
            launches: choice
                .programs
                .iter()
                .map(|program| program.bind(&buffers))
                .collect::<Result<_>>()?,
        })
    }

    /// Queues a step on the case's own buffers.
    pub fn enqueue(&mut self, index: usize) -> Result<()> {
        let bound = match self.steps[index].bound.take() {
            Some(bound) => bound,
            None => self.bind(index, |id| self.tensors.on_device[id].data())?,
        };
        let bound = self.steps[index].bound.insert(bound);
        bound.preparation.iter().try_for_each(|copy| copy.enqueue())?;
        bound.enqueue()
    }

    pub fn finish(mut self) {
        backends::overlooked().into_iter().for_each(|warning| self.warn(warning));
        if self.record.status.ran() {
            let worst = self.record.steps.iter().map(|step| step.status).max();
            self.record.status = worst.unwrap_or(self.record.status);
        }
        self.bench.link.send(&Reply::Finished(self.record));
    }
}

fn choose_steps<'a>(
    bench: Bench,
    case: &'a Case,
    record: &mut CaseRecord,
    leave_last_open: bool,
) -> Result<Vec<ReadyStep<'a>>, (Option<usize>, Error)> {
    bench.device.set_threads(case.threads).map_err(|error| (None, error))?;
    let mut steps = Vec::new();
    for (index, step) in case.steps().enumerate() {
        bench.announce(record.index, case, Some(index), Phase::Compiling, Duration::ZERO);
        let at_step = |error| (Some(index), error);
        let problem = Problem::of(step, &case.buffers).map_err(Error::Compile).map_err(at_step)?;
        if leave_last_open && index + 1 == record.steps.len() {
            steps.push(ReadyStep::new(step, problem, Choice::default()));
            return Ok(steps);
        }
        let choice = Chooser::new(bench.device, case, step, &problem).choose().map_err(at_step)?;
        record.steps[index].dtype = problem.inputs.first().map(|input| input.dtype.to_string());
        record.steps[index].arithmetic = problem.arithmetic();
        choice.note_in(&mut record.steps[index]);
        let warning = choice.warning.clone().filter(|warning| !record.warnings.contains(warning));
        record.warnings.extend(warning);
        steps.push(ReadyStep::new(step, problem, choice));
    }
    let by_variable = |ready: &&ReadyStep| {
        matches!(ready.step.implementation, Implementation::Library { from_variable: true, .. })
    };
    let passed_over: Option<Vec<&String>> =
        steps.iter().filter(by_variable).map(|ready| ready.choice.passed_over.as_ref()).collect();
    if let Some(reason) = passed_over.as_ref().and_then(|reasons| reasons.first()) {
        record
            .steps
            .iter_mut()
            .for_each(|step| (step.implementation, step.algo, step.fallback) = (None, None, None));
        return Err((None, Error::Unsupported(format!("`impl` serves no step: {reason}"))));
    }
    Ok(steps)
}

type Scratch = HashMap<(usize, usize), Guarded>;

fn allocate<'a>(
    bench: Bench<'a>,
    case: &'a Case,
    steps: &[ReadyStep],
) -> Result<(Tensors<'a>, Scratch)> {
    let mut scratch = Scratch::new();
    for (slot, &size) in steps.iter().flat_map(|ready| ready.choice.scratch.iter().enumerate()) {
        let seed = (case.buffers.len() + scratch.len()) as u64;
        if let Entry::Vacant(entry) = scratch.entry((slot, size)) {
            entry.insert(Guarded::new(bench.device, size, DType::F32, seed)?);
        }
    }
    Ok((Tensors::upload(bench.device, &case.buffers, bench.rule(case).is_some())?, scratch))
}
