//! The ops of object detection: anchors, and the choice among overlapping boxes.

mod detection_output;
mod greedy;
mod nms;
mod prior_box;
mod suppression;
#[cfg(test)]
mod tests;

pub use detection_output::DetectionOutput;
pub use nms::Nms;
pub use prior_box::PriorBox;

use super::{Expected, Input, OpError, Sink};

/// Checks a parameter that lies between 0 and 1.
fn share(key: &'static str, value: f64) -> Result<(), OpError> {
    if (0.0..=1.0).contains(&value) {
        return Ok(());
    }
    Err(OpError::new(key, format!("{key} is {value}"), "give a number from 0 to 1"))
}

fn same_type(key: &'static str, input: &Input, first: &Input) -> Result<(), OpError> {
    if input.dtype == first.dtype {
        return Ok(());
    }
    let cause = format!("types differ: the boxes are {}, {key} is {}", first.dtype, input.dtype);
    Err(OpError::new(key, cause, format!("make it {} too", first.dtype)))
}

/// Gives the rows, padded with -1 to `elements`, and then their count if a step names it.
fn emit_padded<const WIDTH: usize>(
    sink: &dyn Sink,
    rows: Vec<[Expected; WIDTH]>,
    elements: usize,
    counted: bool,
) {
    if counted {
        sink.emit(1, 0, &[Expected::exact(rows.len() as f64)]);
    }
    let mut padded = rows.into_flattened();
    padded.resize(elements, Expected::exact(-1.0));
    sink.emit(0, 0, &padded);
}
