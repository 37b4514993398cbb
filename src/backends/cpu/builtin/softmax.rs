//! exp(x − max) / Σ exp(x − max) along an axis, or its logarithm.

use super::rows::Rows;
use crate::backends::Result;
use crate::backends::cpu::blocks::{
    Real, Source, Spare, Tiles, Tiling, View, in_memory_order, maximum, sum_of, vectorised,
};
use crate::backends::cpu::routine::Routine;
use crate::backends::cpu::threads::Threads;
use crate::primitive::Softmax;
use crate::tensor::DType;

const NANOSECONDS_AN_ELEMENT: f64 = 0.7;
/// Where the axis is not the innermost, this many of its lines go through the vectors side by side.
const STRIP: usize = 64;

pub fn prepare(softmax: &Softmax, threads: &Threads) -> Result<Routine> {
    match softmax.out.desc.dtype {
        DType::F64 => routine::<f64>(softmax, threads),
        _ => routine::<f32>(softmax, threads),
    }
}

fn routine<T: Real>(softmax: &Softmax, threads: &Threads) -> Result<Routine> {
    let Softmax { x, out, axis, log } = softmax.clone();
    let length = x.desc.shape[axis];
    let order = in_memory_order(&out.desc, 0..out.desc.rank());
    let inner = order.iter().position(|other| *other == axis).map_or(0, |place| place + 1);
    let view = |operand| View::new(operand, &order[..inner], &order[inner..]);
    if length > 1 && view(&out).shape()[1] >= STRIP / 4 {
        let tiling = Tiling::in_groups(length, view(&out), [length, STRIP])?;
        return Ok(down_columns::<T>(view(&x), tiling, softmax, threads));
    }
    let mut rows = Rows::<T>::new(&x, &out, &[axis], NANOSECONDS_AN_ELEMENT, threads)?;
    Ok(Routine::new(out.buffer, move |buffers| {
        rows.run(buffers, |x, out| {
            vectorised(
                #[inline(always)]
                || softmax_rows(x, out, length, log),
            )
        })
    }))
}

fn down_columns<T: Real>(x: View, tiling: Tiling, softmax: &Softmax, threads: &Threads) -> Routine {
    let (log, nanoseconds) =
        (softmax.log, NANOSECONDS_AN_ELEMENT * softmax.out.desc.elements() as f64);
    let spare = || Spare::<T>::new(tiling.tile().iter().product());
    let mut team = threads.team(tiling.count(), nanoseconds, spare);
    Routine::new(softmax.out.buffer, move |mut buffers| {
        let (x, tiles) = (Source::new(&x, &buffers), Tiles::new(&tiling, &mut buffers));
        team.run(|index, spare| {
            let mut tile = tiles.take(index);
            let block = tile.block();
            tile.fill(&block, spare, |values| {
                x.load(&block, values);
                vectorised(
                    #[inline(always)]
                    || softmax_columns(values, block.columns.len(), log),
                )
            });
        });
    })
}

#[inline(always)]
fn softmax_rows<T: Real>(x: &[T], out: &mut [T], width: usize, log: bool) {
    for (x, out) in x.chunks(width).zip(out.chunks_mut(width)) {
        let largest = maximum(x);
        for (out, x) in out.iter_mut().zip(x) {
            *out = *x - largest;
        }
    }
    // One loop over all the rows fills the vectors even when a row does not.
    for value in out.iter_mut() {
        *value = value.exponential();
    }
    for (x, out) in x.chunks(width).zip(out.chunks_mut(width)) {
        let sum = sum_of(out, |value| value);
        if log {
            let (largest, log_sum) = (maximum(x), T::from_f64(libm::log(sum)));
            for (out, x) in out.iter_mut().zip(x) {
                *out = (*x - largest) - log_sum;
            }
        } else {
            let inverse = T::from_f64(1.0 / sum);
            for value in out {
                *value = *value * inverse;
            }
        }
    }
}

#[inline(always)]
fn softmax_columns<T: Real>(values: &mut [T], width: usize, log: bool) {
    let (mut largest, mut sums) = ([T::from_f64(f64::NEG_INFINITY); STRIP], [0.0; STRIP]);
    for row in values.chunks(width) {
        for (largest, value) in largest.iter_mut().zip(row) {
            *largest = if *value > *largest { *value } else { *largest };
        }
    }
    for row in values.chunks_mut(width) {
        for ((value, largest), sum) in row.iter_mut().zip(&largest).zip(&mut sums) {
            let shifted = *value - *largest;
            let power = shifted.exponential();
            *sum += power.to_f64();
            *value = if log { shifted } else { power };
        }
    }
    let terms = sums.map(|sum| T::from_f64(if log { libm::log(sum) } else { 1.0 / sum }));
    for row in values.chunks_mut(width) {
        for (value, term) in row.iter_mut().zip(&terms) {
            *value = if log { *value - *term } else { *value * *term };
        }
    }
}
