//! `--once`: one pass with nothing between its steps, for an outside profiler.

use super::trial::Trial;
use crate::backends::{Device, Result};
use crate::plan::Action;
use crate::protocol::Phase;
use crate::record::CacheMode;

/// A named range for an outside profiler, which ends when this is dropped.
struct OpenRange<'a>(&'a dyn Device);

impl<'a> OpenRange<'a> {
    fn new(device: &'a dyn Device, name: &str) -> Self {
        device.push_range(name);
        Self(device)
    }
}

impl Drop for OpenRange<'_> {
    fn drop(&mut self) {
        self.0.pop_range();
    }
}

pub fn run(trial: &mut Trial) -> Result<()> {
    let device = trial.bench.device;
    let case = trial.case;
    trial.announce(None, Phase::Running);
    (0..trial.steps.len()).try_for_each(|index| trial.poison_outputs(index))?;
    let first_flush = (case.measure.cache != CacheMode::Warm).then_some(&Action::FlushData);
    let mut flushes = Vec::new();
    let mut index = 0;
    let range = OpenRange::new(device, &format!("{} case {}", case.spec, trial.record.index));
    for action in first_flush.into_iter().chain(&case.actions) {
        let flush = match action {
            Action::FlushData => Some(device.evict_data()?),
            Action::FlushInstructions => device.evict_instructions()?,
            Action::Step(step) => {
                let _range = OpenRange::new(device, &step.name);
                trial.enqueue(index)?;
                index += 1;
                None
            }
        };
        flush.iter().try_for_each(|flush| flush.enqueue())?;
        flushes.extend(flush);
    }
    device.synchronize()?;
    drop(range);
    if trial.bench.rule(case).is_some() { judge_afterwards(trial) } else { Ok(()) }
}

/// A step one of whose buffers a later step has taken over stays unverified.
fn judge_afterwards(trial: &mut Trial) -> Result<()> {
    let case = trial.case;
    let mut written = (0..case.buffers.len())
        .filter(|&id| case.owner(id) == id && case.buffers[id].contents.is_none());
    written.try_for_each(|id| trial.tensors.fetch(id))?;
    let mut survivors =
        trial.surviving_steps().into_iter().enumerate().filter(|(_, survives)| *survives);
    survivors.try_for_each(|(index, _)| trial.judge(index))
}
