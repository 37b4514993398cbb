//! The frame of the routines in which each channel slides its own window: depthwise convolutions,
//! pooling and local response norms. A small tile of the result takes in one tap after another.

use std::ops::Range;

use super::walk::{Geometry, Walk};
use super::{has_channels_last, pixel_axes};
use crate::host::blocks::{Block, Real, Source, Spare, Tiles, Tiling, View};
use crate::host::{Buffers, Result, Team, Threads};
use crate::primitive::{Operand, Slide};

/// Two blocks of this many elements stay in the first cache.
const BLOCK: usize = 4096;
/// The longest row of a block.
const ROW: usize = 256;

pub struct Sliding<T> {
    geometry: Geometry,
    image: View,
    channels_last: bool,
    tiling: Tiling,
    team: Team<(Walk, [Spare<T>; 2])>,
}

/// One tile's view of the image. Its blocks are pixels by channels, or channels by pixels.
pub struct Taps<'a, T> {
    pub block: Block,
    pub channels_last: bool,
    /// As long as the block, and free between calls of [`Self::fold`].
    pub spare: &'a mut [T],
    geometry: &'a Geometry,
    image: Source<'a>,
    walk: &'a mut Walk,
}

impl<T: Real> Sliding<T> {
    pub fn new(
        image: &Operand,
        out: &Operand,
        slides: &[Slide],
        threads: &Threads,
    ) -> Result<Self> {
        let geometry = Geometry::new(&image.desc, &out.desc, slides);
        let nanoseconds = out.desc.elements() as f64 * (geometry.taps() + 1) as f64 / 4.0;
        let channels_last = has_channels_last(&image.desc, image.desc.shape[1]);
        let view = view(out, channels_last);
        let width = view.shape()[1].clamp(1, ROW);
        let tiling = Tiling::new(view, [BLOCK / width, width])?;
        let scratch = || (Walk::default(), [Spare::new(BLOCK), Spare::new(BLOCK)]);
        let team = threads.team(tiling.count(), nanoseconds, scratch);
        Ok(Self { geometry, image: View::split_at(image, 1), channels_last, tiling, team })
    }

    /// Splits a tensor of the result's shape as the tiles do.
    pub fn view(&self, tensor: &Operand) -> View {
        view(tensor, self.channels_last)
    }

    /// Has `compute` fill each tile's dense form.
    pub fn run(
        &mut self,
        mut buffers: Buffers,
        compute: impl Fn(&mut Taps<T>, &Buffers, &mut [T]) + Sync,
    ) {
        let tiles = Tiles::new(&self.tiling, &mut buffers);
        let Self { ref geometry, ref image, channels_last, .. } = *self;
        self.team.run(|index, (walk, [spare, spare_out])| {
            let mut tile = tiles.take(index);
            let block = tile.block();
            let image = Source::new(image, &buffers);
            let spare = &mut spare[..block.elements()];
            let mut taps =
                Taps { block: block.clone(), channels_last, spare, geometry, image, walk };
            tile.fill(&block, spare_out, |out| compute(&mut taps, &buffers, out));
        });
    }
}

fn view(tensor: &Operand, channels_last: bool) -> View {
    let pixels = pixel_axes(tensor.desc.rank());
    if channels_last { View::new(tensor, &pixels, &[1]) } else { View::new(tensor, &[1], &pixels) }
}

impl<T: Real> Taps<'_, T> {
    /// The tile's channels, and its pixels counted through the batch.
    pub fn contents(&self) -> [Range<usize>; 2] {
        let Block { rows, columns } = self.block.clone();
        if self.channels_last { [columns, rows] } else { [rows, columns] }
    }

    /// Fills `out` with `neutral`, which also stands for padding. Then calls `take(tap, out, values)`
    /// with what each tap reads.
    pub fn fold(&mut self, out: &mut [T], neutral: T, take: impl Fn(usize, &mut [T], &[T])) {
        let [channels, pixels] = self.contents();
        let stride = self.geometry.channel_stride;
        out.fill(neutral);
        self.walk.cover(self.geometry, pixels.clone());
        for tap in 0..self.geometry.taps() {
            self.walk.aim(self.geometry, tap);
            if self.channels_last {
                let all = [channels.len(); 2];
                self.walk.copy_channels(&self.image, channels.start, all, neutral, self.spare);
            } else {
                for (channel, row) in channels.clone().zip(self.spare.chunks_mut(pixels.len())) {
                    self.walk.copy_channel(&self.image, channel * stride, neutral, row);
                }
            }
            take(tap, out, self.spare);
        }
    }
}
