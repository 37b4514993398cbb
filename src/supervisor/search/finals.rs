//! Measures the best few candidates afresh, in turns and inside the whole sequence. The fastest of
//! many short measurements is partly the luckiest, and a step by itself has the caches to itself.

use super::field::Field;
use super::journal::Outcome;
use super::standings;
use crate::protocol::{Job, Mode, RunOptions};
use crate::record::{CaseRecord, Time};
use crate::supervisor::lane::Lane;

const MOST_FINALISTS: usize = 4;
/// How far behind the best a finalist may be.
const WITHIN: f64 = 1.1;

/// Puts the finalists, who lead `ranking`, in their final order, and says which tie with the winner.
/// `steps` are the steps of the job that share the search.
pub fn hold(
    lane: &mut Lane,
    job: &Job,
    steps: &[usize],
    field: &Field,
    ranking: &mut [Outcome],
    options: &RunOptions,
) -> Vec<bool> {
    let medians = ranking.iter().map_while(Outcome::median_us);
    let best = medians.clone().next().unwrap_or(0.0);
    let finalists =
        medians.take(MOST_FINALISTS).take_while(|&median| median <= WITHIN * best).count();
    if finalists < 2 {
        return Vec::new();
    }
    let variant = |(index, outcome): (usize, &Outcome)| {
        let mut case = job.case.clone();
        field.entrants[outcome.entrant].install_in_all(&mut case, steps);
        Job { index, case }
    };
    let jobs = ranking[..finalists].iter().enumerate().map(variant).collect();
    // Each has been checked by itself, and the winner is checked again when the case runs.
    let options = RunOptions {
        mode: Mode::Time,
        no_verify: true,
        timeout: options.timeout,
        ..RunOptions::default()
    };
    let mut results: Vec<(Time, Outcome)> = Vec::new();
    lane.run(jobs, &options, &mut |record: CaseRecord| {
        let in_sequence = record.steps[steps[0]].time_us.clone();
        let outcome = &ranking[record.index];
        results.extend(record.time_us.map(|total| {
            (total, Outcome { time_us: in_sequence.or(outcome.time_us.clone()), ..outcome.clone() })
        }));
    });
    if results.len() < finalists {
        return Vec::new();
    }
    // In a long sequence the total's noise would drown the step's share of it.
    let is_lost_in_total = |(total, outcome): &(Time, Outcome)| {
        outcome
            .time_us
            .as_ref()
            .is_some_and(|step| step.median * (steps.len() as f64) < total.median / 2.0)
    };
    if results.iter().any(is_lost_in_total) {
        results
            .iter_mut()
            .for_each(|(time, outcome)| *time = outcome.time_us.clone().unwrap_or_default());
    }
    results.sort_by(|(a, _), (b, _)| a.median.total_cmp(&b.median));
    let tied = results.iter().map(|(time, _)| standings::is_tie(&results[0].0, time)).collect();
    ranking.iter_mut().zip(results).for_each(|(place, (_, outcome))| *place = outcome);
    tied
}
