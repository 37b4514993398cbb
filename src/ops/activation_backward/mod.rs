//! dx = dy·f′(x) for each element, where f is an activation.

mod reference;

pub use reference::Gradient;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::{ACTIVATIONS, source};
use super::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, elementwise};
use crate::kernel::{Kernel, Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::{Activation, ActivationKind as Kind, Map, MapFunction, Operand, Primitive};
use crate::tensor::{Fill, TensorDesc};

/// The gradient of an activation's input: dy·f′(x).
///
/// Give either `x` or `y`. At a corner the slope is that on the left for `leaky_relu` and `elu`, and else 0.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActivationBackward {
    /// The gradient of the activation's output.
    dy: Input,
    /// The activation's input.
    x: Option<Input>,
    /// The activation's output, for the kinds whose slope follows from it: `relu`, `leaky_relu`,
    /// `clipped_relu`, `elu`, `sigmoid`, `tanh` and `identity`.
    y: Option<Input>,
    /// The function.
    kind: Kind,
    /// The parameter of `leaky_relu`, `clipped_relu` and `elu`.
    alpha: Option<f64>,
}

impl ActivationBackward {
    fn activation(&self) -> Activation {
        Activation::new(self.kind, self.alpha)
    }

    fn at(&self) -> Result<(&'static str, &Input), OpError> {
        let ambiguous = matches!(
            self.kind,
            Kind::Gelu | Kind::GeluTanh | Kind::Silu | Kind::Softplus | Kind::Abs
        );
        match (&self.x, &self.y) {
            (Some(x), None) => Ok(("x", x)),
            (None, Some(_)) if ambiguous || self.activation().alpha < 0.0 => Err(OpError::new(
                "y",
                "this slope is not found from the output",
                "give the input as x",
            )),
            (None, Some(y)) => Ok(("y", y)),
            (Some(_), Some(_)) => Err(OpError::new("y", "both x and y are given", "remove one")),
            (None, None) => Err(OpError::new(
                "dy",
                "the slope needs x or y",
                "give the activation's input as x",
            )),
        }
    }

    fn lowered(&self, out: &Operand) -> Map {
        let (_, at) = self.at().expect("the inputs were checked");
        Map {
            function: MapFunction::ActivationGradient {
                activation: self.activation(),
                from_output: self.y.is_some(),
            },
            inputs: [&self.dy, at].map(|input| elementwise::spread(input.operand(), out)).into(),
            out: out.clone(),
        }
    }
}

pub fn kernel(activation: Activation, from_output: bool, map: &Map, limits: &Limits) -> Kernel {
    let builder = elementwise::builder(&[ACTIVATIONS, source!("gradient.c")], map.working())
        .activation(activation.kind)
        .flag("FROM_OUTPUT", from_output);
    elementwise::kernel(
        builder,
        &[&map.inputs[0], &map.inputs[1]],
        &map.out,
        &[activation.alpha],
        limits,
    )
}

impl Op for ActivationBackward {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("dy", Role::Elementwise, &mut self.dy)),
            Port::optional("x", Role::Elementwise, &mut self.x),
            Port::optional("y", Role::Elementwise, &mut self.y),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::finite("alpha", self.activation().alpha)?;
        checks::floating("dy", &self.dy)?;
        Ok(vec![elementwise::output(&[("dy", &self.dy), self.at()?])?])
    }

    fn flops(&self) -> u64 {
        self.outputs().map_or(0, |out| 2 * out[0].elements() as u64)
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        (port == "y" && self.kind == Kind::Sigmoid).then_some(Fill::Uniform([0.0, 1.0]))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        // What `y` may hold depends on the function.
        let mut sets = vec![hard::wide(self.x.as_ref().unwrap_or(&self.dy).operand())];
        // Libraries agree on the slope at a kink for this function alone.
        let at = self.x.as_ref().or(self.y.as_ref()).filter(|_| self.kind == Kind::Relu);
        sets.extend(at.map(|at| hard::zeros(at.operand(), "is the slope at 0 taken as 1?")));
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let map = self.lowered(&out[0]);
        let dtype = out[0].desc.dtype;
        let gradient = Gradient {
            activation: self.activation(),
            from_output: self.y.is_some(),
            working: dtype.working(),
            out: dtype,
        };
        let inputs = [&map.inputs[0], &map.inputs[1]];
        elementwise::reference(data, inputs, &out[0], sink, |[dy, at]| {
            gradient.of(Expected::exact(dy), at)
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernel(self.activation(), self.y.is_some(), &self.lowered(&out[0]), limits).into()
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Map(self.lowered(&out[0])))
    }
}
