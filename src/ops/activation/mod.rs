//! out = f(x) for each element, where f is one of [`ActivationKind`].

mod reference;

pub use reference::{HARDWARE_TANH, activated};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::{ACTIVATIONS, source};
use super::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, elementwise};
use crate::kernel::{Kernel, Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::{self, ActivationKind, Map, MapFunction, Operand, Primitive};
use crate::tensor::TensorDesc;

/// An activation function of each element. Every kind passes NaN on.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Activation {
    /// Of a floating type; `relu`, `abs` and `identity` take integers too.
    x: Input,
    /// The function.
    kind: ActivationKind,
    /// The parameter of `leaky_relu`, `clipped_relu` and `elu`.
    alpha: Option<f64>,
}

impl Activation {
    fn function(&self) -> primitive::Activation {
        primitive::Activation::new(self.kind, self.alpha)
    }

    fn lowered(&self, out: &Operand) -> Map {
        let function = MapFunction::Activation(self.function());
        Map { function, inputs: vec![self.x.operand().clone()], out: out.clone() }
    }
}

pub fn kernel(function: primitive::Activation, map: &Map, limits: &Limits) -> Kernel {
    let files = [ACTIVATIONS, source!("activation.c")];
    let builder = elementwise::builder(&files, map.working()).activation(function.kind);
    elementwise::kernel(builder, &[&map.inputs[0]], &map.out, &[function.alpha], limits)
}

impl Op for Activation {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Elementwise, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::finite("alpha", self.function().alpha)?;
        if !self.kind.suits_integers() {
            checks::floating("x", &self.x)?;
        }
        Ok(vec![elementwise::output(&[("x", &self.x)])?])
    }

    fn flops(&self) -> u64 {
        self.x.elements() as u64
    }

    fn hard_data(&self) -> Vec<HardSet> {
        [hard::wide(self.x.operand())].into_iter().chain(hard::nans(self.x.operand(), 1)).collect()
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let dtype = self.x.dtype;
        let function = self.function();
        elementwise::reference(data, [self.x.operand()], &out[0], sink, |[x]| {
            let result = activated(Expected::exact(x), function, dtype.working(), dtype);
            if dtype.is_float() { result } else { elementwise::wrapped(dtype, result.value as i64) }
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernel(self.function(), &self.lowered(&out[0]), limits).into()
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Map(self.lowered(&out[0])))
    }
}
