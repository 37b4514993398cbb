//! The routines on images: convolutions, pooling and the norms that go with them.

pub mod batch_norm;
mod channels;
pub mod conv;
mod depthwise;
mod filter_gradient;
pub mod lrn;
mod patches;
pub mod pool;
pub mod pool_backward;
pub mod roi_pool;
mod sliding;
mod walk;

use crate::host::Body;
use crate::host::blocks::update;
use crate::tensor::TensorDesc;

/// Whether runs of this many channels are the way to read an image.
fn has_channels_last(image: &TensorDesc, channels: usize) -> bool {
    image.strides[1] == 1 && channels >= 8
}

/// The axes that count an image's pixels.
fn pixel_axes(rank: usize) -> Vec<usize> {
    [0].into_iter().chain(2..rank).collect()
}
