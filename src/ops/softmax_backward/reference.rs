//! Softmax's gradient in f64.

use rayon::prelude::*;

use crate::ops::expected::CHUNK;
use crate::ops::rows::{axis_last, row_of};
use crate::ops::summation::Sum;
use crate::ops::{Data, Expected, Sink, stream};
use crate::primitive::SoftmaxBackward;

pub fn reference(problem: &SoftmaxBackward, data: &Data, sink: &dyn Sink) {
    let SoftmaxBackward { y, dy, axis, log, .. } = problem;
    let (sums, row_of) = (row_sums(problem, data), row_of(&y.desc.shape, *axis));
    let roundoff = y.desc.dtype.working().roundoff();
    stream(sink, 0, y.desc.elements(), |start, expected| {
        let [y, dy] = [y, dy].map(|operand| data.values(operand, start, expected.len()));
        for (i, (y, dy)) in y.into_iter().zip(dy).enumerate() {
            let sum = sums[row_of(start + i)];
            let (own, weight, roundings) = match log {
                true => (dy, y.exp(), 4.0 + 2.0 * y.abs().min(1e3)),
                false => (y * dy, y, 2.0),
            };
            let shared = weight * sum.value;
            let noise =
                weight.abs() * sum.noise + roundoff * (2.0 * own.abs() + roundings * shared.abs());
            expected[i] = Expected { value: own - shared, noise };
        }
    });
}

fn row_sums(problem: &SoftmaxBackward, data: &Data) -> Vec<Expected> {
    let [y, dy] = [&problem.y, &problem.dy].map(|operand| axis_last(operand, problem.axis));
    let length = problem.y.desc.shape[problem.axis];
    let sum_of_row = |row: usize| {
        let mut sum = Sum::new(y.desc.dtype);
        for first in (0..length).step_by(CHUNK) {
            let read =
                |operand| data.values(operand, row * length + first, CHUNK.min(length - first));
            for (y, dy) in read(&y).into_iter().zip(read(&dy)) {
                sum.add(if problem.log { dy } else { dy * y });
            }
        }
        sum.finish()
    };
    (0..y.desc.elements() / length.max(1)).into_par_iter().map(sum_of_row).collect()
}
