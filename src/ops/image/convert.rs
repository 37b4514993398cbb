//! tensor[n, c, h, w] = a·image[n, h, w, c] + b, and the same the other way.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::four_sizes;
use super::pixels::Pixels;
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::{
    Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, defaults, maps, stream,
};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::{DType, Fill, Layout, TensorDesc};

/// Turns the axes N, H, W, C into N, C, H, W.
const CHANNELS_FIRST: [usize; 4] = [0, 3, 1, 2];

fn channels_first(image: &Operand) -> Operand {
    image.viewed_as(image.desc.permuted(&CHANNELS_FIRST))
}

/// A picture's bytes as a floating tensor, N, C, H, W: a·x + b.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImageToTensor {
    /// Of u8, with the shape N, H, W, C: the colours of a pixel lie together.
    x: Input,
    /// The factor.
    #[serde(default = "defaults::one")]
    a: f64,
    /// The offset.
    #[serde(default)]
    b: f64,
    /// Whether the channels come in the opposite order: BGR for RGB.
    #[serde(default)]
    reverse_channels: bool,
    /// A floating type, f32 by default.
    out_dtype: Option<DType>,
    /// The output's order in memory.
    #[serde(default)]
    layout: Layout,
}

impl ImageToTensor {
    fn lowered(&self, out: &[Operand]) -> Pixels {
        let from = channels_first(self.x.operand());
        let to = out[0].clone();
        Pixels { from, to, a: self.a, b: self.b, reversed: self.reverse_channels }
    }
}

/// Gives a·x + b and its error to `finish` for each element of `view`, whose channels are `axis`.
fn reference(
    (data, sink): (&Data, &dyn Sink),
    pixels: &Pixels,
    (view, axis): (&TensorDesc, usize),
    finish: impl Fn(f64, f64) -> Expected + Sync,
) {
    let x = data.tensor(&pixels.from);
    let channels = view.shape[axis];
    let inner: usize = view.shape[axis + 1..].iter().product();
    stream(sink, 0, view.elements(), |start, expected| {
        for (expected, position) in expected.iter_mut().zip(start..) {
            let channel = position / inner % channels;
            let source = if pixels.reversed { channels - 1 - channel } else { channel };
            let product =
                pixels.a * x.stored_at(view.offset_of(position - channel * inner + source * inner));
            let error = 3.0 * pixels.working().roundoff() * (product.abs() + pixels.b.abs());
            *expected = finish(product + pixels.b, error);
        }
    });
}

impl Op for ImageToTensor {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Fixed(DType::U8), &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let sizes = four_sizes(&self.x, "N, H, W, C")?;
        let dtype = self.out_dtype.unwrap_or(DType::F32);
        checks::finite("a", self.a)?;
        checks::finite("b", self.b)?;
        if self.x.dtype != DType::U8 {
            return Err(OpError::new("x", format!("x is {}", self.x.dtype), "make it u8"));
        }
        if !dtype.is_float() {
            let cause = format!("{dtype} is not a floating type");
            return Err(OpError::new("out_dtype", cause, "choose one such as f32, f16 or bf16"));
        }
        Ok(vec![TensorDesc::with_layout(
            dtype,
            &CHANNELS_FIRST.map(|axis| sizes[axis]),
            self.layout,
        )])
    }

    fn flops(&self) -> u64 {
        (self.x.elements() as u64).saturating_mul(2)
    }

    fn fill(&self, _port: &str) -> Option<Fill> {
        Some(Fill::Integers([0, 255]))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        hard::ends(self.x.operand(), self.fill("x")).into_iter().collect()
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let pixels = self.lowered(out);
        reference((data, sink), &pixels, (&pixels.from.desc, 1), |value, noise| Expected {
            value,
            noise,
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        self.lowered(out).kernels(limits)
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        Some(Ok(self.lowered(out).widening(threads)))
    }
}

/// A tensor as a picture of u8, N, H, W, C: a·x + b, rounded to nearest and held within 0 to 255.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TensorToImage {
    /// Of a floating type, with the shape N, C, H, W.
    x: Input,
    /// The factor.
    #[serde(default = "defaults::one")]
    a: f64,
    /// The offset.
    #[serde(default)]
    b: f64,
    /// Whether the channels come in the opposite order: BGR for RGB.
    #[serde(default)]
    reverse_channels: bool,
}

impl TensorToImage {
    fn lowered(&self, out: &[Operand]) -> Pixels {
        let from = self.x.operand().clone();
        let to = channels_first(&out[0]);
        Pixels { from, to, a: self.a, b: self.b, reversed: self.reverse_channels }
    }
}

impl Op for TensorToImage {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Image, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let [images, channels, height, width] = four_sizes(&self.x, "N, C, H, W")?;
        checks::floating("x", &self.x)?;
        checks::finite("a", self.a)?;
        checks::finite("b", self.b)?;
        Ok(vec![TensorDesc::packed(DType::U8, &[images, height, width, channels])])
    }

    fn flops(&self) -> u64 {
        (self.x.elements() as u64).saturating_mul(2)
    }

    /// The values that become 0 to 255.
    fn fill(&self, _port: &str) -> Option<Fill> {
        let ends = [0.0, 255.0].map(|byte| (byte - self.b) / self.a);
        ends.iter().all(|end| end.is_finite()).then_some(Fill::Uniform(ends))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand()).asking("does it wrap where it should saturate?")]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let view = self.x.permuted(&[0, 2, 3, 1]);
        reference((data, sink), &self.lowered(out), (&view, 3), |value, error| {
            maps::nearest(value, error, |value| DType::U8.round(value))
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        self.lowered(out).kernels(limits)
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        Some(Ok(self.lowered(out).narrowing(threads)))
    }
}
