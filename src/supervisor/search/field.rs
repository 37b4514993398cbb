//! The candidates for one step, and the key under which their search is kept.

use std::hash::Hash;
use std::sync::Arc;

use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::kernel::Kernel;
use crate::plan::{Algo, Candidate, Case, Implementation, SearchOptions, Space, Step, Work};
use crate::protocol::Offer;
use crate::record::{Params, Removal, Strategy};

/// Up to this many candidates are all tried unless the spec says otherwise.
const SMALL_SPACE: usize = 256;
const FEWEST_SAMPLED: usize = 64;

pub enum Entrant {
    /// A point of a tuning space.
    Kernel(Arc<Space>, usize),
    /// One of a library's, by name.
    Algorithm(Box<Implementation>, String),
}

pub struct Field {
    /// The user kernel or the library.
    pub name: String,
    pub space: usize,
    pub removed: Vec<Removal>,
    pub entrants: Vec<Entrant>,
    pub search: SearchOptions,
}

impl Entrant {
    /// `None` if no compiler process has a part in it.
    pub fn kernel(&self) -> Option<Kernel> {
        match self {
            Self::Kernel(space, _) if space.first.python.is_some() => None,
            Self::Kernel(space, point) => Some(space.kernel(*point).kernel),
            Self::Algorithm(..) => None,
        }
    }

    pub fn values(&self) -> Params {
        match self {
            Self::Kernel(space, point) => space.values(*point),
            Self::Algorithm(_, name) => Params::from_iter([("algo".into(), Value::from(&**name))]),
        }
    }

    pub fn choice(&self) -> (Implementation, Algo) {
        match self {
            Self::Kernel(space, point) => {
                (Implementation::Kernel(Box::new(space.kernel(*point))), Algo::Default)
            }
            Self::Algorithm(library, name) => {
                ((**library).clone(), Algo::Named { name: name.clone(), from_variable: false })
            }
        }
    }

    pub fn install_in(&self, step: &mut Step) {
        (step.implementation, step.algo) = self.choice();
    }

    /// `steps` are in rising order.
    pub fn install_in_all(&self, case: &mut Case, steps: &[usize]) {
        for (index, step) in case.steps_mut().enumerate() {
            if steps.binary_search(&index).is_ok() {
                self.install_in(step);
            }
        }
    }
}

impl Field {
    pub fn of_kernel(space: &Arc<Space>, offer: &Offer) -> Self {
        let mut kept: Vec<_> = space.candidates.iter().collect();
        let mut removed = space.removed.clone();
        let mut apply = |limit: Option<usize>, unit: &str, amount: fn(&Candidate) -> usize| {
            let Some(limit) = limit else { return };
            let before = kept.len();
            kept.retain(|candidate| amount(candidate) <= limit);
            if kept.len() < before {
                removed.push(Removal {
                    by: format!("the device's {limit} {unit} a block"),
                    count: before - kept.len(),
                });
            }
        };
        apply(offer.block_threads, "threads", |candidate| candidate.block_threads);
        apply(offer.shared_bytes, "bytes of shared memory", |candidate| candidate.shared_bytes);
        let entrants =
            kept.into_iter().map(|candidate| Entrant::Kernel(space.clone(), candidate.point));
        Self {
            name: space.name.clone(),
            space: space.size,
            removed,
            entrants: entrants.collect(),
            search: space.search,
        }
    }

    pub fn of_library(library: &str, algorithms: &[String], step: &Step) -> Self {
        let entrant =
            |name: &String| Entrant::Algorithm(step.implementation.clone().into(), name.clone());
        Self {
            name: library.into(),
            space: algorithms.len(),
            removed: Vec::new(),
            entrants: algorithms.iter().map(entrant).collect(),
            search: SearchOptions {
                strategy: Some(Strategy::Exhaustive),
                ..SearchOptions::default()
            },
        }
    }

    pub fn strategy(&self) -> Strategy {
        let affordable = self.search.max_candidates.unwrap_or(SMALL_SPACE);
        let usual =
            if self.entrants.len() <= affordable { Strategy::Exhaustive } else { Strategy::Learn };
        self.search.strategy.unwrap_or(usual)
    }

    pub fn most_tried(&self) -> usize {
        let all = self.entrants.len();
        let sampled = self.strategy() != Strategy::Exhaustive;
        let usual = if sampled && self.search.max_time.is_none() {
            (all / 10).max(FEWEST_SAMPLED)
        } else {
            all
        };
        self.search.max_candidates.unwrap_or(usual).min(all)
    }

    /// Covers all that decides the winner. `identity` has the device, the kernel with all its
    /// candidates, the compiler, the data, the checks and the conditions.
    pub fn key(&self, identity: u64, offer: &Offer, case: &Case, step: &Step) -> u128 {
        let mut key = Xxh3::new();
        (identity, &offer.identity, &offer.library, &self.name, self.entrants.len()).hash(&mut key);
        let tensor = |&id: &usize| (&case.buffers[id].desc, case.buffers[id].is_static);
        let tensors: Vec<_> = step.inputs.iter().chain(&step.outputs).map(tensor).collect();
        let keys = match &step.work {
            Work::Op { keys, .. } => keys.to_string(),
            Work::Custom { reference } => format!("{reference:?}"),
        };
        (step.work.op_name(), keys, tensors).hash(&mut key);
        key.digest128()
    }
}
