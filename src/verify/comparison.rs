//! Compares outputs with a reference, element by element and in the norm. The first bound alone
//! would admit hidden TF32, the second alone one wrong element.

use std::sync::Mutex;

use rayon::prelude::*;

use super::bounds::{Bounds, Rule};
use super::method::Widening;
use crate::backends::Method;
use crate::ops::{Expected, Sink};
use crate::record::Accuracy;
use crate::tensor::HostTensor;

/// Elements decoded at a time.
const PIECE: usize = 512;

pub struct Comparison<'a> {
    outputs: Vec<Output<'a>>,
    share: f64,
}

pub struct Verdict {
    /// What is wrong with the first output that is.
    pub fault: Option<String>,
    pub accuracy: Accuracy,
    /// Outputs that were all zeros would have passed too.
    pub vacuous: bool,
}

struct Output<'a> {
    name: &'a str,
    tensor: &'a HostTensor,
    bounds: Bounds,
    widening: Option<Widening>,
    tally: Mutex<Tally>,
}

#[derive(Clone, Copy)]
struct Mismatch {
    position: usize,
    got: f64,
    expected: f64,
    bound: f64,
}

#[derive(Default)]
struct Tally {
    compared: usize,
    differing: usize,
    first: Option<Mismatch>,
    /// Elements that are rightly NaN or infinite.
    specials: usize,
    error_squares: f64,
    value_squares: f64,
    typical_squares: f64,
    widest_bound: f64,
    worst_share: f64,
    zero_fails: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(
        outputs: impl IntoIterator<Item = (&'a str, &'a HostTensor)>,
        rule: Rule,
        share: f64,
    ) -> Self {
        let output = |(name, tensor): (&'a str, &'a HostTensor)| Output {
            name,
            tensor,
            bounds: Bounds::new(rule, tensor.desc.dtype),
            widening: None,
            tally: Mutex::default(),
        };
        Self { outputs: outputs.into_iter().map(output).collect(), share }
    }

    /// Allows for the error of the method that computed the outputs, as sums of so many terms.
    pub fn allowing(mut self, method: Method, terms: f64) -> Self {
        for output in &mut self.outputs {
            output.widening = Widening::of(method, terms, output.tensor);
        }
        self
    }

    pub fn verdict(self) -> Verdict {
        let mut verdict = Verdict {
            fault: None,
            accuracy: Accuracy { checked: 1.0, ..Accuracy::default() },
            vacuous: true,
        };
        let mut any_compared = false;
        for output in &self.outputs {
            let tally = output.tally.lock().unwrap();
            let accuracy = tally.accuracy(output.tensor.desc.elements());
            verdict.accuracy = Accuracy {
                relative: verdict.accuracy.relative.max(accuracy.relative),
                of_bound: verdict.accuracy.of_bound.max(accuracy.of_bound),
                checked: verdict.accuracy.checked.min(accuracy.checked),
            };
            verdict.fault = verdict.fault.or_else(|| output.fault(&tally));
            verdict.vacuous &=
                !tally.zero_fails && tally.value_squares.sqrt() <= tally.norm_bound();
            any_compared |= tally.compared > 0;
        }
        verdict.vacuous &= any_compared;
        verdict
    }
}

impl Sink for Comparison<'_> {
    fn emit(&self, output: usize, start: usize, expected: &[Expected]) {
        // An op may compute optional outputs that the step does not name.
        let Some(output) = self.outputs.get(output) else { return };
        let (mut tally, mut got) = (Tally::default(), [0.0; PIECE]);
        for (piece, first) in expected.chunks(PIECE).zip((start..).step_by(PIECE)) {
            output.tensor.read(first, &mut got[..piece.len()]);
            for ((&expected, &got), position) in piece.iter().zip(&got).zip(first..) {
                let expected = output.widening.map_or(expected, |by| by.apply(expected));
                tally.add(&output.bounds, position, got, expected);
            }
        }
        output.tally.lock().unwrap().merge(&tally);
    }

    fn result(&self, output: usize) -> Option<&HostTensor> {
        self.outputs.get(output).map(|output| output.tensor)
    }

    fn share(&self) -> f64 {
        self.share
    }
}

impl Output<'_> {
    fn fault(&self, tally: &Tally) -> Option<String> {
        let (name, desc) = (self.name, &self.tensor.desc);
        if let Some(Mismatch { position, got, expected, bound }) = tally.first {
            let hint = if got.is_nan() { " (what is never written reads as NaN)" } else { "" };
            return Some(format!(
                "{name}{:?}: got {}{hint}, expected {}, bound {bound:.1e}; {} of {} elements differ",
                desc.index_of(position),
                number(got),
                number(expected),
                tally.differing,
                tally.compared,
            ));
        }
        if tally.error_squares.sqrt() > tally.norm_bound() {
            let norm = tally.value_squares.sqrt();
            return Some(format!(
                "{name}: the relative error of the whole is {:.1e}, bound {:.1e}, though no one element is \
                 past its bound; is something computed in less precision than asked for?",
                tally.error_squares.sqrt() / norm,
                tally.norm_bound() / norm,
            ));
        }
        let sampled = tally.compared < desc.elements() && tally.specials == 0;
        let position = sampled.then(|| first_non_finite(self.tensor)).flatten()?;
        Some(format!(
            "{name}{:?} is not finite, unlike every value in the checked sample",
            desc.index_of(position)
        ))
    }
}

impl Tally {
    #[inline]
    fn add(&mut self, bounds: &Bounds, position: usize, got: f64, expected: Expected) {
        let allowance = bounds.allowance(got, expected);
        let (target, bound) = (allowance.target, allowance.element);
        let error = (got - target).abs();
        self.compared += 1;
        let passes = if error.is_finite() && bound.is_finite() {
            self.error_squares += error * error;
            self.value_squares += target * target;
            self.typical_squares += allowance.typical * allowance.typical;
            self.zero_fails |= target.abs() > bound;
            if bound > self.widest_bound {
                self.widest_bound = bound;
            }
            // The nearest value is all that an exact element may be, so it uses up no margin.
            if error > self.worst_share * bound && error != bound {
                self.worst_share = (error / bound).min(f64::MAX);
            }
            error <= bound
        } else {
            self.specials += 1;
            self.zero_fails = true;
            bounds.admits_special(got, allowance)
        };
        if !passes {
            self.differing += 1;
            self.first.get_or_insert(Mismatch { position, got, expected: target, bound });
        }
    }

    fn merge(&mut self, other: &Self) {
        self.compared += other.compared;
        self.differing += other.differing;
        self.specials += other.specials;
        self.first =
            self.first.into_iter().chain(other.first).min_by_key(|mismatch| mismatch.position);
        self.error_squares += other.error_squares;
        self.value_squares += other.value_squares;
        self.typical_squares += other.typical_squares;
        self.widest_bound = self.widest_bound.max(other.widest_bound);
        self.worst_share = self.worst_share.max(other.worst_share);
        self.zero_fails |= other.zero_fails;
    }

    /// One element's whole bound is added, because among a few elements errors do not average out.
    fn norm_bound(&self) -> f64 {
        self.typical_squares.sqrt() + self.widest_bound
    }

    fn accuracy(&self, elements: usize) -> Accuracy {
        // JSON has no infinity or NaN.
        let ratio =
            |part: f64, whole: f64| if part == 0.0 { 0.0 } else { (part / whole).min(f64::MAX) };
        let error = self.error_squares.sqrt();
        let of_bound = self.worst_share.max(ratio(error, self.norm_bound()));
        Accuracy {
            relative: ratio(error, self.value_squares.sqrt()),
            of_bound: if self.differing > 0 && of_bound <= 1.0 { f64::MAX } else { of_bound },
            checked: if elements == 0 { 1.0 } else { self.compared as f64 / elements as f64 },
        }
    }
}

fn first_non_finite(tensor: &HostTensor) -> Option<usize> {
    let elements = tensor.desc.elements();
    (0..elements.div_ceil(PIECE)).into_par_iter().find_map_first(|piece| {
        let (start, mut values) = (piece * PIECE, [0.0; PIECE]);
        tensor.read(start, &mut values[..PIECE.min(elements - start)]);
        values.iter().position(|value| !value.is_finite()).map(|found| start + found)
    })
}

fn number(value: f64) -> String {
    if value.fract() == 0.0 && value.abs() < 1e15 {
        format!("{value}")
    } else if (1e-3..1e6).contains(&value.abs()) {
        format!("{value:.7}")
    } else {
        format!("{value:.6e}")
    }
}

#[cfg(test)]
mod tests;
