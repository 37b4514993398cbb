//! Tries a field's candidates one by one, each checked and timed by itself.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::compilers::{Compilers, Toolchain};
use super::field::Field;
use super::journal::{Journal, Outcome};
use super::order::Order;
use crate::protocol::{Attempt, Compiled, Effort, Job, Reply, Request, RunOptions};
use crate::record::{Backend, Resources, Status, StepRecord, Strategy};
use crate::supervisor::Observer;
use crate::supervisor::lane::{Lane, Loss};

/// A candidate whose first time is this many times the best is not timed further.
const TOO_SLOW: f64 = 1.5;
/// A learner chooses better the fewer of its earlier choices are still out.
const MOST_AHEAD_OF_LEARNER: usize = 16;

pub struct Screening<'a> {
    pub field: &'a Field,
    /// Its last step is the one searched, and the only one timed.
    pub job: &'a Job,
    pub options: &'a RunOptions,
    pub effort: Effort,
    pub observer: &'a dyn Observer,
}

/// The run was stopped, or something other than a candidate failed.
pub struct Abandoned;

/// The device's worker, as it tries one candidate after another.
struct Session<'a, 'l> {
    lane: &'a mut Lane<'l>,
    job: &'a Job,
    options: &'a RunOptions,
    /// Candidates that this process has run. The first sets it up.
    tried: usize,
}

impl Screening<'_> {
    /// Adds to the journal until the budget is spent.
    pub fn run(&self, lane: &mut Lane, journal: &mut Journal) -> Result<(), Abandoned> {
        let field = self.field;
        let mut order = Order::new(field);
        for outcome in &journal.outcomes {
            order.observe(outcome.entrant, outcome.median_us());
        }
        let least_tried = journal.outcomes.len() + journal.retries.len();
        order.put_first(&journal.retries);
        let start = Instant::now();
        let earlier = journal.outcomes.last().map_or(0.0, |outcome| outcome.seconds);
        let seconds = || earlier + start.elapsed().as_secs_f64();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let ahead = if field.strategy() == Strategy::Learn {
            cores.min(MOST_AHEAD_OF_LEARNER)
        } else {
            2 * cores
        };
        // Where the device may be the CPU, nothing compiles while it measures.
        let overlaps = lane.device.backend.is_gpu();
        let architecture = lane.info.architecture.clone();
        let toolchain = Toolchain {
            program: lane.program,
            device: lane.device,
            architecture: &architecture,
            timeout: journal.timeout,
            stop: lane.stop,
        };

        std::thread::scope(|scope| {
            let compilers = Compilers::start(scope, cores.min(field.most_tried()), toolchain);
            let mut session = Session { lane, job: self.job, options: self.options, tried: 0 };
            let mut ready = VecDeque::new();
            let mut compiling = 0;
            loop {
                let is_over = |limit: Duration| seconds() >= limit.as_secs_f64();
                if field.search.max_time.is_some_and(is_over)
                    && journal.has_right_one()
                    && journal.outcomes.len() >= least_tried
                {
                    return Ok(());
                }
                let out = compiling + ready.len();
                let untried = field.most_tried().saturating_sub(journal.outcomes.len() + out);
                let room = if overlaps || out == 0 { untried.min(ahead - out) } else { 0 };
                for entrant in std::iter::from_fn(|| order.next()).take(room) {
                    match field.entrants[entrant].kernel() {
                        Some(kernel) => {
                            compilers.order(entrant, kernel);
                            compiling += 1;
                        }
                        None => ready.push_back((entrant, Ok(None))),
                    }
                }
                while compiling > 0 && (ready.is_empty() || !overlaps) {
                    ready.push_back(compilers.next().ok_or(Abandoned)?);
                    compiling -= 1;
                }
                if !overlaps {
                    ready.make_contiguous().sort_by_key(|(entrant, _)| *entrant);
                }
                let Some((entrant, compiled)) = ready.pop_front() else { return Ok(()) };
                let best = journal.best_us();
                let outcome = self.outcome(&mut session, entrant, compiled, best)?;
                order.observe(entrant, outcome.median_us());
                journal.add(Outcome { seconds: seconds(), ..outcome });
                self.observer.searching(&format!(
                    "· {}: {} of {} tried",
                    field.name,
                    journal.outcomes.len(),
                    field.most_tried()
                ));
            }
        })
    }

    /// Under `--sanitize`, a crash gives way to what the checker finds, which has the line.
    fn explained(&self, lane: &Lane, entrant: usize, tried: StepRecord) -> StepRecord {
        let Some(sanitizer) = lane.sanitizer.as_ref().filter(|_| tried.status == Status::Crashed)
        else {
            return tried;
        };
        let mut job = self.job.clone();
        let searched = job.case.steps().count() - 1;
        self.field.entrants[entrant].install_in_all(&mut job.case, &[searched]);
        let found = sanitizer.objection(lane, &job, self.options).and_then(|record| {
            record.steps.into_iter().find_map(|step| step.message).or(record.message)
        });
        StepRecord { message: found.or(tried.message), ..tried }
    }

    fn outcome(
        &self,
        session: &mut Session,
        entrant: usize,
        compiled: Compiled,
        best_us: Option<f64>,
    ) -> Result<Outcome, Abandoned> {
        let candidate = &self.field.entrants[entrant];
        let effort = match self.effort {
            Effort::Screen { .. } => {
                Effort::Screen { too_slow_us: best_us.map(|best| TOO_SLOW * best) }
            }
            other => other,
        };
        let (implementation, algo) = candidate.choice();
        let attempt = Attempt { implementation, algo, effort };
        let (step, resources) = match compiled {
            Ok(resources) => {
                let tried = session.try_candidate(&attempt)?;
                (self.explained(session.lane, entrant, tried), resources)
            }
            Err((status, message)) => (rejected(status, message), None),
        };
        if session.lane.stop.is_requested() {
            return Err(Abandoned);
        }
        let dynamic = candidate.kernel().map_or(0, |kernel| kernel.shared_bytes);
        Ok(Outcome {
            entrant,
            values: candidate.values(),
            status: step.status,
            message: step.message,
            time_us: step.time_us,
            resources: resources
                .map(|fixed| Resources { shared_bytes: fixed.shared_bytes + dynamic, ..fixed }),
            workspace: step.workspace,
            error: step.error,
            ..Outcome::default()
        })
    }
}

impl Session<'_, '_> {
    fn try_candidate(&mut self, attempt: &Attempt) -> Result<StepRecord, Abandoned> {
        let searched = self.job.case.steps().count() - 1;
        loop {
            let loss = match self.exchange(attempt) {
                Ok(step) => return step.ok_or(Abandoned),
                Err(loss) => loss,
            };
            let was_shared = std::mem::take(&mut self.tried) > 1;
            let is_before_candidate =
                loss.last.is_none_or(|last| last.step.is_some_and(|step| step < searched));
            if self.lane.stop.is_requested() || (is_before_candidate && !was_shared) {
                return Err(Abandoned);
            }
            // A GPU's fault is the last kernel's, but on the CPU an earlier one may have spoilt the heap.
            let is_cpu = self.lane.device.backend == Backend::Cpu;
            let may_be_innocent = was_shared && loss.status == Status::Crashed && is_cpu;
            if !may_be_innocent {
                return Ok(rejected(loss.status, loss.cause));
            }
        }
    }

    /// `None` if the case could not be set up.
    fn exchange(&mut self, attempt: &Attempt) -> Result<Option<StepRecord>, Loss> {
        if self.tried == 0 {
            self.lane.send(&Request::Search(self.job.clone(), self.options.clone()))?;
        }
        self.tried += 1;
        self.lane.send(&Request::Try(attempt.clone()))?;
        loop {
            match self.lane.receive()? {
                Reply::Tried(step) => return Ok(Some(*step)),
                Reply::Finished(_) => return Ok(None),
                _ => {}
            }
        }
    }
}

fn rejected(status: Status, message: String) -> StepRecord {
    StepRecord { status, message: Some(message), ..StepRecord::default() }
}
