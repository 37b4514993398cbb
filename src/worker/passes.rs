//! Lays a checked case out for timing under its cache mode.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::trial::{BoundStep, ReadyStep, Trial};
use crate::backends::{Allocation, Item, Launch, Region, Result};
use crate::measure::{Rotation, plan_rotation};
use crate::plan::{Action, Case};
use crate::protocol::Phase;
use crate::record::CacheMode;
use crate::verify::GUARD_BYTES;

/// What timing needs beyond the case's own buffers and launches.
pub struct Passes {
    /// The mode in effect, which is not always the one asked for.
    pub cache: CacheMode,
    /// The case's own buffers come first.
    copies: Vec<BufferCopy>,
    evict_data: Option<Box<dyn Launch>>,
    evict_instructions: Option<Box<dyn Launch>>,
    copies_memory: Option<Box<dyn Allocation>>,
}

struct BufferCopy {
    regions: Rc<[Region]>,
    /// `None` for a setup step.
    steps: Vec<Option<Rc<BoundStep>>>,
}

impl Passes {
    /// Rotated copies come in multiples of `sets`, so that each can keep a data set of its own.
    pub fn new(trial: &mut Trial, sets: usize) -> Result<Self> {
        let device = trial.bench.device;
        let actions = &trial.case.actions;
        trial.announce(None, Phase::Filling);
        let timed = |ready: &ReadyStep| ready.bound.clone().filter(|_| !ready.step.setup);
        let own = BufferCopy {
            regions: trial.tensors.regions.clone(),
            steps: trial.steps.iter().map(timed).collect(),
        };
        let mut passes = Self {
            cache: trial.case.measure.cache,
            copies: vec![own],
            evict_data: None,
            evict_instructions: None,
            copies_memory: None,
        };
        if passes.cache == CacheMode::Rotate {
            passes.rotate(trial, sets)?;
        }
        if passes.cache == CacheMode::Flush
            || actions.iter().any(|action| matches!(action, Action::FlushData))
        {
            passes.evict_data = Some(device.evict_data()?);
        }
        if actions.iter().any(|action| matches!(action, Action::FlushInstructions)) {
            passes.evict_instructions = device.evict_instructions()?;
            if passes.evict_instructions.is_none() {
                trial.warn(
                    "this device has no instruction-cache flush, so that step does nothing".into(),
                );
            }
        }
        // A first launch may load code, which must not happen behind a timer's gate.
        for flush in passes.evict_data.iter().chain(&passes.evict_instructions) {
            flush.enqueue()?;
        }
        for copy in 1..passes.copies() {
            trial.announce(None, Phase::Running);
            passes.run_steps(copy, trial.steps.len())?;
            device.synchronize()?;
        }
        device.synchronize()?;
        Ok(passes)
    }

    fn rotate(&mut self, trial: &mut Trial, sets: usize) -> Result<()> {
        let device = trial.bench.device;
        let case = trial.case;
        let timed = || case.steps().filter(|step| !step.setup);
        let used: BTreeSet<usize> = timed()
            .flat_map(|step| step.inputs.iter().chain(&step.outputs))
            .map(|&id| case.owner(id))
            .collect();
        let spacing = |id: &usize| {
            case.buffers[*id].desc.storage_bytes().max(1).next_multiple_of(GUARD_BYTES)
        };
        let copy_bytes: usize = used.iter().map(spacing).sum();
        let data_bytes: usize = used.iter().map(|&id| case.buffers[id].desc.data_bytes()).sum();
        // A step's cost leaves out what it never reads, such as `c` when beta is 0.
        let touched = data_bytes.min(case.bytes() as usize);
        let cache = trial.bench.info.cache_bytes;
        let asked = case.measure.rotate_size;
        let free = device.free_memory()?;
        let copies = match plan_rotation(touched, copy_bytes, timed().count(), cache, asked, free) {
            Rotation::Cold(copies) => copies,
            Rotation::Lukewarm(copies) => {
                trial.warn(format!(
                    "the rotated copies fit in the {} MiB cache, so this is not cold; raise \
                     `rotate_size`",
                    cache >> 20
                ));
                copies
            }
            Rotation::Impossible(reason) => {
                trial.warn(format!("the cache was flushed in place of rotating: {reason}"));
                self.cache = CacheMode::Flush;
                return Ok(());
            }
        };
        let copies = copies.next_multiple_of(sets);
        let memory =
            self.copies_memory.insert(device.allocate((copies - 1) * copy_bytes)?).region();
        let originals = trial.tensors.regions.to_vec();
        let mut offset = 0;
        for _ in 1..copies {
            let mut regions = originals.clone();
            for id in &used {
                regions[*id] = memory.part(offset, originals[*id].len);
                offset += spacing(id);
                device.copy(originals[*id], regions[*id])?.enqueue()?;
            }
            let regions: Rc<[Region]> =
                (0..regions.len()).map(|id| regions[case.owner(id)]).collect();
            let bind = |index: usize| {
                let is_timed = !trial.steps[index].step.setup;
                is_timed.then(|| trial.bind(index, |id| regions[id]).map(Rc::new)).transpose()
            };
            let steps = (0..trial.steps.len()).map(bind).collect::<Result<_>>()?;
            self.copies.push(BufferCopy { regions, steps });
        }
        Ok(())
    }

    pub fn copies(&self) -> usize {
        self.copies.len()
    }

    pub fn regions(&self, copy: usize) -> &Rc<[Region]> {
        &self.copies[copy].regions
    }

    /// Queues the timed steps before `end` on one copy, outside any time.
    pub fn run_steps(&self, copy: usize, end: usize) -> Result<()> {
        self.copies[copy].steps[..end]
            .iter()
            .flatten()
            .try_for_each(|bound| bound.prepare_and_enqueue())
    }

    /// A pass for each copy: over the whole case, or over one step alone.
    pub fn items<'a>(&'a self, case: &Case, only: Option<usize>) -> Vec<Vec<Item<'a>>> {
        self.copies.iter().map(|copy| self.pass(copy, case, only)).collect()
    }

    fn pass<'a>(&'a self, copy: &'a BufferCopy, case: &Case, only: Option<usize>) -> Vec<Item<'a>> {
        let mut first_flush = self.evict_data.as_deref().filter(|_| self.cache == CacheMode::Flush);
        let mut of_step = |step: &'a Option<Rc<BoundStep>>| {
            let Some(bound) = step.as_deref() else { return Vec::new() };
            // The flush follows the first step's `inout` copy, which would warm its output.
            let before = bound.preparation.as_deref().into_iter().chain(first_flush.take());
            let after = bound.completion().map(Item::Untimed);
            before.map(Item::Untimed).chain([Item::Timed(bound)]).chain(after).collect()
        };
        if let Some(index) = only {
            return of_step(&copy.steps[index]);
        }
        let mut steps = copy.steps.iter();
        let of_flush = |flush: Option<&'a dyn Launch>| Vec::from_iter(flush.map(Item::Untimed));
        let of_action = |action: &Action| match action {
            Action::Step(_) => of_step(steps.next().expect("a copy has every step")),
            Action::FlushData => of_flush(self.evict_data.as_deref()),
            Action::FlushInstructions => of_flush(self.evict_instructions.as_deref()),
        };
        case.actions.iter().flat_map(of_action).collect()
    }
}
