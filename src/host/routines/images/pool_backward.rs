//! The gradient of pooling. A thread takes whole channels of an image, so no two add to one element.

use super::walk::{Geometry, Walk};
use super::{pool, update};
use crate::host::blocks::{Block, Real, Run, Source, Spare, Tiles, Tiling, View, vectorised};
use crate::host::{Result, Routine, Threads};
use crate::primitive::{PoolBackward, Slide};
use crate::tensor::{DType, TensorDesc};

/// Small channels are taken together, up to this many elements.
const BLOCK: usize = 4096;
/// Stands for the winner of a window that holds only padding.
const NOWHERE: usize = usize::MAX;

pub fn prepare(pool: &PoolBackward, threads: &Threads) -> Result<Routine> {
    match pool.x.desc.dtype {
        DType::F64 => routine::<f64>(pool, threads),
        _ => routine::<f32>(pool, threads),
    }
}

struct Scratch<T> {
    x: Spare<T>,
    dy: Spare<T>,
    dx: Spare<T>,
    largest: Vec<T>,
    winners: Vec<usize>,
}

fn routine<T: Real>(pool: &PoolBackward, threads: &Threads) -> Result<Routine> {
    let [x, dy, dx] = [&pool.x, &pool.dy, &pool.dx].map(|operand| View::split_at(operand, 2));
    let [planes, inputs] = x.shape();
    let outputs = dy.shape()[1];
    let runs = runs(pool, outputs);
    let divisors = pool::divisors::<T>(pool.kind, &pool.window, &pool.x.desc, &pool.dy.desc);
    // Channels that lie side by side in memory are read a cache line at a time.
    let height =
        (BLOCK / inputs.max(outputs).max(1)).max(if dx.is_column_major() { 16 } else { 1 });
    let tiling = Tiling::new(dx, [height, inputs])?;
    let nanoseconds =
        (planes * (inputs + runs.iter().map(|run| run.len + 4).sum::<usize>())) as f64;
    let height = tiling.tile()[0];
    let mut team = threads.team(tiling.count(), nanoseconds, || Scratch {
        x: Spare::<T>::new(height * inputs),
        dy: Spare::new(height * outputs),
        dx: Spare::new(height * inputs),
        largest: vec![T::ZERO; outputs],
        winners: vec![NOWHERE; outputs],
    });
    Ok(Routine::new(pool.dx.buffer, move |mut buffers| {
        let tiles = Tiles::new(&tiling, &mut buffers);
        team.run(|index, scratch| {
            let mut tile = tiles.take(index);
            let block = tile.block();
            let dy = Source::new(&dy, &buffers)
                .load(&Block::new(block.rows.clone(), 0..outputs), &mut scratch.dy);
            tile.fill(&block, &mut scratch.dx, |dx| {
                dx.fill(T::ZERO);
                let planes = dx.chunks_mut(inputs).zip(dy.chunks_mut(outputs.max(1)));
                if let Some(divisors) = &divisors {
                    return planes.for_each(|(dx, dy)| share_out(&runs, divisors, dy, dx));
                }
                let x = Source::new(&x, &buffers).read(&block, &mut scratch.x);
                for ((dx, dy), x) in planes.zip(x.chunks(inputs)) {
                    find_winners(&runs, x, &mut scratch.largest, &mut scratch.winners);
                    for (&winner, dy) in
                        scratch.winners.iter().zip(dy).filter(|(winner, _)| **winner != NOWHERE)
                    {
                        dx[winner] = dx[winner] + *dy;
                    }
                }
            });
        });
    }))
}

/// What each tap in turn reads of one dense channel.
fn runs(pool: &PoolBackward, outputs: usize) -> Vec<Run> {
    if outputs == 0 {
        return Vec::new();
    }
    let slides: Vec<Slide> = pool.window.iter().map(Slide::from).collect();
    let dense = TensorDesc::packed(pool.x.desc.dtype, &pool.x.desc.shape);
    let geometry = Geometry::new(&dense, &pool.dy.desc, &slides);
    let mut walk = Walk::default();
    walk.cover(&geometry, 0..outputs);
    (0..geometry.taps()).flat_map(|tap| walk.runs_of(&geometry, tap)).collect()
}

fn share_out<T: Real>(runs: &[Run], divisors: &[T], dy: &mut [T], dx: &mut [T]) {
    update(dy, divisors, |dy, divisor| dy / divisor);
    for run in runs {
        let shares = &dy[run.position..][..run.len];
        if run.stride == 1 && run.len > 8 {
            update(&mut dx[run.offset..], shares, |dx, share| dx + share);
        } else {
            dx[run.offset..]
                .iter_mut()
                .step_by(run.stride)
                .zip(shares)
                .for_each(|(dx, share)| *dx = *dx + *share);
        }
    }
}

/// The first of the largest elements of each window, or its last NaN.
fn find_winners<T: Real>(runs: &[Run], x: &[T], largest: &mut [T], winners: &mut [usize]) {
    winners.fill(NOWHERE);
    vectorised(
        #[inline(always)]
        || {
            for run in runs {
                let best =
                    largest[run.position..][..run.len].iter_mut().zip(&mut winners[run.position..]);
                for (index, (largest, winner)) in best.enumerate() {
                    let place = run.offset + index * run.stride;
                    let wins = (*winner == NOWHERE) | (x[place] > *largest) | x[place].is_nan();
                    *largest = std::hint::select_unpredictable(wins, x[place], *largest);
                    *winner = std::hint::select_unpredictable(wins, place, *winner);
                }
            }
        },
    );
}
