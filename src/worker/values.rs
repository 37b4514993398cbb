//! Holds a step's outputs to its reference, and looks for the likely cause of a failure.

use std::collections::HashMap;

use xxhash_rust::xxh3::xxh3_64;

use super::choose::REFERENCE;
use super::tensors::initial_contents;
use super::trial::{ReadyStep, Trial};
use crate::backends::{Error, Method, Result};
use crate::kernel::Shortcut;
use crate::ops::{Calculator, Data, HostOnly, Settings, Sink};
use crate::plan::{Problem, Reference, Work};
use crate::primitive::Primitive;
use crate::protocol::Phase;
use crate::record::Accuracy;
use crate::tensor::{DataSet, Hard, HostTensor};
use crate::verify::{self, Comparison, Conditioning, Link, Recording, Verdict};

/// One step's recordings take up to 4 GiB.
const MOST_RECORDED_ELEMENTS: usize = 1 << 28;
/// No shortcut costs this much, so none is tried on a larger error.
const PAST_ANY_SHORTCUT: f64 = 0.5;

pub enum Outcome {
    Right,
    Wrong(String),
    /// There is no reference, or none that is fair on this data.
    Unjudged,
}

/// What is known of a step's launches, by the digest of their inputs.
pub type History = HashMap<u64, OnInputs>;

#[derive(Default)]
pub struct OnInputs {
    /// By the digest of the outputs.
    passed: HashMap<u64, Accuracy>,
    /// Made when the same inputs give other outputs, as with atomics or in a search.
    recording: Option<Recording>,
}

impl Trial<'_> {
    /// The step's buffers have their rightful contents.
    pub fn judge_values(&mut self, index: usize) -> Result<Outcome> {
        let ready = &self.steps[index];
        if !ready.has_reference() {
            return Ok(Outcome::Unjudged);
        }
        let step = ready.step;
        let shortcuts = ready.choice.shortcuts.clone().unwrap_or_default();
        let digest = |ids: &[usize]| {
            let digests = ids.iter().map(|&id| self.tensors.rightful(id));
            let words: Vec<u64> =
                digests.chain(shortcuts.iter().map(|&each| each as u64)).collect();
            xxh3_64(bytemuck::cast_slice(&words))
        };
        let inputs = digest(&step.inputs);
        let outputs = digest(&step.outputs);
        if let Some(&accuracy) =
            ready.history.get(&inputs).and_then(|known| known.passed.get(&outputs))
        {
            self.note_accuracy(index, accuracy);
            return Ok(Outcome::Right);
        }

        self.announce(Some(index), Phase::Checking);
        step.inputs.iter().chain(&step.outputs).try_for_each(|&id| self.tensors.mirror(id))?;
        if let Some(accuracy) = self.passes_under_least_noise(index, &shortcuts)? {
            self.known_on(index, inputs).passed.insert(outputs, accuracy);
            return Ok(Outcome::Right);
        }
        self.record_if_repeated(index, inputs, &shortcuts)?;
        let recording =
            self.steps[index].history.get(&inputs).and_then(|known| known.recording.as_ref());
        let Some(verdict) = self.compare(index, &shortcuts, recording)? else {
            return Ok(Outcome::Unjudged);
        };
        self.warn_of(index, &verdict);
        let Some(fault) = verdict.fault.or_else(|| self.spoilt_gaps(index)) else {
            self.known_on(index, inputs).passed.insert(outputs, verdict.accuracy);
            self.note_accuracy(index, verdict.accuracy);
            return Ok(Outcome::Right);
        };
        self.record.steps[index].error = Some(verdict.accuracy);
        let mut cause = self.cause_in_history(index, inputs, outputs).map(String::from);
        if cause.is_none() && verdict.accuracy.relative < PAST_ANY_SHORTCUT && !self.is_search {
            cause = self.shortcuts_that_explain(index)?;
        }
        let after_given = "it passed the given data: does state outlive a launch?";
        let has_passed = self.record.steps[index].checked_launches.is_some();
        let hint =
            self.hint.or((self.data == DataSet::Fresh(1) && has_passed).then_some(after_given));
        let cause = cause.or(hint.map(String::from));
        self.steps[index].history.entry(inputs).or_default();
        Ok(Outcome::Wrong(match cause {
            Some(cause) => format!("{}; {cause}", fault.trim_end_matches('?')),
            None => fault,
        }))
    }

    fn known_on(&mut self, index: usize, inputs: u64) -> &mut OnInputs {
        self.steps[index].history.entry(inputs).or_default()
    }

    /// Deriving a PyTorch function's noise costs several more runs of it, and what passes without
    /// that noise passes with it. Gives the accuracy that the step has shown so far.
    fn passes_under_least_noise(
        &self,
        index: usize,
        shortcuts: &[Shortcut],
    ) -> Result<Option<Accuracy>> {
        let findings = &self.steps[index].findings;
        if !findings.borrow().are_complete() || findings.borrow().needs_more_noise {
            return Ok(None);
        }
        findings.borrow_mut().wants_least_noise = true;
        let verdict = self.compare(index, shortcuts, None);
        let mut findings = findings.borrow_mut();
        findings.wants_least_noise = false;
        let Some(verdict) = verdict? else { return Ok(None) };
        findings.needs_more_noise = verdict.fault.is_some() || verdict.dropped_nan.is_some();
        let passes = !findings.needs_more_noise && self.spoilt_gaps(index).is_none();
        Ok(self.record.steps[index].error.filter(|_| passes))
    }

    /// The relative error stays that of the given data, so that runs can be compared by it.
    fn note_accuracy(&mut self, index: usize, new: Accuracy) {
        let known = self.record.steps[index].error.get_or_insert(new);
        known.of_bound = known.of_bound.max(new.of_bound);
        known.checked = known.checked.min(new.checked);
    }

    fn warn_of(&mut self, index: usize, verdict: &Verdict) {
        let name = &self.steps[index].step.name;
        if verdict.dropped_nan.is_some() {
            self.warn(format!("step `{name}` turns a NaN input into a number, as fmaxf does"));
        }
        if verdict.vacuous && self.data == DataSet::Given && !self.warned_of_zeros {
            self.warned_of_zeros = true;
            self.warn(format!(
                "a kernel that wrote zeros would have passed step `{name}`; use other data or \
                 tighter tolerances"
            ));
        }
    }

    fn spoilt_gaps(&self, index: usize) -> Option<String> {
        let ReadyStep { step, choice, problem, .. } = &self.steps[index];
        let is_poisoned = |position| {
            !problem.is_view && choice.inout.iter().all(|copied| copied.output != position)
        };
        let mut outputs = step.outputs.iter().enumerate();
        let (_, id) = outputs.find(|&(position, &id)| {
            is_poisoned(position) && !verify::gaps_intact(self.tensors.host(id))
        })?;
        Some(format!("it wrote between the rows of its output `{}`", self.case.buffers[*id].name))
    }

    fn record_if_repeated(
        &mut self,
        index: usize,
        inputs: u64,
        shortcuts: &[Shortcut],
    ) -> Result<()> {
        let ReadyStep { history, problem, .. } = &self.steps[index];
        let elements: usize = problem.out.iter().map(|out| out.desc.elements()).sum();
        let recorded = history.values().filter(|known| known.recording.is_some()).count();
        if history.get(&inputs).is_some_and(|known| known.recording.is_none())
            && (recorded + 1) * elements <= MOST_RECORDED_ELEMENTS
            && !matches!(self.data, DataSet::Hard(_))
        {
            let recording = Recording::new(self.settings(shortcuts));
            self.emit_reference(index, &recording)?;
            self.known_on(index, inputs).recording = Some(recording);
        }
        Ok(())
    }

    fn settings(&self, shortcuts: &[Shortcut]) -> Settings {
        Settings {
            share: self.checked_share,
            seed: self.seed_of(self.data),
            narrow_partials: shortcuts.contains(&Shortcut::NarrowPartials),
            one_pass_variance: shortcuts.contains(&Shortcut::OnePassVariance),
        }
    }

    /// `None` if hard data does not suit a custom step's reference.
    fn compare(
        &self,
        index: usize,
        shortcuts: &[Shortcut],
        recording: Option<&Recording>,
    ) -> Result<Option<Verdict>> {
        let ReadyStep { step, problem, choice, .. } = &self.steps[index];
        let rule = self.bench.rule(self.case).expect("only a checked case is judged");
        let named = |&id: &usize| (self.case.buffers[id].name.as_str(), self.tensors.host(id));
        let method = self.steps[index].method();
        let elements = problem.out.first().map_or(1, |out| out.desc.elements().max(1));
        let terms = step.flops as f64 / 2.0 / elements as f64;
        let is_hard = matches!(self.data, DataSet::Hard(_));
        let inputs = self.inputs_of(index);
        let largest = inputs.iter().rev().max_by_key(|input| input.desc.elements());

        let mut comparison =
            Comparison::new(step.outputs.iter().map(named), rule, self.settings(shortcuts));
        if !is_hard && largest.is_some_and(|input| verify::is_varied(input)) {
            comparison = comparison.seeking_truncation();
        }
        let comparison = comparison.allowing(method, terms).admitting(shortcuts);
        let mut wrong_mask = None;
        match recording.filter(|recording| recording.serves_any_output()) {
            _ if method == Method::OwnMask => {
                let primitive = problem.op.as_ref().and_then(|op| op.primitive(&problem.out));
                let Some(Primitive::Dropout(dropout)) = primitive else { return Ok(None) };
                let out = self.tensors.host(step.outputs[0]);
                wrong_mask = verify::judge_own_mask(&dropout, &Data(&inputs), out, &comparison);
            }
            Some(recording) => recording.replay(&comparison),
            None if self.emit_reference(index, &comparison)? == Conditioning::Poor && is_hard => {
                return Ok(None);
            }
            None => {}
        }

        let mut verdict = comparison.verdict();
        verdict.fault = verdict.fault.or(wrong_mask);
        // opseq's own samples hold its libraries and kernels to each op's rule for NaN.
        let may_drop = choice.is_users() || self.data == DataSet::Hard(Hard::Nan);
        let has_nan = |input: &&HostTensor| input.values().iter().any(|value| value.is_nan());
        if verdict.dropped_nan.is_some() && !(may_drop && inputs.iter().any(has_nan)) {
            verdict.fault = verdict.fault.or(verdict.dropped_nan.take());
        }
        Ok(Some(verdict))
    }

    fn inputs_of(&self, index: usize) -> Vec<&HostTensor> {
        self.steps[index].step.inputs.iter().map(|&id| self.tensors.host(id)).collect()
    }

    fn emit_reference(&self, index: usize, sink: &dyn Sink) -> Result<Conditioning> {
        let ReadyStep { step, problem, .. } = &self.steps[index];
        let inputs = self.inputs_of(index);
        let device = self.bench.calculator;
        let calculator = device.map_or(&HostOnly as &dyn Calculator, |device| device);
        let mut conditioning = Conditioning::Good;
        match (&problem.op, &step.work) {
            _ if problem.is_empty() => {}
            (Some(op), _) => verify::emit_reference(&**op, calculator, &inputs, &problem.out, sink),
            (None, work) if work.reference_function().is_some() => {
                conditioning = self.emit_python_reference(index, sink)?;
            }
            (None, Work::Custom { reference: Some(reference) }) => {
                conditioning = run_reference(reference, calculator, &inputs, sink)?;
            }
            (None, _) => {}
        }
        device.map_or(Ok(()), |device| device.outcome())?;
        Ok(conditioning)
    }

    fn cause_in_history(&self, index: usize, inputs: u64, outputs: u64) -> Option<&'static str> {
        let history = &self.steps[index].history;
        if self.is_search {
            None
        } else if history.values().any(|known| known.passed.contains_key(&outputs)) {
            Some("this is its answer to earlier data: does it remember results, or skip its work?")
        } else if history.get(&inputs).is_some_and(|known| !known.passed.is_empty()) {
            Some(
                "it was right on this data before: is there a race, or state that outlives a launch?",
            )
        } else {
            None
        }
    }

    fn shortcuts_that_explain(&self, index: usize) -> Result<Option<String>> {
        let ReadyStep { step, choice, .. } = &self.steps[index];
        let Some(listed) = &choice.shortcuts else { return Ok(None) };
        let mut names = Vec::new();
        for shortcut in Shortcut::ALL {
            if step.work.suits(shortcut) && !listed.contains(&shortcut) {
                let verdict = self.compare(index, &[&listed[..], &[shortcut]].concat(), None)?;
                if verdict.is_some_and(|verdict| verdict.fault.is_none()) {
                    names.push(format!("`{shortcut}`"));
                    // It is the narrowest, and the noise of any other would hide it.
                    if shortcut == Shortcut::Truncation {
                        break;
                    }
                }
            }
        }
        let advice =
            |names| format!("if that is on purpose, list {names} under the kernel's `shortcuts`");
        Ok((!names.is_empty() && self.spoilt_gaps(index).is_none())
            .then(|| advice(names.join(" or "))))
    }
}

impl ReadyStep<'_> {
    /// A user's kernel cannot say. In full precision, Winograd's transforms are as usual a way to
    /// apply 3×3 filters as the direct one. In 16 bits the noise has room for tensor cores, and so for
    /// 6×6 tiles too; their own allowance on top would admit tiles that are kept in 16 bits.
    fn method(&self) -> Method {
        let suits_winograd =
            || match self.problem.op.as_ref().and_then(|op| op.primitive(&self.problem.out)) {
                Some(Primitive::Conv(conv)) => {
                    conv.out().desc.dtype.is_float()
                        && conv.window.iter().all(|axis| axis.size == 3 && axis.stride == 1)
                }
                _ => false,
            };
        match self.choice.programs.first() {
            _ if self.choice.is_users() && suits_winograd() => {
                let is_narrow = self.problem.inputs[0].dtype.size() < 4;
                Method::Winograd { tile: if is_narrow { 4 } else { 6 } }
            }
            program => program.map_or(Method::Direct, |program| program.method()),
        }
    }

    pub fn has_reference(&self) -> bool {
        let has_own = !matches!(self.step.work, Work::Custom { reference: None });
        self.problem.is_empty() || (has_own && self.choice.implementation != REFERENCE)
    }
}

fn run_reference(
    reference: &Reference,
    calculator: &dyn Calculator,
    inputs: &[&HostTensor],
    sink: &dyn Sink,
) -> Result<Conditioning> {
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
    Ok(verify::emit_chain(calculator, &given, &links.collect::<Vec<_>>(), &reference.outputs, sink))
}
