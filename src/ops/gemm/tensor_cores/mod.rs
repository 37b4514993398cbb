//! Products on tensor cores: plain, grouped and quantised ones, and those of experts.

mod by_warps;
mod pipelined;
mod product;

pub use product::{Groups, Product};

use crate::kernel::{Family, Kernel, Kernels, Limits};
use crate::ops::portable::{Builder, NUMBERING, source};
use crate::ops::tensor_cores::{is_copyable, is_half};
use crate::primitive::{Compute, Operand, ScaledFactor};
use crate::tensor::{DType, TensorDesc};

/// Up to so many rows, reading `b` takes longer than the arithmetic.
const FEW_ROWS: usize = 64;

/// `None` where the device or the problem leaves it to the portable kernels. `scratch` is the number of
/// the first buffer that is free.
pub fn kernels(product: &Product, scratch: usize, limits: &Limits) -> Option<Kernels> {
    let [a, b] = &product.factors;
    let dtypes = [a, b].map(|factor| factor.values.desc.dtype);
    let is_hopper = limits.family == Family::Hopper;
    if limits.family == Family::Other
        || !matches!(product.gemm.compute, Compute::F32 | Compute::F32Fast)
        || !product.fits_32_bits()
    {
        return None;
    }
    if dtypes.iter().all(|dtype| matches!(dtype, DType::F8E4M3 | DType::F8E5M2)) {
        return is_hopper.then(|| pipelined::of_8_bits(product, limits))?.map(Kernels::from);
    }
    if !is_half(dtypes[0]) || !a.is_plain() || product.is_along_terms(0).is_none() {
        return None;
    }
    let has_few_rows = product.usual_rows() <= FEW_ROWS;
    if dtypes[1] == dtypes[0] && b.is_plain() {
        product.is_along_terms(1)?;
        return Some(Kernels::from(match is_hopper && !has_few_rows {
            true => pipelined::of_16_bits(product, limits),
            false => by_warps::of_16_bits(product, limits),
        }));
    }
    if dtypes[1].bits() > 8 {
        return None;
    }
    match has_few_rows.then(|| by_warps::quantized(product, limits)).flatten() {
        Some(kernel) => Some(kernel.into()),
        None => dequantized(product, scratch, limits),
    }
}

/// Widens the weights first. With many rows that costs little beside the product.
fn dequantized(product: &Product, scratch: usize, limits: &Limits) -> Option<Kernels> {
    let [a, b] = &product.factors;
    let [_, lines, terms] = *b.values.desc.shape.last_chunk()?;
    if !terms.is_multiple_of(8) || !product::is_constant_over(b, 8) {
        return None;
    }
    let parts = [Some(&b.values), b.scale.as_ref(), b.zero.as_ref()];
    let is_shared = parts.into_iter().flatten().all(|part| part.desc.strides[0] == 0);
    let matrices = if is_shared { 1 } else { product.matrices() };
    let desc = TensorDesc::packed(a.values.desc.dtype, &[matrices, lines, terms]);
    let wide = Operand { buffer: scratch, desc };
    let spread = wide.viewed_as(wide.desc.broadcast_to(&b.values.desc.shape)?);
    let factors = [a.clone(), ScaledFactor::plain(spread)];
    let mut all = kernels(&Product { factors, ..product.clone() }, scratch + 1, limits)?;
    all.kernels.insert(0, dequantize(b, &wide, limits));
    all.scratch.insert(0, wide.desc.storage_bytes());
    Some(all)
}

fn dequantize(factor: &ScaledFactor, to: &Operand, limits: &Limits) -> Kernel {
    let [matrices, lines, terms] = *to.desc.shape.last_chunk().expect("it has three axes");
    Builder::new("dequantize", &[NUMBERING, source!("dequantize.c")], DType::F32)
        .indices_for([&to.desc])
        .flag("B_ALONG_TERMS", is_copyable(&factor.values.desc, 2))
        .part_of_factor("B", Some(&factor.values), [1, 1])
        .part_of_factor("B_SCALES", factor.scale.as_ref(), factor.block)
        .part_of_factor("B_ZEROS", factor.zero.as_ref(), factor.block)
        .tensor("OUT", to)
        .numbering(&[matrices, lines, terms / 8])
        .one_thread_each(to.desc.elements() / 8, limits)
}
