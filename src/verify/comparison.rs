//! Compares outputs with a reference, element by element and in the norm. The first bound alone
//! would admit hidden TF32, the second alone one wrong element.

use std::sync::Mutex;

use rayon::prelude::*;

use super::Poison;
use super::bounds::{Bounds, Rule};
use super::method::Widening;
use super::truncation::{Grid, Shrinkage};
use crate::backends::Method;
use crate::kernel::Shortcut;
use crate::ops::{Expected, Settings, Sink};
use crate::record::Accuracy;
use crate::tensor::HostTensor;

/// Elements decoded at a time.
const PIECE: usize = 512;

pub struct Comparison<'a> {
    outputs: Vec<Output<'a>>,
    settings: Settings,
}

pub struct Verdict {
    /// What is wrong with the first output that is.
    pub fault: Option<String>,
    /// Where an output has a number though NaN was expected. That is not counted as a fault.
    pub dropped_nan: Option<String>,
    pub accuracy: Accuracy,
    /// Outputs that were all zeros would have passed too.
    pub vacuous: bool,
}

struct Output<'a> {
    name: &'a str,
    tensor: &'a HostTensor,
    bounds: Bounds,
    widening: Option<Widening>,
    /// Present if it may be truncated.
    truncates_to: Option<Grid>,
    /// Present if truncation is looked for.
    rounds_to: Option<Grid>,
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
    shrinkage: Shrinkage,
    first_dropped_nan: Option<usize>,
    /// What is wrong with an output of integers that were compared as such.
    of_wholes: Option<String>,
}

impl<'a> Comparison<'a> {
    pub fn new(
        outputs: impl IntoIterator<Item = (&'a str, &'a HostTensor)>,
        rule: Rule,
        settings: Settings,
    ) -> Self {
        let output = |(name, tensor): (&'a str, &'a HostTensor)| Output {
            name,
            tensor,
            bounds: Bounds::new(rule, tensor.desc.dtype),
            widening: None,
            truncates_to: None,
            rounds_to: None,
            tally: Mutex::default(),
        };
        Self { outputs: outputs.into_iter().map(output).collect(), settings }
    }

    /// Allows for the error of the method that computed the outputs, as sums of so many terms.
    pub fn allowing(mut self, method: Method, terms: f64) -> Self {
        for output in &mut self.outputs {
            output.widening =
                Widening::of(method, terms, output.tensor, output.tensor.desc.dtype.working());
        }
        self
    }

    /// Looks for truncation in outputs of 16 bits or fewer. In wider ones, the noise would hide it.
    pub fn seeking_truncation(mut self) -> Self {
        for output in self.outputs.iter_mut().filter(|output| output.bounds.is_derived()) {
            let dtype = output.tensor.desc.dtype;
            output.rounds_to = Grid::of(dtype).filter(|_| dtype.size() <= 2);
        }
        self
    }

    /// Allows for those of a kernel's shortcuts that [`Settings`] does not cover.
    pub fn admitting(mut self, shortcuts: &[Shortcut]) -> Self {
        let transforms =
            [(Shortcut::Winograd, Method::Winograd { tile: 6 }), (Shortcut::Fft, Method::Fft)];
        let transform = transforms.into_iter().find(|(shortcut, _)| shortcuts.contains(shortcut));
        for output in &mut self.outputs {
            let dtype = output.tensor.desc.dtype;
            if shortcuts.contains(&Shortcut::Truncation) {
                output.truncates_to = Grid::of(dtype);
                output.rounds_to = None;
            }
            if let Some((_, method)) = transform {
                // A kernel keeps its transformed tiles in the tensors' own type.
                output.widening = Widening::of(method, 0.0, output.tensor, dtype);
            }
        }
        self
    }

    pub fn verdict(self) -> Verdict {
        let mut verdict = Verdict {
            fault: None,
            dropped_nan: None,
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
            verdict.dropped_nan = verdict.dropped_nan.or_else(|| {
                let index = output.tensor.desc.index_of(tally.first_dropped_nan?);
                Some(format!("{}{index:?}: got a number, expected NaN", output.name))
            });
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
        let mut tally = Tally::default();
        let mut got = [0.0; PIECE];
        for (piece, first) in expected.chunks(PIECE).zip((start..).step_by(PIECE)) {
            output.tensor.read(first, &mut got[..piece.len()]);
            for ((&expected, &got), position) in piece.iter().zip(&got).zip(first..) {
                let expected = output.widening.map_or(expected, |by| by.apply(expected));
                tally.add(output, position, got, expected);
            }
        }
        output.tally.lock().unwrap().merge(&tally);
    }

    fn result(&self, output: usize) -> Option<&HostTensor> {
        self.outputs.get(output).map(|output| output.tensor)
    }

    fn emit_wholes(&self, index: usize, wholes: &[i64]) {
        let rounded: Vec<_> = wholes.iter().map(|&whole| Expected::exact(whole as f64)).collect();
        self.emit(index, 0, &rounded);
        let is_exact =
            |output: &&Output| output.bounds.is_derived() && !output.tensor.desc.dtype.is_float();
        let Some(output) = self.outputs.get(index).filter(is_exact) else { return };
        let got = output.tensor.wholes(&output.tensor.desc);
        let mut differing = (0..got.len()).filter(|&at| got[at] != wholes[at]);
        let Some(first) = differing.next() else { return };
        let mut tally = output.tally.lock().unwrap();
        tally.differing = 1 + differing.count();
        tally.of_wholes = Some(format!(
            "{}{:?}: got {}, expected {}; {} of {} elements differ",
            output.name,
            output.tensor.desc.index_of(first),
            got[first],
            wholes[first],
            tally.differing,
            got.len(),
        ));
    }

    fn settings(&self) -> Settings {
        self.settings
    }
}

impl Output<'_> {
    fn fault(&self, tally: &Tally) -> Option<String> {
        let name = self.name;
        let desc = &self.tensor.desc;
        if tally.of_wholes.is_some() {
            return tally.of_wholes.clone();
        }
        if let Some(Mismatch { position, got, expected, bound }) = tally.first {
            let first_byte = desc.offset_of(position) * desc.dtype.bits() / 8;
            let stored = &self.tensor.bytes[first_byte..][..desc.dtype.size()];
            let is_poison = stored.iter().all(|&byte| byte == Poison::First.byte(desc.dtype));
            let hint = if got.is_nan() && is_poison {
                " (what is never written reads as NaN)"
            } else {
                ""
            };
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
            let digits = if tally.error_squares.sqrt() < 1.1 * tally.norm_bound() { 3 } else { 1 };
            return Some(format!(
                "{name}: the relative error of the whole is {:.digits$e}, bound {:.digits$e}, though no one element is \
                 past its bound; is something computed in less precision than asked for?",
                tally.error_squares.sqrt() / norm,
                tally.norm_bound() / norm,
            ));
        }
        if let Some(loss) = self.rounds_to.and_then(|grid| tally.shrinkage.unexplained(grid)) {
            return Some(format!(
                "{name}: its elements are too small by {loss:.2} roundoffs of {} on average, though \
                 each is within its bound: they are rounded towards zero, or a factor is slightly off",
                desc.dtype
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
    fn add(&mut self, output: &Output, position: usize, mut got: f64, expected: Expected) {
        let bounds = &output.bounds;
        if output.truncates_to.is_some_and(|grid| got == grid.truncated(expected.value)) {
            got = output.tensor.desc.dtype.round(expected.value);
        }
        let allowance = bounds.allowance(got, expected);
        let target = allowance.target;
        let bound = allowance.element;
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
            if let Some(grid) = output.rounds_to {
                self.shrinkage.add(grid, got, Expected { value: target, ..expected });
            }
            error <= bound
        } else {
            self.specials += 1;
            self.zero_fails = true;
            let drops_nan = target.is_nan() && !got.is_nan() && output.tensor.desc.dtype.is_float();
            if drops_nan {
                self.first_dropped_nan.get_or_insert(position);
            }
            drops_nan || bounds.admits_special(got, allowance)
        };
        if !passes {
            self.differing += 1;
            if !error.is_finite() {
                self.error_squares = f64::INFINITY;
            }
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
        self.shrinkage.merge(&other.shrinkage);
        self.first_dropped_nan =
            self.first_dropped_nan.into_iter().chain(other.first_dropped_nan).min();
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
        let start = piece * PIECE;
        let mut values = [0.0; PIECE];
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
