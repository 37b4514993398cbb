//! Copies between strided views.

use super::Operand;

/// Copies between two views of one shape and type.
#[derive(Clone, Debug)]
pub struct StridedCopy {
    pub from: Operand,
    pub to: Operand,
}

/// A copy, never an empty one, between views that start this many elements into their buffers.
#[derive(Clone, Debug)]
pub struct Piece {
    pub copy: StridedCopy,
    pub from_start: usize,
    pub to_start: usize,
}
