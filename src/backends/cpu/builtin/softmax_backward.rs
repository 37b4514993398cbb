//! dx = y·(dy − Σ dy·y) along an axis, or dy − exp(y)·Σ dy for the logarithm.

use super::rows::Rows;
use crate::backends::Result;
use crate::backends::cpu::blocks::{Real, Source, sum_of, vectorised};
use crate::backends::cpu::routine::Routine;
use crate::backends::cpu::threads::Threads;
use crate::primitive::SoftmaxBackward;
use crate::tensor::DType;

pub fn prepare(problem: &SoftmaxBackward, threads: &Threads) -> Result<Routine> {
    match problem.out.desc.dtype {
        DType::F64 => routine::<f64>(problem, threads),
        _ => routine::<f32>(problem, threads),
    }
}

fn routine<T: Real>(problem: &SoftmaxBackward, threads: &Threads) -> Result<Routine> {
    let SoftmaxBackward { y, dy, out, axis, log } = problem.clone();
    let mut rows = Rows::<T>::new(&y, &out, &[axis], 0.5, threads)?;
    let (dy, width) = (rows.view(&dy, &[axis]), y.desc.shape[axis]);
    Ok(Routine::new(out.buffer, move |buffers| {
        let dy = Source::new(&dy, &buffers);
        rows.run_blocks(buffers, |block, y, out, spare| {
            let dy = dy.read(block, spare);
            vectorised(
                #[inline(always)]
                || {
                    for ((y, dy), out) in
                        y.chunks(width).zip(dy.chunks(width)).zip(out.chunks_mut(width))
                    {
                        row(y, dy, out, log);
                    }
                },
            )
        })
    }))
}

#[inline(always)]
fn row<T: Real>(y: &[T], dy: &[T], out: &mut [T], log: bool) {
    if log {
        let sum = T::from_f64(sum_of(dy, |dy| dy));
        for ((out, y), dy) in out.iter_mut().zip(y).zip(dy) {
            *out = *dy - y.exponential() * sum;
        }
        return;
    }
    for ((out, y), dy) in out.iter_mut().zip(y).zip(dy) {
        *out = *y * *dy;
    }
    let sum = T::from_f64(sum_of(out, |product| product));
    for ((out, y), dy) in out.iter_mut().zip(y).zip(dy) {
        *out = *y * (*dy - sum);
    }
}
