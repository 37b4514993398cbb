//! Tries candidates for one step. Each is screened on the given data, whose reference is kept for all.

use super::choose::Chooser;
use super::trial::Trial;
use super::{Bench, timing};
use crate::backends::{Result, fingerprint_of_headers};
use crate::plan::{Implementation, Problem, Step};
use crate::protocol::{Attempt, Job, Offer, Phase, Reply, Request};
use crate::record::{Status, StepRecord};

pub fn offer(bench: Bench, job: &Job) -> Offer {
    let device = bench.device;
    let case = &job.case;
    bench.announce(job, None, Phase::Compiling);
    let algorithms = |step: &Step| {
        device.set_threads(case.threads).ok()?;
        Chooser::new(device, case, step, &Problem::of(step, &case.buffers).ok()?).algorithms()
    };
    let (identity, library) = match case.steps().last() {
        Some(Step { implementation: Implementation::Kernel(user), .. }) => (
            format!("{} {}", device.compiler_identity(), fingerprint_of_headers(&user.kernel.code)),
            None,
        ),
        step => {
            let offered = step.and_then(algorithms);
            let named = |name: &str| device.libraries().iter().find(|each| each.name() == name);
            let version = offered.as_ref().and_then(|(name, _)| named(name)?.version());
            (version.unwrap_or_default(), offered)
        }
    };
    let block_threads = device.limits().map(|limits| limits.block_threads);
    let shared_bytes = device.limits().map(|limits| limits.most_shared_bytes);
    Offer { identity, library, block_threads, shared_bytes }
}

/// Returns the first request that is not a candidate.
pub fn serve(bench: Bench, job: &Job) -> Option<Request> {
    let Some(mut trial) = Trial::prepare(bench, job, true) else { return bench.link.next() };
    let last = trial.steps.len() - 1;
    if let Err(error) = run_earlier_steps(&mut trial, last) {
        trial.fail(None, error);
        trial.finish();
        return bench.link.next();
    }
    let blank = trial.record.clone();
    loop {
        let attempt = match bench.link.next() {
            Some(Request::Try(attempt)) => attempt,
            other => return other,
        };
        trial.record = blank.clone();
        if let Err(error) = try_candidate(&mut trial, last, attempt) {
            trial.fail(Some(last), error);
        }
        bench.link.send(&Reply::Tried(Box::new(StepRecord::clone(&trial.record.steps[last]))));
    }
}

/// They are checked when the whole case runs. Here they only supply real inputs.
fn run_earlier_steps(trial: &mut Trial, last: usize) -> Result<()> {
    for index in 0..last {
        trial.launch(index)?;
    }
    if trial.bench.rule(trial.case).is_none() {
        return Ok(());
    }
    trial.announce(None, Phase::Checking);
    let step = trial.steps[last].step;
    step.inputs.iter().try_for_each(|&id| trial.tensors.fetch(id))
}

fn try_candidate(trial: &mut Trial, last: usize, attempt: Attempt) -> Result<()> {
    let Attempt { implementation, algo, effort } = attempt;
    let device = trial.bench.device;
    trial.announce(Some(last), Phase::Compiling);
    let ready = &mut trial.steps[last];
    let step = Step { implementation, algo, ..ready.step.clone() };
    ready.bound = None;
    ready.own_scratch.clear();
    ready.launches = 0;
    ready.choice = Chooser::new(device, trial.case, &step, &ready.problem).choose()?;
    ready.choice.note_in(&mut trial.record.steps[last]);

    trial.launch_and_judge(last)?;
    if trial.record.status == Status::Wrong {
        return Ok(());
    }
    trial.record.steps[last].time_us = timing::time_candidate(trial, effort)?;
    trial.launch_and_judge(last)
}
