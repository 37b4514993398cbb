//! Sampling and statistics.

mod rotation;
mod sampling;
mod statistics;

pub use rotation::{Rotation, plan_rotation};
pub use sampling::{Budget, Series, Subject, measure};
pub use statistics::{median, summarise};
