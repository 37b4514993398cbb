//! Convolutions and their gradients.

use super::{Activation, Compute, Operand, WindowAxis};

/// Which tensor of y = conv(x, w) is computed from the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConvPass {
    /// `y`
    Forward,
    /// `x`, as a gradient or as the result of a transposed convolution.
    BackwardData,
    /// `w`
    BackwardFilter,
}

/// out = activation(sums + bias + residual), where the sums are those of a cross-correlation over one
/// to three axes, or of one of its gradients.
///
/// `x`, `w` and `y` keep the roles that they have in the forward pass, whichever is the output.
#[derive(Clone, Debug)]
pub struct Conv {
    pub pass: ConvPass,
    /// `[N, C, …]`
    pub x: Operand,
    /// `[K, C / groups, …]`
    pub w: Operand,
    /// `[N, K, …]`. Each size is (x + padding − extent) / stride + 1, rounded down. Only a transposed
    /// convolution whose output padding reaches its stride has less.
    pub y: Operand,
    /// One value for each channel of the output, with rank 1. Never in `BackwardFilter`.
    pub bias: Option<Operand>,
    /// Viewed with the output's shape. Only in `Forward`.
    pub residual: Option<Operand>,
    /// One entry for each spatial axis, the outermost first.
    pub window: Vec<WindowAxis>,
    pub groups: usize,
    pub activation: Activation,
    pub compute: Compute,
}

impl Conv {
    /// The two tensors that are multiplied.
    pub fn factors(&self) -> [&Operand; 2] {
        match self.pass {
            ConvPass::Forward => [&self.x, &self.w],
            ConvPass::BackwardData => [&self.y, &self.w],
            ConvPass::BackwardFilter => [&self.x, &self.y],
        }
    }

    /// Whether it is a layer of a mobile network: a forward pass over 2-D images of floats, with one
    /// small filter for each channel.
    pub fn is_depthwise_layer(&self) -> bool {
        let is_small = |axis: &WindowAxis| axis.extent() <= 7 && axis.stride <= 2;
        self.pass == ConvPass::Forward
            && self.groups > 1
            && self.w.desc.shape[..2] == [self.groups, 1]
            && self.window.len() == 2
            && self.window.iter().all(is_small)
            && self.residual.is_none()
            && !matches!(self.compute, Compute::I32 | Compute::F64)
    }

    pub fn out(&self) -> &Operand {
        match self.pass {
            ConvPass::Forward => &self.y,
            ConvPass::BackwardData => &self.x,
            ConvPass::BackwardFilter => &self.w,
        }
    }
}

/// The sum of `dy` over every axis but the channels.
#[derive(Clone, Debug)]
pub struct ConvBackwardBias {
    /// `[N, K, …]`
    pub dy: Operand,
    /// `[K]`
    pub out: Operand,
}
