//! The candidates for one step, and the key under which their search is kept.

use std::hash::Hash;

use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::kernel::Kernel;
use crate::plan::{Algo, Case, Implementation, SearchOptions, Space, Step, Work};
use crate::protocol::Offer;
use crate::record::{DeviceInfo, Params, Removal, Strategy};

/// Up to this many candidates are all tried unless the spec says otherwise.
const SMALL_SPACE: usize = 256;
const FEWEST_SAMPLED: usize = 64;

pub struct Entrant {
    pub values: Params,
    pub implementation: Implementation,
    pub algo: Algo,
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
    pub fn kernel(&self) -> Option<&Kernel> {
        match &self.implementation {
            Implementation::Kernel(user) => Some(&user.kernel),
            _ => None,
        }
    }

    pub fn install_in(&self, step: &mut Step) {
        (step.implementation, step.algo) = (self.implementation.clone(), self.algo.clone());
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
    pub fn of_kernel(space: &Space, offer: &Offer) -> Self {
        let (mut kept, mut removed): (Vec<_>, _) =
            (space.candidates.iter().collect(), space.removed.clone());
        let mut apply = |limit: Option<usize>, unit: &str, amount: fn(&Kernel) -> usize| {
            let (Some(limit), before) = (limit, kept.len()) else { return };
            kept.retain(|candidate| amount(&candidate.kernel.kernel) <= limit);
            if kept.len() < before {
                removed.push(Removal {
                    by: format!("the device's {limit} {unit} a block"),
                    count: before - kept.len(),
                });
            }
        };
        apply(offer.block_threads, "threads", Kernel::block_threads);
        apply(offer.shared_bytes, "bytes of shared memory", |kernel| kernel.shared_bytes);
        let entrants = kept.into_iter().map(|candidate| Entrant {
            values: candidate.values.clone(),
            implementation: Implementation::Kernel(Box::new(candidate.kernel.clone())),
            algo: Algo::Default,
        });
        Self {
            name: space.name.clone(),
            space: space.size,
            removed,
            entrants: entrants.collect(),
            search: space.search,
        }
    }

    pub fn of_library(library: &str, algorithms: &[String], step: &Step) -> Self {
        let entrant = |name: &String| Entrant {
            values: Params::from_iter([("algo".into(), Value::from(name.as_str()))]),
            implementation: step.implementation.clone(),
            algo: Algo::Named { name: name.clone(), from_variable: false },
        };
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
        let (all, sampled) = (self.entrants.len(), self.strategy() != Strategy::Exhaustive);
        let usual = if sampled && self.search.max_time.is_none() {
            (all / 10).max(FEWEST_SAMPLED)
        } else {
            all
        };
        self.search.max_candidates.unwrap_or(usual).min(all)
    }

    /// Covers all that decides the winner: device, compiler, source, candidates, problem and conditions.
    pub fn key(&self, device: &DeviceInfo, offer: &Offer, case: &Case, step: &Step) -> u128 {
        let mut key = Xxh3::new();
        let versions: Vec<_> =
            device.libraries.iter().map(|library| (&library.name, &library.version)).collect();
        (&device.name, &device.architecture, versions, &offer.identity, &self.name, self.search)
            .hash(&mut key);
        self.entrants
            .first()
            .and_then(Entrant::kernel)
            .map(|kernel| &kernel.code.source.text)
            .hash(&mut key);
        for entrant in &self.entrants {
            let settings = entrant.kernel().map(Kernel::settings);
            (format!("{:?}", entrant.values), settings).hash(&mut key);
        }
        let tensors: Vec<_> = step
            .inputs
            .iter()
            .chain(&step.outputs)
            .map(|&id| (&case.buffers[id].desc, case.buffers[id].is_static))
            .collect();
        let keys = match &step.work {
            Work::Op { keys, .. } => keys.to_string(),
            Work::Custom { reference } => format!("{reference:?}"),
        };
        let conditions = (case.measure.cache, case.measure.workspace, case.threads, case.verify);
        (step.work.op_name(), keys, tensors, format!("{conditions:?}")).hash(&mut key);
        key.digest128()
    }
}
