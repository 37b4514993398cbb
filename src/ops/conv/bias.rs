//! out[k] = Σ dy[n, k, …] over every image and place.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{Kernels, Limits};
use crate::ops::channel_sums::{ChannelSums, Terms};
use crate::ops::portable::source;
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, rows, window};
use crate::ops::{HardSet, hard};
use crate::primitive::{self, Operand, Primitive};
use crate::tensor::{DType, TensorDesc};

/// The gradient of a convolution with respect to its bias: the sum of each channel of `dy`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ConvBackwardBias {
    /// The gradient of the forward pass's output, `[N, K, P, Q]`, of a floating type.
    dy: Input,
    /// The output's type; that of `dy` by default.
    out_dtype: Option<DType>,
}

impl ConvBackwardBias {
    /// The elements of one channel.
    fn members(&self) -> usize {
        self.dy.shape[0] * self.dy.shape[2..].iter().product::<usize>()
    }
}

impl Op for ConvBackwardBias {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("dy", Role::Image, &mut self.dy)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        window::check_image("dy", &self.dy.shape)?;
        checks::floating("dy", &self.dy)?;
        let dtype = self.out_dtype.unwrap_or(self.dy.dtype);
        if !dtype.is_float() {
            let cause = format!("out_dtype is {dtype}, not a floating type");
            return Err(OpError::new("out_dtype", cause, "choose a type such as f32"));
        }
        Ok(vec![TensorDesc::packed(dtype, &self.dy.shape[1..2])])
    }

    fn flops(&self) -> u64 {
        self.dy.elements() as u64
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        window::channel_sizes(&self.dy)
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::outliers(self.dy.operand(), (0..self.dy.rank()).filter(|&axis| axis != 1))]
    }

    fn reference(&self, data: &Data, _: &[Operand], sink: &dyn Sink) {
        let mut axes: Vec<usize> = (0..self.dy.rank()).collect();
        axes.swap(0, 1);
        let by_channel = self.dy.permuted(&axes);
        let mut sums = rows::summaries(data.of(&self.dy), &by_channel, self.members(), |row| {
            row.sum(self.dy.dtype, |term| term)
        });
        sums.resize(self.dy.shape[1], Expected::exact(0.0));
        sink.emit(0, 0, &sums);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let sums = ChannelSums::new(self.dy.operand(), 1..2, out[0].buffer + 1, limits);
        let file = ("finish_sums", source!("bias.c"));
        let finish = sums.finish(file, |builder| builder.tensor("OUT", &out[0]), limits);
        let scratch = vec![sums.partials.desc.storage_bytes()];
        Kernels { kernels: vec![sums.begin(Terms::Plain, limits), finish], scratch }
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        let dy = self.dy.operand().clone();
        let out = out[0].clone();
        Some(Primitive::ConvBackwardBias(primitive::ConvBackwardBias { dy, out }))
    }
}
