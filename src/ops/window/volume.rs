//! Images and windows of one or two spatial axes, seen as having three.

use crate::primitive::WindowAxis;

/// An image's shape or strides, with `absent` for the spatial axes that it lacks.
pub fn volume(values: &[usize], absent: usize) -> [usize; 5] {
    let mut volume = [values[0], values[1], absent, absent, absent];
    volume[7 - values.len()..].copy_from_slice(&values[2..]);
    volume
}

pub fn three_axes(window: &[WindowAxis]) -> [WindowAxis; 3] {
    let mut axes = [WindowAxis::POINT; 3];
    axes[3 - window.len()..].copy_from_slice(window);
    axes
}
