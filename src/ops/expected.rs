//! What a reference tells the checker.

use rayon::prelude::*;

use crate::tensor::{HostTensor, random_bits};

/// Elements that a reference computes at a time: enough to hide a task's cost, and within L2.
pub const CHUNK: usize = 1 << 13;

/// One element of an output.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Expected {
    /// The true value, before rounding to the output's type.
    pub value: f64,
    /// A generous estimate of the root-mean-square error that a correct implementation has made
    /// before that rounding, derived from its working type and number of terms. The checker allows
    /// eight times this in one element, and once this in the norm. At 0 it demands the nearest value.
    pub noise: f64,
}

impl Expected {
    /// For an element that is copied, chosen or counted.
    pub fn exact(value: f64) -> Self {
        Self { value, noise: 0.0 }
    }
}

/// Takes a reference's results piece by piece, from any thread and in any order, so that no output
/// is ever held whole in f64.
pub trait Sink: Sync {
    /// Gives elements of one output from row-major position `start` on. None may be given twice.
    fn emit(&self, output: usize, start: usize, expected: &[Expected]);

    /// The share of the elements that there is time for. Below 1, a costly reference gives the edges
    /// and a seeded sample of about that share; the others ignore it.
    fn share(&self) -> f64 {
        1.0
    }

    /// The output under test, if there is one. Where rounding may decide a choice either way, a
    /// reference follows the choice that this shows.
    fn result(&self, _output: usize) -> Option<&HostTensor> {
        None
    }
}

/// Whether a costly reference's task is among the seeded sample of about this `share` of them.
pub fn is_sampled(task: usize, share: f64) -> bool {
    random_bits(0, task as u64) as f64 <= share * u64::MAX as f64
}

/// Whether a task lies on an edge, which a sample always keeps.
pub fn at_end(index: usize, count: usize) -> bool {
    index == 0 || index + 1 == count
}

/// Gives all `count` elements of an output, on all cores. `compute(start, chunk)` fills one chunk.
pub fn stream(
    sink: &dyn Sink,
    output: usize,
    count: usize,
    compute: impl Fn(usize, &mut [Expected]) + Sync,
) {
    (0..count).into_par_iter().step_by(CHUNK).for_each_init(Vec::new, |chunk, start| {
        chunk.resize(CHUNK.min(count - start), Expected::default());
        compute(start, chunk);
        sink.emit(output, start, chunk);
    });
}
