//! exp(x − max) / Σ exp(x − max) along an axis, or its logarithm.

use super::rows::Rows;
use crate::backends::Result;
use crate::backends::cpu::blocks::{Real, maximum, sum_of, vectorised};
use crate::backends::cpu::routine::Routine;
use crate::backends::cpu::threads::Threads;
use crate::primitive::Softmax;
use crate::tensor::DType;

pub fn prepare(softmax: &Softmax, threads: &Threads) -> Result<Routine> {
    match softmax.out.desc.dtype {
        DType::F64 => routine::<f64>(softmax, threads),
        _ => routine::<f32>(softmax, threads),
    }
}

fn routine<T: Real>(softmax: &Softmax, threads: &Threads) -> Result<Routine> {
    let Softmax { x, out, axis, log } = softmax.clone();
    let (mut rows, width) = (Rows::<T>::new(&x, &out, &[axis], 0.7, threads)?, x.desc.shape[axis]);
    Ok(Routine::new(out.buffer, move |buffers| {
        rows.run(buffers, |x, out| {
            vectorised(
                #[inline(always)]
                || softmax_rows(x, out, width, log),
            )
        })
    }))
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
