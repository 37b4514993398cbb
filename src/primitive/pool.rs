//! Pooling and its gradient.

use super::{Operand, WindowAxis};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PoolKind {
    /// Passes NaN on. Padding never wins.
    Max,
    /// Divides by the number of taps within the image.
    Average,
    /// Divides by the number of taps within the image and its padding.
    AverageWithPadding,
}

/// One value for each window of each channel.
#[derive(Clone, Debug)]
pub struct Pool {
    pub kind: PoolKind,
    /// `[N, C, …]`
    pub x: Operand,
    /// `[N, C, …]`. In ceil mode the last window may hang over the end of the padding, which
    /// [`WindowAxis::needed_after`] shows; the taps out there are never counted.
    pub out: Operand,
    /// One entry for each of one to three spatial axes, the outermost first.
    pub window: Vec<WindowAxis>,
}

/// The gradient of a [`Pool`]. Of equal maxima, the first in row-major order takes it all.
#[derive(Clone, Debug)]
pub struct PoolBackward {
    pub kind: PoolKind,
    pub x: Operand,
    /// The forward result, if the step names it.
    pub y: Option<Operand>,
    pub dy: Operand,
    pub dx: Operand,
    pub window: Vec<WindowAxis>,
}

/// The maximum of each cell of a grid that is laid over each region of interest.
#[derive(Clone, Debug)]
pub struct RoiPool {
    /// `[N, C, H, W]`
    pub x: Operand,
    /// `[R, 5]`: the image modulo N, then left, top, right and bottom, all included.
    pub rois: Operand,
    /// `[R, C, rows, columns]`. A cell outside the image gives 0.
    pub out: Operand,
    /// Multiplies the corners in f32. They are then rounded to nearest, ties away from zero.
    pub spatial_scale: f32,
}

impl RoiPool {
    /// Corners and image numbers are clamped to this size, and NaN counts as its negative.
    pub const FARTHEST: f32 = (1 << 24) as f32;
}
