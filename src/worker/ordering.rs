//! Checks that host code keeps its work in its place in the stream, whichever timer is to time it.
//!
//! Behind the gate, the inputs arrive just before the call and the outputs leave just after it.
//! Work on a stream that does not wait for opseq's reads zeros, and work that opseq's does not wait
//! for comes too late.

use super::trial::{Trial, Work};
use crate::backends::{Item, Launch, Region, Result};
use crate::protocol::Phase;
use crate::record::{LaunchMode, Status};

const HINT: &str = "does it launch on another stream? That must wait for the current one, and the \
                    current one for it";

impl Trial<'_> {
    pub fn check_stream_order(&mut self) -> Result<()> {
        let is_suspect = |trial: &Self, index: usize| {
            let ready = &trial.steps[index];
            let is_host_code = ready.bound.as_ref().is_some_and(|bound| bound.is_host_code());
            is_host_code && ready.choice.is_users() && !ready.step.setup
        };
        let is_needed = self.bench.id.backend.is_gpu()
            && self.bench.rule(self.case).is_some()
            && (0..self.steps.len()).any(|index| is_suspect(self, index));
        for index in (0..self.steps.len()).filter(|_| is_needed) {
            if is_suspect(self, index) && self.record.status.ran() {
                self.launch_between_copies(index)?;
                self.judge(index)?;
                let noted = &self.record.steps[index];
                if noted.status == Status::Wrong {
                    let cause = format!("{}; {HINT}", noted.message.as_deref().unwrap_or_default());
                    self.record.status = Status::Ok;
                    self.reject(index, &cause);
                }
            } else if self.record.status.ran() {
                self.launch_and_judge(index)?;
            }
        }
        Ok(())
    }

    /// Events see only their own stream, so they miss a function that has left it since.
    pub fn check_stream_order_again(&mut self) {
        let timer = self.record.measurement.as_ref().map(|measurement| &measurement.timer);
        if timer.is_some_and(|timer| timer.starts_with("events"))
            && let Err(error) = self.check_stream_order()
        {
            self.fail(None, error);
        }
    }

    /// Leaves the inputs as they were, and the outputs as the stream saw them after the call.
    fn launch_between_copies(&mut self, index: usize) -> Result<()> {
        self.announce(Some(index), Phase::Running);
        let device = self.bench.device;
        let step = self.steps[index].step;
        let bound = self.steps[index].bound.clone().expect("a suspect has run");
        let regions = |ids: &[usize]| -> Vec<Region> {
            ids.iter().map(|&id| self.tensors.regions[id]).filter(|region| region.len > 0).collect()
        };
        let inputs = regions(&step.inputs);
        let buffers = [&inputs[..], &regions(&step.outputs)].concat();
        let spares = buffers.iter().map(|buffer| device.allocate(buffer.len));
        let spares = spares.collect::<Result<Vec<_>>>()?;
        let pairs = || {
            buffers.iter().zip(&spares).map(|(&own, spare)| (own, spare.region().part(0, own.len)))
        };
        let save = |(own, spare)| device.copy(own, spare)?.enqueue();
        let restore = |(own, spare)| device.copy(spare, own)?.enqueue();

        pairs().take(inputs.len()).try_for_each(save)?;
        let before = Work(|| {
            pairs().take(inputs.len()).try_for_each(restore)?;
            self.poison_outputs(index)?;
            bound.preparation.iter().try_for_each(|copy| copy.enqueue())
        });
        let after = Work(|| {
            bound.completion().map_or(Ok(()), Launch::enqueue)?;
            pairs().skip(inputs.len()).try_for_each(save)?;
            inputs.iter().try_for_each(|&input| device.fill(input, 0))
        });
        inputs.iter().try_for_each(|&input| device.fill(input, 0))?;
        let pass = vec![Item::Untimed(&before), Item::Timed(&*bound), Item::Untimed(&after)];
        let ran =
            device.sampler(vec![pass], LaunchMode::Stream).and_then(|mut timer| timer.sample(1));
        pairs().try_for_each(restore)?;
        device.synchronize().and(ran.map(drop))
    }
}
