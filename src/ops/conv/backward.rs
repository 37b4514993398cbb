//! The gradients of y = conv(x, w) with respect to x and to w.

use super::{methods_of_the_problem, shapes, with_conv_keys};
use crate::ops::{Input, Op, OpError, Port, Role};
use crate::primitive::{self, Activation, Compute, ConvPass, Operand, WindowAxis};

with_conv_keys! {
    /// The gradient of a convolution with respect to its images. The keys are the forward pass's.
    pub struct ConvBackwardData {
        /// The gradient of the forward pass's output, `[N, K, P, Q]`.
        dy: Input,
        /// The filters, `[K, C / groups, R, S]`.
        w: Input,
        /// The shape of the images, and so of the output: `[N, C, H, W]`.
        x_shape: Vec<usize>,
    }
}

with_conv_keys! {
    /// The gradient of a convolution with respect to its filters. The keys are the forward pass's.
    pub struct ConvBackwardFilter {
        /// The images, `[N, C, H, W]`.
        x: Input,
        /// The gradient of the forward pass's output, `[N, K, P, Q]`.
        dy: Input,
        /// The shape of the filters, and so of the output: `[K, C / groups, R, S]`.
        w_shape: Vec<usize>,
    }
}

impl ConvBackwardData {
    fn problem(&self) -> Result<primitive::Conv, OpError> {
        let Self { dy, w, x_shape, groups, .. } = self;
        let (window, y_shape) =
            shapes::forward(("x_shape", x_shape), ("w", &w.shape), *groups, &self.window_keys())?;
        shapes::check_gradient(dy, &y_shape)?;
        let types = (self.compute, self.out_dtype);
        let (compute, x) = shapes::output([("dy", dy), ("w", w)], types, x_shape, 2)?;
        Ok(gradient(
            ConvPass::BackwardData,
            [&x, w.operand(), dy.operand()],
            window,
            *groups,
            compute,
        ))
    }
}

impl ConvBackwardFilter {
    fn problem(&self) -> Result<primitive::Conv, OpError> {
        let Self { x, dy, w_shape, groups, .. } = self;
        let (window, y_shape) =
            shapes::forward(("x", &x.shape), ("w_shape", w_shape), *groups, &self.window_keys())?;
        shapes::check_gradient(dy, &y_shape)?;
        let types = (self.compute, self.out_dtype);
        let (compute, w) = shapes::output([("x", x), ("dy", dy)], types, w_shape, 2)?;
        Ok(gradient(
            ConvPass::BackwardFilter,
            [x.operand(), &w, dy.operand()],
            window,
            *groups,
            compute,
        ))
    }
}

/// A pass without an epilogue.
fn gradient(
    pass: ConvPass,
    tensors: [&Operand; 3],
    window: Vec<WindowAxis>,
    groups: usize,
    compute: Compute,
) -> primitive::Conv {
    let [x, w, y] = tensors.map(Operand::clone);
    primitive::Conv {
        pass,
        x,
        w,
        y,
        bias: None,
        residual: None,
        window,
        groups,
        activation: Activation::IDENTITY,
        compute,
    }
}

impl Op for ConvBackwardData {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("dy", Role::Image, &mut self.dy), Port::new("w", Role::Image, &mut self.w)]
    }

    methods_of_the_problem!();
}

impl Op for ConvBackwardFilter {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Image, &mut self.x), Port::new("dy", Role::Image, &mut self.dy)]
    }

    methods_of_the_problem!();
}
