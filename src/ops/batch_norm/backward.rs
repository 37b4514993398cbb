//! With x̂ = (x − mean) · inverse_deviation and m elements in a channel: dbias = Σ dy, dscale = Σ dy·x̂,
//! and dx = scale · inverse_deviation · (dy − (dbias + x̂·dscale) / m).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PARAMETER, kernel, reference};
use crate::kernel::{Kernels, Limits};
use crate::ops::{Data, Input, Op, OpError, Port, Role, Sink, checks, defaults, window};
use crate::ops::{HardSet, hard};
use crate::primitive::{self, BatchNormMode, Operand, Primitive};
use crate::tensor::{Fill, TensorDesc};

/// The gradients of `batch_norm` in training: that of `x`, then, if named, those of scale and bias.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchNormBackward {
    /// The forward pass's input, `[N, C, …]`, of a floating type.
    x: Input,
    /// The gradient of the forward pass's output.
    dy: Input,
    /// The forward pass's scale.
    scale: Option<Input>,
    /// The forward pass's second output. Without it, the statistics are computed again.
    mean: Option<Input>,
    /// The forward pass's third output, 1 / sqrt(variance + eps).
    inverse_deviation: Option<Input>,
    /// The forward pass's, for statistics that are computed again.
    #[serde(default = "defaults::eps")]
    eps: f64,
    /// Which elements share statistics.
    #[serde(default)]
    mode: BatchNormMode,
}

impl BatchNormBackward {
    fn lowered(&self, out: &[Operand]) -> Result<primitive::BatchNormBackward, OpError> {
        let shape = &self.x.shape[self.mode.parameter_axes(self.x.rank())];
        let saved = [("mean", &self.mean), ("inverse_deviation", &self.inverse_deviation)];
        Ok(primitive::BatchNormBackward {
            mode: self.mode,
            x: self.x.operand().clone(),
            dy: self.dy.operand().clone(),
            scale: checks::optional_per_channel("scale", &self.scale, shape)?,
            saved: super::pair(saved, shape)?,
            dx: out[0].clone(),
            dscale: out.get(1).cloned(),
            dbias: out.get(2).cloned(),
            eps: self.eps,
        })
    }
}

impl Op for BatchNormBackward {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("x", Role::Image, &mut self.x)),
            Some(Port::new("dy", Role::Image, &mut self.dy)),
            Port::optional("scale", PARAMETER, &mut self.scale),
            Port::optional("mean", PARAMETER, &mut self.mean),
            Port::optional("inverse_deviation", PARAMETER, &mut self.inverse_deviation),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::has_channels("x", &self.x)?;
        checks::like("dy", &self.dy, &self.x, "x")?;
        checks::not_negative("eps", self.eps)?;
        self.lowered(std::slice::from_ref(self.x.operand()))?;
        Ok(super::outputs(&self.x, self.mode, 2))
    }

    /// Four for each element's part in the sums, four for its gradient, and three for new statistics.
    fn flops(&self) -> u64 {
        self.x.elements() as u64 * if self.mean.is_some() { 8 } else { 11 }
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        super::fill(port)
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        window::channel_sizes(&self.x)
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let axes = super::member_axes(&self.x, self.mode);
        match self.mean {
            Some(_) => vec![hard::outliers(self.dy.operand(), axes)],
            None => hard::for_moments(self.x.operand(), axes, self.eps),
        }
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference::backward(&self.lowered(out).expect("the shapes were checked"), data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let problem = self.lowered(out).expect("the shapes were checked");
        kernel::backward(&problem, out[0].buffer + out.len(), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        self.lowered(out).ok().map(Box::new).map(Primitive::BatchNormBackward)
    }
}
