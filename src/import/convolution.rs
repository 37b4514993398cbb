//! A convolution or one of its gradients as a call.

use super::call::{Call, Term, joined};
use super::window::{Axis, INPUT, KERNEL, OUTPUT};
use crate::tensor::{DType, Layout};

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Forward,
    Data,
    Weights,
}

/// y = conv(x, w). A transposed convolution is the data gradient of one of these.
pub struct Convolution {
    pub batch: u64,
    pub channels: u64,
    pub filters: u64,
    pub groups: u64,
    /// One to three.
    pub axes: Vec<Axis>,
    /// Of x, w and y, or of their gradients.
    pub types: [DType; 3],
    pub layout: Layout,
    /// Whether a library may repack w outside the time.
    pub static_weights: bool,
}

impl Pass {
    /// The pass of a convolution that does the work of this pass of the transposed one.
    pub fn transposed(self) -> Self {
        match self {
            Self::Forward => Self::Data,
            Self::Data => Self::Forward,
            Self::Weights => Self::Weights,
        }
    }
}

impl Convolution {
    fn each(&self, size: fn(&Axis) -> u64) -> Vec<u64> {
        self.axes.iter().map(size).collect()
    }

    /// Such as `3x224x224 to 64 k7 s2`.
    fn sizes(&self) -> String {
        let brief = |mut sizes: Vec<u64>| {
            if sizes.iter().all(|size| *size == sizes[0]) {
                sizes.truncate(1);
            }
            joined(&sizes)
        };
        let (image, kernel) = (joined(&self.each(|a| a.input)), brief(self.each(|a| a.kernel)));
        let mut text = format!("{}x{image} to {} k{kernel}", self.channels, self.filters);
        let optional =
            [("s", brief(self.each(|axis| axis.stride))), ("g", self.groups.to_string())];
        for (letter, value) in optional.iter().filter(|(_, value)| value != "1") {
            text += &format!(" {letter}{value}");
        }
        text
    }

    fn x_shape(&self, call: &mut Call) -> Vec<Term> {
        let leading = [call.field("batch", self.batch), call.field("c", self.channels)];
        call.image_shape(leading, INPUT, &self.each(|axis| axis.input))
    }

    fn w_shape(&self, call: &mut Call) -> Vec<Term> {
        let name = if self.groups == 1 { "c" } else { "group_c" };
        let leading =
            [call.field("k", self.filters), call.field(name, self.channels / self.groups)];
        call.image_shape(leading, KERNEL, &self.each(|axis| axis.kernel))
    }

    pub fn y_shape(&self, call: &mut Call) -> Vec<Term> {
        let leading = [call.field("batch", self.batch), call.field("k", self.filters)];
        call.image_shape(leading, OUTPUT, &self.each(|axis| axis.output))
    }

    pub fn call(&self, pass: Pass) -> Result<Call, String> {
        let divides = |size: u64| self.groups > 0 && size.is_multiple_of(self.groups);
        if !divides(self.channels) || !divides(self.filters) {
            return Err("the groups do not divide the channels".into());
        }
        let [x_type, w_type, y_type] = self.types;
        let (name, op, out, dtype, out_dtype) = match pass {
            Pass::Forward => ("conv", "conv", "y", x_type, y_type),
            Pass::Data => ("dgrad", "conv_backward_data", "dx", y_type, x_type),
            Pass::Weights => ("wgrad", "conv_backward_weights", "dw", x_type, w_type),
        };
        let mut call = Call::new(name, self.sizes(), dtype);
        call.problem.layout = self.layout;
        call.step(op, &[out]);
        let (x, w) = (self.x_shape(&mut call), self.w_shape(&mut call));
        if pass != Pass::Data {
            call.input("x", "x", x.clone(), x_type);
        }
        if pass != Pass::Forward {
            let y = self.y_shape(&mut call);
            call.input("dy", "dy", y, y_type);
        }
        if pass != Pass::Weights {
            call.input("w", "w", w.clone(), w_type).is_static = self.static_weights;
        }
        match pass {
            Pass::Forward => {}
            Pass::Data => call.key("x_shape", x.into()),
            Pass::Weights => call.key("w_shape", w.into()),
        }
        call.window_keys(&self.axes);
        if self.groups != 1 {
            call.parameter("groups", self.groups);
        }
        if out_dtype != dtype || dtype.size() == 1 {
            call.parameter("out_dtype", out_dtype);
        }
        Ok(call)
    }
}
