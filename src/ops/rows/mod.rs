//! What ops share that work row by row: softmax, the norms, reductions and topk.

mod along_axis;
mod geometry;
mod reference;

pub use along_axis::{axis_last, row_of, rows_and_columns};
pub use geometry::Geometry;
pub use reference::{Row, summaries};
