//! y = activation(the data gradient of a convolution with `w`, at dy = x, + bias)

use super::{methods_of_the_problem, shapes, with_conv_keys};
use crate::ops::window;
use crate::ops::{Input, Op, OpError, PerAxis, Port, Role, checks, defaults};
use crate::primitive::{self, ActivationKind, ConvPass, Operand, WindowAxis};

with_conv_keys! {
    /// A transposed convolution, or deconvolution: each input adds a filter's worth to the output.
    ///
    /// Each output size is (input − 1)·stride + (taps − 1)·dilation + 1 + output_padding, less the
    /// padding. With `auto_pad` it is input·stride.
    pub struct ConvTranspose {
        /// The images, `[N, C, H, W]`.
        x: Input,
        /// The filters, `[C, K / groups, R, S]`.
        w: Input,
        /// One value for each channel of the output, `[K]`.
        bias: Option<Input>,
        /// Lengthens the output at its end, by less than the stride or the dilation: one number, or
        /// one for each spatial axis.
        #[serde(default = "defaults::zeros")]
        output_padding: PerAxis<usize>,
        /// Applied last.
        #[serde(default)]
        activation: ActivationKind,
        /// The parameter of `leaky_relu`, `clipped_relu` and `elu`.
        activation_alpha: Option<f64>,
    }
}

impl ConvTranspose {
    fn problem(&self) -> Result<primitive::Conv, OpError> {
        let Self { x, w, bias, groups, .. } = self;
        shapes::check_filter(("x", &x.shape), ("w", &w.shape), *groups)?;
        if w.shape[0] != x.shape[1] {
            let cause = format!("the channels differ: x is {:?}, w is {:?}", x.shape, w.shape);
            let remedy =
                format!("w is [C, K / groups, …] here: its first size must be {}", x.shape[1]);
            return Err(OpError::new("w", cause, remedy));
        }
        let mut window = self.window_keys().written(&w.shape[2..])?;
        let extras = window::sizes("output_padding", &self.output_padding, window.len(), 0)?;
        let mut shape = vec![x.shape[0], w.shape[1].saturating_mul(*groups)];
        for ((axis, &input), extra) in window.iter_mut().zip(&x.shape[2..]).zip(extras) {
            shape.push(self.fit(axis, input, extra)?);
        }
        let types = (self.compute, self.out_dtype);
        let inputs = 2 + bias.iter().count();
        let (compute, out) = shapes::output([("x", x), ("w", w)], types, &shape, inputs)?;
        Ok(primitive::Conv {
            pass: ConvPass::BackwardData,
            x: out,
            w: w.operand().clone(),
            y: x.operand().clone(),
            bias: checks::optional_per_channel("bias", bias, &shape[1..2])?,
            residual: None,
            window,
            groups: *groups,
            activation: shapes::activation(self.activation, self.activation_alpha)?,
            compute,
        })
    }

    /// Settles an axis's padding, and gives the output's size along it.
    fn fit(&self, axis: &mut WindowAxis, input: usize, extra: usize) -> Result<usize, OpError> {
        let limit = axis.stride.max(axis.dilation);
        if extra >= limit {
            let cause = format!("output_padding is {extra}, not less than the stride or dilation");
            return Err(OpError::new("output_padding", cause, format!("keep it below {limit}")));
        }
        let Some(last) = input.checked_sub(1) else {
            let cause = format!("x is {:?}, an image without elements", self.x.shape);
            return Err(OpError::new("x", cause, "give each spatial axis a size of 1 or more"));
        };
        let full = last.saturating_mul(axis.stride).saturating_add(axis.extent() + extra);
        if let Some(auto_pad) = self.auto_pad {
            let size = input.saturating_mul(axis.stride);
            axis.padding = auto_pad.split(full.saturating_sub(size));
            return Ok(size);
        }
        full.checked_sub(axis.padding[0] + axis.padding[1]).ok_or_else(|| {
            let cause = format!("the padding {:?} is cut from an axis of {full}", axis.padding);
            OpError::new("padding", cause, "use less padding")
        })
    }
}

impl Op for ConvTranspose {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let images = [("x", &mut self.x), ("w", &mut self.w)];
        let images = images.into_iter().map(|(name, input)| Port::new(name, Role::Image, input));
        images.chain(Port::optional("bias", Role::Data, &mut self.bias)).collect()
    }

    methods_of_the_problem!();
}
