//! Attention in one pass over the keys. A tile of queries keeps a running maximum and sum for each,
//! so that only a block of scores exists at a time.

use crate::backends::Result;
use crate::backends::cpu::blocks::{
    Block, Matrix, MatrixMut, Real, Source, Spare, Tile, Tiles, Tiling, View, maximum, multiply,
    sum_of, vectorised,
};
use crate::backends::cpu::routine::Routine;
use crate::backends::cpu::threads::Threads;
use crate::primitive::{Attention, Operand};
use crate::tensor::{DType, TensorDesc};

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
    let [k, v] = [&problem.k, &problem.v].map(|operand| View::split_at(operand, 3));
    let ([rows, size], value_size) = (q.shape(), out.shape()[1]);
    let keys_seen = problem.keys_seen(problem.queries() / 2) + 8;
    let nanoseconds = (rows * keys_seen) as f64 * (0.5 + (size + value_size) as f64 / 30.0);
    let height = (rows / (2 * threads.worth(nanoseconds))).clamp(24, QUERIES);
    let tiling = Tiling::in_groups(problem.queries() * problem.group(), out, [height, value_size])?;

    let (height, width) = (tiling.tile()[0], KEYS.min(problem.keys()));
    let mut team = threads.team(tiling.count(), nanoseconds, || Scratch::<T> {
        queries: Spare::new(height * size),
        widened: Spare::new(width * size.max(value_size)),
        scores: Spare::new(height * width),
        totals: Spare::new(height * value_size),
        running: Vec::with_capacity(height),
    });
    Ok(Routine::new(problem.out.buffer, move |mut buffers| {
        let tiles = Tiles::new(&tiling, &mut buffers);
        let inputs = [&q, &k, &v].map(|view| Source::new(view, &buffers));
        // Under a causal mask the last tiles are the longest, so they start first.
        team.run(|index, scratch| {
            attend(&problem, inputs, tiles.take(tiling.count() - 1 - index), scratch)
        });
    }))
}

/// Rows go by batch, head of k, query, and then the heads that share that one and so its keys.
fn by_shared_head(operand: &Operand, problem: &Attention) -> View {
    let TensorDesc { dtype, mut shape, mut strides } = operand.desc.clone();
    shape.splice(1..2, [problem.k.desc.shape[1], problem.group()]);
    strides.insert(1, strides[1] * problem.group());
    View::new(&operand.viewed_as(TensorDesc { dtype, shape, strides }), &[0, 1, 3, 2], &[4])
}

fn attend<T: Real>(
    problem: &Attention,
    [q, k, v]: [Source; 3],
    mut tile: Tile,
    scratch: &mut Scratch<T>,
) {
    let Scratch { queries, widened, scores, totals, running } = scratch;
    let (block, size, group) = (tile.block(), q.view.shape()[1], problem.group());
    let ([height, value_size], rows_in_head) = (block.shape(), problem.queries() * group);
    let (first_key, top) =
        (block.rows.start / rows_in_head * problem.keys(), block.rows.start % rows_in_head);
    let seen = |row: usize| problem.keys_seen((top + row) / group);

    let queries =
        Matrix::dense(q.load(&Block::new(block.rows.clone(), 0..size), queries), [height, size]);
    let totals = &mut totals[..block.elements()];
    totals.fill(T::ZERO);
    running.clear();
    running.resize(height, Running { largest: T::from_f64(f64::NEG_INFINITY), sum: 0.0 });

    for start in (0..seen(height - 1)).step_by(KEYS) {
        let width = KEYS.min(seen(height - 1) - start);
        let keys = first_key + start..first_key + start + width;
        let keys_block = k.matrix(&Block::new(keys.clone(), 0..size), widened).transposed();
        let scale = T::from_f64(problem.scale);
        multiply(&mut MatrixMut::dense(scores, [height, width]), queries, keys_block, scale, false);
        let rows =
            scores.chunks_mut(width).zip(totals.chunks_mut(value_size)).zip(running.iter_mut());
        for (row, ((scores, totals), running)) in rows.enumerate() {
            let (scores, masked) = scores.split_at_mut(seen(row).saturating_sub(start).min(width));
            masked.fill(T::ZERO);
            vectorised(
                #[inline(always)]
                || running.absorb(scores, totals),
            );
        }
        let values = v.matrix(&Block::new(keys, 0..value_size), widened);
        let weights = Matrix::dense(scores, [height, width]);
        multiply(&mut MatrixMut::dense(totals, block.shape()), weights, values, T::ONE, true);
    }

    for (totals, running) in totals.chunks_mut(value_size).zip(running) {
        let inverse = T::from_f64(if running.sum == 0.0 { 0.0 } else { 1.0 / running.sum });
        totals.iter_mut().for_each(|total| *total = *total * inverse);
    }
    tile.store(&block, totals);
}

impl<T: Real> Running<T> {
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
        // Scores of −∞ must weigh nothing, and −∞ − −∞ is NaN.
        let shift = if self.largest.to_f64() == f64::NEG_INFINITY { T::ZERO } else { self.largest };
        for score in scores.iter_mut() {
            *score = (*score - shift).exponential();
        }
        self.sum += sum_of(scores, |weight| weight);
    }
}
