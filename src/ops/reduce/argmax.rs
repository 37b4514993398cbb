//! out = the position of the largest element along one axis.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Reduction, kernel, reference, through_reduction};
use crate::kernel::{Kernels, Limits};
use crate::ops::{Data, Input, Op, OpError, Port, Role, Sink, checks, defaults};
use crate::primitive::{Operand, Primitive, ReduceFunction};
use crate::tensor::{DType, TensorDesc};

/// The position of the largest element along one axis. NaN counts as the largest.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Argmax {
    /// Of any type.
    x: Input,
    /// Negative axes count from the end.
    #[serde(default)]
    axis: i64,
    /// Whether the axis stays, with size 1.
    #[serde(default = "defaults::yes")]
    keepdims: bool,
    /// Whether a tie goes to the last position, and not to the first.
    #[serde(default)]
    select_last_index: bool,
    /// An integer type that holds every position; i64 by default.
    out_dtype: Option<DType>,
}

impl Argmax {
    fn reduction(&self) -> Result<Reduction<'_>, OpError> {
        let function = ReduceFunction::ArgMax { last: self.select_last_index };
        let axes = vec![checks::axis("axis", self.axis, &self.x)?];
        Ok(Reduction { function, x: &self.x, axes, keepdims: self.keepdims })
    }
}

impl Op for Argmax {
    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let reduction = self.reduction()?;
        let dtype = self.out_dtype.unwrap_or(DType::I64);
        let Some(last) = self.x.shape[reduction.axes[0]].checked_sub(1) else {
            let cause = format!("axis {} of {:?} is empty", self.axis, self.x.shape);
            return Err(OpError::new("axis", cause, "give it at least one element"));
        };
        if dtype.is_float() || dtype.range().1 < last as f64 {
            let cause = format!("{dtype} cannot hold the positions from 0 to {last}");
            return Err(OpError::new("out_dtype", cause, "use an integer type such as i64"));
        }
        Ok(vec![reduction.output(dtype)])
    }

    through_reduction!();
}
