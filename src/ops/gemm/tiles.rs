//! The geometry of tiles.h, for any op that is a product of factors which it fetches in its own way.

use crate::kernel::{Kernel, Limits};
use crate::ops::portable::{Builder, File, source};
use crate::primitive::Compute;

pub const TILES: File = source!("tiles.h");

/// Launches one block for each tile of `batches` matrices of `[m, n]`. The op has named the factors
/// `A` and `B`, and defined `A_ALONG_TERMS` and `B_ALONG_TERMS`.
pub fn launch(
    builder: Builder,
    batches: usize,
    [m, n]: [usize; 2],
    compute: Compute,
    limits: &Limits,
) -> Kernel {
    let count = |tile: usize| batches * m.div_ceil(tile) * n.div_ceil(tile);
    // Large tiles do twice the work for each load, but f64 sums would overflow the registers.
    let large = compute != Compute::F64 && m.min(n) > 64 && 4 * count(128) >= 3 * limits.processors;
    let tile = if large { 128 } else { 64 };
    builder
        .define("TILE", tile)
        .define("RESIDENT_BLOCKS", 2)
        .flag("WHOLE_SUMS", compute == Compute::I32)
        .blocks(count(tile), 256)
}
