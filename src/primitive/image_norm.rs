//! The normalisations of images: over a batch, and over a neighbourhood.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Activation, Operand};

/// Which elements share their statistics and parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BatchNormMode {
    /// Those of one channel. Parameters are `[C]`.
    #[default]
    Spatial,
    /// Those at one place of one channel. Parameters have the shape of one image, `[C, H, W]`.
    PerActivation,
}

impl BatchNormMode {
    /// The axes of `x` that the parameters have.
    pub fn parameter_axes(self, rank: usize) -> std::ops::Range<usize> {
        1..if self == Self::Spatial { 2 } else { rank }
    }
}

/// out = activation((x − mean) / sqrt(variance + eps) · scale + bias)
///
/// `x` and `out` are `[N, C, …]`, of rank 2 to 5. All other operands have the parameters' shape.
#[derive(Clone, Debug)]
pub struct BatchNorm {
    pub mode: BatchNormMode,
    pub x: Operand,
    pub scale: Option<Operand>,
    pub bias: Option<Operand>,
    /// The mean and variance that were given. Inference always has them, and normalises by them.
    pub running: Option<[Operand; 2]>,
    /// Present where the batch's own mean and biased variance normalise it.
    pub training: Option<Training>,
    pub out: Operand,
    pub eps: f64,
    pub activation: Activation,
}

/// The further outputs of training. Each is present only if those before it are.
#[derive(Clone, Debug)]
pub struct Training {
    pub mean: Option<Operand>,
    /// 1 / sqrt(variance + eps)
    pub inverse_deviation: Option<Operand>,
    /// The given one · momentum + the batch's · (1 − momentum).
    pub running_mean: Option<Operand>,
    /// Likewise, from the biased variance.
    pub running_variance: Option<Operand>,
    pub momentum: f64,
}

/// The gradients of a [`BatchNorm`] in training, without an activation.
#[derive(Clone, Debug)]
pub struct BatchNormBackward {
    pub mode: BatchNormMode,
    pub x: Operand,
    pub dy: Operand,
    pub scale: Option<Operand>,
    /// The mean and inverse deviation of the forward pass. Where absent, they are computed from `x`.
    pub saved: Option<[Operand; 2]>,
    pub dx: Operand,
    pub dscale: Option<Operand>,
    pub dbias: Option<Operand>,
    pub eps: f64,
}

/// The neighbourhood of a local response normalisation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LrnRegion {
    /// `size` channels at one place.
    #[default]
    AcrossChannels,
    /// `size` places along each spatial axis of one channel.
    WithinChannel,
}

/// out = x / (bias + alpha · mean(x²))^beta. The mean is over the whole region, with zeros outside
/// the tensor. A region starts (size − 1) / 2 before its element, rounded down.
#[derive(Clone, Debug)]
pub struct Lrn {
    pub region: LrnRegion,
    /// `[N, C, …]`, of rank 3 to 5.
    pub x: Operand,
    pub out: Operand,
    pub size: usize,
    pub alpha: f64,
    pub beta: f64,
    pub bias: f64,
}
