//! Data that Python draws, straight into the inputs: `opseq.bench`'s, and that of a set's problem.

use serde_json::json;

use super::{Object, describe, host};
use crate::backends::Result;
use crate::plan::Step;
use crate::protocol::Phase;
use crate::tensor::DataSet;
use crate::worker::trial::Trial;

impl Trial<'_> {
    /// Writes those of these buffers that Python draws.
    pub fn draw(&mut self, set: DataSet, ids: &[usize]) -> Result<()> {
        let case = self.case;
        for (index, step) in case.steps().enumerate() {
            if let Some(supplier) = self.bench.supplier {
                self.draw_with(supplier, step, set, &step.inputs)?;
            } else if step.problem_set().is_some() {
                let is_drawn =
                    |id: &&usize| step.inputs.contains(id) && case.is_drawn_by_problem(**id);
                self.announce_users_code(index);
                let drawn = Vec::from_iter(ids.iter().filter(is_drawn).copied());
                self.draw_with(&*host()?, step, set, &drawn)?;
            }
        }
        Ok(())
    }

    fn draw_with(
        &mut self,
        drawer: &dyn Object,
        step: &Step,
        set: DataSet,
        ids: &[usize],
    ) -> Result<()> {
        let address = |id: &usize| ids.contains(id).then(|| self.tensors.regions[*id].address());
        let request = json!({
            "step": describe::step(step, &self.case.buffers)?,
            "seed": if set == DataSet::Given { 0 } else { self.seed_of(set) >> 1 },
            "addresses": step.inputs.iter().map(address).collect::<Vec<_>>(),
            "stream": self.bench.device.stream(),
        });
        drawer.answer::<()>("draw", &request)?;
        self.announce(None, Phase::Filling);
        for (&id, digest) in ids.iter().zip(self.tensors.digests(ids)?) {
            self.tensors.accept(id, digest);
        }
        Ok(())
    }
}
