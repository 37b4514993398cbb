//! Products of MXFP8 or MXFP4: a power of two for each 32 terms of a line.
//!
//! The library generates these kernels with rocRoller, which reads neither the leading dimensions
//! nor the activation. It takes each factor's scales packed, in the factor's own order.

use super::release::{ROCM_7_0, Version};
use crate::backends::gpu::blas::lt::Scales;
use crate::primitive::{ActivationKind, Gemm, ScaledFactor, ScaledFactors};
use crate::tensor::DType::{Bf16, F4E2M1, F8E4M3, F8E5M2, F8E8M0, F16, F32};

pub fn admit(
    gemm: &Gemm,
    [a, b]: &ScaledFactors,
    version: Version,
    architecture: &str,
) -> Result<[Scales; 2], String> {
    let both = [scales(a)?, scales(b)?];
    version.needs(ROCM_7_0, "a product with block scales")?;
    if !architecture.starts_with("gfx950") {
        return Err("opseq knows the order of its block scales only on gfx950".into());
    }
    let has_epilogue = gemm.bias.is_some() || gemm.activation.kind != ActivationKind::Identity;
    if has_epilogue || gemm.batch_shape().iter().any(|&size| size > 1) {
        return Err("its block scales take no batch, bias or activation".into());
    }
    let is_packed = gemm.c.iter().chain([&gemm.out]).all(|matrix| matrix.desc.is_packed());
    if !is_packed || !matches!(gemm.out.desc.dtype, F32 | F16 | Bf16) {
        return Err("its block scales need c and the output packed, in f32, f16 or bf16".into());
    }
    Ok(both)
}

fn scales(factor: &ScaledFactor) -> Result<Scales, String> {
    let values = &factor.values.desc;
    let is_known = matches!(values.dtype, F8E4M3 | F8E5M2 | F4E2M1) && factor.block == [1, 32];
    let scale = factor.scale.as_ref().filter(|scale| is_known && scale.desc.dtype == F8E8M0);
    let scale = scale
        .ok_or("its block scales are f8e8m0, for two f8 or two f4e2m1 factors in blocks of 1×32")?;
    if !values.is_packed() || !scale.desc.is_packed() {
        return Err("its block scales need factors and scales packed, with k contiguous".into());
    }
    let [lines, terms] = factor.sizes();
    if !lines.is_multiple_of(16) || !terms.is_multiple_of(128) {
        return Err("its block scales need m and n in multiples of 16, and k of 128".into());
    }
    Ok(Scales::in_place(scale))
}
