//! out = the elements of x, in the same row-major order, with another shape.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{Kernels, Limits};
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, copy, stream};
use crate::ops::{HardSet, hard};
use crate::primitive::{Operand, Primitive, StridedCopy};
use crate::tensor::TensorDesc;

/// The same elements, in the same row-major order, with another shape.
///
/// When `x` is packed in that order, the output is a view of its memory and takes no time. Otherwise,
/// as for an image in `nhwc`, it is a copy.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reshape {
    /// Of any type.
    x: Input,
    /// The new shape. One size may be -1, for whatever is left; 0 keeps the size that `x` has there.
    shape: Vec<i64>,
    /// Whether 0 in `shape` means a size of 0.
    #[serde(default)]
    allowzero: bool,
}

impl Reshape {
    /// `None` for the size that is to be inferred.
    fn size(&self, axis: usize) -> Result<Option<usize>, OpError> {
        match self.shape[axis] {
            -1 => Ok(None),
            0 if !self.allowzero => {
                self.x.shape.get(axis).map(|&size| Some(size)).ok_or_else(|| {
                    let cause =
                        format!("0 keeps a size, but {:?} has no axis {axis}", self.x.shape);
                    OpError::new("shape", cause, "for a size of 0, add allowzero: true")
                })
            }
            size => usize::try_from(size).map(Some).map_err(|_| {
                OpError::new("shape", format!("{size} is no size"), "use -1 for whatever is left")
            }),
        }
    }

    fn lowered(&self, out: &[Operand]) -> StridedCopy {
        let to = out[0].viewed_as(TensorDesc::packed(self.x.dtype, &self.x.shape));
        StridedCopy { from: self.x.operand().clone(), to }
    }
}

impl Op for Reshape {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Data, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let sizes = (0..self.shape.len()).map(|axis| self.size(axis));
        let sizes = sizes.collect::<Result<Vec<_>, _>>()?;
        let known = sizes.iter().flatten().fold(1usize, |count, &size| count.saturating_mul(size));
        let unknown = sizes.iter().filter(|size| size.is_none()).count();
        if unknown > 1 || (unknown == 1 && known == 0) {
            let cause = format!("{:?} does not decide what -1 stands for", self.shape);
            return Err(OpError::new("shape", cause, "use -1 once, and not beside a size of 0"));
        }
        let count = self.x.elements();
        let shape: Vec<_> =
            sizes.iter().map(|size| size.unwrap_or_else(|| count / known)).collect();
        let out = TensorDesc::packed(self.x.dtype, &shape);
        if out.elements() != count {
            let cause =
                format!("the {count} elements of {:?} do not fill {:?}", self.x.shape, self.shape);
            return Err(OpError::new(
                "shape",
                cause,
                format!("make the sizes multiply to {count}"),
            ));
        }
        Ok(vec![out])
    }

    fn flops(&self) -> u64 {
        0
    }

    fn is_view(&self) -> bool {
        self.x.is_packed()
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, _out: &[Operand], sink: &dyn Sink) {
        stream(sink, 0, self.x.elements(), |start, expected| {
            let values = data.values(self.x.operand(), start, expected.len());
            expected.iter_mut().zip(values).for_each(|(out, x)| *out = Expected::exact(x));
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        copy::kernel(&self.lowered(out), limits).into()
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Copy(self.lowered(out)))
    }
}
