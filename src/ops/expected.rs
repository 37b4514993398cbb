//! What a reference tells the checker.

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
}
