//! Runs rows on one device, and replaces its worker whenever that crashes or hangs.

use std::collections::HashMap;

use super::Stop;
use super::child::{Silence, Worker};
use crate::protocol::{self, Activity, Job, Phase, Reply, Request, RunOptions};
use crate::record::{CaseRecord, DeviceId, DeviceInfo, Status};

pub struct Lane<'a> {
    pub device: DeviceId,
    stop: &'a Stop,
    worker: Option<Worker>,
    /// The worker has run a row before.
    reused: bool,
}

/// How a worker was lost, and what it had left to do.
struct Loss {
    status: Status,
    cause: String,
    last: Option<Activity>,
    /// It had worked on more than one case, so the last is not surely to blame.
    shared: bool,
    drafts: HashMap<usize, CaseRecord>,
}

impl<'a> Lane<'a> {
    pub fn open(device: DeviceId, stop: &'a Stop) -> Result<(Self, DeviceInfo), String> {
        let (worker, info) = Worker::start(device, stop)?;
        Ok((Self { device, stop, worker: Some(worker), reused: false }, info))
    }

    /// The next row gets a fresh process.
    pub fn retire_worker(&mut self) {
        if let Some(worker) = self.worker.take() {
            worker.dismiss(self.stop);
        }
    }

    /// Gives `finish` a record for every job, unless the run is stopped.
    pub fn run(
        &mut self,
        mut jobs: Vec<Job>,
        options: &RunOptions,
        finish: &mut dyn FnMut(CaseRecord),
    ) {
        while let Some(mut loss) = self.attempt(&mut jobs, options, finish) {
            self.worker = None;
            let blamed =
                jobs.iter().position(|job| loss.last.is_some_and(|last| last.index == job.index));
            let job = jobs.remove(blamed.unwrap_or(0));
            if loss.shared && (loss.status == Status::Crashed || blamed.is_none()) {
                self.run(vec![job], options, &mut |mut record| {
                    if !record.status.is_failure() {
                        record.warnings.push(format!("this ran alone in a fresh process, after one that had run other cases was lost: {}", loss.cause));
                    }
                    finish(record);
                });
                continue;
            }
            let mut record =
                loss.drafts.remove(&job.index).unwrap_or_else(|| job.blank_record(self.device));
            protocol::condemn(
                &mut record,
                loss.last.and_then(|last| last.step),
                loss.status,
                &loss.cause,
            );
            finish(record);
        }
    }

    /// Removes each job as it is finished. If the worker is lost, at least one is left.
    fn attempt(
        &mut self,
        jobs: &mut Vec<Job>,
        options: &RunOptions,
        finish: &mut dyn FnMut(CaseRecord),
    ) -> Option<Loss> {
        if jobs.is_empty() || self.stop.is_requested() {
            return None;
        }
        let mut loss = Loss {
            status: Status::Crashed,
            cause: String::new(),
            last: None,
            shared: false,
            drafts: HashMap::new(),
        };
        let worker = match &mut self.worker {
            Some(worker) => worker,
            vacant => match Worker::start(self.device, self.stop) {
                Ok((worker, _)) => {
                    self.reused = false;
                    vacant.insert(worker)
                }
                Err(_) if self.stop.is_requested() => return None,
                Err(cause) => return Some(Loss { cause, ..loss }),
            },
        };
        loss.shared = std::mem::replace(&mut self.reused, true) || jobs.len() > 1;
        worker.send(&Request::Run(jobs.clone(), options.clone()));
        while !jobs.is_empty() {
            let limit = loss.last.and_then(|last| last.limit);
            let during = loss.last.map_or("", |last| during(last.phase));
            match worker.receive(limit, self.stop) {
                Ok(Reply::Working(activity)) => loss.last = Some(activity),
                Ok(Reply::Draft(record)) => drop(loss.drafts.insert(record.index, record)),
                Ok(Reply::Finished(record)) => {
                    jobs.retain(|job| job.index != record.index);
                    finish(record);
                }
                Ok(Reply::Opened(_)) => {}
                Ok(Reply::Fault(cause)) => return Some(Loss { cause, ..loss }),
                Err(Silence::Died(how)) => {
                    return Some(Loss { cause: format!("the worker {how}{during}"), ..loss });
                }
                Err(Silence::TimedOut) => {
                    let cause = format!(
                        "no end after {:.1?}{during}; `--timeout` allows more",
                        limit.unwrap_or_default()
                    );
                    return Some(Loss { status: Status::Timeout, cause, ..loss });
                }
                Err(Silence::Stopped) => {
                    self.worker = None;
                    break;
                }
            }
        }
        None
    }
}

fn during(phase: Phase) -> &'static str {
    match phase {
        Phase::Compiling => " while compiling",
        Phase::Filling => " while filling the tensors",
        Phase::Running => " while running",
        Phase::Checking => " while checking",
        Phase::Timing => " while timing",
    }
}
