//! A product with the epilogues of training and of 8-bit outputs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Activation, ActivationKind, Chain, Compute, Gemm, MapFunction, Operand, Reduce, ReduceFunction,
    Stage,
};
use crate::tensor::{DType, TensorDesc};

/// A further output of a product. The result is the first output before `scale_out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Extra {
    /// What the activation received, with the output's shape and strides.
    PreActivation,
    /// The result's largest absolute value before `scale_out`: one f32, or f64 for an f64 product.
    Amax,
    /// The sum of each column of the result, `[…, n]`: the gradient of a bias `[n]`.
    BiasGradient,
    /// The sum of each row of the result, `[…, m]`: the gradient of a bias `[m, 1]`.
    RowBiasGradient,
    /// The sum of `a` over k, `[…, m]`: a layer's bias gradient when `a` is its output's gradient.
    BiasGradientA,
    /// The sum of `b` over k, `[…, n]`: likewise when `b` is.
    BiasGradientB,
}

/// With p = alpha·(scale_a·a)·(scale_b·b) + beta·c + bias, the result is activation(p), or
/// p·activation′(gradient_at); out = scale_out·result. The sums are never of integers.
#[derive(Clone, Debug, PartialEq)]
pub struct FusedGemm {
    pub gemm: Gemm,
    /// Viewed with the output's shape, as is `gradient_at`. It is one number.
    pub scale_out: Option<Operand>,
    pub gradient_at: Option<Operand>,
    /// The step's later outputs, in order.
    pub extras: Vec<(Extra, Operand)>,
}

impl FusedGemm {
    pub fn extra(&self, wanted: Extra) -> Option<&Operand> {
        self.extras.iter().find(|(extra, _)| *extra == wanted).map(|(_, operand)| operand)
    }

    /// A plain product into the working type, then one pass for each part of the epilogue.
    pub fn unfused(&self) -> Chain {
        let Gemm { a, b, out, activation, .. } = &self.gemm;
        let mut chain = Chain::new(out.buffer..out.buffer + 1 + self.extras.len());
        let working = if self.gemm.compute == Compute::F64 { DType::F64 } else { DType::F32 };
        let whole = TensorDesc { dtype: working, ..out.desc.clone() };
        let convert = MapFunction::Activation(Activation::IDENTITY);

        let before = chain.intermediate(whole.clone());
        chain.push(Stage::Gemm(Box::new(Gemm {
            out: before.clone(),
            activation: Activation::IDENTITY,
            ..self.gemm.clone()
        })));
        let mut result = before.clone();
        if activation.kind != ActivationKind::Identity {
            result = chain.intermediate(whole);
            let gradient =
                MapFunction::ActivationGradient { activation: *activation, from_output: false };
            match &self.gradient_at {
                Some(at) => chain.map(gradient, &[&before, at], &result),
                None => chain.map(MapFunction::Activation(*activation), &[&before], &result),
            }
        }
        match &self.scale_out {
            Some(scale) => chain.map(MapFunction::Mul, &[&result, scale], out),
            None => chain.map(convert, &[&result], out),
        }
        let rows = out.desc.rank() - 2;
        let columns = out.desc.rank() - 1;
        for (extra, to) in &self.extras {
            let sum = |x, axis| reduction(ReduceFunction::Sum, x, vec![axis], to);
            match extra {
                Extra::PreActivation => chain.map(convert, &[&before], to),
                Extra::Amax => {
                    let axes = (0..=columns).collect();
                    chain.push(reduction(ReduceFunction::Amax, &result, axes, to));
                }
                Extra::BiasGradient => chain.push(sum(&result, rows)),
                Extra::RowBiasGradient => chain.push(sum(&result, columns)),
                Extra::BiasGradientA => chain.push(sum(a, columns)),
                Extra::BiasGradientB => chain.push(sum(b, rows)),
            }
        }
        chain
    }
}

fn reduction(function: ReduceFunction, x: &Operand, axes: Vec<usize>, out: &Operand) -> Stage {
    let mut shape = x.desc.shape.clone();
    axes.iter().for_each(|&axis| shape[axis] = 1);
    let out = out.viewed_as(TensorDesc::packed(out.desc.dtype, &shape));
    Stage::Reduce(Reduce { function, x: x.clone(), out, axes })
}
