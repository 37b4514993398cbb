//! Settles a case's tuned kernels and its `algo: best` and `algo: all` before the case runs.

mod compilers;
mod field;
mod finding;
mod journal;
mod model;
mod order;
mod retiming;
mod screening;
mod shared_search;
mod standings;
#[cfg(test)]
mod tests;

pub use journal::{Ending, Subject, Winner, stored_endings};

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use indexmap::IndexMap;
use indexmap::map::Entry;

use super::Observer;
use super::identity::Description;
use super::lane::{Finish, Lane};
use crate::kernel::Language;
use crate::plan::{Action, Algo, Case, Implementation, Step};
use crate::protocol::{self, Effort, Job, Mode, Offer, Reply, Request, RunOptions};
use crate::record::{Backend, Status};
use field::Field;
use finding::{Finding, annotated};
use journal::Journal;
use screening::{Abandoned, Screening};
use shared_search::SharedSearch;

pub struct Searcher<'a> {
    options: &'a RunOptions,
    observer: &'a dyn Observer,
    /// `--retune` repeats a search once in a run, however many cases and rounds share it.
    searched: HashSet<u128>,
}

impl<'a> Searcher<'a> {
    pub fn new(options: &'a RunOptions, observer: &'a dyn Observer) -> Self {
        Self { options, observer, searched: HashSet::new() }
    }

    /// Like [`Lane::run`], with each job's searches done first.
    pub fn run(
        &mut self,
        lane: &mut Lane,
        jobs: Vec<Job>,
        descriptions: &HashMap<usize, Description>,
        finish: Finish,
    ) {
        let mut settled = Vec::new();
        let mut findings = HashMap::new();
        for mut job in jobs {
            let found = self.settle(lane, &descriptions[&job.index], &mut job);
            if lane.stop.is_requested() {
                return;
            }
            match finding::failure(&found) {
                Some((step, status, cause)) => {
                    let mut record = job.blank_record(lane.device);
                    protocol::record_failure(&mut record, Some(step), status, &cause);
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
    fn settle(
        &mut self,
        lane: &mut Lane,
        description: &Description,
        job: &mut Job,
    ) -> Vec<Finding> {
        if !job.case.steps().any(is_open) {
            return Vec::new();
        }
        // A case may have thousands of steps, which must not be copied for each one that is searched.
        let bare = with_steps(job, []);
        let mut steps: Vec<&mut Step> = job.case.steps_mut().collect();
        let mut searches = IndexMap::new();
        for index in 0..steps.len() {
            if !is_open(steps[index]) {
                continue;
            }
            let written = steps[index].clone();
            if let Implementation::Tuned(space) = &written.implementation {
                let first = space.first.clone();
                let language = first.kernel.code.source.language;
                steps[index].implementation = Implementation::Kernel(Box::new(first));
                if language.is_some_and(|language| !suits(language, lane.device.backend)) {
                    continue;
                }
            }
            let alone = with_steps(&bare, [steps[index].clone()]);
            let Some((field, offer)) = ask_for_field(lane, alone, &written) else { continue };
            let key = field.key(description.of_search(index), &offer, &bare.case, &written);
            let lists_all = written.algo == Algo::All && offer.library.is_some();
            let search = match searches.entry((key, lists_all)) {
                Entry::Occupied(held) => held.into_mut(),
                Entry::Vacant(vacant) => {
                    let so_far = with_steps(&bare, timing_only_last(&steps[..=index]));
                    match self.screen(lane, &so_far, field, key, lists_all, description.timeout) {
                        Ok(search) => vacant.insert(search),
                        Err(Abandoned) => continue,
                    }
                }
            };
            search.steps.push(index);
            if let Some(leader) = search.leader() {
                leader.install_in(steps[index]);
            }
        }
        let conclude = |search: SharedSearch| search.conclude(lane, job, self.options);
        let findings = searches.into_values().flat_map(conclude).collect();
        self.observer.searching("");
        findings
    }

    fn screen(
        &mut self,
        lane: &mut Lane,
        job: &Job,
        field: Field,
        key: u128,
        lists_all: bool,
        timeout: Duration,
    ) -> Result<SharedSearch, Abandoned> {
        let (effort, mut journal) = match (self.options.mode, lists_all) {
            (Mode::CheckOnly, _) => (Effort::None, Journal::unsaved(timeout)),
            (_, true) => (Effort::Full, Journal::unsaved(timeout)),
            (_, false) => {
                (Effort::Screen { too_slow_us: None }, self.journal(key, &field, timeout))
            }
        };
        if journal.won.is_none() {
            // Only a checked candidate may win, whatever `--no-verify` says.
            let options = RunOptions { timeout: self.options.timeout, ..RunOptions::default() };
            Screening { field: &field, job, options: &options, effort, observer: self.observer }
                .run(lane, &mut journal)?;
        }
        Ok(SharedSearch::after_screening(field, journal, lists_all))
    }

    fn journal(&mut self, key: u128, field: &Field, timeout: Duration) -> Journal {
        let open = |afresh| Journal::open(key, field.entrants.len(), timeout, afresh);
        let is_first = self.searched.insert(key);
        let journal = open(is_first && self.options.retune);
        let has_crash = journal.outcomes.iter().any(|outcome| outcome.status == Status::Crashed);
        if is_first && self.options.sanitize && has_crash {
            return open(true);
        }
        // Failures alone are not worth keeping: their cause may have been mended since.
        let is_spent = journal.outcomes.len() >= field.most_tried().max(1);
        if is_spent && !journal.has_right_one() { open(true) } else { journal }
    }
}

fn is_open(step: &Step) -> bool {
    matches!(step.implementation, Implementation::Tuned(_))
        || matches!(step.algo, Algo::Best | Algo::All)
}

fn suits(language: Language, backend: Backend) -> bool {
    match language {
        Language::Cuda | Language::Hip | Language::GpuHost => backend.is_gpu(),
        Language::Ptx | Language::Cubin => backend == Backend::Cuda,
        Language::Opencl => backend == Backend::Opencl,
        Language::C => backend == Backend::Cpu,
        Language::Python => backend != Backend::Opencl,
    }
}

fn ask_for_field(lane: &mut Lane, job: Job, step: &Step) -> Option<(Field, Offer)> {
    let offer = match lane.send(&Request::Offer(job)).and_then(|()| lane.receive()) {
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

fn with_steps(job: &Job, steps: impl IntoIterator<Item = Step>) -> Job {
    let actions = steps.into_iter().map(|step| Action::Step(Box::new(step))).collect();
    Job { index: job.index, case: Case { actions, ..job.case.clone() } }
}

fn timing_only_last(steps: &[&mut Step]) -> Vec<Step> {
    let copy = |index: usize| Step { setup: index + 1 < steps.len(), ..Step::clone(steps[index]) };
    (0..steps.len()).map(copy).collect()
}
