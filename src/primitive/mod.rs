//! The problems that libraries solve. Ops lower to them, so that no back end knows an op.

mod activation;
mod attention;
mod chain;
mod conv;
mod copy;
mod correlation;
mod dropout;
mod fused_gemm;
mod gemm;
mod grouped_gemm;
mod image_norm;
mod map;
mod pool;
mod reduce;
mod rows;
mod window;

pub use activation::{Activation, ActivationKind};
pub use attention::{Angles, Attention, Causal, Rope};
pub use chain::{Chain, Stage};
pub use conv::{Conv, ConvBackwardBias, ConvPass};
pub use copy::{Piece, StridedCopy};
pub use correlation::{Correlation, Part};
pub use dropout::Dropout;
pub use fused_gemm::{Extra, FusedGemm};
pub use gemm::{Compute, Gemm};
pub use grouped_gemm::{Group, GroupedGemm};
pub use image_norm::{
    BatchNorm, BatchNormBackward, BatchNormMode, Lrn, LrnRegion, Scale, Training,
};
pub use map::{Comparison, Map, MapFunction};
pub use pool::{Pool, PoolBackward, PoolKind, RoiPool};
pub use reduce::{Reduce, ReduceFunction};
pub use rows::{Norm, RowStatistics, Softmax, SoftmaxBackward};
pub use window::{Slide, WindowAxis};

use crate::tensor::TensorDesc;

/// One of a step's buffers, seen as a tensor. The view may differ from the one the step was given:
/// transposes, permutations and broadcasts are all expressed by its strides.
#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    /// Counts the step's inputs, then its outputs.
    pub buffer: usize,
    pub desc: TensorDesc,
}

impl Operand {
    pub fn viewed_as(&self, desc: TensorDesc) -> Self {
        Self { buffer: self.buffer, desc }
    }

    /// Values for each channel, or each place of each channel, viewed with the shape of an image.
    pub fn along_channels_of(&self, image: &Self) -> Self {
        let mut strides = vec![0; image.desc.rank()];
        strides[1..=self.desc.rank()].copy_from_slice(&self.desc.strides);
        self.viewed_as(TensorDesc { strides, shape: image.desc.shape.clone(), ..self.desc })
    }
}

#[derive(Clone, Debug)]
pub enum Primitive {
    Gemm(Box<Gemm>),
    FusedGemm(Box<FusedGemm>),
    GroupedGemm(Box<GroupedGemm>),
    Chain(Chain),
    Conv(Box<Conv>),
    ConvBackwardBias(ConvBackwardBias),
    Pool(Pool),
    PoolBackward(Box<PoolBackward>),
    RoiPool(RoiPool),
    BatchNorm(Box<BatchNorm>),
    BatchNormBackward(Box<BatchNormBackward>),
    Lrn(Lrn),
    Scale(Scale),
    Map(Map),
    Softmax(Softmax),
    SoftmaxBackward(SoftmaxBackward),
    Norm(Norm),
    NormWithMoments(Box<(Norm, RowStatistics)>),
    Copy(StridedCopy),
    Attention(Box<Attention>),
    Rope(Box<Rope>),
    /// Copies that together write each element of the outputs once: a concatenation, say.
    Pieces(Vec<Piece>),
    Reduce(Reduce),
    Dropout(Dropout),
}

impl Primitive {
    /// For work made of products, the name of the narrowest type in which it may multiply.
    pub fn arithmetic(&self) -> Option<&'static str> {
        let (compute, a, b) = match self {
            Self::Gemm(gemm) => (gemm.compute, &gemm.a, &gemm.b),
            Self::FusedGemm(fused) => (fused.gemm.compute, &fused.gemm.a, &fused.gemm.b),
            Self::GroupedGemm(groups) => (groups.gemm.compute, &groups.gemm.a, &groups.gemm.b),
            Self::Conv(conv) => (conv.compute, &conv.x, &conv.w),
            Self::Attention(attention) => (Compute::F32, &attention.q, &attention.k),
            _ => return None,
        };
        let wider = std::cmp::max_by_key(a.desc.dtype, b.desc.dtype, |dtype| dtype.size());
        Some(match compute {
            Compute::F64 => "f64",
            Compute::Tf32 => "tf32",
            Compute::F32F16 => "f16",
            Compute::F32Bf16 => "bf16",
            _ if wider.is_f8() => "f8",
            _ => wider.name(),
        })
    }
}
