//! out = x / (bias + alpha · mean(x²))^beta, with the mean over a region round each element.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::{Builder, NUMBERING, source};
use super::summation::Sum;
use super::window::kernel::{WINDOW, padded};
use super::window::reference::{Image, Index, each_element, unravel};
use super::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, defaults, window};
use crate::kernel::{Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::{self, LrnRegion, Operand, Primitive};
use crate::tensor::TensorDesc;

/// Local response normalisation: x / (bias + alpha · mean(x²))^beta.
///
/// The mean is over a region round each element, with zeros outside the tensor. As in ONNX, a region
/// of even size reaches one further after its element than before.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lrn {
    /// The images, `[N, C, H, W]`, of a floating type.
    x: Input,
    /// The region's length along each of its axes.
    size: usize,
    /// The factor of the mean.
    #[serde(default = "usual_alpha")]
    alpha: f64,
    /// The exponent.
    #[serde(default = "usual_beta")]
    beta: f64,
    /// Keeps the divisor away from zero.
    #[serde(default = "defaults::one")]
    bias: f64,
    /// Where the region lies.
    #[serde(default)]
    region: LrnRegion,
}

fn usual_alpha() -> f64 {
    1e-4
}

fn usual_beta() -> f64 {
    0.75
}

impl Lrn {
    /// The region's size along the channels and three spatial axes.
    fn region_shape(&self) -> [usize; 4] {
        let within = |axis: usize| axis > 0 && axis + self.x.rank() > 5;
        std::array::from_fn(|axis| match self.region {
            LrnRegion::AcrossChannels if axis == 0 => self.size,
            LrnRegion::WithinChannel if within(axis) => self.size,
            _ => 1,
        })
    }

    fn terms(&self) -> usize {
        self.region_shape().iter().product()
    }

    fn neighbour(&self, x: &Image, mut index: Index, term: usize) -> Option<f64> {
        let region = self.region_shape();
        for (axis, offset) in unravel(term, region).into_iter().enumerate() {
            let at = (index[1 + axis] + offset).checked_sub((region[axis] - 1) / 2);
            index[1 + axis] = at.filter(|&at| at < x.shape[1 + axis])?;
        }
        Some(x.at(index))
    }

    fn lowered(&self, out: &[Operand]) -> primitive::Lrn {
        let Self { size, alpha, beta, bias, region, .. } = *self;
        let x = self.x.operand().clone();
        let out = out[0].clone();
        primitive::Lrn { region, x, out, size, alpha, beta, bias }
    }
}

impl Op for Lrn {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Image, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        window::check_image("x", &self.x.shape)?;
        checks::floating("x", &self.x)?;
        window::in_range("size", self.size, 1)?;
        checks::finite("beta", self.beta)?;
        checks::not_negative("alpha", self.alpha)?;
        checks::not_negative("bias", self.bias)?;
        Ok(vec![TensorDesc::with_layout(self.x.dtype, &self.x.shape, self.x.layout())])
    }

    /// A square and a sum for each term; then a product, a sum, a power and a quotient.
    fn flops(&self) -> u64 {
        (self.x.elements() as u64).saturating_mul(2 * self.terms() as u64 + 4)
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        window::channel_sizes(&self.x)
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let x = Image::new(data, self.x.operand());
        let roundoff = self.x.dtype.working().roundoff();
        let factor = self.alpha / self.terms() as f64;
        each_element(&out[0], sink, |index| {
            let mut squares = Sum::new(self.x.dtype);
            let region = (0..self.terms()).filter_map(|term| self.neighbour(&x, index, term));
            region.for_each(|value| squares.add(value * value));
            let squares = squares.finish();
            let base = self.bias + factor * squares.value;
            let value = x.at(index) / base.powf(self.beta);
            // A power is an exponential of a logarithm, whose rounding grows with its size.
            let of_base = factor * squares.noise / base + roundoff * (3.0 + 2.0 * base.ln().abs());
            Expected { value, noise: value.abs() * (self.beta.abs() * of_base + 6.0 * roundoff) }
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let ([x, out], window) = self.lowered(out).as_window();
        Builder::new("lrn", &[NUMBERING, WINDOW, source!("lrn.c")], x.desc.dtype)
            .indices_for([&padded(&x.desc, &window)])
            .elements_of(&out.desc)
            .window(&window, &x.desc, &out.desc)
            .image("X", &x)
            .image("OUT", &out)
            .number(self.alpha / self.terms() as f64)
            .number(self.beta)
            .number(self.bias)
            .one_thread_each(out.desc.elements(), limits)
            .into()
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Lrn(self.lowered(out)))
    }
}
