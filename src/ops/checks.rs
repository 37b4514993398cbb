//! Checks of inputs and parameters that many ops share.

use super::{Input, OpError};
use crate::tensor::TensorDesc;

/// The axis that `written` means in `tensor`: negative ones count from the end.
pub fn axis(key: &'static str, written: i64, tensor: &TensorDesc) -> Result<usize, OpError> {
    let rank = tensor.rank() as i64;
    if (-rank..rank).contains(&written) {
        return Ok(written.rem_euclid(rank) as usize);
    }
    let remedy = match rank {
        0 => "give the tensor at least one axis".into(),
        _ => format!("choose one from {} to {}", -rank, rank - 1),
    };
    Err(OpError::new(key, format!("{:?} has no axis {written}", tensor.shape), remedy))
}

pub fn floating(key: &'static str, input: &Input) -> Result<(), OpError> {
    if input.dtype.is_float() {
        return Ok(());
    }
    let cause = format!("{key} is {}, not a floating type", input.dtype);
    Err(OpError::new(key, cause, "give it a type such as f32, f16 or bf16"))
}

/// A parameter must survive the journey to a worker, and JSON has no infinities.
pub fn finite(key: &'static str, value: f64) -> Result<(), OpError> {
    if value.is_finite() {
        return Ok(());
    }
    Err(OpError::new(key, format!("{key} is {value}"), "give a finite number"))
}

/// `target` says what has the shape, as in "the output".
pub fn broadcasts(
    key: &'static str,
    input: &Input,
    shape: &[usize],
    target: &str,
) -> Result<(), OpError> {
    if input.broadcast_to(shape).is_some() {
        return Ok(());
    }
    let cause =
        format!("{key} is {:?}, which does not broadcast to {target}, {shape:?}", input.shape);
    Err(OpError::new(key, cause, "counted from the last axis, each size must be the same or 1"))
}

/// The default of an `axis` key.
pub fn last_axis() -> i64 {
    -1
}

/// The default of a key that is on unless it is turned off.
pub fn yes() -> bool {
    true
}

/// Distinct axes in the written order, or all of them when none are written.
pub fn axes(
    key: &'static str,
    written: Option<&[i64]>,
    tensor: &TensorDesc,
) -> Result<Vec<usize>, OpError> {
    let Some(written) = written else { return Ok((0..tensor.rank()).collect()) };
    let mut axes = Vec::new();
    for &one in written {
        let one = axis(key, one, tensor)?;
        if axes.contains(&one) {
            let cause = format!("{written:?} names axis {one} twice");
            return Err(OpError::new(key, cause, "name each axis once"));
        }
        axes.push(one);
    }
    Ok(axes)
}
