//! out = a where the condition holds, and else b.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{Kernels, Limits};
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, elementwise};
use crate::ops::{HardSet, hard};
use crate::primitive::{Map, MapFunction, Operand, Primitive};
use crate::tensor::{DType, TensorDesc, broadcast_shapes};

/// The element of `a` where a condition holds, and else that of `b`: NumPy's `where`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Select {
    /// Of any type.
    a: Input,
    /// A number, or a tensor of the same type.
    b: Input,
    /// Of bool. The three shapes broadcast as in NumPy.
    condition: Input,
}

impl Select {
    fn lowered(&self, out: &[Operand]) -> Map {
        super::lowered(MapFunction::Select, &[&self.a, &self.b, &self.condition], out)
    }
}

impl Op for Select {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![
            Port::new("a", Role::Elementwise, &mut self.a),
            Port::new("b", Role::Elementwise, &mut self.b),
            Port::new("condition", Role::Fixed(DType::Bool), &mut self.condition),
        ]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        if self.a.is_number() && self.b.is_number() {
            let remedy = "make one of them a tensor, which gives the output its type";
            return Err(OpError::new("a", "a and b are both numbers", remedy));
        }
        let like = elementwise::output(&[("a", &self.a), ("b", &self.b)])?;
        if self.condition.dtype != DType::Bool {
            let cause = format!("condition is {}", self.condition.dtype);
            return Err(OpError::new("condition", cause, "make it bool, with `compare` or `cast`"));
        }
        let shape = broadcast_shapes(&like.shape, &self.condition.shape).ok_or_else(|| {
            let condition = &self.condition.shape;
            let cause = format!("condition is {condition:?}, but a and b give {:?}", like.shape);
            let remedy = "counted from the last axis, sizes must be the same or 1";
            OpError::new("condition", cause, remedy)
        })?;
        Ok(vec![if shape == like.shape { like } else { TensorDesc::packed(like.dtype, &shape) }])
    }

    fn flops(&self) -> u64 {
        0
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let mut sets = hard::all_wide([self.a.operand(), self.b.operand()]);
        sets.extend(hard::nans(self.a.operand(), 1));
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let inputs = [&self.a, &self.b, &self.condition].map(Input::operand);
        elementwise::reference(data, inputs, &out[0], sink, |[a, b, condition]| {
            Expected::exact(out[0].desc.dtype.round(if condition == 0.0 { b } else { a }))
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        super::kernels(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Map(self.lowered(out)))
    }
}
