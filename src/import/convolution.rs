//! A convolution or one of its gradients as a call.

use super::call::{Call, Term, joined};
use super::window::{self, Axis, INPUT, KERNEL, OUTPUT};
use crate::primitive::Compute;
use crate::tensor::{DType, Layout};

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Forward,
    Data,
    Weights,
}

/// y = conv(x, w) + bias, or the transposed convolution of x.
pub struct Convolution {
    pub batch: u64,
    /// Of x, and of y.
    pub channels: [u64; 2],
    pub groups: u64,
    /// One to three. Where `transposed` is set, each `input` is y's and each `output` is x's.
    pub axes: Vec<Axis>,
    pub transposed: bool,
    /// Of x, w and y, or of their gradients.
    pub types: [DType; 3],
    pub bias: Option<DType>,
    pub compute: Option<Compute>,
    pub layout: Layout,
    /// Whether a library may repack w outside the time.
    pub static_weights: bool,
}

impl Convolution {
    fn each(&self, size: fn(&Axis) -> u64) -> Vec<u64> {
        self.axes.iter().map(size).collect()
    }

    /// The spatial sizes of x and of y.
    pub fn images(&self) -> [Vec<u64>; 2] {
        let larger = self.each(|axis| axis.input);
        let smaller = self.each(|axis| axis.output);
        if self.transposed { [smaller, larger] } else { [larger, smaller] }
    }

    /// Such as `3x224x224 to 64 k7 s2`.
    fn sizes(&self) -> String {
        let ([x, _], [channels, filters]) = (self.images(), self.channels);
        let mut text =
            format!("{channels}x{} to {filters} {}", joined(&x), window::label(&self.axes));
        if self.groups != 1 {
            text += &format!(" g{}", self.groups);
        }
        text
    }

    fn x_shape(&self, call: &mut Call) -> Vec<Term> {
        let leading = [call.field("batch", self.batch), call.field("c", self.channels[0])];
        call.image_shape(leading, INPUT, &self.images()[0])
    }

    fn w_shape(&self, call: &mut Call) -> Vec<Term> {
        let mut sides = [("k", "group_k", self.channels[1]), ("c", "group_c", self.channels[0])];
        if self.transposed {
            sides.reverse();
        }
        let [(outer, _, all), (whole, part, inner)] = sides;
        let name = if self.groups == 1 { whole } else { part };
        let leading = [call.field(outer, all), call.field(name, inner / self.groups)];
        call.image_shape(leading, KERNEL, &self.each(|axis| axis.kernel))
    }

    pub fn y_shape(&self, call: &mut Call) -> Vec<Term> {
        let leading = [call.field("batch", self.batch), call.field("k", self.channels[1])];
        call.image_shape(leading, OUTPUT, &self.images()[1])
    }

    pub fn call(&self, pass: Pass) -> Result<Call, String> {
        if self.groups == 0 || !self.channels.iter().all(|size| size.is_multiple_of(self.groups)) {
            return Err("the groups do not divide the channels".into());
        }
        let [x_type, w_type, y_type] = self.types;
        // The ports that take x and y's gradient. Transposing a convolution exchanges their roles.
        let (name, op, x_port, dy_port) = match (pass, self.transposed) {
            (Pass::Forward, false) => ("conv", "conv", Some("x"), None),
            (Pass::Data, false) => ("dgrad", "conv_backward_data", None, Some("dy")),
            (Pass::Weights, false) => ("wgrad", "conv_backward_filter", Some("x"), Some("dy")),
            (Pass::Forward, true) => ("deconv", "conv_transpose", Some("x"), None),
            (Pass::Data, true) => ("deconv dgrad", "conv", None, Some("x")),
            (Pass::Weights, true) => {
                ("deconv wgrad", "conv_backward_filter", Some("dy"), Some("x"))
            }
        };
        let (out, dtype, out_dtype) = match pass {
            Pass::Forward => ("y", x_type, y_type),
            Pass::Data => ("dx", y_type, x_type),
            Pass::Weights => ("dw", x_type, w_type),
        };
        let mut call = Call::new(name, self.sizes(), dtype);
        call.problem.layout = self.layout;
        call.step(op, &[out]);
        let x = self.x_shape(&mut call);
        let w = self.w_shape(&mut call);
        if let Some(port) = x_port {
            call.input(port, "x", x.clone(), x_type);
        }
        if let Some(port) = dy_port {
            let y = self.y_shape(&mut call);
            call.input(port, "dy", y, y_type);
        }
        match pass {
            Pass::Weights => call.key("w_shape", w.into()),
            _ => call.input("w", "w", w, w_type).is_static = self.static_weights,
        }
        if op == "conv_backward_data" {
            call.key("x_shape", x.into());
        }
        self.add_parameters(&mut call, op == "conv_transpose");
        if self.types != [dtype; 3] || dtype.size() == 1 {
            call.parameter("out_dtype", out_dtype);
        }
        self.add_bias(&mut call, pass);
        Ok(call)
    }

    fn add_parameters(&self, call: &mut Call, is_transpose: bool) {
        call.window_keys(&self.axes);
        if is_transpose && self.axes.iter().any(|axis| axis.unused() > 0) {
            call.per_axis("output_padding", self.axes.iter().map(Axis::unused));
        }
        if self.groups != 1 {
            call.parameter("groups", self.groups);
        }
        call.optional_parameter("compute", self.compute);
    }

    fn add_bias(&self, call: &mut Call, pass: Pass) {
        let Some(dtype) = self.bias.filter(|_| pass != Pass::Data) else { return };
        call.qualify("bias");
        if pass == Pass::Forward {
            let length = call.field("k", self.channels[1]);
            call.input("bias", "bias", vec![length], dtype);
        } else {
            call.step("conv_backward_bias", &["dbias"]);
            call.key("dy", Term::Tensor("dy"));
            if dtype != self.types[2] {
                call.key("out_dtype", Term::Fixed(dtype.name().into()));
            }
        }
    }
}
