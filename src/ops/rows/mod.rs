//! What ops share that summarise each row and then rewrite it: softmax and the norms.

mod geometry;
mod reference;

pub use geometry::Geometry;
pub use reference::{Row, summaries};
