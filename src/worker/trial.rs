//! One case on the device: its steps compiled, its buffers filled.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::choose::{Choice, Chooser};
use super::python::Findings;
use super::tensors::Tensors;
use super::values::History;
use super::variation::Variation;
use super::{Bench, sanitized};
use crate::backends::{self, Error, Launch, Region, Result};
use crate::kernel::{self, InPlace};
use crate::plan::{Case, DataChoice, Implementation, Problem, Step};
use crate::protocol::{Activity, Job, Mode, Phase, Reply};
use crate::record::CaseRecord;
use crate::tensor::{DType, DataSet};
use crate::verify::{self, Guarded, Poison, Protection};

pub struct Trial<'a> {
    pub bench: Bench<'a>,
    job: &'a Job,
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
    pub variation: Variation,
    /// What the buffers hold.
    pub data: DataSet,
    /// The usual cause of a failure on that data.
    pub hint: Option<&'static str>,
    /// Its last step is tried with one candidate after another.
    pub is_search: bool,
    /// What was last announced.
    pub phase: Cell<Phase>,
}

pub struct ReadyStep<'a> {
    pub step: &'a Step,
    pub problem: Problem,
    /// Bound just before its first run, when the setup outputs that a library may repack exist.
    pub bound: Option<Rc<BoundStep>>,
    pub choice: Choice,
    /// The memory of the choice's `own_scratch`, made when the step is bound.
    pub own_scratch: Vec<Guarded>,
    /// How many of its launches have been judged.
    pub launches: u64,
    pub history: History,
    pub findings: RefCell<Findings>,
    /// What its last untimed launch took.
    pub wall_time: Duration,
}

impl<'a> ReadyStep<'a> {
    fn new(step: &'a Step, problem: Problem, choice: Choice) -> Self {
        Self {
            step,
            problem,
            choice,
            own_scratch: Vec::new(),
            bound: None,
            launches: 0,
            history: History::new(),
            findings: RefCell::default(),
            wall_time: Duration::ZERO,
        }
    }
}

/// A step bound to one copy of the buffers.
pub struct BoundStep {
    /// The copies behind `inout` arguments.
    pub preparation: Option<Box<dyn Launch>>,
    launches: Vec<Box<dyn Launch>>,
    /// Its domain and name as an ITT task, under `--itt`.
    task: Option<(ittapi::Domain, String)>,
    /// What each call has cost the host, in microseconds; `None` unless it runs host code.
    pub host_times: Option<RefCell<Vec<f64>>>,
}

impl BoundStep {
    pub fn prepare_and_enqueue(&self) -> Result<()> {
        self.preparation.iter().try_for_each(|copy| copy.enqueue())?;
        self.enqueue()?;
        self.completion().map_or(Ok(()), Launch::enqueue)
    }
}

impl Launch for BoundStep {
    fn enqueue(&self) -> Result<()> {
        let _task = self.task.as_ref().map(|(domain, name)| ittapi::Task::begin(domain, &**name));
        let enqueue = || self.launches.iter().try_for_each(|launch| launch.enqueue());
        let Some(times) = &self.host_times else { return enqueue() };
        let start = Instant::now();
        enqueue().inspect(|()| times.borrow_mut().push(start.elapsed().as_secs_f64() * 1e6))
    }

    fn is_host_code(&self) -> bool {
        self.launches.iter().any(|launch| launch.is_host_code())
    }

    fn completion(&self) -> Option<&dyn Launch> {
        self.launches.last()?.completion()
    }
}

/// A closure as a launch.
pub struct Work<F>(pub F);

impl<F: Fn() -> Result<()>> Launch for Work<F> {
    fn enqueue(&self) -> Result<()> {
        self.0()
    }
}

impl<'a> Trial<'a> {
    /// A case that cannot get this far is finished here.
    /// For a search, nothing is chosen for the last step yet.
    pub fn prepare(bench: Bench<'a>, job: &'a Job, is_search: bool) -> Option<Self> {
        let case = &job.case;
        let mut record = job.blank_record(bench.id);
        let prepared = choose_steps(bench, job, &mut record, is_search).and_then(|steps| {
            bench.link.send(&Reply::Draft(record.clone()));
            bench.announce(job, None, Phase::Filling);
            let buffers = allocate(bench, case, &steps).map_err(|error| (None, error))?;
            Ok((steps, buffers))
        });
        let (steps, (tensors, scratch)) = match prepared {
            Ok(prepared) => prepared,
            Err((step, error)) => {
                bench.fail(&mut record, step, error);
                bench.link.send(&Reply::Finished(record));
                return None;
            }
        };
        let flops = case.steps().map(|step| step.flops).fold(0, u64::saturating_add);
        let mut trial = Self {
            bench,
            job,
            case,
            record,
            variation: Variation::of(case, &steps),
            steps,
            tensors,
            scratch,
            checked_share: verify::affordable_share(flops),
            warned_of_zeros: false,
            data: DataSet::Given,
            hint: None,
            is_search,
            phase: Cell::new(Phase::Filling),
        };
        let ids = Vec::from_iter(0..case.buffers.len());
        let Err(error) = trial.draw(DataSet::Given, &ids) else { return Some(trial) };
        trial.fail(None, error);
        trial.finish();
        None
    }

    pub fn announce(&self, step: Option<usize>, phase: Phase) {
        self.bench.link.send(&Reply::Working(self.activity(step, phase)));
    }

    /// Notes the phase as the one that is about to be announced.
    pub fn activity(&self, step: Option<usize>, phase: Phase) -> Activity {
        self.phase.set(phase);
        self.bench.activity(self.job, step, phase)
    }

    /// For passes that are expected to take about this long, and at least one.
    pub fn announce_timing(&self, step: Option<usize>, expected: Duration) {
        self.announce_passes(step, 4 * expected.max(self.pass_time()));
    }

    /// They get this long on top of the timeout.
    pub fn announce_passes(&self, step: Option<usize>, allowed: Duration) {
        let timing = self.activity(step, Phase::Timing);
        let limit = timing.limit.map(|limit| limit.saturating_add(allowed));
        self.bench.link.send(&Reply::Working(Activity { limit, ..timing }));
    }

    /// What the steps took by the wall clock when they were checked.
    pub fn pass_time(&self) -> Duration {
        self.steps.iter().map(|ready| ready.wall_time).sum()
    }

    /// For each step, whether no later one takes over any of its buffers.
    pub fn surviving_steps(&self) -> Vec<bool> {
        let mut last_writer = vec![0; self.case.buffers.len()];
        for (index, step) in self.case.steps().enumerate() {
            step.outputs.iter().for_each(|&id| last_writer[id] = index);
        }
        let survives = |(index, step): (usize, &Step)| {
            step.inputs
                .iter()
                .chain(&step.outputs)
                .all(|&id| last_writer[self.case.owner(id)] <= index)
        };
        self.case.steps().enumerate().map(survives).collect()
    }

    pub fn fail(&mut self, step: Option<usize>, error: Error) {
        self.bench.fail(&mut self.record, step, error);
    }

    pub fn warn(&mut self, warning: String) {
        if !self.record.warnings.contains(&warning) {
            self.record.warnings.push(warning);
        }
    }

    pub fn scratch_of(&self, step: usize) -> impl Iterator<Item = &Guarded> {
        let ReadyStep { choice, own_scratch, .. } = &self.steps[step];
        let shared = choice.scratch.iter().enumerate();
        shared.map(|(slot, &size)| &self.scratch[&(slot, size)]).chain(own_scratch)
    }

    fn make_own_scratch(&self, index: usize) -> Result<Vec<Guarded>> {
        let device = self.bench.device;
        let is_sanitized = self.bench.options.mode == Mode::Sanitize;
        let protection = if is_sanitized { Protection::Sanitizer } else { Protection::Fence };
        let make = |(slot, wanted): (usize, &kernel::Scratch)| {
            let dtype = wanted.desc.dtype;
            let seed = !(slot as u64);
            let memory =
                Guarded::new(device, wanted.desc.storage_bytes(), dtype, seed, protection)?;
            let byte = if wanted.is_zeroed { 0 } else { Poison::First.byte(dtype) };
            device.fill(memory.data(), byte).map(|()| memory)
        };
        self.steps[index].choice.own_scratch.iter().enumerate().map(make).collect()
    }

    /// Binds a step to the regions that `region_of` gives for the case's buffers.
    pub fn bind(&self, index: usize, region_of: impl Fn(usize) -> Region) -> Result<BoundStep> {
        let ReadyStep { step, choice, .. } = &self.steps[index];
        let tensors = step.inputs.iter().chain(&step.outputs).map(|&id| region_of(id));
        let buffers: Vec<Region> =
            tensors.chain(self.scratch_of(index).map(Guarded::data)).collect();
        let copy = |&InPlace { input, output }| {
            self.bench.device.copy(buffers[input], buffers[step.inputs.len() + output])
        };
        let copies: Vec<_> = choice.inout.iter().map(copy).collect::<Result<_>>()?;
        let copy_all = Work(move || copies.iter().try_for_each(|copy| copy.enqueue()));
        let name = || format!("{} case {}: {}", self.case.spec, self.record.index, step.name);
        let task = || (ittapi::Domain::new("opseq"), name().replace('\0', " "));
        let launches = choice.programs.iter().map(|program| program.bind(&buffers));
        let launches = launches.collect::<Result<Vec<_>>>()?;
        // On the CPU, the host's time is the step's.
        let has_host_time =
            self.bench.id.backend.is_gpu() && launches.iter().any(|launch| launch.is_host_code());
        Ok(BoundStep {
            host_times: has_host_time.then(RefCell::default),
            task: self.bench.options.itt.then(task),
            preparation: (!choice.inout.is_empty()).then(|| Box::new(copy_all) as _),
            launches,
        })
    }

    /// Queues a step on the case's own buffers.
    pub fn enqueue(&mut self, index: usize) -> Result<()> {
        let bound = match self.steps[index].bound.take() {
            Some(bound) => bound,
            None => {
                self.steps[index].own_scratch = self.make_own_scratch(index)?;
                self.bind(index, |id| self.tensors.on_device[id].data())?.into()
            }
        };
        self.steps[index].bound.insert(bound).prepare_and_enqueue()
    }

    pub fn finish(mut self) {
        self.record_findings();
        backends::overlooked().into_iter().for_each(|warning| self.warn(warning));
        let programs = self.steps.iter().flat_map(|ready| &ready.choice.programs);
        let remarks: Vec<_> = programs.flat_map(|program| program.remarks()).collect();
        remarks.into_iter().for_each(|remark| self.warn(remark));
        for (noted, ready) in self.record.steps.iter_mut().zip(&self.steps) {
            let is_expected_to_vary =
                ready.choice.is_users() || self.case.data == DataChoice::Given;
            noted.one_data_set = is_expected_to_vary && noted.data_sets.len() == 1;
        }
        if self.record.status.ran() {
            let worst = self.record.steps.iter().map(|step| step.status).max();
            self.record.status = worst.unwrap_or(self.record.status);
        }
        self.bench.link.send(&Reply::Finished(self.record));
    }
}

fn choose_steps<'a>(
    bench: Bench,
    job: &'a Job,
    record: &mut CaseRecord,
    is_search: bool,
) -> Result<Vec<ReadyStep<'a>>, (Option<usize>, Error)> {
    let case = &job.case;
    bench.device.set_threads(case.threads).map_err(|error| (None, error))?;
    let extra_options = match bench.options.mode {
        Mode::Sanitize => sanitized::compiler_options(bench.id.backend),
        _ => &[],
    };
    let mut steps = Vec::new();
    for (index, step) in case.steps().enumerate() {
        bench.announce(job, Some(index), Phase::Compiling);
        let at_step = |error| (Some(index), error);
        let problem = Problem::of(step, &case.buffers).map_err(Error::Compile).map_err(at_step)?;
        if is_search && index + 1 == record.steps.len() {
            steps.push(ReadyStep::new(step, problem, Choice::default()));
            return Ok(steps);
        }
        let choice = Chooser::new(bench.device, case, step, &problem)
            .compiling_with(extra_options)
            .choose()
            .map_err(at_step)?;
        record.steps[index].dtype = problem.inputs.first().map(|input| input.dtype.to_string());
        record.steps[index].arithmetic = problem.arithmetic();
        choice.note_in(&mut record.steps[index]);
        let warning = choice.warning.clone().filter(|warning| !record.warnings.contains(warning));
        record.warnings.extend(warning);
        steps.push(ReadyStep::new(step, problem, choice));
    }
    let by_variable = |ready: &&ReadyStep| {
        matches!(
            ready.step.implementation,
            Implementation::Library { from_variable: true, .. }
                | Implementation::Torch { from_variable: true, .. }
        )
    };
    let passed_over: Option<Vec<&String>> =
        steps.iter().filter(by_variable).map(|ready| ready.choice.passed_over.as_ref()).collect();
    if let Some(reason) = passed_over.as_ref().and_then(|reasons| reasons.first()) {
        for step in &mut record.steps {
            step.implementation = None;
            step.algo = None;
            step.fallback = None;
        }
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
    let is_sanitized = bench.options.mode == Mode::Sanitize;
    let protection = if is_sanitized { Protection::Sanitizer } else { Protection::Bands };
    let mut scratch = Scratch::new();
    for (slot, &size) in steps.iter().flat_map(|ready| ready.choice.scratch.iter().enumerate()) {
        let seed = (case.buffers.len() + scratch.len()) as u64;
        if let Entry::Vacant(entry) = scratch.entry((slot, size)) {
            entry.insert(Guarded::new(bench.device, size, DType::F32, seed, protection)?);
        }
    }
    Ok((Tensors::upload(bench, case)?, scratch))
}
