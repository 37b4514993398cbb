//! What the checker grants to a library's method beyond an op's definition.

use std::sync::Mutex;

use rayon::prelude::*;

use crate::backends::Method;
use crate::ops::{Data, Expected, Sink, stream};
use crate::primitive::Dropout;
use crate::tensor::{DType, HostTensor};

/// Elements decoded at a time.
const PIECE: usize = 1 << 13;
/// How many standard deviations the number of kept elements may be off.
const DEVIATIONS: f64 = 6.0;
/// No method may be off by more than this share of a typical output, however long its sums are.
const MOST_SMEARED: f64 = 1.0 / 64.0;

/// A transform magnifies the rounding errors of the sums, and smears those of large elements over
/// small ones.
#[derive(Clone, Copy)]
pub struct Widening {
    factor: f64,
    smeared: f64,
}

impl Widening {
    /// The level of the smear comes from the output itself. A fault can raise it only by a small
    /// share of its own size, and so cannot hide behind it.
    ///
    /// Each output is a sum of `terms` products. Winograd's tiles magnify a rounding by up to 1.7, 31
    /// and 55,000, as `winograd_tests` derives, but sum over channels alone and so round less often.
    pub fn of(method: Method, terms: f64, output: &HostTensor) -> Option<Self> {
        let (factor, roundings) = match method {
            Method::Direct | Method::OwnMask => return None,
            Method::Fft => (4.0, 4.0),
            Method::Winograd { tile: ..=4 } => (2.0, 2.0),
            Method::Winograd { tile: ..=6 } => (16.0, 16.0),
            // Only true f32 survives such a gain, so what the noise grants to tensor cores is not
            // magnified. The transforms round as often for few channels as for many.
            Method::Winograd { .. } => (1.0, 2048.0 * (32.0 + terms.sqrt())),
        };
        let share = (roundings * output.desc.dtype.working().roundoff()).min(MOST_SMEARED);
        Some(Self { factor, smeared: share * root_mean_square(output) })
    }

    #[inline]
    pub fn apply(self, expected: Expected) -> Expected {
        Expected { noise: self.factor * expected.noise + self.smeared, ..expected }
    }
}

fn root_mean_square(tensor: &HostTensor) -> f64 {
    let elements = tensor.desc.elements();
    let squares = (0..elements).into_par_iter().step_by(PIECE).map(|start| {
        let values = piece(tensor, start, PIECE.min(elements - start));
        values.iter().map(|value| value * value).filter(|square| square.is_finite()).sum::<f64>()
    });
    (squares.sum::<f64>() / elements.max(1) as f64).sqrt()
}

fn piece(tensor: &HostTensor, start: usize, count: usize) -> Vec<f64> {
    let mut values = vec![0.0; count];
    tensor.read(start, &mut values);
    values
}

/// Gives the reference for the mask that `out` shows, and says what is wrong with that mask.
pub fn judge_own_mask(
    dropout: &Dropout,
    data: &Data,
    out: &HostTensor,
    sink: &dyn Sink,
) -> Option<String> {
    let factor = dropout.factor();
    // Libraries take the ratio in f32, and its rounding grows in 1 − ratio.
    let roundoff = DType::F32.roundoff();
    let counts = Mutex::new([0usize; 2]);
    stream(sink, 0, out.desc.elements(), |start, expected| {
        let x = data.values(&dropout.x, start, expected.len());
        let (mut drawn, mut kept) = (0, 0);
        for ((got, x), expected) in piece(out, start, x.len()).into_iter().zip(x).zip(expected) {
            let value = if got == 0.0 { 0.0 } else { x * factor };
            *expected = Expected { value, noise: roundoff * value.abs() * (2.0 + factor) };
            // Only an input that is finite and not 0 shows whether it was kept.
            let shows = x != 0.0 && x.is_finite();
            drawn += usize::from(shows);
            kept += usize::from(shows && got != 0.0);
        }
        let mut counts = counts.lock().unwrap();
        *counts = [counts[0] + drawn, counts[1] + kept];
    });
    let [drawn, kept] = counts.into_inner().unwrap().map(|count| count as f64);
    let mean = drawn * (1.0 - dropout.ratio);
    let deviation = (mean * dropout.ratio).sqrt();
    // A few elements more cover rare events, whose counts are far from normal.
    let slack = if deviation > 0.0 { DEVIATIONS * deviation + 3.0 } else { 0.0 };
    ((kept - mean).abs() > slack)
        .then(|| format!("it kept {kept} of {drawn} elements, expected {mean:.0} ± {slack:.0}"))
}

#[cfg(test)]
mod tests;
#[cfg(test)]
mod winograd_tests;
