//! Ops that only move elements. Each is a set of strided copies, or a [`super::remap`].

mod concat;
mod pad;
mod reshape;
mod slice;
mod upsample;

pub use concat::{Concat, Split};
pub use pad::{Pad, Tile};
pub use reshape::Reshape;
pub use slice::{Crop, Slice};
pub use upsample::Upsample;

use super::{OpError, copy};
use crate::kernel::{Kernels, Limits};
use crate::primitive::Piece;

fn kernels(pieces: &[Piece], limits: &Limits) -> Kernels {
    let kernels = pieces.iter().map(|piece| copy::piece_kernel(piece, limits)).collect();
    Kernels { kernels, scratch: Vec::new() }
}

/// Checks that a list has one entry for each of `axes` axes.
fn one_each<T>(key: &'static str, list: &[T], axes: usize) -> Result<(), OpError> {
    if list.len() == axes {
        return Ok(());
    }
    let cause = format!("{key} has {} entries for {axes} axes", list.len());
    Err(OpError::new(key, cause, "give one for each axis"))
}
