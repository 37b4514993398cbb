//! What a step's reference function shows on ordinary data, besides the right values.

use crate::ops::Expected;
use crate::record::SetVerdict;
use crate::tensor::TensorDesc;
use crate::worker::trial::Trial;

/// Of each output, so many elements are kept to be compared with those on other data.
const MOST_KEPT: usize = 1 << 16;
/// A value has followed its input if it has moved by so many times its noise.
const CLEAR_MOVE: f64 = 6.0;

#[derive(Default)]
pub struct Findings {
    /// The digests of the first inputs, and a sample of the outputs on them.
    first: Option<(Vec<u64>, Vec<Expected>)>,
    /// `None` until there have been other inputs.
    follows_input: Option<bool>,
    /// Whether the problem set's own rule has passed every launch.
    is_tolerated: Option<bool>,
    /// The next run is to give the least noise that a sound kernel may have, which needs no derivation.
    pub wants_least_noise: bool,
    /// A launch has not passed under that noise.
    pub needs_more_noise: bool,
    /// On how the function's parameters were filled.
    pub notes: Vec<String>,
}

impl Findings {
    /// Some of a piece of an output, which is pairs of value and noise.
    pub fn sample(output: &TensorDesc, pairs: &[[f64; 2]]) -> impl Iterator<Item = Expected> {
        let roundoff = output.dtype.roundoff();
        pairs.iter().step_by((output.elements() / MOST_KEPT) | 1).map(move |&[value, noise]| {
            Expected { value, noise: noise.max(0.0) + roundoff * value.abs() / CLEAR_MOVE }
        })
    }

    pub fn note_values(&mut self, digests: Vec<u64>, samples: Vec<Expected>) {
        let Some((first_digests, first)) = &self.first else {
            self.first = Some((digests, samples));
            return;
        };
        if *first_digests != digests && !first.is_empty() {
            let mut pairs = first.iter().zip(&samples);
            let has_moved = pairs.any(|(a, b)| (a.value - b.value).abs() > CLEAR_MOVE * a.noise);
            *self.follows_input.get_or_insert(false) |= has_moved;
        }
    }

    /// Whether only the values matter from now on.
    pub fn are_complete(&self) -> bool {
        self.follows_input == Some(true) && self.is_tolerated.is_none()
    }

    pub fn note_tolerance(&mut self, is_tolerated: bool) {
        *self.is_tolerated.get_or_insert(true) &= is_tolerated;
    }
}

impl Trial<'_> {
    pub fn record_findings(&mut self) {
        for index in 0..self.steps.len() {
            let step = self.steps[index].step;
            let Findings { follows_input, is_tolerated, notes, .. } =
                self.steps[index].findings.take();
            notes.into_iter().for_each(|note| self.warn(note));
            let verdict = step.problem_set().zip(is_tolerated);
            self.record.steps[index].set_verdict =
                verdict.map(|(set, passes)| SetVerdict { set: set.title().into(), passes });
            if follows_input == Some(false) {
                self.warn(format!(
                    "the output of step `{}` ignores its input, so a constant would have passed on \
                     ordinary data",
                    step.name
                ));
            }
        }
    }
}
