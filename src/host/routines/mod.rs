//! The routines of the primitives that several ops lower to, or that build on one another.

mod attention;
mod chain;
mod copy;
mod epilogue;
mod gemm;
mod images;
mod map;
mod moe;
mod reduce;
#[cfg(test)]
pub mod tests;

use super::{Result, Routine, Threads};
use crate::primitive::Primitive;

/// `None` where the op has the routine itself.
pub fn shared_routine(primitive: &Primitive, threads: &Threads) -> Option<Result<Routine>> {
    Some(match primitive {
        Primitive::Gemm(gemm) => gemm::prepare(gemm, threads),
        Primitive::FusedGemm(fused) => chain::prepare(&fused.unfused(), threads),
        Primitive::GroupedGemm(grouped) => chain::prepare_groups(grouped, None, threads),
        Primitive::ScaledGemm(both) => {
            let quantised = gemm::Quantised { factors: &both.1, origin: [0; 3] };
            gemm::prepare_quantised(&both.0, Some(quantised), threads)
        }
        Primitive::ScaledGroupedGemm(both) => {
            chain::prepare_groups(&both.0, Some(&both.1), threads)
        }
        Primitive::Chain(stages) => chain::prepare(stages, threads),
        Primitive::Conv(conv) => images::conv::prepare(conv, threads),
        Primitive::ConvBackwardBias(sums) => images::conv::prepare_bias(sums, threads),
        Primitive::Pool(pool) => images::pool::prepare(pool, threads),
        Primitive::PoolBackward(pool) => images::pool_backward::prepare(pool, threads),
        Primitive::RoiPool(pool) => images::roi_pool::prepare(pool, threads),
        Primitive::BatchNorm(norm) => images::batch_norm::prepare(norm, threads),
        Primitive::BatchNormBackward(norm) => images::batch_norm::prepare_backward(norm, threads),
        Primitive::Scale(scale) => images::batch_norm::prepare_scale(scale, threads),
        Primitive::Lrn(lrn) => images::lrn::prepare(lrn, threads),
        Primitive::Map(map) => map::prepare(map, threads),
        Primitive::Moe(problem) => moe::prepare(problem, threads),
        Primitive::Copy(copy) => copy::prepare(copy, threads),
        Primitive::Attention(attention) | Primitive::ExtendedAttention(attention) => {
            attention::prepare(attention, threads)
        }
        Primitive::AttentionBackward(problem) => attention::backward::prepare(problem, threads),
        Primitive::Pieces(pieces) => copy::prepare_pieces(pieces, threads),
        Primitive::Reduce(reduce) => reduce::prepare(reduce, threads),
        _ => return None,
    })
}
