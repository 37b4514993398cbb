//! What the CPU's routines are made of.
//!
//! A routine sees each tensor as a [`View`] of rows and columns and cuts its output into [`Tiles`].
//! For each tile, a thread reads dense blocks of the working type from a [`Source`], computes on them
//! inside [`vectorised`] or with [`multiply`], and stores the result, whatever the types and strides.

mod activation;
mod matrix;
mod number;
mod real;
mod reduce;
mod scaled;
mod simd;
mod source;
mod spare;
mod tiles;
mod view;

pub use activation::{activate, activation_gradient};
pub use matrix::{Matrix, MatrixMut, multiply, multiply_dense};
pub use number::Number;
pub use real::Real;
pub use reduce::{fold, maximum, sum_of};
pub use scaled::Scaled;
pub use simd::{update, vectorised};
pub use source::Source;
pub use spare::Spare;
pub use tiles::{Tile, Tiles, Tiling};
pub use view::{Block, Run, View, even_columns, in_memory_order};
