//! The maximum or the mean of each window.

use super::sliding::{Sliding, Taps};
use super::update;
use crate::host::blocks::Real;
use crate::host::routines::reduce;
use crate::host::{Result, Routine, Threads};
use crate::primitive::{Pool, PoolKind, Reduce, ReduceFunction, Slide, WindowAxis};
use crate::tensor::{DType, TensorDesc};

pub fn prepare(pool: &Pool, threads: &Threads) -> Result<Routine> {
    let Pool { x, out, window, kind } = pool;
    let covers = |(axis, &size): (&WindowAxis, &usize)| {
        (axis.size, axis.extent(), axis.padding) == (size, size, [0, 0])
    };
    if x.desc.dtype.is_float() && window.iter().zip(&x.desc.shape[2..]).all(covers) {
        let function =
            if *kind == PoolKind::Max { ReduceFunction::Max } else { ReduceFunction::Mean };
        let axes = (2..x.desc.rank()).collect();
        let whole = Reduce { function, x: x.clone(), out: out.clone(), axes };
        return reduce::prepare(&whole, threads);
    }
    match x.desc.dtype {
        DType::F64 => routine::<f64>(pool, threads),
        _ => routine::<f32>(pool, threads),
    }
}

fn routine<T: Real>(pool: &Pool, threads: &Threads) -> Result<Routine> {
    let slides: Vec<Slide> = pool.window.iter().map(Slide::from).collect();
    let mut sliding = Sliding::<T>::new(&pool.x, &pool.out, &slides, threads)?;
    let divisors = divisors::<T>(pool.kind, &pool.window, &pool.x.desc, &pool.out.desc);
    Ok(Routine::new(pool.out.buffer, move |buffers| {
        sliding.run(buffers, |taps, _, out| match &divisors {
            None => taps.fold(out, T::from_f64(f64::NEG_INFINITY), |_, largest, values| {
                update(largest, values, T::larger);
            }),
            Some(divisors) => average(taps, divisors, out),
        });
    }))
}

fn average<T: Real>(taps: &mut Taps<T>, divisors: &[T], out: &mut [T]) {
    taps.fold(out, T::ZERO, |_, sums, values| update(sums, values, |sum, value| sum + value));
    let [channels, pixels] = taps.contents();
    let own = divisors[pixels.start % divisors.len()..].iter().chain(divisors.iter().cycle());
    if taps.channels_last {
        taps.spare
            .chunks_mut(channels.len())
            .zip(own)
            .for_each(|(row, divisor)| row.fill(*divisor));
        return update(out, taps.spare, |sum, divisor| sum / divisor);
    }
    taps.spare[..pixels.len()].iter_mut().zip(own).for_each(|(place, divisor)| *place = *divisor);
    for row in out.chunks_mut(pixels.len()) {
        update(row, taps.spare, |sum, divisor| sum / divisor);
    }
}

/// The taps that each window of one image averages, at least 1; nothing for a maximum.
pub fn divisors<T: Real>(
    kind: PoolKind,
    window: &[WindowAxis],
    x: &TensorDesc,
    y: &TensorDesc,
) -> Option<Vec<T>> {
    let mut counts = vec![1];
    for ((axis, &inputs), &outputs) in window.iter().zip(&x.shape[2..]).zip(&y.shape[2..]) {
        let counted = match kind {
            PoolKind::Max => return None,
            PoolKind::Average => 0..inputs as isize,
            PoolKind::AverageWithPadding => isize::MIN..(inputs + axis.padding[1]) as isize,
        };
        let slide = Slide::from(axis);
        let count = |output| {
            (0..axis.size).filter(|&tap| counted.contains(&slide.input(output, tap))).count()
        };
        let along: Vec<usize> = (0..outputs).map(count).collect();
        counts =
            counts.iter().flat_map(|outer| along.iter().map(move |inner| outer * inner)).collect();
    }
    Some(counts.into_iter().map(|count| T::from_f64(count.max(1) as f64)).collect())
}
