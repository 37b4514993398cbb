//! Fits Hopper's pipelined product to a problem.

use super::product::{Product, is_constant_over};
use crate::kernel::{Kernel, Limits};
use crate::ops::portable::{fits_vectors, source};
use crate::ops::tensor_cores::{HOPPER, ROW_BYTES, is_half, room_in_pipeline};
use crate::primitive::{Compute, Operand};

const ROWS: usize = 128;
/// The widths of tiles, each with the time that one takes for a term, in columns of the widest.
const WIDTHS: [[usize; 2]; 4] = [[256, 256], [192, 205], [128, 148], [64, 100]];

pub fn of_16_bits(product: &Product, limits: &Limits) -> Kernel {
    launch(product, false, limits)
}

/// `None` unless each stage has one scale for a row, and one for 128 columns.
pub fn of_8_bits(product: &Product, limits: &Limits) -> Option<Kernel> {
    let [a, b] = &product.factors;
    let spans_columns =
        |scale: &Operand| b.block[0].is_multiple_of(128) || scale.desc.strides[1] == 0;
    let suits = |side: usize| {
        product.is_along_terms(side) == Some(true)
            && is_constant_over(&product.factors[side], ROW_BYTES)
    };
    let may_add_in_place = product.gemm.compute == Compute::F32Fast && a.is_plain() && b.is_plain();
    (suits(0) && suits(1) && b.scale.as_ref().is_none_or(spans_columns))
        .then(|| launch(product, !may_add_in_place, limits))
}

/// The width whose tiles end soonest.
fn width(product: &Product, limits: &Limits) -> usize {
    let time = |[columns, cost]: &[usize; 2]| {
        cost * (product.strips(ROWS) * product.tiles_across(*columns)).div_ceil(limits.processors)
    };
    let suits = |[columns, _]: &[usize; 2]| !product.is_gated || columns.is_multiple_of(128);
    WIDTHS.into_iter().filter(suits).min_by_key(time).expect("two always suit")[0]
}

fn launch(product: &Product, adds_each_stage: bool, limits: &Limits) -> Kernel {
    let columns = width(product, limits);
    let stage_bytes = (ROWS + columns) * ROW_BYTES;
    let stages = room_in_pipeline(limits) / stage_bytes;
    let out = &product.gemm.out.desc;
    let [a, b] = product.factors.each_ref().map(|factor| factor.values.desc.dtype);
    let mut builder = product
        .builder("product_pipelined", &[HOPPER, source!("pipelined.cu")])
        .multiplying(a, b)
        .define("COLUMNS", columns)
        .define("STAGES", stages)
        .flag("ADDS_EACH_STAGE", adds_each_stage)
        .flag("OUT_IN_VECTORS", is_half(out.dtype) && fits_vectors(out, 2, 8));
    for (side, factor) in product.factors.iter().enumerate() {
        let is_along_terms = product.is_along_terms(side) == Some(true);
        let axes = if is_along_terms { [0, 0, 1, 2] } else { [0, 0, 2, 1] };
        let mut view = factor.values.desc.permuted(&axes);
        view.shape[0] = 1;
        if view.strides[1] == 0 {
            view.shape[1] = 1;
        }
        builder = builder.panels_of(&factor.values.viewed_as(view), 64);
    }
    let blocks = limits.processors.min(product.strips(ROWS) * product.tiles_across(columns));
    product.with_arguments(builder).pipelines(blocks, stages * stage_bytes)
}
