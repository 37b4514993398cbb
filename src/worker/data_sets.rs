//! Takes a case through its data sets. All of them are loaded into the same buffers.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::trial::Trial;
use super::{dump, hard_sets};
use crate::backends::{Error, Result};
use crate::ops::HardSet;
use crate::plan::{Contents, DataChoice};
use crate::protocol::Phase;
use crate::tensor::{DataSet, Hard, random_bits};

impl Trial<'_> {
    /// Runs and judges every step on the data that is loaded. A wrong step does not stop the others.
    pub fn check_steps(&mut self) {
        self.for_each_step(Self::launch_and_judge);
    }

    /// Fresh data, and then each step's hard data. With `data: given`, that data again.
    pub fn check_other_data(&mut self) {
        if self.bench.rule(self.case).is_none() || !self.record.status.ran() {
            return;
        }
        if let Err(error) = self.load(DataSet::Fresh(1)) {
            return self.fail(None, error);
        }
        let is_renewed = !self.variation.inputs.is_empty();
        self.for_each_step(|trial, index| {
            if is_renewed || !trial.steps[index].step.setup {
                trial.launch_and_judge(index)?;
            }
            let ready = &trial.steps[index];
            let gets_hard_data = match trial.case.data {
                DataChoice::Given => false,
                DataChoice::Auto => ready.choice.is_users(),
                DataChoice::All => true,
            };
            let sets = if gets_hard_data { trial.hard_sets(index) } else { Vec::new() };
            trial.check_hard_data(index, sets, None)
        });
    }

    /// Runs the case on one set and writes its tensors. Of hard data, which each step has to itself,
    /// that of the first step that fails on it is kept, or else that of the last that has any.
    pub fn dump_set(&mut self, set: DataSet, folder: &Path) -> Result<()> {
        match set {
            DataSet::Given => return dump::write_tensors(self, folder),
            DataSet::Fresh(_) => {
                self.load(set)?;
                self.check_steps();
                dump::write_tensors(self, folder)?;
            }
            DataSet::Hard(kind) => self.dump_hard_set(kind, folder)?,
        }
        self.load(DataSet::Given)?;
        if self.record.status.ran() {
            (0..self.steps.len()).try_for_each(|index| self.launch_and_judge(index))?;
        }
        Ok(())
    }

    fn dump_hard_set(&mut self, kind: Hard, folder: &Path) -> Result<()> {
        let has_users = self.steps.iter().any(|ready| ready.choice.is_users());
        let is_chosen = |index: &usize| {
            self.steps[*index].choice.is_users() || !has_users || self.case.data == DataChoice::All
        };
        let chosen = (0..self.steps.len()).filter(is_chosen);
        let mut sets: IndexMap<_, _> = chosen.map(|index| (index, self.hard_sets(index))).collect();
        let kinds = sets.values().flatten().map(|set| DataSet::Hard(set.kind).to_string());
        let names: IndexSet<_> =
            ["given".into(), "fresh".into()].into_iter().chain(kinds).collect();
        let wanted = DataSet::Hard(kind).to_string();
        if !names.contains(&wanted) {
            let names = Vec::from_iter(names).join(", ");
            return Err(Error::Unsupported(format!(
                "this case has no set `{wanted}`; choose from {names}"
            )));
        }
        self.load(DataSet::Fresh(1))?;
        for index in 0..self.steps.len() {
            self.launch_and_judge(index)?;
            let mut sets = sets.swap_remove(&index).unwrap_or_default();
            sets.retain(|set| set.kind == kind);
            let has_any = !sets.is_empty();
            self.check_hard_data(index, sets, Some(folder))?;
            if has_any && !self.record.steps[index].status.ran() {
                break;
            }
        }
        Ok(())
    }

    /// Writes given or fresh data to the inputs that vary. The setup steps are still to be run.
    pub fn load(&mut self, set: DataSet) -> Result<()> {
        self.announce(None, Phase::Filling);
        let ids = self.variation.inputs.clone();
        self.draw(set, &ids)?;
        let case = self.case;
        let is_supplied = self.bench.supplier.is_some();
        for id in ids.into_iter().filter(|&id| !is_supplied && !case.is_drawn_by_problem(id)) {
            let vary = |seed| {
                if set == DataSet::Given { seed } else { random_bits(self.seed_of(set), seed) }
            };
            let Some(values) = case.buffers[id].generated(vary) else { continue };
            self.tensors.write(id, values)?;
        }
        self.data = if self.variation.inputs.is_empty() { DataSet::Given } else { set };
        Ok(())
    }

    /// The same for all the variants of a row.
    pub fn seed_of(&self, set: DataSet) -> u64 {
        xxh3_64_with_seed(set.to_string().as_bytes(), self.bench.options.seed)
    }

    fn for_each_step(&mut self, mut work: impl FnMut(&mut Self, usize) -> Result<()>) {
        for index in 0..self.steps.len() {
            if let Err(error) = work(self, index) {
                return self.fail(Some(index), error);
            }
        }
    }

    fn hard_sets(&self, index: usize) -> Vec<HardSet> {
        if let Some(Ok(false)) = self.bench.supplier.map(|it| it.answer("takes_hard_data", &())) {
            return Vec::new();
        }
        let inputs = &self.steps[index].step.inputs;
        hard_sets::of(&self.steps[index], &|position| {
            self.variation.may_replace(self.case, inputs[position])
        })
    }

    /// Puts each set straight into the step's inputs. The ordinary data and outputs are then put
    /// back, for the steps that follow.
    fn check_hard_data(
        &mut self,
        index: usize,
        sets: Vec<HardSet>,
        dump_to: Option<&Path>,
    ) -> Result<()> {
        if sets.is_empty() || (!self.record.status.ran() && dump_to.is_none()) {
            return Ok(());
        }
        let step = self.steps[index].step;
        let ordinary = self.data;
        for set in sets {
            self.announce(Some(index), Phase::Filling);
            self.data = DataSet::Hard(set.kind);
            self.hint = Some(set.hint);
            let patterns: IndexMap<_, _> = set
                .inputs
                .iter()
                .map(|(position, pattern)| (step.inputs[*position], pattern))
                .collect();
            // Two inputs may be views of one memory, so all are saved before any is written.
            let saved = patterns.keys().map(|&id| Ok((id, self.tensors.take(id)?)));
            let saved: Vec<_> = saved.collect::<Result<_>>()?;
            for ((&id, pattern), number) in patterns.iter().zip(0..) {
                let domain = match self.case.buffers[self.case.owner(id)].contents {
                    Some(Contents::Fill { fill, is_stated: true, .. }) => Some(fill),
                    _ => None,
                };
                let seed = random_bits(self.seed_of(self.data), number);
                let desc = self.case.buffers[id].desc.clone();
                self.tensors.write(id, pattern.generate(desc, seed, domain))?;
            }
            self.launch_and_judge(index)?;
            dump_to.map_or(Ok(()), |folder| dump::write_tensors(self, folder))?;
            self.data = ordinary;
            self.hint = None;
            saved.into_iter().try_for_each(|(id, tensor)| self.tensors.write(id, tensor))?;
            if !self.record.steps[index].status.ran() {
                return Ok(());
            }
        }
        let is_last = index + 1 == self.steps.len() && !step.setup;
        if is_last { Ok(()) } else { self.launch_and_judge(index) }
    }
}
