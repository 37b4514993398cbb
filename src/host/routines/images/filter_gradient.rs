//! The gradient of a convolution's weights: dy times the patches, summed over all pixels. The weights
//! are few and the pixels many, so threads share the pixels as well as the tiles.

use std::sync::Mutex;

use super::patches::Patches;
use super::walk::Walk;
use super::{Body, pixel_axes, update};
use crate::host::blocks::{Block, Real, Source, Spare, Tiles, Tiling, View, multiply_dense};
use crate::host::{Result, Threads};
use crate::primitive::Correlation;

/// The filters and the terms of a tile, at most.
const TILE: [usize; 2] = [258, 384];
/// The pixels that are multiplied at a time.
const PIXELS: usize = 256;

pub fn body<T: Real>(problem: &Correlation, threads: &Threads) -> Result<Body> {
    let patches = Patches::new(problem);
    let dy = &problem.result.operand;
    let filters = problem.channels()[1];
    let tiling = Tiling::in_groups(filters, patches.weights(problem), TILE)?;
    let gradients = View::new(dy, &[1], &pixel_axes(dy.desc.rank()));
    let [rows, pixels] = gradients.shape();
    let [height, width] = tiling.tile();
    let nanoseconds =
        (rows * pixels) as f64 * patches.rows() as f64 * (0.025 + 0.3 / filters.max(1) as f64);
    let wanted = (2 * threads.worth(nanoseconds)).div_ceil(tiling.count().max(1));
    let steps = pixels.div_ceil(PIXELS);
    let tiles = tiling.count();
    let slices = wanted.min(steps).max(1);

    // With no pixels they stay zero.
    let partial = || Mutex::new(Spare::<T>::new(height * width));
    let partials: Vec<_> = std::iter::repeat_with(partial).take(tiles * slices).collect();
    let scratch = || (Walk::default(), Spare::new(height * PIXELS), Spare::new(width * PIXELS));
    let mut multiplying = threads.team(tiles * slices, nanoseconds, scratch);
    let mut adding = threads.team(tiles, (tiles * slices * height * width) as f64 / 4.0, || ());
    Ok(Box::new(move |mut buffers| {
        let partial = |index: usize| partials[index].lock().expect("no task has panicked");
        multiplying.run(|index, (walk, spare_left, spare_right)| {
            let tile = tiling.block(index / slices);
            let slice = index % slices;
            let mut sums = partial(index);
            let own = steps * slice / slices..steps * (slice + 1) / slices;
            for step in own.clone() {
                let span = step * PIXELS..pixels.min((step + 1) * PIXELS);
                let part = Block::new(tile.columns.clone(), span.clone());
                let right =
                    patches.read(&buffers, (tile.rows.start / filters, &part), walk, spare_right);
                let left = Source::new(&gradients, &buffers)
                    .matrix(&Block::new(tile.rows.clone(), span), spare_left);
                multiply_dense(&mut sums, left, right.transposed(), T::ONE, step > own.start);
            }
        });
        let out = Tiles::new(&tiling, &mut buffers);
        adding.run(|index, ()| {
            let mut tile = out.take(index);
            let mut sums = partial(index * slices);
            for slice in 1..slices {
                update(&mut sums, &partial(index * slices + slice), |sum, term| sum + term);
            }
            tile.store(&tile.block(), &sums);
        });
    }))
}
