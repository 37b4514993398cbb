//! A PyTorch function as the reference. The package's `_reference.py` derives the noise.

use std::cell::RefCell;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

use super::findings::Findings;
use super::{describe, host};
use crate::backends::{Error, Region, Result};
use crate::ops::{Expected, Sink};
use crate::plan::{Case, Step};
use crate::protocol::{Activity, Phase, Reply};
use crate::tensor::DataSet;
use crate::verify::Conditioning;
use crate::worker::trial::Trial;

/// Elements that are read at a time, and that one task compares.
const PIECE: usize = 1 << 20;
const CHUNK: usize = 1 << 12;

thread_local! {
    /// Kept, since fresh pages cost more than the copy into them.
    static PAIRS: RefCell<Vec<[f64; 2]>> = RefCell::new(vec![[0.0; 2]; PIECE]);
}

/// The copies in f64 that deriving the noise holds at one time, of each input and of each output.
const INPUT_COPIES: usize = 4;
const OUTPUT_COPIES: usize = 10;

#[derive(Deserialize)]
struct Answer {
    /// Of each output's pairs of value and noise. `None` if hard data is unfair to a kernel.
    addresses: Option<Vec<usize>>,
    is_on_device: bool,
    /// What the problem set's own rule says of the outputs, if it was asked.
    is_tolerated: Option<bool>,
    notes: Vec<String>,
}

/// The most bytes that any of a case's reference functions needs of the device.
pub fn memory_needed(case: &Case) -> usize {
    let bytes = |ids: &[usize], copies: usize| {
        let each =
            ids.iter().map(|&id| case.buffers[id].desc.elements().saturating_mul(8 * copies));
        each.fold(0, usize::saturating_add)
    };
    let needed = |step: &Step| {
        let own = step.work.reference_function()?.memory;
        let parts = [own, bytes(&step.inputs, INPUT_COPIES), bytes(&step.outputs, OUTPUT_COPIES)];
        Some(parts.into_iter().fold(0, usize::saturating_add))
    };
    case.steps().filter_map(needed).max().unwrap_or_default()
}

impl Trial<'_> {
    /// It gets the deadline of a compile.
    pub(super) fn announce_users_code(&self, index: usize) {
        let limit = self.activity(Some(index), Phase::Compiling).limit;
        let checking = self.activity(Some(index), Phase::Checking);
        self.bench.link.send(&Reply::Working(Activity { limit, ..checking }));
    }

    /// The step's inputs have their rightful contents, on the device and on the host.
    pub fn emit_python_reference(&self, index: usize, sink: &dyn Sink) -> Result<Conditioning> {
        let step = self.steps[index].step;
        let function = step.work.reference_function().expect("the reference is a function");
        let on_host = |ids: &[usize]| {
            Vec::from_iter(ids.iter().map(|&id| self.tensors.host(id).bytes.as_ptr() as usize))
        };
        let is_hard = matches!(self.data, DataSet::Hard(_));
        let is_solution = step.problem_set().is_some() && self.steps[index].choice.is_users();
        let on_device = step.inputs.iter().map(|&id| self.tensors.regions[id].address());
        let request = json!({
            "step": describe::step(step, &self.case.buffers)?,
            "function": describe::function(&function.code, &function.parameters),
            "stream": self.bench.device.stream(),
            "on_host": on_host(&step.inputs),
            "solution_outputs": (is_solution && !is_hard).then(|| on_host(&step.outputs)),
            "on_device": on_device.collect::<Vec<_>>(),
            "is_hard": is_hard,
            "wants_least_noise": self.steps[index].findings.borrow().wants_least_noise,
        });
        self.announce_users_code(index);
        let Answer { addresses, is_on_device, is_tolerated, notes } =
            host()?.answer("reference", &request)?;
        self.announce(Some(index), Phase::Checking);

        let memory = if is_on_device { self.bench.device } else { self.bench.host };
        let mut samples = Vec::new();
        for (output, (&id, &base)) in
            step.outputs.iter().zip(addresses.iter().flatten()).enumerate()
        {
            let desc = &self.case.buffers[id].desc;
            let all = Region { base, offset: 0, len: desc.elements() * size_of::<[f64; 2]>() };
            for first in (0..desc.elements()).step_by(PIECE) {
                PAIRS.with_borrow_mut(|pairs| {
                    let pairs = &mut pairs[..PIECE.min(desc.elements() - first)];
                    let piece = all.part(first * size_of::<[f64; 2]>(), size_of_val(pairs));
                    memory.read(piece, bytemuck::cast_slice_mut(pairs))?;
                    if !is_hard {
                        samples.extend(Findings::sample(desc, pairs));
                    }
                    let chunks = pairs.par_chunks(CHUNK).enumerate();
                    chunks.for_each(|(chunk, pairs)| {
                        emit(sink, output, first + chunk * CHUNK, pairs)
                    });
                    Ok::<_, Error>(())
                })?;
            }
        }
        host()?.answer::<()>("release_reference", &())?;
        if !is_hard {
            let mut findings = self.steps[index].findings.borrow_mut();
            let digests = step.inputs.iter().map(|&id| self.tensors.rightful(id));
            findings.notes = notes;
            findings.note_values(digests.collect(), samples);
            is_tolerated.into_iter().for_each(|verdict| findings.note_tolerance(verdict));
        }
        Ok(if addresses.is_some() { Conditioning::Good } else { Conditioning::Poor })
    }
}

/// Leaves out the elements of negative noise: a near-tie decides those.
fn emit(sink: &dyn Sink, output: usize, mut start: usize, pairs: &[[f64; 2]]) {
    let expected: Vec<_> = pairs.iter().map(|&[value, noise]| Expected { value, noise }).collect();
    for run in expected.split(|element| element.noise < 0.0) {
        if !run.is_empty() {
            sink.emit(output, start, run);
        }
        start += run.len() + 1;
    }
}
