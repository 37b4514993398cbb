//! Attention in one pass over the keys. A tile of queries keeps a running maximum and sum for each,
//! so that only a block of scores exists at a time.

pub mod backward;
mod scores;

use self::scores::{Keys, Segment, by_shared_head, number};
use crate::host::blocks::{
    Matrix, Real, Source, Spare, Tiles, Tiling, maximum, multiply_dense, sum_of, vectorised,
};
use crate::host::{Buffers, Result, Routine, Threads};
use crate::primitive::{Attention, Operand};
use crate::tensor::DType;

/// The most queries and keys in a block of scores, which should stay in the second cache.
const QUERIES: usize = 192;
const KEYS: usize = 256;

pub fn prepare(attention: &Attention, threads: &Threads) -> Result<Routine> {
    match attention.out.desc.dtype {
        DType::F64 => routine::<f64>(attention.clone(), threads),
        _ => routine::<f32>(attention.clone(), threads),
    }
}

struct Scratch<T> {
    queries: Spare<T>,
    /// A block of keys, and then of their values.
    widened: Spare<T>,
    scores: Spare<T>,
    mask: Spare<T>,
    totals: Spare<T>,
    running: Vec<Running<T>>,
}

/// One query's softmax over the keys so far.
#[derive(Clone, Copy)]
struct Running<T> {
    largest: T,
    /// Of exp(score − largest).
    sum: f64,
}

fn routine<T: Real>(problem: Attention, threads: &Threads) -> Result<Routine> {
    let [q, out] = [&problem.q, &problem.out].map(|operand| by_shared_head(operand, &problem));
    let [rows, size] = q.shape();
    let value_size = out.shape()[1];
    let keys_seen = problem.keys_seen(problem.queries() / 2) + 8;
    let nanoseconds = (rows * keys_seen) as f64 * (0.5 + (size + value_size) as f64 / 30.0);
    let height = (rows / (2 * threads.worth(nanoseconds))).clamp(24, QUERIES);
    let height = height.min(problem.queries() * problem.group());
    let rows_in_head = problem.q.desc.shape[2] * problem.group();
    let tiling = Tiling::in_groups(rows_in_head, out, [height, value_size])?;
    let of_lse = |lse| Tiling::in_groups(rows_in_head, by_shared_head(lse, &problem), [height, 1]);
    let of_lse = problem.extras.lse.as_ref().map(of_lse).transpose()?;

    let height = tiling.tile()[0];
    let width = KEYS.min(problem.keys());
    let mut team = threads.team(tiling.count(), nanoseconds, || Scratch::<T> {
        queries: Spare::new(height * size),
        widened: Spare::new(width * size.max(value_size)),
        scores: Spare::new(height * width),
        mask: Spare::new(width),
        totals: Spare::new(height * value_size),
        running: Vec::with_capacity(height),
    });
    let keys = Keys::new(&problem);
    Ok(Routine::new(problem.out.buffer, move |mut buffers| {
        let tiles = Tiles::new(&tiling, &mut buffers);
        let lse_tiles = of_lse.as_ref().map(|tiling| Tiles::new(tiling, &mut buffers));
        team.run(|index, scratch| {
            // Under a causal mask the last tiles are the longest, so they start first.
            let index = tiling.count() - 1 - index;
            let mut tile = tiles.take(index);
            let mut lse_tile = lse_tiles.as_ref().map(|tiles| tiles.take(index));
            for segment in Segment::all_in(&problem, tile.block().rows) {
                Source::new(&q, &buffers).load(&segment.block(size), &mut scratch.queries);
                attend(&keys, &buffers, &segment, scratch);
                tile.store(&segment.block(value_size), &scratch.totals);
                if let Some(tile) = &mut lse_tile {
                    let lse = scratch.running.iter().map(|it| it.shift().to_f64() + it.sum.ln());
                    tile.store(&segment.block(1), &lse.collect::<Vec<f64>>());
                }
            }
        });
    }))
}

/// Leaves the segment's outputs in `totals`.
fn attend<T: Real>(keys: &Keys, buffers: &Buffers, segment: &Segment, scratch: &mut Scratch<T>) {
    let Scratch { queries, widened, scores, mask, totals, running } = scratch;
    let Attention { k, v, scale, extras, .. } = &keys.problem;
    let height = segment.rows.len();
    let value_size = v.desc.shape[3];
    let factor = |scale: &Option<Operand>| scale.as_ref().map_or(1.0, |it| number(buffers, it, 0));
    let scale = T::from_f64(scale * factor(&extras.scale_k));
    let queries = Matrix::dense(queries, [height, k.desc.shape[3]]);
    let totals = &mut totals[..height * value_size];
    totals.fill(T::ZERO);
    running.clear();
    running.resize(height, Running { largest: T::from_f64(f64::NEG_INFINITY), sum: 0.0 });

    let seen = segment.seen();
    for start in seen.clone().step_by(KEYS) {
        let width = KEYS.min(seen.end - start);
        let block = keys.matrix(&keys.k, buffers, segment, start..start + width, widened);
        multiply_dense(scores, queries, block.transposed(), scale, false);
        let rows =
            scores.chunks_mut(width).zip(totals.chunks_mut(value_size)).zip(running.iter_mut());
        for (row, ((scores, totals), running)) in segment.rows.clone().zip(rows) {
            let places = keys.cap(segment, row, start, scores);
            let scores = &mut scores[places.clone()];
            keys.mask(buffers, segment, [row, start + places.start], scores, mask);
            vectorised(
                #[inline(always)]
                || running.absorb(scores, totals),
            );
        }
        let values = keys.matrix(&keys.v, buffers, segment, start..start + width, widened);
        let weights = Matrix::dense(scores, [height, width]);
        multiply_dense(totals, weights, values, T::ONE, true);
    }

    let of_values = factor(&extras.scale_v);
    for (row, (totals, running)) in
        segment.rows.clone().zip(totals.chunks_mut(value_size).zip(running))
    {
        if let Some(sinks) = &extras.sinks {
            let sink = number(buffers, sinks, segment.head_of(row) * sinks.desc.strides[0]);
            running.absorb(&mut [T::from_f64(sink)], totals);
        }
        let inverse = T::from_f64(if running.sum == 0.0 { 0.0 } else { of_values / running.sum });
        totals.iter_mut().for_each(|total| *total = *total * inverse);
    }
}

impl<T: Real> Running<T> {
    /// Scores of −∞ must weigh nothing, and −∞ − −∞ is NaN.
    #[inline(always)]
    fn shift(&self) -> T {
        if self.largest.to_f64() == f64::NEG_INFINITY { T::ZERO } else { self.largest }
    }

    /// Turns more scores into weights, and brings the totals so far to the scale of those.
    #[inline(always)]
    fn absorb(&mut self, scores: &mut [T], totals: &mut [T]) {
        let largest = maximum(scores);
        if largest > self.largest {
            let shrink = (self.largest - largest).exponential();
            for total in totals {
                *total = *total * shrink;
            }
            *self = Self { largest, sum: self.sum * shrink.to_f64() };
        }
        let shift = self.shift();
        for score in scores.iter_mut() {
            *score = (*score - shift).exponential();
        }
        self.sum += sum_of(scores, |weight| weight);
    }
}
