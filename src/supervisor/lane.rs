//! Runs rows on one device, and replaces its worker whenever that crashes or hangs.

use std::collections::HashMap;

use super::child::{Silence, Worker};
use super::sanitizer::Sanitizer;
use super::shifts::Shiftable;
use super::{Program, Stop};
use crate::protocol::{self, Activity, Job, Phase, Reply, Request, RunOptions};
use crate::record::{CaseRecord, DeviceId, DeviceInfo, Status};

pub struct Lane<'a> {
    pub device: DeviceId,
    pub info: DeviceInfo,
    pub program: &'a Program,
    pub stop: &'a Stop,
    /// Present under `--sanitize`.
    pub sanitizer: Option<Sanitizer>,
    /// Its share of the host's memory, where several lanes run at once.
    pub host_memory: Option<usize>,
    /// Why a dump could not be written.
    pub unwritten: Option<String>,
    worker: Option<Worker>,
    /// The worker has run something before.
    reused: bool,
    /// What it last said that it was doing.
    last: Option<Activity>,
}

/// Takes each case's record as it ends.
pub type Finish<'a> = &'a mut dyn FnMut(CaseRecord);

/// How a worker was lost. A request to stop loses it too.
pub struct Loss {
    pub status: Status,
    pub cause: String,
    pub last: Option<Activity>,
}

impl<'a> Lane<'a> {
    pub fn open(program: &'a Program, device: DeviceId, stop: &'a Stop) -> Result<Self, String> {
        let (worker, info) = Worker::start(program, device, None, stop)?;
        let worker = Some(worker);
        Ok(Self {
            host_memory: None,
            device,
            info,
            program,
            stop,
            sanitizer: None,
            unwritten: None,
            worker,
            reused: false,
            last: None,
        })
    }

    /// The next request gets a fresh process.
    pub fn retire_worker(&mut self) {
        self.reused = false;
        if let Some(worker) = self.worker.take() {
            worker.dismiss(self.stop);
        }
    }

    /// Starts a worker if there is none.
    pub fn send(&mut self, request: &Request) -> Result<(), Loss> {
        let worker = match &mut self.worker {
            Some(worker) => worker,
            vacant => match Worker::start(self.program, self.device, None, self.stop) {
                Ok((worker, _)) => vacant.insert(worker),
                Err(cause) => return Err(Loss { status: Status::Crashed, cause, last: None }),
            },
        };
        (self.reused, self.last) = (true, None);
        worker.send(request);
        Ok(())
    }

    /// The next reply that is more than a sign of life.
    pub fn receive(&mut self) -> Result<Reply, Loss> {
        let (status, cause) = loop {
            let limit = self.last.and_then(|last| last.limit);
            let during = self.last.map(during).unwrap_or_default();
            let worker = self.worker.as_mut().expect("a request was sent");
            match worker.receive(limit, self.stop) {
                Ok(Reply::Working(activity)) => self.last = Some(activity),
                Ok(Reply::Unwritten(cause)) => self.unwritten = Some(cause),
                Ok(Reply::Fault(cause)) => break (Status::Crashed, self.explained(&cause)),
                Ok(reply) => return Ok(reply),
                Err(Silence::Died(how)) => {
                    break (Status::Crashed, self.explained(&format!("the worker {how}")));
                }
                Err(Silence::Stopped) => break (Status::Crashed, "interrupted".into()),
                Err(Silence::TimedOut) => {
                    let limit = limit.unwrap_or_default();
                    let cause =
                        format!("no end after {limit:.1?}{during}; `--timeout` allows more");
                    break (Status::Timeout, cause);
                }
            }
        };
        (self.worker, self.reused) = (None, false);
        Err(Loss { status, cause, last: self.last.take() })
    }

    /// A crash, with what the worker was doing and the likely cause.
    fn explained(&self, crash: &str) -> String {
        let Some(last) = self.last else { return crash.into() };
        let is_stray = ["SIGSEGV", "ILLEGAL_ADDRESS"].iter().any(|sign| crash.contains(sign))
            && matches!(last.phase, Phase::Running | Phase::Timing);
        let hint = "; does it reach past the end of a buffer? `--sanitize` finds the line";
        format!("{crash}{}{}", during(last), if is_stray { hint } else { "" })
    }

    /// Gives `finish` a record for every job, unless the run is stopped.
    pub fn run(&mut self, mut jobs: Vec<Job>, options: &RunOptions, finish: Finish) {
        if let Some(sanitizer) = self.sanitizer.as_ref().filter(|_| options.sanitize) {
            jobs.retain(|job| sanitizer.objection(self, job, options).map(&mut *finish).is_none());
        }
        self.run_in_workers(jobs, options, finish);
    }

    fn run_in_workers(&mut self, mut jobs: Vec<Job>, options: &RunOptions, finish: Finish) {
        while !jobs.is_empty() && !self.stop.is_requested() {
            // A process that has worked on other cases may have been spoilt by one of them.
            let shared = self.reused || jobs.len() > 1;
            let mut drafts = HashMap::new();
            let Err(loss) = self.attempt(&mut jobs, options, &mut drafts, finish) else { return };
            if self.stop.is_requested() {
                return;
            }
            let blamed =
                jobs.iter().position(|job| loss.last.is_some_and(|last| last.index == job.index));
            let job = jobs.remove(blamed.unwrap_or(0));
            if shared && (loss.status == Status::Crashed || blamed.is_none()) {
                self.retry_alone(job, options, &loss, finish);
                continue;
            }
            let mut record =
                drafts.remove(&job.index).unwrap_or_else(|| job.blank_record(self.device));
            let step = loss.last.and_then(|last| last.step);
            protocol::record_failure(&mut record, step, loss.status, &loss.cause);
            finish(record);
        }
    }

    fn retry_alone(&mut self, job: Job, options: &RunOptions, loss: &Loss, finish: Finish) {
        self.run_in_workers(vec![job], options, &mut |mut record| {
            if !record.status.is_failure() {
                let cause = &loss.cause;
                record.warnings.push(format!(
                    "this ran alone in a fresh process, after a shared one was lost: {cause}"
                ));
            }
            finish(record);
        });
    }

    /// Removes each job as it is finished. If the worker is lost, at least one is left.
    fn attempt(
        &mut self,
        jobs: &mut Vec<Job>,
        options: &RunOptions,
        drafts: &mut HashMap<usize, CaseRecord>,
        finish: Finish,
    ) -> Result<(), Loss> {
        let options = RunOptions { host_memory: self.host_memory, ..options.clone() };
        self.send(&Request::Run(jobs.clone(), options))?;
        while !jobs.is_empty() {
            match self.receive()? {
                Reply::Draft(record) => drop(drafts.insert(record.index, record)),
                Reply::Finished(record) => {
                    jobs.retain(|job| job.index != record.index);
                    finish(record);
                }
                _ => {}
            }
        }
        Ok(())
    }
}

impl Shiftable for Lane<'_> {
    fn device(&self) -> DeviceId {
        self.device
    }

    fn release_device(&mut self) {
        self.retire_worker();
    }
}

fn during(activity: Activity) -> String {
    let doing = match activity.phase {
        Phase::Compiling => "compiling",
        Phase::Filling => "filling the tensors",
        Phase::Running => "running",
        Phase::Checking => "checking",
        Phase::Timing => "timing",
    };
    match activity.launch {
        Some((data, launch)) => format!(" while {doing} launch {launch}, on {}", data.in_words()),
        None => format!(" while {doing}"),
    }
}
