//! Fits the product by single warps to a problem.

use super::product::{Product, is_constant_over};
use crate::kernel::{Family, Kernel, Limits};
use crate::ops::portable::{File, fits_vectors, source};
use crate::ops::tensor_cores::resident_blocks;
use crate::tensor::DType;

#[derive(Clone, Copy)]
struct Tiling {
    rows: usize,
    columns: usize,
    /// The terms of a stage.
    depth: usize,
    stages: usize,
    /// How many share out the rows, the columns and the terms.
    warps: [usize; 3],
    /// The blocks of a cluster, which share out the stages.
    slices: usize,
}

pub fn of_16_bits(product: &Product, limits: &Limits) -> Kernel {
    launch(product, tiling(product, limits), None, limits)
}

/// `None` unless the weights lie along their terms, in runs of 32 or more with one scale.
pub fn quantized(product: &Product, limits: &Limits) -> Option<Kernel> {
    let group =
        [128, 64, 32].into_iter().find(|&run| is_constant_over(&product.factors[1], run))?;
    (0..2)
        .all(|side| product.is_along_terms(side) == Some(true))
        .then(|| launch(product, quantized_tiling(product, limits), Some(group), limits))
}

fn tiling(product: &Product, limits: &Limits) -> Tiling {
    let tiles = |rows, columns| product.strips(rows) * product.tiles_across(columns);
    let least_rows = if product.is_along_terms(0) == Some(true) { 8 } else { 64 };
    let rows = product.usual_rows().next_power_of_two().max(least_rows);
    let tiling = |[rows, columns, depth]: [usize; 3], stages, warps| {
        let whole = Tiling { rows, columns, depth, stages, warps, slices: 1 };
        sliced(whole, 1, product, limits)
    };
    match rows {
        128.. if 2 * tiles(128, 128) >= limits.processors => tiling([128, 128, 64], 3, [2, 2, 1]),
        64.. => tiling([64, 64, 64], 4, [2, 2, 1]),
        _ if rows == 32 || product.is_along_terms(1) == Some(false) => {
            tiling([rows, 64, 128], 4, [1, 2, 2])
        }
        // Narrow tiles keep every processor reading, and wider ones read `a` less often.
        _ if tiles(rows, 16) <= 3 * limits.processors => tiling([rows, 16, 256], 6, [1, 1, 4]),
        _ => tiling([rows, 32, 256], 3, [1, 1, 4]),
    }
}

fn quantized_tiling(product: &Product, limits: &Limits) -> Tiling {
    let rows = if product.usual_rows() <= 8 { 8 } else { 16 };
    // Small blocks keep many warps on each processor, which the conversions need.
    let depth = 2048 / product.factors[1].values.desc.dtype.bits();
    let warps = [1, 1, depth / 128];
    let whole = Tiling { rows, columns: 32, depth, stages: 3, warps, slices: 1 };
    sliced(whole, 2, product, limits)
}

/// Cuts the terms while that leaves each processor no more than so many blocks.
fn sliced(tiling: Tiling, blocks: usize, product: &Product, limits: &Limits) -> Tiling {
    let tiles = product.strips(tiling.rows) * product.tiles_across(tiling.columns);
    let most = if limits.family == Family::Hopper { 8 } else { 1 };
    let wanted = (blocks * limits.processors / tiles).min(product.sizes()[2] / (2 * tiling.depth));
    Tiling { slices: 1 << wanted.clamp(1, most).ilog2(), ..tiling }
}

/// `group` is the terms that share a scale, for quantised weights.
fn launch(product: &Product, tiling: Tiling, group: Option<usize>, limits: &Limits) -> Kernel {
    let Tiling { rows, columns, depth, stages, warps, slices } = tiling;
    let [a, b] = product.factors.each_ref().map(|factor| &factor.values);
    let dtype = a.desc.dtype;
    let weights = b.desc.dtype;
    let files: Vec<File> = [source!("by_warps.cuh")]
        .into_iter()
        .chain(group.map(|_| source!("quantized.cuh")))
        .chain([source!("by_warps.cu")])
        .collect();
    let ring_bytes = stages * (dtype.bytes_of(rows * depth) + weights.bytes_of(columns * depth));
    let scale_bytes = group.map_or(0, |group| 2 * depth / group * columns * size_of::<[f32; 2]>());
    let sum_bytes = warps[2] * rows * (columns + 8) * size_of::<f32>();
    let bytes = (ring_bytes + scale_bytes).max(sum_bytes);
    let all_warps = warps.iter().product();
    let builder = product
        .builder("product_by_warps", &files)
        .multiplying(dtype, dtype)
        .define("ROWS", rows)
        .define("COLUMNS", columns)
        .define("DEPTH", depth)
        .define("STAGES", stages)
        .define("WARPS_DOWN", warps[0])
        .define("WARPS_ACROSS", warps[1])
        .define("WARPS_DEEP", warps[2])
        .define("SLICES", slices)
        .define("RESIDENT_BLOCKS", resident_blocks(bytes, limits).clamp(1, 16 / all_warps))
        .define("GROUP", group.unwrap_or(0))
        .define("B_BITS", weights.bits())
        .flag("B_IS_FLOAT", weights.is_float())
        .flag("B_IS_SIGNED", weights == DType::I4)
        .flag("FACTOR_IS_F16", dtype == DType::F16)
        .flag("OUT_IN_VECTORS", fits_vectors(&product.gemm.out.desc, 2, 4))
        .tensor("A", a)
        .tensor("B", b);
    let tiles = product.strips(rows) * product.tiles_across(columns);
    product
        .with_arguments(builder)
        .blocks_with_tiles(tiles * slices, all_warps, bytes)
        .in_clusters(slices)
}
