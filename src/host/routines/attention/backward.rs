//! Attention's gradients in two passes: tiles of queries give dq, and tiles of keys dk and dv. Each
//! works out the weights that it needs, so that no two threads add to one element.

use std::ops::Range;

use super::scores::{Keys, Segment, by_shared_head, sequences_in};
use crate::host::blocks::{
    Matrix, Real, Source, Spare, Tile, Tiles, Tiling, View, multiply_dense, vectorised,
};
use crate::host::{Buffers, Result, Routine, Threads};
use crate::primitive::AttentionBackward;
use crate::tensor::DType;

/// The most queries, and keys, in a block of scores.
const SIDE: usize = 128;

pub fn prepare(problem: &AttentionBackward, threads: &Threads) -> Result<Routine> {
    match problem.dq.desc.dtype {
        DType::F64 => routine::<f64>(problem, threads),
        _ => routine::<f32>(problem, threads),
    }
}

struct Inputs {
    keys: Keys,
    /// q, dy, y and lse.
    rows: [View; 4],
    /// Of a key and of a value.
    sizes: [usize; 2],
}

struct Scratch<T> {
    rows: [Spare<T>; 4],
    widened: Spare<T>,
    mask: Spare<T>,
    weights: Spare<T>,
    gradients: Spare<T>,
    totals: [Spare<T>; 2],
}

fn routine<T: Real>(problem: &AttentionBackward, threads: &Threads) -> Result<Routine> {
    let AttentionBackward { forward, dy, dq, dk, dv } = problem;
    let lse = forward.extras.lse.as_ref().expect("a backward pass has it");
    let rows = [&forward.q, dy, &forward.out, lse].map(|operand| by_shared_head(operand, forward));
    let sizes = [dk, dv].map(|gradient| gradient.desc.shape[3]);
    let nanoseconds =
        (rows[0].shape()[0] * forward.keys()) as f64 * (1.0 + (sizes[0] + sizes[1]) as f64 / 15.0);
    let inputs = Inputs { keys: Keys::new(forward), rows, sizes };
    let tokens = dk.desc.shape[2];
    let tilings = [
        Tiling::in_groups(
            dq.desc.shape[2] * forward.group(),
            by_shared_head(dq, forward),
            [SIDE, sizes[0]],
        )?,
        Tiling::in_groups(tokens, View::split_at(dk, 3), [SIDE, sizes[0]])?,
        Tiling::in_groups(tokens, View::split_at(dv, 3), [SIDE, sizes[1]])?,
    ];
    let key_tiles = tilings[1].count().max(tilings[2].count());
    let lines = || Spare::<T>::new(SIDE * sizes[0].max(sizes[1]).max(1));
    let mut team = threads.team(key_tiles + tilings[0].count(), nanoseconds, || Scratch {
        rows: [(); 4].map(|()| lines()),
        widened: lines(),
        mask: Spare::new(SIDE),
        weights: Spare::new(SIDE * SIDE),
        gradients: Spare::new(SIDE * SIDE),
        totals: [(); 2].map(|()| lines()),
    });
    Ok(Routine::new(dq.buffer, move |mut buffers| {
        let tiles = tilings.each_ref().map(|tiling| Tiles::new(tiling, &mut buffers));
        team.run(|index, scratch| match index.checked_sub(key_tiles) {
            Some(index) => inputs.of_queries(&buffers, tiles[0].take(index), scratch),
            // A gradient with a size of 0 has no tiles.
            None => {
                let pair =
                    [1, 2].map(|at| (index < tilings[at].count()).then(|| tiles[at].take(index)));
                inputs.of_keys(&buffers, pair, scratch);
            }
        });
    }))
}

impl Inputs {
    fn of_queries<T: Real>(&self, buffers: &Buffers, mut tile: Tile, scratch: &mut Scratch<T>) {
        let size = self.sizes[0];
        for segment in Segment::all_in(&self.keys.problem, tile.block().rows) {
            let height = segment.rows.len();
            scratch.totals[0].fill(T::ZERO);
            let seen = segment.seen();
            for keys in seen.clone().step_by(SIDE).map(|start| start..seen.end.min(start + SIDE)) {
                self.weigh(buffers, &segment, keys.clone(), scratch);
                let gradients = Matrix::dense(&scratch.gradients, [height, keys.len()]);
                let keys =
                    self.keys.matrix(&self.keys.k, buffers, &segment, keys, &mut scratch.widened);
                multiply_dense(&mut scratch.totals[0], gradients, keys, T::ONE, true);
            }
            tile.store(&segment.block(size), &scratch.totals[0]);
        }
    }

    fn of_keys<T: Real>(
        &self,
        buffers: &Buffers,
        tiles: [Option<Tile>; 2],
        scratch: &mut Scratch<T>,
    ) {
        let problem = &self.keys.problem;
        let [kv_heads, tokens] = [1, 2].map(|axis| problem.k.desc.shape[axis]);
        let lines = tiles.iter().flatten().next().expect("one has this tile").block().rows;
        let head = lines.start / tokens;
        let top = lines.start % tokens;
        scratch.totals.iter_mut().for_each(|totals| totals.fill(T::ZERO));
        for sequence in sequences_in(problem, head / kv_heads) {
            let within = |token: usize| token.saturating_sub(sequence.first_key).min(sequence.keys);
            let keys = within(top)..within(top + lines.len());
            let whole = Segment::whole(problem, sequence, head % kv_heads);
            for first in whole.rows.clone().step_by(SIDE).filter(|_| !keys.is_empty()) {
                let mut segment = whole.clone();
                segment.rows = first..whole.rows.end.min(first + SIDE);
                if segment.seen().end <= keys.start || segment.seen().start >= keys.end {
                    continue;
                }
                self.weigh(buffers, &segment, keys.clone(), scratch);
                let height = segment.rows.len();
                for (at, weights) in [&scratch.gradients, &scratch.weights].into_iter().enumerate()
                {
                    let size = self.sizes[at];
                    let totals =
                        &mut scratch.totals[at][(sequence.first_key + keys.start - top) * size..];
                    let weights = Matrix::dense(weights, [height, keys.len()]).transposed();
                    let summed = Matrix::dense(&scratch.rows[at], [height, size]);
                    multiply_dense(totals, weights, summed, T::ONE, true);
                }
            }
        }
        for (tile, totals) in tiles.into_iter().zip(&scratch.totals) {
            tile.into_iter().for_each(|mut tile| tile.store(&tile.block(), totals));
        }
    }

    /// Loads the segment's rows, and leaves its probabilities and the gradients of its products.
    fn weigh<T: Real>(
        &self,
        buffers: &Buffers,
        segment: &Segment,
        keys: Range<usize>,
        scratch: &mut Scratch<T>,
    ) {
        let Scratch { rows, widened, mask, weights, gradients, .. } = scratch;
        for (view, spare) in self.rows.iter().zip(rows.iter_mut()) {
            Source::new(view, buffers).load(&segment.block(view.shape()[1]), spare);
        }
        let shape = [segment.rows.len(), keys.len()];
        let scale = T::from_f64(self.keys.problem.scale);
        let products = [(&mut *weights, &self.keys.k), (&mut *gradients, &self.keys.v)];
        for (at, (sums, view)) in products.into_iter().enumerate() {
            let right = self.keys.matrix(view, buffers, segment, keys.clone(), widened);
            let left = Matrix::dense(&rows[at], [shape[0], self.sizes[at]]);
            let factor = if at == 0 { scale } else { T::ONE };
            multiply_dense(sums, left, right.transposed(), factor, false);
        }

        let [_, dy, y, lse] = rows;
        let inverse_cap = T::from_f64(self.keys.problem.extras.softcap.map_or(0.0, f64::recip));
        let lines = weights.chunks_mut(shape[1]).zip(gradients.chunks_mut(shape[1]));
        for (line, (row, (weights, gradients))) in segment.rows.clone().zip(lines).enumerate() {
            let cells = line * self.sizes[1]..(line + 1) * self.sizes[1];
            let mean = T::from_f64(cells.map(|at| (dy[at] * y[at]).to_f64()).sum());
            let places = self.keys.cap(segment, row, keys.start, weights);
            for (gradient, &score) in gradients.iter_mut().zip(&*weights) {
                let tanh = score * inverse_cap;
                *gradient = (*gradient - mean) * scale * (T::ONE - tanh * tanh);
            }
            let scores = &mut weights[places.clone()];
            self.keys.mask(buffers, segment, [row, keys.start + places.start], scores, mask);
            let is_empty = lse[line].to_f64() == f64::NEG_INFINITY;
            let shift = if is_empty { -lse[line] } else { lse[line] };
            vectorised(
                #[inline(always)]
                || scores.iter_mut().for_each(|score| *score = (*score - shift).exponential()),
            );
            gradients.iter_mut().zip(&*weights).for_each(|(it, &weight)| *it = *it * weight);
        }
    }
}
