//! Checks every timed pass of a case, and gives the next one other data. All of it is off the clock.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::passes::Passes;
use super::trial::Trial;
use crate::backends::{Allocation, Region, Result};
use crate::protocol::Phase;
use crate::record::{Backend, CacheMode};
use crate::tensor::DataSet;
use crate::verify::Access;

/// The sets that timed passes take in turn. The given data is none of them: anyone can foresee it.
const IN_TURN: [DataSet; 2] = [DataSet::Fresh(1), DataSet::Fresh(2)];
/// One pass in so many finds its outputs as the last one left them, so that a kernel that skips
/// its work then is caught.
const UNPOISONED: usize = 3;

/// The number of the next new set. Cases may share a kernel's module, and so its memory.
static NEXT_NEW_SET: AtomicU32 = AtomicU32::new(IN_TURN.len() as u32 + 1);

/// Where a pass's data comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// A set in turn, from the device's own copy.
    Kept,
    /// A set that no launch has seen.
    New,
    /// A set in turn that is made and checked as if it were new.
    Control,
    /// The same set as in the pass before, which a kernel that keeps its last answer is waiting for.
    Repeat,
}

pub struct Watch {
    /// The buffers that timed steps read and that differ between sets.
    renewed: Vec<usize>,
    /// For each set in turn; empty if they do not fit, and are made from their seeds each time.
    kept: Vec<KeptSet>,
    /// What each copy of the buffers holds.
    held: Vec<Held>,
    /// The step that is timed alone, if one is.
    only: Option<usize>,
    /// The steps that run in a pass, and whether the pass leaves their buffers as they saw them.
    timed: Vec<(usize, bool)>,
    passes: usize,
    /// The sources of the next passes' data, before it is the kept sets' turn again.
    pub upcoming: VecDeque<Source>,
}

struct KeptSet {
    memory: Vec<Box<dyn Allocation>>,
    held: Held,
}

#[derive(Clone)]
struct Held {
    set: DataSet,
    source: Source,
    /// Of the renewed buffers.
    digests: Vec<u64>,
}

impl Watch {
    pub const SETS: usize = IN_TURN.len();

    pub fn new(trial: &mut Trial, passes: &Passes) -> Result<Self> {
        let case = trial.case;
        let read = case.steps().filter(|step| !step.setup).flat_map(|step| &step.inputs);
        let read: BTreeSet<usize> = read.map(|&id| case.owner(id)).collect();
        let renewed: Vec<usize> =
            read.into_iter().filter(|&id| trial.variation.is_renewed[id]).collect();
        let digests = renewed.iter().map(|&id| trial.tensors.rightful(id)).collect();
        let mut watch = Self {
            held: vec![Held { set: trial.data, source: Source::Kept, digests }; passes.copies()],
            renewed,
            kept: Vec::new(),
            only: None,
            timed: Vec::new(),
            passes: 0,
            upcoming: VecDeque::new(),
        };
        if !watch.has_other_data() {
            return Ok(watch);
        }

        let device = trial.bench.device;
        let bytes: usize = watch.renewed.iter().map(|&id| trial.tensors.regions[id].len).sum();
        // As much again is left for the references.
        let has_room = 2 * IN_TURN.len() * bytes < device.free_memory()?;
        for set in IN_TURN {
            // Checked now, so that the time for sampling is not spent on references.
            trial.load(set)?;
            (0..trial.steps.len()).try_for_each(|index| trial.launch_and_judge(index))?;
            watch.held[0] = watch.as_loaded(trial, Source::Kept);
            let keep = |&id: &usize| {
                let memory = device.allocate(trial.tensors.regions[id].len)?;
                device.copy(trial.tensors.regions[id], memory.region())?.enqueue().map(|()| memory)
            };
            if has_room {
                let memory = watch.renewed.iter().map(keep).collect::<Result<_>>()?;
                watch.kept.push(KeptSet { memory, held: watch.held[0].clone() });
            }
        }
        for copy in (0..passes.copies()).rev() {
            watch.bring_in(trial, passes, copy, copy % IN_TURN.len())?;
        }
        Ok(watch)
    }

    pub fn has_other_data(&self) -> bool {
        !self.renewed.is_empty()
    }

    /// The steps that run in a pass.
    pub fn timed_steps(&self) -> impl Iterator<Item = usize> {
        self.timed.iter().map(|(index, _)| *index)
    }

    /// Whether data that is not a kept set is yet to be launched.
    pub fn has_pending(&self) -> bool {
        !self.upcoming.is_empty() || self.held.iter().any(|held| held.source != Source::Kept)
    }

    /// Readies every copy for passes over the whole case, or over one step alone.
    pub fn begin(&mut self, trial: &mut Trial, passes: &Passes, only: Option<usize>) -> Result<()> {
        let survives = trial.surviving_steps();
        let is_timed =
            |index: &usize| only.map_or(!trial.steps[*index].step.setup, |only| only == *index);
        let timed = (0..trial.steps.len()).filter(is_timed);
        self.timed = timed.map(|index| (index, survives[index] || only.is_some())).collect();
        self.only = only;
        (0..passes.copies()).try_for_each(|copy| self.prepare(trial, passes, copy))
    }

    /// Checks the pass that has just run on this copy, and readies the copy for its next one.
    /// Gives the source of the data that the pass ran on.
    pub fn after_pass(
        &mut self,
        trial: &mut Trial,
        passes: &Passes,
        copy: usize,
    ) -> Result<Source> {
        self.look_at(trial, passes, copy);
        let at_return = self.outputs_at_return(trial)?;
        let checked = self.timed.iter().filter(|(_, survives)| *survives).map(|(index, _)| *index);
        let buffers_of = |index: usize| {
            let step = trial.steps[index].step;
            step.inputs.iter().chain(&step.outputs).map(|&id| trial.case.owner(id))
        };
        let ids: Vec<usize> =
            BTreeSet::from_iter(checked.clone().flat_map(buffers_of)).into_iter().collect();
        let found = trial.tensors.digests(&ids)?;
        let digest_of = |id: usize| found[ids.binary_search(&id).expect("it is among them")];
        let digests: Vec<(usize, Vec<u64>)> =
            checked.map(|index| (index, buffers_of(index).map(digest_of).collect())).collect();
        for (&id, &digest) in ids.iter().zip(&found) {
            let buffer = &trial.case.buffers[id];
            if buffer.contents.is_none() && !buffer.is_static {
                trial.tensors.accept(id, digest);
            }
        }
        if let Some(&(index, ..)) = at_return.iter().find(|&&(_, id, early)| digest_of(id) != early)
        {
            let cause = "in a timed launch: its output changed after it had returned; does a \
                         thread outlive the call?";
            trial.reject(index, cause);
        }
        for (index, digests) in digests {
            trial.judge_digests(index, &digests, Vec::new())?;
        }

        let source = std::mem::replace(&mut self.held[copy].source, Source::Kept);
        self.passes += 1;
        if trial.record.status.ran() {
            self.prepare(trial, passes, copy)?;
        }
        Ok(source)
    }

    /// The step, buffer and digest of the outputs of C kernels, the last first. They are read before
    /// all else, since such a kernel may leave its work to a thread and return.
    fn outputs_at_return(&self, trial: &Trial) -> Result<Vec<(usize, usize, u64)>> {
        let is_in_c = |&&(index, survives): &&(usize, bool)| {
            survives
                && trial.bench.id.backend == Backend::Cpu
                && trial.steps[index].choice.is_users()
        };
        let mut found = Vec::new();
        for &(index, _) in self.timed.iter().rev().filter(is_in_c) {
            for id in trial.steps[index].step.outputs.iter().map(|&id| trial.case.owner(id)) {
                found.push((index, id, trial.tensors.digests(&[id])?[0]));
            }
        }
        Ok(found)
    }

    /// Leaves the caches as a pass would. A flush is part of the pass itself.
    pub fn set_caches(&self, trial: &Trial, passes: &Passes) -> Result<()> {
        if passes.cache != CacheMode::Warm {
            return trial.bench.device.release_persisting_lines();
        }
        let accesses = |&(index, _): &(usize, bool)| {
            let ready = &trial.steps[index];
            let access = |is_written| {
                move |&id: &usize| Access { region: trial.tensors.regions[id], is_written }
            };
            let read = ready.step.inputs.iter().map(access(false));
            let written = ready.step.outputs.iter().map(access(true));
            read.chain(written).filter(|_| !ready.problem.is_view).collect()
        };
        let steps: Vec<Vec<Access>> = self.timed.iter().map(accesses).collect();
        trial.bench.probe.warm(&steps, trial.bench.info.cache_bytes)
    }

    /// The guard bands keep what any pass wrote to them. Leaves the case with its own buffers.
    pub fn end(&self, trial: &mut Trial, passes: &Passes) -> Result<()> {
        self.look_at(trial, passes, 0);
        trial.announce(None, Phase::Checking);
        for &(index, _) in &self.timed {
            let faults = trial.stray_writes(index)?;
            if !faults.is_empty() {
                trial.reject(index, &format!("in a timed launch: {}", faults.join("; ")));
            }
        }
        Ok(())
    }

    fn prepare(&mut self, trial: &mut Trial, passes: &Passes, copy: usize) -> Result<()> {
        let before = self.held[copy].set;
        let other = usize::from(before == IN_TURN[0]);
        match self.upcoming.pop_front() {
            _ if !self.has_other_data() => {}
            Some(Source::New) => {
                let set = DataSet::Fresh(NEXT_NEW_SET.fetch_add(1, Ordering::Relaxed));
                self.make(trial, passes, copy, set, Source::New)?;
            }
            Some(Source::Repeat) => {
                self.bring_in(trial, passes, copy, 0)?;
                self.held[copy].source = Source::Repeat;
            }
            Some(source) => {
                trial.steps.iter_mut().for_each(|ready| ready.history.clear());
                self.make(trial, passes, copy, IN_TURN[other], source)?;
            }
            // A rotated copy keeps its set, since writing to it would fill the cache with dirty lines.
            None if passes.copies() > 1 => {}
            None => self.bring_in(trial, passes, copy, other)?,
        }
        self.look_at(trial, passes, copy);
        // A step that is timed alone gets its inputs from those before it.
        passes.run_steps(copy, self.only.unwrap_or(0))?;
        if self.held[copy].set == before || !self.passes.is_multiple_of(UNPOISONED) {
            let mut checked = self.timed.iter().filter(|(_, survives)| *survives);
            checked.try_for_each(|&(index, _)| trial.poison_outputs(index))?;
        }
        Ok(())
    }

    /// Loads one of the sets in turn.
    fn bring_in(
        &mut self,
        trial: &mut Trial,
        passes: &Passes,
        copy: usize,
        turn: usize,
    ) -> Result<()> {
        let Some(kept) = self.kept.get(turn) else {
            return self.make(trial, passes, copy, IN_TURN[turn], Source::Kept);
        };
        self.held[copy] = kept.held.clone();
        self.copy_in(trial, kept.memory.iter().map(|memory| memory.region()), passes.regions(copy))
    }

    /// Loads a set from its seed. That happens in the case's own buffers, where the setup steps run.
    fn make(
        &mut self,
        trial: &mut Trial,
        passes: &Passes,
        copy: usize,
        set: DataSet,
        source: Source,
    ) -> Result<()> {
        self.look_at(trial, passes, 0);
        trial.load(set)?;
        for index in 0..trial.steps.len() {
            if trial.steps[index].step.setup && trial.variation.reaches_step[index] {
                trial.launch_and_judge(index)?;
            }
        }
        self.held[copy] = self.as_loaded(trial, source);
        if copy > 0 {
            let own = passes.regions(0);
            self.copy_in(trial, self.renewed.iter().map(|&id| own[id]), passes.regions(copy))?;
            let Held { set, source, .. } = self.held[0];
            self.make(trial, passes, 0, set, source)?;
        }
        Ok(())
    }

    fn copy_in(
        &self,
        trial: &Trial,
        from: impl Iterator<Item = Region>,
        to: &[Region],
    ) -> Result<()> {
        let mut pairs = from.zip(&self.renewed);
        pairs.try_for_each(|(from, &id)| trial.bench.device.copy(from, to[id])?.enqueue())
    }

    fn as_loaded(&self, trial: &Trial, source: Source) -> Held {
        let digests = self.renewed.iter().map(|&id| trial.tensors.rightful(id)).collect();
        Held { set: trial.data, source, digests }
    }

    fn look_at(&self, trial: &mut Trial, passes: &Passes, copy: usize) {
        let held = &self.held[copy];
        trial.tensors.regions = Rc::clone(passes.regions(copy));
        trial.data = held.set;
        for (&id, &digest) in self.renewed.iter().zip(&held.digests) {
            trial.tensors.accept(id, digest);
        }
    }
}
