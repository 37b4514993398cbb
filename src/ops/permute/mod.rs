//! out[i₀, i₁, …] = x[j₀, j₁, …] where j[axes[d]] = i[d]

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, copy, elementwise};
use crate::kernel::{Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::{Operand, Primitive, StridedCopy};
use crate::tensor::TensorDesc;

/// A packed copy with the axes in another order.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Permute {
    /// Of any type.
    x: Input,
    /// For each axis of the output, the axis of `x` that it is: `[1, 0]` transposes a matrix.
    axes: Vec<i64>,
}

impl Permute {
    fn view(&self) -> Result<TensorDesc, OpError> {
        let axes = self.axes.iter().map(|&axis| checks::axis("axes", axis, &self.x));
        let axes = axes.collect::<Result<Vec<_>, _>>()?;
        let all = 0..self.x.rank();
        if axes.len() != all.len() || !all.clone().all(|axis| axes.contains(&axis)) {
            let cause =
                format!("{:?} is not an order of the axes of {:?}", self.axes, self.x.shape);
            let remedy = format!("name each axis once, as in {:?}", all.rev().collect::<Vec<_>>());
            return Err(OpError::new("axes", cause, remedy));
        }
        Ok(self.x.permuted(&axes))
    }

    fn lowered(&self, out: &[Operand]) -> StridedCopy {
        let from = self.x.operand().viewed_as(self.view().expect("the axes were checked"));
        StridedCopy { from, to: out[0].clone() }
    }
}

impl Op for Permute {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Data, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        Ok(vec![TensorDesc::packed(self.x.dtype, &self.view()?.shape)])
    }

    fn flops(&self) -> u64 {
        0
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let from = self.lowered(out).from;
        elementwise::reference(data, [&from], &out[0], sink, |[x]| Expected::exact(x));
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        copy::kernel(&self.lowered(out), limits).into()
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Copy(self.lowered(out)))
    }
}
