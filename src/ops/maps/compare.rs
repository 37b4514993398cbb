//! out = min(max(x, min), max), and out = a < b with its five relatives.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{Kernels, Limits};
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, elementwise};
use crate::ops::{HardSet, hard};
use crate::primitive::{Comparison, Map, MapFunction, Operand, Primitive};
use crate::tensor::{DType, Fill, TensorDesc};

/// Each element held between two bounds: min(max(x, min), max). NaN is passed on.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Clip {
    /// Of any type.
    x: Input,
    /// The lower bound: a number, or a tensor of the same type that broadcasts.
    min: Option<Input>,
    /// The upper bound, likewise. It wins where it is below `min`.
    max: Option<Input>,
}

impl Clip {
    fn inputs(&self) -> Vec<(&'static str, &Input)> {
        let all = [("x", Some(&self.x)), ("min", self.min.as_ref()), ("max", self.max.as_ref())];
        all.into_iter().filter_map(|(key, input)| Some((key, input?))).collect()
    }

    fn lowered(&self, out: &[Operand]) -> Map {
        let function = match (&self.min, &self.max) {
            (Some(_), Some(_)) => MapFunction::Clip,
            (Some(_), None) => MapFunction::Max,
            (None, Some(_)) => MapFunction::Min,
            (None, None) => MapFunction::Cast,
        };
        let inputs: Vec<&Input> = self.inputs().into_iter().map(|(_, input)| input).collect();
        super::lowered(function, &inputs, out)
    }
}

impl Op for Clip {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let mut ports = vec![Port::new("x", Role::Elementwise, &mut self.x)];
        ports.extend(Port::optional("min", Role::Elementwise, &mut self.min));
        ports.extend(Port::optional("max", Role::Elementwise, &mut self.max));
        ports
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        Ok(vec![elementwise::output(&self.inputs())?])
    }

    fn flops(&self) -> u64 {
        (self.x.elements() as u64).saturating_mul(self.inputs().len() as u64 - 1)
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        match port {
            "min" if self.x.dtype.is_float() => Some(Fill::Uniform([-0.75, -0.25])),
            "max" if self.x.dtype.is_float() => Some(Fill::Uniform([0.25, 0.75])),
            "min" => Some(Fill::Integers([0, 2])),
            "max" => Some(Fill::Integers([6, 8])),
            _ => None,
        }
    }

    fn hard_data(&self) -> Vec<HardSet> {
        [hard::wide(self.x.operand())].into_iter().chain(hard::nans(self.x.operand(), 1)).collect()
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let [min, max] = [&self.min, &self.max].map(|bound| bound.as_ref().unwrap_or(&self.x));
        let inputs = [self.x.operand(), min.operand(), max.operand()];
        elementwise::reference(data, inputs, &out[0], sink, |[x, min, max]| {
            let [min, max] = [min, max].map(|bound| self.x.dtype.round(bound));
            let raised = x.max(min);
            Expected::exact(match self.max {
                _ if x.is_nan() || min.is_nan() || max.is_nan() => f64::NAN,
                Some(_) => raised.min(max),
                None => raised,
            })
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        super::kernels(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Map(self.lowered(out)))
    }
}

/// Whether a comparison holds for each pair of elements. The output is bool.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compare {
    /// A tensor or a number.
    a: Input,
    /// A number, or a tensor of the same type. The shapes broadcast as in NumPy.
    b: Input,
    /// The comparison.
    mode: Comparison,
}

impl Compare {
    fn lowered(&self, out: &[Operand]) -> Map {
        super::lowered(MapFunction::Compare(self.mode), &[&self.a, &self.b], out)
    }
}

impl Op for Compare {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let role = Role::Elementwise;
        vec![Port::new("a", role, &mut self.a), Port::new("b", role, &mut self.b)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let like = elementwise::output(&[("a", &self.a), ("b", &self.b)])?;
        Ok(vec![TensorDesc { dtype: DType::Bool, ..like }])
    }

    fn flops(&self) -> u64 {
        self.outputs().map_or(0, |out| out[0].elements() as u64)
    }

    /// Few distinct values, so that every comparison has both results.
    fn fill(&self, _port: &str) -> Option<Fill> {
        let signed = self.a.dtype.range().0 < 0.0;
        signed.then_some(Fill::Integers([-3, 3]))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let [a, b] = [self.a.operand(), self.b.operand()];
        let mut sets = hard::all_wide([a, b]);
        if a.desc.dtype.is_float() {
            let hint = "are bits compared, or is there a tolerance?";
            let mut zeros = hard::zeros(a, hint);
            zeros.inputs.extend(hard::zeros(b, hint).inputs);
            sets.push(zeros);
        }
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let inputs = [self.a.operand(), self.b.operand()];
        elementwise::reference(data, inputs, &out[0], sink, |[a, b]| {
            let holds = match self.mode {
                Comparison::Less => a < b,
                Comparison::Greater => a > b,
                Comparison::LessOrEqual => a <= b,
                Comparison::GreaterOrEqual => a >= b,
                Comparison::Equal => a == b,
                Comparison::NotEqual => a != b,
            };
            Expected::exact(holds.into())
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        super::kernels(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Map(self.lowered(out)))
    }
}
