//! A seeded mask. A library with a generator of its own draws another, and says so.

use super::Operand;

/// out = x / (1 − ratio) where an element is kept, and else 0. The element at a row-major position
/// is kept if the upper half of `tensor::random_bits(seed, position)` reaches the threshold.
#[derive(Clone, Debug)]
pub struct Dropout {
    pub x: Operand,
    pub out: Operand,
    /// Of bool, with the strides of `out`.
    pub mask: Option<Operand>,
    pub ratio: f64,
    pub seed: u64,
}

impl Dropout {
    pub fn threshold(&self) -> u32 {
        (self.ratio * (1u64 << 32) as f64) as u32
    }

    pub fn factor(&self) -> f64 {
        1.0 / (1.0 - self.ratio)
    }
}
