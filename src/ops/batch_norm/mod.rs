//! out = activation((x − mean) / sqrt(variance + eps) · scale + bias), with statistics that are given
//! or are those of the batch.

mod backward;
mod kernel;
mod reference;

pub use backward::BatchNormBackward;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Data, Input, Op, OpError, Port, Role, Sink, checks, defaults};
use crate::kernel::{Kernels, Limits};
use crate::ops::hard::{self, HardSet, Pattern};
use crate::primitive::{
    self, Activation, ActivationKind, BatchNormMode, Operand, Primitive, Training,
};
use crate::tensor::Hard;
use crate::tensor::{DType, Fill, TensorDesc};

/// Libraries want the parameters of 16-bit images in f32.
const PARAMETER: Role = Role::Fixed(DType::F32);

/// Batch normalisation: (x − mean) / sqrt(variance + eps) · scale + bias.
///
/// In training, further outputs may be named: the batch's mean and its 1 / sqrt(variance + eps); then,
/// if `mean` and `variance` are given, the updated running mean and variance. As in ONNX, the variance
/// is the biased one throughout. Parameters are f32 unless they state a type.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchNorm {
    /// `[N, C, …]`, of a floating type.
    x: Input,
    /// `[C]`, or `[C, H, W]` in `per_activation` mode, as are the next three.
    scale: Option<Input>,
    /// Added after scaling.
    bias: Option<Input>,
    /// The running mean, which inference needs.
    mean: Option<Input>,
    /// The running variance, which inference needs.
    variance: Option<Input>,
    /// Keeps the divisor away from zero.
    #[serde(default = "defaults::eps")]
    eps: f64,
    /// Whether the batch's own statistics normalise it. Those of an empty batch are 0.
    #[serde(default)]
    training: bool,
    /// The share of a running statistic that an update keeps: 1 − PyTorch's momentum.
    #[serde(default = "usual_momentum")]
    momentum: f64,
    /// Which elements share statistics.
    #[serde(default)]
    mode: BatchNormMode,
    /// Applied last.
    #[serde(default)]
    activation: ActivationKind,
    /// The parameter of `leaky_relu`, `clipped_relu` and `elu`.
    activation_alpha: Option<f64>,
}

fn usual_momentum() -> f64 {
    0.9
}

/// A tensor like `x`, then `count` with one value for each channel, in the working type.
fn outputs(x: &Input, mode: BatchNormMode, count: usize) -> Vec<TensorDesc> {
    let parameter = TensorDesc::packed(x.dtype.working(), &x.shape[mode.parameter_axes(x.rank())]);
    let image = TensorDesc::with_layout(x.dtype, &x.shape, x.layout());
    [image].into_iter().chain(std::iter::repeat_n(parameter, count)).collect()
}

/// Two statistics, which come together or not at all.
/// The axes along which elements share their statistics.
fn member_axes(x: &Input, mode: BatchNormMode) -> Vec<usize> {
    (0..x.rank()).filter(|axis| !mode.parameter_axes(x.rank()).contains(axis)).collect()
}

fn pair(
    inputs: [(&'static str, &Option<Input>); 2],
    shape: &[usize],
) -> Result<Option<[Operand; 2]>, OpError> {
    let [first, second] =
        inputs.map(|(key, input)| checks::optional_per_channel(key, input, shape));
    let missing = |given: usize| {
        let other = inputs[1 - given].0;
        let given = inputs[given].0;
        Err(OpError::new(
            given,
            format!("{given} is given without {other}"),
            format!("add {other}"),
        ))
    };
    match (first?, second?) {
        (Some(first), Some(second)) => Ok(Some([first, second])),
        (None, None) => Ok(None),
        (Some(_), None) => missing(0),
        (None, Some(_)) => missing(1),
    }
}

fn fill(port: &str) -> Option<Fill> {
    matches!(port, "scale" | "variance" | "inverse_deviation").then_some(Fill::Uniform([0.5, 1.5]))
}

impl BatchNorm {
    fn lowered(&self, out: &[Operand]) -> Result<primitive::BatchNorm, OpError> {
        let shape = &self.x.shape[self.mode.parameter_axes(self.x.rank())];
        let [mean, inverse_deviation, running_mean, running_variance] =
            [1, 2, 3, 4].map(|index| out.get(index).cloned());
        let momentum = self.momentum;
        let training =
            Training { mean, inverse_deviation, running_mean, running_variance, momentum };
        Ok(primitive::BatchNorm {
            mode: self.mode,
            x: self.x.operand().clone(),
            scale: checks::optional_per_channel("scale", &self.scale, shape)?,
            bias: checks::optional_per_channel("bias", &self.bias, shape)?,
            running: pair([("mean", &self.mean), ("variance", &self.variance)], shape)?,
            training: self.training.then_some(training),
            out: out[0].clone(),
            eps: self.eps,
            activation: Activation::new(self.activation, self.activation_alpha),
        })
    }
}

impl Op for BatchNorm {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("x", Role::Image, &mut self.x)),
            Port::optional("scale", PARAMETER, &mut self.scale),
            Port::optional("bias", PARAMETER, &mut self.bias),
            Port::optional("mean", PARAMETER, &mut self.mean),
            Port::optional("variance", PARAMETER, &mut self.variance),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::has_channels("x", &self.x)?;
        checks::not_negative("eps", self.eps)?;
        checks::finite("momentum", self.momentum)?;
        checks::finite("activation_alpha", self.activation_alpha.unwrap_or(0.0))?;
        let has_running = self.lowered(std::slice::from_ref(self.x.operand()))?.running.is_some();
        let statistics = match (self.training, has_running) {
            (true, true) => 4,
            (true, false) => 2,
            (false, true) => 0,
            (false, false) => {
                let cause = "inference needs a mean and a variance";
                return Err(OpError::new("x", cause, "add both, or training: true"));
            }
        };
        Ok(outputs(&self.x, self.mode, statistics))
    }

    /// A difference, a product and a sum for each element; a square and two sums more in training.
    fn flops(&self) -> u64 {
        self.x.elements() as u64 * if self.training { 6 } else { 3 }
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        fill(port)
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        super::window::channel_sizes(&self.x)
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let Some(variance) = self.variance.as_ref().filter(|_| !self.training) else {
            return hard::for_moments(self.x.operand(), member_axes(&self.x, self.mode), self.eps);
        };
        let tiny = Pattern::Plain(Fill::Uniform([0.0, self.eps]));
        let tiny = HardSet::new(Hard::Tiny, variance.operand(), tiny, "is eps left out?");
        [hard::wide(self.x.operand())].into_iter().chain((self.eps > 0.0).then_some(tiny)).collect()
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference::forward(&self.lowered(out).expect("the shapes were checked"), data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let problem = self.lowered(out).expect("the shapes were checked");
        kernel::forward(&problem, out[0].buffer + out.len(), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        self.lowered(out).ok().map(Box::new).map(Primitive::BatchNorm)
    }
}
