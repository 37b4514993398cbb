//! The arguments of window.h.

use super::volume;
use crate::ops::portable::{Builder, File, source};
use crate::primitive::{Operand, WindowAxis};
use crate::tensor::TensorDesc;

/// Follows `NUMBERING`.
pub const WINDOW: File = source!("window.h");

pub fn has_channels_last(image: &TensorDesc) -> bool {
    image.shape[1] > 1 && image.strides[1] == 1
}

/// A view that reaches as far as the window does, to choose the width of indices by.
pub fn padded(image: &TensorDesc, window: &[WindowAxis]) -> TensorDesc {
    let mut padded = image.clone();
    for (size, axis) in padded.shape[2..].iter_mut().zip(window) {
        *size += axis.padding[0] + axis.padding[1] + axis.stride;
    }
    padded
}

impl Builder {
    /// The `Numbering` that `element_of` takes.
    pub fn elements_of(self, image: &TensorDesc) -> Self {
        let mut shape = image.shape.clone();
        if has_channels_last(image) {
            shape[1..].rotate_left(1);
        }
        self.define("SPATIAL", image.rank() - 2)
            .flag("CHANNELS_LAST", has_channels_last(image))
            .numbering(&shape)
    }

    /// A tensor, and the `Steps` that go with the digits of `element_of`.
    pub fn image(self, name: &str, image: &Operand) -> Self {
        self.tensor(name, image).steps(&volume(&image.desc.strides, 0))
    }

    /// A `Window`, and the `Numbering` of its taps.
    pub fn window(self, window: &[WindowAxis], x: &TensorDesc, y: &TensorDesc) -> Self {
        let axis = |(index, axis): (usize, &WindowAxis)| {
            let WindowAxis { size, stride, dilation, padding: [before, after] } = *axis;
            [x.shape[2 + index], y.shape[2 + index], size, stride, dilation, before, after]
        };
        let axes = window.iter().enumerate().rev().map(axis).chain(std::iter::repeat([0; 7]));
        let taps: Vec<usize> = window.iter().map(|axis| axis.size).collect();
        self.fields(axes.take(3).flatten()).numbering(&taps)
    }
}
