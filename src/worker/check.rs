//! Launches a step and judges the launch on the inputs that it really received.

use std::time::{Duration, Instant};

use super::trial::Trial;
use super::values::Outcome;
use crate::backends::Result;
use crate::protocol::{self, Activity, Phase, Reply};
use crate::record::Status;
use crate::tensor::DataSet;
use crate::verify::Poison;

impl Trial<'_> {
    /// Runs a step into poisoned outputs, and waits for it.
    pub fn launch(&mut self, index: usize) -> Result<Duration> {
        let launch = Some((self.data, self.steps[index].launches + 1));
        let ready = &self.steps[index];
        let may_compile = ready.bound.is_none() && ready.step.implementation.is_python();
        let limited_as = if may_compile { Phase::Compiling } else { Phase::Running };
        let limit = self.activity(Some(index), limited_as).limit;
        let running = self.activity(Some(index), Phase::Running);
        self.bench.link.send(&Reply::Working(Activity { launch, limit, ..running }));
        self.poison_outputs(index)?;
        let start = Instant::now();
        self.enqueue(index)?;
        self.bench.device.synchronize()?;
        Ok(start.elapsed())
    }

    /// Launches a step and, unless checking is off, judges all that it did.
    pub fn launch_and_judge(&mut self, index: usize) -> Result<()> {
        self.steps[index].wall_time = self.launch(index)?;
        if self.bench.rule(self.case).is_some() { self.judge(index) } else { Ok(()) }
    }

    pub fn poison_outputs(&self, index: usize) -> Result<()> {
        let ready = &self.steps[index];
        let poison = Poison::before_launch(ready.launches + 1);
        for &id in ready.step.outputs.iter().filter(|&&id| self.case.owner(id) == id) {
            let byte = poison.byte(self.case.buffers[id].desc.dtype);
            self.bench.device.fill(self.tensors.regions[id], byte)?;
        }
        for (memory, wanted) in ready.own_scratch.iter().zip(&ready.choice.own_scratch) {
            if !wanted.is_zeroed {
                self.bench.device.fill(memory.data(), poison.byte(wanted.desc.dtype))?;
            }
        }
        Ok(())
    }

    pub fn judge(&mut self, index: usize) -> Result<()> {
        self.announce(Some(index), Phase::Checking);
        let step = self.steps[index].step;
        let digests = self.tensors.digests(&[&step.inputs[..], &step.outputs].concat())?;
        let strays = self.stray_writes(index)?;
        self.judge_digests(index, &digests, strays)
    }

    /// Judges a launch that left its inputs and then its outputs with these digests. Nothing is
    /// read back if the same bits have passed before.
    pub fn judge_digests(
        &mut self,
        index: usize,
        digests: &[u64],
        mut faults: Vec<String>,
    ) -> Result<()> {
        let step = self.steps[index].step;
        self.steps[index].launches += 1;
        let (of_inputs, of_outputs) = digests.split_at(step.inputs.len());
        let mut knows_inputs = true;
        for (&id, &digest) in step.inputs.iter().zip(of_inputs) {
            if digest != self.tensors.rightful(id) {
                let mut fault = format!("it altered its input `{}`", self.case.buffers[id].name);
                match self.tensors.is_mirrored(id) {
                    true => fault += &format!(", first at element {}", self.tensors.restore(id)?),
                    false => knows_inputs = false,
                }
                faults.push(fault);
            }
        }
        for (&id, &digest) in step.outputs.iter().zip(of_outputs) {
            self.tensors.accept(id, digest);
        }

        let outcome = if knows_inputs { self.judge_values(index)? } else { Outcome::Unjudged };
        match outcome {
            Outcome::Wrong(fault) => faults.push(fault),
            Outcome::Right if faults.is_empty() => self.note_pass(index),
            Outcome::Right | Outcome::Unjudged => {}
        }
        if !faults.is_empty() {
            let launch = self.steps[index].launches;
            let place = format!("in launch {launch}, on {}", self.data.in_words());
            self.reject(index, &format!("{place}: {}", faults.join("; ")));
        }
        Ok(())
    }

    pub fn reject(&mut self, index: usize, cause: &str) {
        protocol::record_failure(&mut self.record, Some(index), Status::Wrong, cause);
    }

    fn note_pass(&mut self, index: usize) {
        let is_other_data = match self.data {
            DataSet::Fresh(_) => self.variation.reaches_step[index],
            DataSet::Given | DataSet::Hard(_) => true,
        };
        let noted = &mut self.record.steps[index];
        noted.status = if noted.status.ran() { Status::Ok } else { noted.status };
        *noted.checked_launches.get_or_insert(0) += 1;
        let name = self.data.to_string();
        if is_other_data && !noted.data_sets.contains(&name) {
            noted.data_sets.push(name);
        }
    }

    /// What has been written to the guard bands of a step's buffers since they were last read.
    pub fn stray_writes(&self, index: usize) -> Result<Vec<String>> {
        let device = self.bench.device;
        let step = self.steps[index].step;
        let mut faults = Vec::new();
        for (role, ids) in [("input", &step.inputs), ("output", &step.outputs)] {
            for &id in ids {
                let name = &self.case.buffers[id].name;
                let place = self.tensors.on_device[id].stray_write(device)?;
                faults
                    .extend(place.map(|place| format!("it wrote {place} of its {role} `{name}`")));
            }
        }
        for scratch in self.scratch_of(index) {
            let place = scratch.stray_write(device)?;
            faults.extend(place.map(|place| format!("it wrote {place} of its scratch memory")));
        }
        Ok(faults)
    }
}
