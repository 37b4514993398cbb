//! y = activation(conv(x, w) + bias + residual)

use super::{methods_of_the_problem, shapes, with_conv_keys};
use crate::ops::{Input, Op, OpError, Port, Role, checks, elementwise};
use crate::primitive::{self, ActivationKind, ConvPass, Operand};

with_conv_keys! {
    /// A convolution over one to three axes: activation(x ⋆ w + bias + residual).
    ///
    /// As in ONNX and PyTorch, the filter is not flipped. The output has the layout of `x`.
    pub struct Conv {
        /// The images, `[N, C, H, W]`.
        x: Input,
        /// The filters, `[K, C / groups, R, S]`.
        w: Input,
        /// One value for each filter, `[K]`.
        bias: Option<Input>,
        /// Added before the activation; broadcasts to the output's shape.
        residual: Option<Input>,
        /// Applied last.
        #[serde(default)]
        activation: ActivationKind,
        /// The parameter of `leaky_relu`, `clipped_relu` and `elu`.
        activation_alpha: Option<f64>,
    }
}

impl Conv {
    fn problem(&self) -> Result<primitive::Conv, OpError> {
        let Self { x, w, bias, residual, groups, .. } = self;
        let (window, shape) =
            shapes::forward(("x", &x.shape), ("w", &w.shape), *groups, &self.window_keys())?;
        let inputs = 2 + bias.iter().chain(residual).count();
        let types = (self.compute, self.out_dtype);
        let (compute, y) = shapes::output([("x", x), ("w", w)], types, &shape, inputs)?;
        if let Some(residual) = residual {
            checks::broadcasts("residual", residual, &shape, "the output")?;
        }
        Ok(primitive::Conv {
            pass: ConvPass::Forward,
            x: x.operand().clone(),
            w: w.operand().clone(),
            bias: checks::optional_per_channel("bias", bias, &shape[1..2])?,
            residual: residual.as_ref().map(|input| elementwise::spread(input.operand(), &y)),
            y,
            window,
            groups: *groups,
            activation: shapes::activation(self.activation, self.activation_alpha)?,
            compute,
        })
    }
}

impl Op for Conv {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("x", Role::Image, &mut self.x)),
            Some(Port::new("w", Role::Image, &mut self.w)),
            Port::optional("bias", Role::Data, &mut self.bias),
            Port::optional("residual", Role::Image, &mut self.residual),
        ];
        ports.into_iter().flatten().collect()
    }

    methods_of_the_problem!();
}
