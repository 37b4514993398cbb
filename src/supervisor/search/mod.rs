//! Settles a case's tuned kernels and its `algo: best` and `algo: all` before the case runs.

mod compilers;
mod field;
mod finals;
mod heats;
mod journal;
mod model;
mod order;
mod standings;

pub use journal::{Winner, stored_winners};

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::Observer;
use super::lane::Lane;
use crate::plan::{Action, Algo, Case, Implementation, Step};
use crate::protocol::{self, Effort, Job, Mode, Offer, Reply, Request, RunOptions};
use crate::record::{AlgoRecord, CaseRecord, Status, Tuning};
use field::{Entrant, Field};
use heats::{Abandoned, Heats};
use journal::{Journal, Outcome, WinnerInput};

pub struct Searcher<'a> {
    options: &'a RunOptions,
    observer: &'a dyn Observer,
    /// `--retune` repeats a search once in a run, however many cases and rounds share it.
    searched: HashSet<u128>,
}

/// One search, which equal steps share.
struct Contest {
    steps: Vec<usize>,
    field: Field,
    lists_all: bool,
    journal: Journal,
    ranking: Vec<Outcome>,
}

/// What a step's record gains.
struct Finding {
    step: usize,
    tuning: Option<Tuning>,
    algos: Vec<AlgoRecord>,
}

impl<'a> Searcher<'a> {
    pub fn new(options: &'a RunOptions, observer: &'a dyn Observer) -> Self {
        Self { options, observer, searched: HashSet::new() }
    }

    /// Like [`Lane::run`], with each job's searches done first.
    pub fn run(&mut self, lane: &mut Lane, jobs: Vec<Job>, finish: &mut dyn FnMut(CaseRecord)) {
        let (mut settled, mut findings) = (Vec::new(), HashMap::new());
        for mut job in jobs {
            let found = self.settle(lane, &mut job);
            if lane.stop.is_requested() {
                return;
            }
            match found.iter().find_map(|finding| {
                Some((finding.step, verdict_without_winner(finding.tuning.as_ref()?)?))
            }) {
                Some((step, (status, cause))) => {
                    let mut record = job.blank_record(lane.device);
                    protocol::condemn(&mut record, Some(step), status, &cause);
                    finish(annotated(record, found));
                }
                None => {
                    findings.insert(job.index, found);
                    settled.push(job);
                }
            }
        }
        lane.run(settled, self.options, &mut |record| {
            let found = findings.remove(&record.index).unwrap_or_default();
            finish(annotated(record, found));
        });
    }

    /// Where a search cannot be held, the step keeps its first candidate and the run shows why.
    fn settle(&mut self, lane: &mut Lane, job: &mut Job) -> Vec<Finding> {
        let is_open = |step: &Step| {
            matches!(step.implementation, Implementation::Tuned(_))
                || matches!(step.algo, Algo::Best | Algo::All)
        };
        let open: Vec<usize> = job
            .case
            .steps()
            .enumerate()
            .filter(|(_, step)| is_open(step))
            .map(|(index, _)| index)
            .collect();
        let mut contests = IndexMap::<u128, Contest>::new();
        for index in open {
            let step = step_mut(&mut job.case, index).clone();
            if let Implementation::Tuned(space) = &step.implementation {
                step_mut(&mut job.case, index).implementation =
                    Implementation::Kernel(Box::new(space.candidates[0].kernel.clone()));
            }
            let alone = up_to(job, index);
            let Some((field, offer)) = ask_for_field(lane, &alone, &step) else { continue };
            let key = field.key(&lane.info, &offer, &job.case, &step);
            if !contests.contains_key(&key) {
                let lists_all = step.algo == Algo::All && offer.library.is_some();
                let Ok(contest) = self.hold_heats(lane, &alone, field, key, lists_all) else {
                    continue;
                };
                contests.insert(key, contest);
            }
            let contest = &mut contests[&key];
            contest.steps.push(index);
            let leader = contest
                .journal
                .won
                .as_ref()
                .map(|(entrant, _)| *entrant)
                .or(contest.ranking.first().map(|outcome| outcome.entrant));
            leader.into_iter().for_each(|entrant| {
                install(&mut job.case, index, &contest.field.entrants[entrant])
            });
        }
        let findings =
            contests.into_values().flat_map(|contest| self.conclude(lane, job, contest)).collect();
        self.observer.searching("");
        findings
    }

    fn hold_heats(
        &mut self,
        lane: &mut Lane,
        job: &Job,
        field: Field,
        key: u128,
        lists_all: bool,
    ) -> Result<Contest, Abandoned> {
        let effort = match (self.options.mode, lists_all) {
            (Mode::CheckOnly, _) => Effort::None,
            (_, true) => Effort::Full,
            (_, false) => Effort::Screen { too_slow_us: None },
        };
        let mut journal = match effort {
            Effort::Screen { .. } => Journal::open(
                key,
                field.entrants.len(),
                self.searched.insert(key) && self.options.retune,
            ),
            _ => Journal::default(),
        };
        // Failures alone are not worth keeping: their cause may have been mended since.
        if journal.outcomes.len() >= field.most_tried()
            && !journal.outcomes.iter().any(|outcome| outcome.status.ran())
            && !journal.outcomes.is_empty()
        {
            journal = Journal::open(key, field.entrants.len(), true);
        }
        if journal.won.is_none() {
            // Only a checked candidate may win, whatever `--no-verify` says.
            let options = RunOptions { timeout: self.options.timeout, ..RunOptions::default() };
            Heats { field: &field, job, options: &options, effort, observer: self.observer }
                .run(lane, &mut journal)?;
        }
        Ok(Contest {
            steps: Vec::new(),
            ranking: standings::ranked(&journal.outcomes),
            field,
            lists_all,
            journal,
        })
    }

    fn conclude(&self, lane: &mut Lane, job: &mut Job, contest: Contest) -> Vec<Finding> {
        let Contest { steps, field, lists_all, mut journal, mut ranking } = contest;
        if lists_all {
            return vec![Finding {
                step: steps[0],
                tuning: None,
                algos: standings::algos(&journal.outcomes),
            }];
        }
        let tuning = match journal.won.take() {
            Some((_, tuning)) => Tuning { reused: true, ..tuning },
            None => {
                let tied = finals::hold(lane, job, &steps, &field, &mut ranking, self.options);
                let tuning = standings::tuning(&field, &journal.outcomes, &ranking, &tied);
                if let Some(first) = ranking.first().filter(|_| !lane.stop.is_requested()) {
                    steps.iter().for_each(|&step| {
                        install(&mut job.case, step, &field.entrants[first.entrant])
                    });
                    journal.conclude(
                        first.entrant,
                        winner(lane, &job.case, steps[0], &field, first),
                        tuning.clone(),
                    );
                }
                tuning
            }
        };
        steps
            .into_iter()
            .map(|step| Finding { step, tuning: Some(tuning.clone()), algos: Vec::new() })
            .collect()
    }
}

fn ask_for_field(lane: &mut Lane, job: &Job, step: &Step) -> Option<(Field, Offer)> {
    let offer = match lane.send(&Request::Offer(job.clone())).and_then(|()| lane.receive()) {
        Ok(Reply::Offered(offer)) => offer,
        _ => return None,
    };
    let field = match (&step.implementation, &offer.library) {
        (Implementation::Tuned(space), _) => Field::of_kernel(space, &offer),
        (_, Some((library, algorithms))) => Field::of_library(library, algorithms, step),
        _ => return None,
    };
    Some((field, offer))
}

/// The job as far as one step, with that step the only one timed.
fn up_to(job: &Job, last: usize) -> Job {
    let steps = job.case.steps().take(last + 1).enumerate();
    let actions = steps
        .map(|(index, step)| Action::Step(Box::new(Step { setup: index < last, ..step.clone() })));
    Job { index: job.index, case: Case { actions: actions.collect(), ..job.case.clone() } }
}

fn step_mut(case: &mut Case, index: usize) -> &mut Step {
    let mut steps = case.actions.iter_mut().filter_map(|action| match action {
        Action::Step(step) => Some(&mut **step),
        _ => None,
    });
    steps.nth(index).expect("the index is a step's")
}

fn install(case: &mut Case, index: usize, entrant: &Entrant) {
    let step = step_mut(case, index);
    (step.implementation, step.algo) = (entrant.implementation.clone(), entrant.algo.clone());
}

fn winner(lane: &Lane, case: &Case, index: usize, field: &Field, outcome: &Outcome) -> Winner {
    let step = case.steps().nth(index).expect("the index is a step's");
    let input = |&id: &usize| WinnerInput {
        dtype: case.buffers[id].desc.dtype.to_string(),
        shape: case.buffers[id].desc.shape.clone(),
    };
    Winner {
        name: field.name.clone(),
        op: step.work.op_name().into(),
        device: lane.info.name.clone(),
        architecture: lane.info.architecture.clone(),
        inputs: step.inputs.iter().map(input).collect(),
        values: outcome.values.clone(),
        time_us: outcome.time_us.as_ref().map(|time| time.median),
    }
}

/// The status and message of a case whose search left nothing to run.
fn verdict_without_winner(tuning: &Tuning) -> Option<(Status, String)> {
    if tuning.best.is_some() {
        return None;
    }
    Some(match tuning.rejections.iter().max_by_key(|rejection| rejection.count) {
        Some(usual) => (
            usual.status,
            format!(
                "all {} candidates tried were rejected; one with: {}",
                tuning.tried, usual.message
            ),
        ),
        None => {
            let limits: Vec<_> = tuning
                .removed
                .iter()
                .filter(|removal| removal.count > 0)
                .map(|removal| format!("{} removes {}", removal.by, removal.count))
                .collect();
            (Status::Unsupported, format!("no candidate remains: {}", limits.join("; ")))
        }
    })
}

fn annotated(mut record: CaseRecord, findings: Vec<Finding>) -> CaseRecord {
    for Finding { step, tuning, algos } in findings {
        (record.steps[step].tuning, record.steps[step].algos) = (tuning.map(Box::new), algos);
    }
    record
}

#[cfg(test)]
mod tests;
