//! Takes the variants of one comparison through memory planning, checking and timing.

use std::path::PathBuf;

use super::trial::Trial;
use super::{Bench, once, python, sanitized, tensors, timing};
use crate::backends::{Error, Result};
use crate::protocol::{Job, Mode, Phase, Reply, RunOptions};
use crate::record::Backend;
use crate::tensor::DataSet;

/// Left free for libraries' workspaces, scratch buffers and the flush.
const HEADROOM: f64 = 0.05;
const IN_TURN: &str =
    "the variants do not fit in memory together, so they were timed one after another";

/// Sends a `Finished` reply for every job.
pub fn run(bench: Bench, jobs: &[Job]) {
    if bench.options.mode == Mode::Time && python::is_here() {
        bench.device.attach_tracer();
    }
    let groups = groups_that_fit(bench, jobs);
    let in_turn = groups.len() > 1 && bench.options.mode == Mode::Time;
    let is_watched = jobs.iter().any(|job| {
        let mut timed = job.case.steps().filter(|step| !step.setup);
        bench.rule(&job.case).is_some()
            && timed.any(|step| step.implementation.user_kernel().is_some())
    });
    for group in groups {
        let mut trials: Vec<Trial> =
            group.into_iter().filter_map(|job| check(bench, job, is_watched)).collect();
        if trials.is_empty() {
            continue;
        }
        timing::time_together(bench, &mut trials, is_watched);
        for mut trial in trials {
            trial.check_stream_order_again();
            // A library is timed on the given data, and gets its other data only now. A user's kernel
            // gets it again, since the code that was timed may not be the code that ran at first.
            trial.check_other_data();
            if in_turn {
                trial.warn(IN_TURN.into());
            }
            trial.finish();
        }
    }
}

/// Returns the case if it is to be timed, and finishes it otherwise.
fn check<'a>(bench: Bench<'a>, job: &'a Job, is_watched: bool) -> Option<Trial<'a>> {
    let mut trial = Trial::prepare(bench, job, false)?;
    let RunOptions { mode, dump, dump_set, .. } = bench.options;
    let ran = match mode {
        Mode::Once => once::run(&mut trial),
        Mode::Sanitize => sanitized::run(&mut trial),
        Mode::Time | Mode::CheckOnly => {
            trial.check_steps();
            Ok(())
        }
    };
    let mut dump_to = |folder: &PathBuf| trial.dump_set(dump_set.unwrap_or(DataSet::Given), folder);
    if let Err(error) = ran.and(dump.as_ref().map_or(Ok(()), &mut dump_to)) {
        trial.fail(None, error);
    }
    let is_timed = *mode == Mode::Time && job.case.steps().any(|step| !step.setup);
    if matches!(mode, Mode::Time | Mode::CheckOnly) && (is_watched || !is_timed) {
        trial.check_other_data();
    }
    if is_timed && trial.record.status.ran() {
        bench.link.send(&Reply::Draft(trial.record.clone()));
        return Some(trial);
    }
    trial.finish();
    None
}

#[derive(Clone, Copy, Default)]
struct Memory {
    device: usize,
    host: usize,
}

/// Splits a row into runs of cases that fit in memory together, and fails those too large alone.
fn groups_that_fit<'a>(bench: Bench, jobs: &'a [Job]) -> Vec<Vec<&'a Job>> {
    let mut groups = Vec::<Vec<&Job>>::new();
    let mut used = Memory::default();
    let mut free = None;
    for job in jobs {
        bench.announce(job, None, Phase::Filling);
        let needed = Memory::needed(bench, job);
        let room = free.get_or_insert_with(|| Memory::free(bench)).clone();
        match room.and_then(|room| needed.fits_in(room).map(|()| room)) {
            Ok(room) => {
                used =
                    Memory { device: used.device + needed.device, host: used.host + needed.host };
                match groups.last_mut() {
                    Some(group) if used.fits_in(room).is_ok() => group.push(job),
                    _ => {
                        groups.push(vec![job]);
                        used = needed;
                    }
                }
            }
            Err(error) => {
                let mut record = job.blank_record(bench.id);
                bench.fail(&mut record, None, error);
                bench.link.send(&Reply::Finished(record));
            }
        }
    }
    groups
}

impl Memory {
    fn needed(bench: Bench, job: &Job) -> Self {
        let device = tensors::footprint(&job.case.buffers);
        // Checking keeps a copy of every tensor; otherwise inputs pass through the host one at a time.
        let inputs = job.case.buffers.iter().filter(|buffer| buffer.contents.is_some());
        let largest = inputs.map(|buffer| buffer.desc.storage_bytes()).max();
        let keeps_all = bench.rule(&job.case).is_some() || bench.options.dump.is_some();
        let copies = if keeps_all { device } else { largest.unwrap_or(0) };
        let device = device.saturating_add(python::memory_needed(&job.case));
        let shares_host_memory = bench.id.backend == Backend::Cpu;
        Self {
            device,
            host: if shares_host_memory { copies.saturating_add(device) } else { copies },
        }
    }

    fn free(bench: Bench) -> Result<Self> {
        let usable = |bytes: usize| (bytes as f64 * (1.0 - HEADROOM)) as usize;
        Ok(Self {
            device: usable(bench.device.free_memory()?),
            host: usable(
                bench.host.free_memory()?.min(bench.options.host_memory.unwrap_or(usize::MAX)),
            ),
        })
    }

    fn fits_in(self, room: Self) -> Result<()> {
        let gib = |bytes: usize| bytes as f64 / f64::from(1 << 30);
        let (needed, free, of_what) = if self.device > room.device {
            (self.device, room.device, "of the device's memory")
        } else if self.host > room.host {
            (self.host, room.host, "of host memory, with the copies for filling and checking")
        } else {
            return Ok(());
        };
        Err(Error::OutOfMemory(format!(
            "the tensors need {:.2} GiB {of_what}, and {:.2} GiB is free",
            gib(needed),
            gib(free)
        )))
    }
}
