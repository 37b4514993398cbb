//! `--once`: one pass with nothing between its steps, for an outside profiler.

use std::collections::HashMap;

use super::trial::Trial;
use crate::backends::{Device, Result};
use crate::plan::Action;
use crate::protocol::Phase;
use crate::record::CacheMode;
use crate::verify::{Poison, Rule};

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
    let (device, case) = (trial.bench.device, trial.case);
    trial.announce(None, Phase::Running);
    (0..trial.steps.len()).try_for_each(|index| trial.poison_outputs(index, Poison::First))?;
    let first_flush = (case.measure.cache != CacheMode::Warm).then_some(&Action::FlushData);
    let (mut flushes, mut index) = (Vec::new(), 0);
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
    trial.bench.rule(case).map_or(Ok(()), |rule| judge_afterwards(trial, rule))
}

/// A step one of whose buffers a later step has taken over stays unverified.
fn judge_afterwards(trial: &mut Trial, rule: Rule) -> Result<()> {
    let case = trial.case;
    let mut last_writer = HashMap::new();
    for (index, step) in case.steps().enumerate() {
        last_writer.extend(step.outputs.iter().map(|&id| (id, index)));
    }
    last_writer.keys().try_for_each(|&id| trial.tensors.fetch(id))?;
    for (index, step) in case.steps().enumerate() {
        let is_intact =
            |&id: &usize| last_writer.get(&case.owner(id)).is_none_or(|&last| last <= index);
        if step.inputs.iter().chain(&step.outputs).all(is_intact) {
            trial.judge(index, Poison::First, rule)?;
        }
    }
    Ok(())
}
