//! out[n, c, …] = x[n, c, …] · scale[c] + bias[c]

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::source;
use super::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, elementwise};
use crate::kernel::{Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::{self, Map, MapFunction, Operand, Primitive};
use crate::tensor::{Fill, TensorDesc};

/// x · scale + bias, with one scale and one bias for each channel.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    /// `[N, C, …]`, of a floating type.
    x: Input,
    /// `[C]`, or one number.
    scale: Input,
    /// `[C]`, or one number.
    bias: Option<Input>,
}

impl Scale {
    /// The scale and any bias, as `[C]`.
    fn parameters(&self) -> Result<Vec<Operand>, OpError> {
        let channels = &self.x.shape[1..2];
        let scale = checks::per_channel("scale", &self.scale, channels)?;
        Ok([scale]
            .into_iter()
            .chain(checks::optional_per_channel("bias", &self.bias, channels)?)
            .collect())
    }

    /// Every input, with the shape of `x`.
    fn inputs(&self) -> Vec<Operand> {
        let x = self.x.operand();
        let parameters = self.parameters().expect("the shapes were checked");
        [x.clone()]
            .into_iter()
            .chain(parameters.iter().map(|each| each.along_channels_of(x)))
            .collect()
    }
}

impl Op for Scale {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let mut ports = vec![
            Port::new("x", Role::Image, &mut self.x),
            Port::new("scale", Role::Data, &mut self.scale),
        ];
        ports.extend(Port::optional("bias", Role::Data, &mut self.bias));
        ports
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::has_channels("x", &self.x)?;
        self.parameters()?;
        Ok(vec![TensorDesc::with_layout(self.x.dtype, &self.x.shape, self.x.layout())])
    }

    fn flops(&self) -> u64 {
        self.x.elements() as u64 * if self.bias.is_some() { 2 } else { 1 }
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        (port == "scale").then_some(Fill::Uniform([0.5, 1.5]))
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        super::window::channel_sizes(&self.x)
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let inputs = self.inputs();
        let roundoff = self.x.dtype.working().roundoff();
        let operands = [0, 1, inputs.len() - 1].map(|index| &inputs[index]);
        elementwise::reference(data, operands, &out[0], sink, |[x, scale, last]| {
            let bias = if self.bias.is_some() { last } else { 0.0 };
            Expected {
                value: x * scale + bias,
                noise: 2.0 * roundoff * ((x * scale).abs() + bias.abs()),
            }
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let builder = elementwise::builder(&[source!("scale.c")], self.x.dtype);
        let inputs = self.inputs();
        elementwise::kernel(builder, &Vec::from_iter(&inputs), &out[0], &[], limits).into()
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        let x = self.x.operand().clone();
        let out = out[0].clone();
        Some(match <[Operand; 2]>::try_from(self.parameters().ok()?) {
            Ok([scale, bias]) => Primitive::Scale(primitive::Scale { x, scale, bias, out }),
            Err(_) => {
                Primitive::Map(Map { function: MapFunction::Mul, inputs: self.inputs(), out })
            }
        })
    }
}
