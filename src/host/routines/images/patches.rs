//! Blocks of an image as a convolution's window sees it (im2col), and the weights that match them.

use std::ops::Range;

use super::walk::{Geometry, Walk};
use super::{has_channels_last, pixel_axes};
use crate::host::Buffers;
use crate::host::blocks::{Block, Matrix, Real, Source, View};
use crate::primitive::Correlation;

/// A matrix for each group, with a row for each tap of each channel and a column for each pixel.
pub struct Patches {
    pub geometry: Geometry,
    /// Channels by pixels.
    image: View,
    channels: usize,
    /// Whether the channel is the inner part of a row's number, and not the tap.
    channels_last: bool,
    /// Whether the image is that matrix already.
    is_pointwise: bool,
}

impl Patches {
    pub fn new(problem: &Correlation) -> Self {
        let image = &problem.image.desc;
        let result = &problem.result.operand.desc;
        let channels = problem.channels()[2];
        let stays =
            problem.slides.iter().all(|axis| (axis.taps, axis.stride, axis.origin) == (1, 1, 0));
        Self {
            geometry: Geometry::new(image, result, &problem.slides),
            image: View::new(&problem.image, &[1], &pixel_axes(image.rank())),
            channels,
            channels_last: has_channels_last(image, channels),
            is_pointwise: stays && image.shape[2..] == result.shape[2..],
        }
    }

    pub fn rows(&self) -> usize {
        self.channels * self.geometry.taps()
    }

    /// The weights, with a row for each filter of each group and a column for each row of this matrix.
    pub fn weights(&self, problem: &Correlation) -> View {
        let weights = &problem.weights.operand;
        let mut columns: Vec<usize> = (2..weights.desc.rank()).collect();
        columns.rotate_left(usize::from(self.channels_last));
        View::new(weights, &[0, 1], &columns)
    }

    /// A block of one group's matrix: in the image itself if it lies there, and else in `spare`.
    pub fn read<'a, T: Real>(
        &'a self,
        buffers: &Buffers<'a>,
        (group, block): (usize, &Block),
        walk: &mut Walk,
        spare: &'a mut [T],
    ) -> Matrix<'a, T> {
        let image = Source::new(&self.image, buffers);
        let first = group * self.channels;
        let Block { rows, columns } = block;
        let [height, width] = block.shape();
        if height == 0 || width == 0 {
            return Matrix::dense(&[], block.shape());
        }
        if self.is_pointwise {
            let block = Block::new(first + rows.start..first + rows.end, columns.clone());
            if self.image.dtype == T::DTYPE && self.image.as_matrix(&block).is_some() {
                return image.matrix(&block, spare);
            }
        }
        walk.cover(&self.geometry, columns.clone());
        if self.channels_last {
            self.gather_pixels(&image, first, rows, walk, spare);
            return Matrix::dense(spare, [width, height]).transposed();
        }
        let taps = self.geometry.taps();
        let stride = self.geometry.channel_stride;
        for first_row in rows.clone().take(taps) {
            walk.aim(&self.geometry, first_row % taps);
            for (row, channel) in
                (first_row..rows.end).step_by(taps).zip(first + first_row / taps..)
            {
                let to = &mut spare[(row - rows.start) * width..][..width];
                walk.copy_channel(&image, channel * stride, T::ZERO, to);
            }
        }
        Matrix::dense(spare, block.shape())
    }

    /// Puts the `rows` of each pixel side by side.
    fn gather_pixels<T: Real>(
        &self,
        image: &Source,
        first: usize,
        rows: &Range<usize>,
        walk: &mut Walk,
        to: &mut [T],
    ) {
        for tap in rows.start / self.channels..rows.end.div_ceil(self.channels) {
            let start = rows.start.max(tap * self.channels);
            let count = rows.end.min((tap + 1) * self.channels) - start;
            let channel = first + start % self.channels;
            let to = &mut to[start - rows.start..];
            walk.aim(&self.geometry, tap);
            walk.copy_channels(image, channel, [count, rows.len()], T::ZERO, to);
        }
    }
}
