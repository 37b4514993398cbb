//! Ops on pictures: conversion from and to bytes, and enlarging a part.

mod bilinear;
mod convert;
mod crop_and_resize;
mod pixels;

pub use convert::{ImageToTensor, TensorToImage};
pub use crop_and_resize::CropAndResize;

use super::{Input, OpError};

/// The four sizes of an input, whose axes are those that `order` names.
fn four_sizes(x: &Input, order: &str) -> Result<[usize; 4], OpError> {
    x.shape[..].try_into().map_err(|_| {
        OpError::new("x", format!("x is {:?}", x.shape), format!("give it four axes: {order}"))
    })
}
