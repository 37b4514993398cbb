//! Runs a case's steps and judges each on the inputs that it really received.

use std::time::Instant;

use xxhash_rust::xxh3::xxh3_64;

use super::choose::REFERENCE;
use super::tensors::initial_contents;
use super::trial::{ReadyStep, Trial};
use crate::backends::{Error, Method, Result};
use crate::ops::{Data, Sink};
use crate::plan::{Problem, Reference, Work};
use crate::primitive::Primitive;
use crate::protocol::{self, Phase};
use crate::record::Status;
use crate::tensor::HostTensor;
use crate::verify::{self, Comparison, Link, Poison, Rule};

impl Trial<'_> {
    /// Runs each step into poisoned outputs and checks it. A wrong step does not stop the others.
    pub fn check(&mut self, poison: Poison) {
        let rule = self.bench.rule(self.case);
        for index in 0..self.steps.len() {
            if poison == Poison::Second && (rule.is_none() || self.steps[index].step.setup) {
                continue;
            }
            if let Err(error) = self.run_and_judge(index, poison, rule) {
                return self.condemn(Some(index), error);
            }
        }
    }

    pub fn run_and_judge(
        &mut self,
        index: usize,
        poison: Poison,
        rule: Option<Rule>,
    ) -> Result<()> {
        self.announce(Some(index), Phase::Running);
        self.poison_outputs(index, poison)?;
        let start = Instant::now();
        self.enqueue(index)?;
        self.bench.device.synchronize()?;
        self.pass_time += start.elapsed();
        rule.map_or(Ok(()), |rule| self.judge(index, poison, rule))
    }

    pub fn poison_outputs(&self, index: usize, poison: Poison) -> Result<()> {
        for &id in self.steps[index].step.outputs.iter().filter(|&&id| self.case.owner(id) == id) {
            let byte = poison.byte(self.case.buffers[id].desc.dtype);
            self.bench.device.fill(self.tensors.on_device[id].data(), byte)?;
        }
        Ok(())
    }

    pub fn judge(&mut self, index: usize, poison: Poison, rule: Rule) -> Result<()> {
        self.announce(Some(index), Phase::Checking);
        let step = self.steps[index].step;
        step.outputs.iter().try_for_each(|&id| self.tensors.fetch(id))?;
        // The values are judged first, while the host's copies still hold what the step was given.
        let wrong_values = self.compare_with_reference(index, rule)?;
        let faults: Vec<String> =
            self.stray_writes(index, poison)?.into_iter().chain(wrong_values).collect();
        if !faults.is_empty() {
            let when =
                if poison == Poison::Second { "right at first, but after timing " } else { "" };
            protocol::condemn(
                &mut self.record,
                Some(index),
                Status::Wrong,
                &format!("{when}{}", faults.join("; ")),
            );
        }
        Ok(())
    }

    fn stray_writes(&mut self, index: usize, poison: Poison) -> Result<Vec<String>> {
        let (device, step, buffers) =
            (self.bench.device, self.steps[index].step, &self.case.buffers);
        let mut faults = Vec::new();
        for (role, ids) in [("input", &step.inputs), ("output", &step.outputs)] {
            for &id in ids {
                let place = self.tensors.on_device[id].stray_write(device)?;
                faults.extend(
                    place.map(|place| {
                        format!("it wrote {place} of its {role} `{}`", buffers[id].name)
                    }),
                );
            }
        }
        for scratch in self.scratch_of(index) {
            faults.extend(
                scratch
                    .stray_write(device)?
                    .map(|place| format!("it wrote {place} of its scratch memory")),
            );
        }
        for &id in &step.inputs {
            if let Some(offset) = self.tensors.first_change(id)? {
                faults.push(format!(
                    "it altered its input `{}`, first at element {offset}",
                    buffers[id].name
                ));
                self.tensors.restore(id)?;
            }
        }
        let choice = &self.steps[index].choice;
        if choice.inout.is_none() && choice.implementation != REFERENCE {
            let spoilt = step
                .outputs
                .iter()
                .filter(|&&id| !verify::gaps_intact(self.tensors.host(id), poison));
            faults.extend(spoilt.map(|&id| {
                format!("it wrote between the rows of its output `{}`", buffers[id].name)
            }));
        }
        Ok(faults)
    }

    /// Whether the step has a reference that can judge it.
    pub fn emit_reference(&self, index: usize, sink: &dyn Sink) -> Result<bool> {
        let ReadyStep { step, problem, choice, .. } = &self.steps[index];
        let inputs: Vec<&HostTensor> =
            step.inputs.iter().map(|&id| self.tensors.host(id)).collect();
        match (&problem.op, &step.work) {
            _ if problem.is_empty() => {}
            (Some(op), _) if choice.implementation != REFERENCE => {
                op.reference(&Data(&inputs), &problem.out, sink)
            }
            (None, Work::Custom { reference: Some(reference) }) => {
                run_reference(reference, &inputs, sink)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn compare_with_reference(&mut self, index: usize, rule: Rule) -> Result<Option<String>> {
        let ReadyStep { step, passed, recording, problem, choice, .. } = &self.steps[index];
        let digests: Vec<u64> =
            step.inputs.iter().chain(&step.outputs).map(|&id| self.tensors.digest(id)).collect();
        let fingerprint = xxh3_64(bytemuck::cast_slice(&digests));
        if let Some((_, accuracy)) = passed.filter(|(known, _)| *known == fingerprint) {
            let noted = &mut self.record.steps[index];
            (noted.status, noted.error) = (Status::Ok, Some(accuracy));
            return Ok(None);
        }
        let outputs = step
            .outputs
            .iter()
            .map(|&id| (self.case.buffers[id].name.as_str(), self.tensors.host(id)));
        let method = choice.programs.first().map_or(Method::Direct, |program| program.method());
        let elements = problem.out.first().map_or(1, |out| out.desc.elements().max(1));
        let terms = step.flops as f64 / 2.0 / elements as f64;
        let comparison = Comparison::new(outputs, rule, self.checked_share).allowing(method, terms);
        let mut wrong_mask = None;
        match recording {
            _ if method == Method::OwnMask => {
                let primitive = problem.op.as_ref().and_then(|op| op.primitive(&problem.out));
                let Some(Primitive::Dropout(dropout)) = primitive else { return Ok(None) };
                let [x, out] = [step.inputs[0], step.outputs[0]].map(|id| self.tensors.host(id));
                wrong_mask = verify::judge_own_mask(&dropout, &Data(&[x]), out, &comparison);
            }
            Some(recording) => recording.replay(&comparison),
            None if self.emit_reference(index, &comparison)? => {}
            None => return Ok(None),
        }
        let mut verdict = comparison.verdict();
        verdict.fault = verdict.fault.or(wrong_mask);
        let noted = &mut self.record.steps[index];
        noted.error = Some(verdict.accuracy);
        if verdict.fault.is_none() {
            noted.status = Status::Ok;
            self.steps[index].passed = Some((fingerprint, verdict.accuracy));
        }
        if verdict.vacuous && !self.warned_of_zeros {
            self.warned_of_zeros = true;
            let name = &self.steps[index].step.name;
            self.warn(format!(
                "a kernel that wrote zeros would have passed step `{name}`; use other data or \
                 tighter tolerances"
            ));
        }
        Ok(verdict.fault)
    }
}

fn run_reference(reference: &Reference, inputs: &[&HostTensor], sink: &dyn Sink) -> Result<()> {
    let own = reference.buffers.iter().enumerate().skip(inputs.len());
    let numbers: Vec<_> =
        own.map(|(id, buffer)| Ok((id, initial_contents(buffer)?))).collect::<Result<_>>()?;
    let numbers = numbers.iter().filter_map(|(id, tensor)| Some((*id, tensor.as_ref()?)));
    let given = inputs.iter().copied().enumerate().chain(numbers).collect();
    let problems = reference
        .steps
        .iter()
        .map(|step| Problem::of(step, &reference.buffers).map_err(Error::Compile))
        .collect::<Result<Vec<_>>>()?;
    let links = reference.steps.iter().zip(&problems).filter_map(|(step, problem)| {
        let outputs =
            step.outputs.iter().map(|&id| (id, reference.buffers[id].desc.clone())).collect();
        Some(Link { op: problem.op.as_deref()?, inputs: &step.inputs, outputs })
    });
    verify::emit_chain(&given, &links.collect::<Vec<_>>(), &reference.outputs, sink);
    Ok(())
}
