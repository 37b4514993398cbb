//! One value for all the elements along some axes.

use super::Operand;

/// Arithmetic is in the working type of `x`; integers wrap. `x` may be empty when `out` is not.
#[derive(Clone, Debug)]
pub struct Reduce {
    pub function: ReduceFunction,
    pub x: Operand,
    /// Viewed with the rank of `x`, and size 1 along `axes`.
    pub out: Operand,
    /// In ascending order.
    pub axes: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReduceFunction {
    /// NaN if any element is NaN, as are `Max` and `Amax`.
    Min,
    Max,
    Sum,
    /// Integers round toward zero.
    Mean,
    /// The largest absolute value.
    Amax,
    /// The position along one axis of the first or the last largest element. NaN is the largest.
    ArgMax {
        last: bool,
    },
}

impl Reduce {
    pub fn kept_axes(&self) -> Vec<usize> {
        (0..self.x.desc.rank()).filter(|axis| !self.axes.contains(axis)).collect()
    }

    /// How many elements make one result.
    pub fn terms(&self) -> usize {
        self.x.desc.permuted(&self.axes).elements()
    }

    /// The result of no terms, where that is not a mean.
    pub fn identity(&self) -> f64 {
        let dtype = self.x.desc.dtype;
        let (lowest, highest) =
            if dtype.is_float() { (f64::NEG_INFINITY, f64::INFINITY) } else { dtype.range() };
        match self.function {
            ReduceFunction::Min => highest,
            ReduceFunction::Max | ReduceFunction::ArgMax { .. } => lowest,
            _ => 0.0,
        }
    }
}
