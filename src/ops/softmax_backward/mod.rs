//! dx = y·(dy − Σ dy·y) along one axis, or dy − exp(y)·Σ dy for the logarithm.

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expected::CHUNK;
use super::portable::source;
use super::rows::{Geometry, axis_last, row_of, rows_and_columns};
use super::summation::Sum;
use super::{
    Data, Expected, HardSet, Input, Op, OpError, Port, Role, Sink, checks, defaults, elementwise,
    hard, stream,
};
use crate::host::blocks::{Real, Source, sum_of, vectorised};
use crate::host::{self, Routine, Rows, Threads};
use crate::kernel::{Kernels, Limits};
use crate::primitive::{self, Operand, Primitive};
use crate::tensor::{DType, Fill, Probabilities, TensorDesc};

/// The gradient of softmax's input: y·(dy − Σ dy·y), or dy − exp(y)·Σ dy for the logarithm.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SoftmaxBackward {
    /// Softmax's output.
    y: Input,
    /// The gradient of `y`, with its shape and type.
    dy: Input,
    /// The axis of the sum. Negative axes count from the end.
    #[serde(default = "defaults::last_axis")]
    axis: i64,
    /// Whether `y` is the logarithm.
    #[serde(default)]
    log: bool,
}

impl SoftmaxBackward {
    fn axis(&self) -> usize {
        self.axis.rem_euclid(self.y.rank() as i64) as usize
    }

    fn lowered(&self, out: &[Operand]) -> primitive::SoftmaxBackward {
        let [y, dy, out] = [self.y.operand(), self.dy.operand(), &out[0]].map(Operand::clone);
        primitive::SoftmaxBackward { y, dy, out, axis: self.axis(), log: self.log }
    }
}

impl Op for SoftmaxBackward {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("y", Role::Data, &mut self.y), Port::new("dy", Role::Data, &mut self.dy)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("y", &self.y)?;
        checks::axis("axis", self.axis, &self.y)?;
        if self.dy.shape != self.y.shape {
            let cause =
                format!("shapes differ: y is {:?}, dy is {:?}", self.y.shape, self.dy.shape);
            return Err(OpError::new("dy", cause, "give it y's shape"));
        }
        Ok(vec![elementwise::output(&[("y", &self.y), ("dy", &self.dy)])?])
    }

    fn flops(&self) -> u64 {
        4 * self.y.elements() as u64
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        let mean = 1.0 / self.y.shape[self.axis()].max(2) as f64;
        let range = if self.log { [mean.ln() - 0.5, mean.ln() + 0.5] } else { [0.0, 2.0 * mean] };
        (port == "y").then_some(Fill::Uniform(range))
    }

    fn probabilities(&self, port: &str) -> Option<Probabilities> {
        (port == "y").then_some(Probabilities { axis: self.axis(), log: self.log })
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        rows_and_columns(&self.y.shape, self.axis())
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::outliers(self.dy.operand(), [self.axis()])]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference(&self.lowered(out), data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let operands = [self.y.operand(), self.dy.operand(), &out[0]];
        let [y, dy, to] = operands.map(|operand| axis_last(operand, self.axis()));
        let geometry = Geometry::new(&y, &to, self.y.rank() - 1, &[&dy], &[]);
        let builder = geometry
            .builder("softmax_backward", source!("gradient.c"), limits)
            .flag("LOGARITHM", self.log)
            .tensor("DY", &dy)
            .strides(geometry.row_strides(Some(&dy)))
            .strides(geometry.column_strides(Some(&dy)));
        geometry.kernels(builder, to.buffer + 1, limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::SoftmaxBackward(self.lowered(out)))
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        let problem = self.lowered(out);
        Some(match problem.out.desc.dtype {
            DType::F64 => routine::<f64>(&problem, threads),
            _ => routine::<f32>(&problem, threads),
        })
    }
}

fn reference(problem: &primitive::SoftmaxBackward, data: &Data, sink: &dyn Sink) {
    let primitive::SoftmaxBackward { y, dy, axis, log, .. } = problem;
    let sums = row_sums(problem, data);
    let row_of = row_of(&y.desc.shape, *axis);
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

fn row_sums(problem: &primitive::SoftmaxBackward, data: &Data) -> Vec<Expected> {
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

fn routine<T: Real>(
    problem: &primitive::SoftmaxBackward,
    threads: &Threads,
) -> host::Result<Routine> {
    let primitive::SoftmaxBackward { y, dy, out, axis, log } = problem.clone();
    let mut rows = Rows::<T>::new(&y, &out, &[axis], 0.5, threads)?;
    let dy = rows.view(&dy, &[axis]);
    let width = y.desc.shape[axis];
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
