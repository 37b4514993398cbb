//! out = exp(x − max x) / Σ exp(x − max x) along one axis, or the logarithm of that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hard::{self, HardSet, Pattern, Rows};
use super::portable::source;
use super::rows::{Geometry, axis_last, rows_and_columns};
use super::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, defaults, rows, stream};
use crate::host::blocks::{
    Real, Source, Spare, Tiles, Tiling, View, in_memory_order, maximum, sum_of, vectorised,
};
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::primitive::{self, Operand, Primitive};
use crate::tensor::{DType, Hard, TensorDesc};

/// exp(x) / Σ exp(x) along one axis, or its logarithm.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Softmax {
    /// Of a floating type.
    x: Input,
    /// The axis of the sum. Negative axes count from the end.
    #[serde(default = "defaults::last_axis")]
    axis: i64,
    /// Whether to give the logarithm.
    #[serde(default)]
    log: bool,
}

impl Softmax {
    fn axis(&self) -> usize {
        self.axis.rem_euclid(self.x.rank() as i64) as usize
    }

    fn lowered(&self, out: &[Operand]) -> primitive::Softmax {
        let x = self.x.operand().clone();
        let out = out[0].clone();
        primitive::Softmax { x, out, axis: self.axis(), log: self.log }
    }
}

impl Op for Softmax {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Data, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("x", &self.x)?;
        checks::axis("axis", self.axis, &self.x)?;
        Ok(vec![TensorDesc::with_layout(self.x.dtype, &self.x.shape, self.x.layout())])
    }

    /// A comparison, a difference, an exponential, a sum and a quotient for each element.
    fn flops(&self) -> u64 {
        (self.x.elements() as u64).saturating_mul(5)
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        rows_and_columns(&self.x.shape, self.axis())
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let x = self.x.operand();
        let rows = Rows::along(&x.desc, [self.axis()]);
        // Each row's largest is 128, far above the next, so roundings before the op move little.
        let factor = 32.0 / (rows.length as f64).sqrt();
        let peaks = Pattern::Scaled(Box::new(Pattern::Outliers(rows.clone())), factor);
        let masked = Pattern::Masked(rows);
        let mut sets = vec![
            hard::far(x, true, "is each row's maximum subtracted, and does that start from -inf?"),
            hard::outliers(x, [self.axis()]),
            HardSet::new(Hard::Wide, x, peaks, "is each row's maximum subtracted?"),
            HardSet::new(Hard::Masked, x, masked, "is -inf subtracted from -inf?"),
        ];
        sets.extend(hard::nans(x, self.x.shape[self.axis()]));
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference(&self.lowered(out), data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let [x, to] = [self.x.operand(), &out[0]].map(|operand| axis_last(operand, self.axis()));
        let geometry = Geometry::new(&x, &to, self.x.rank() - 1, &[], &[]);
        let builder = geometry.builder("softmax", source!("softmax.c"), limits);
        geometry.kernels(builder.flag("LOGARITHM", self.log), to.buffer + 1, limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Softmax(self.lowered(out)))
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        let problem = self.lowered(out);
        Some(match problem.out.desc.dtype {
            DType::F64 => routine::<f64>(&problem, threads),
            _ => routine::<f32>(&problem, threads),
        })
    }
}

struct Summary {
    largest: f64,
    /// Of Σ exp(x − largest).
    log_sum: f64,
    /// The relative error that all the elements of the row share.
    noise: f64,
}

fn reference(problem: &primitive::Softmax, data: &Data, sink: &dyn Sink) {
    let primitive::Softmax { x, axis, log, .. } = problem;
    let length = x.desc.shape[*axis];
    let roundoff = x.desc.dtype.working().roundoff();
    let view = rows::axis_last(x, *axis);
    let summaries = rows::summaries(data.tensor(x), &view.desc, length, |row| {
        let mut largest = f64::NEG_INFINITY;
        row.for_each(|value| largest = largest.max(value));
        let sum = row.sum(x.desc.dtype, |value| (value - largest).exp());
        // Folding the largest value into a fused multiply-add costs one rounding of it.
        let noise = sum.noise / sum.value + roundoff * (4.0 + largest.abs());
        Summary { largest, log_sum: sum.value.ln(), noise }
    });

    // Vector exponentials build half their result's power of two, so they flush one more binade.
    let flushed = if x.desc.dtype == DType::F64 { 0.0 } else { f64::from(f32::MIN_POSITIVE) / 4.0 };
    let row_of = rows::row_of(&x.desc.shape, *axis);
    stream(sink, 0, x.desc.elements(), |start, expected| {
        let values = data.values(x, start, expected.len());
        for ((expected, value), position) in expected.iter_mut().zip(values).zip(start..) {
            let row = &summaries[row_of(position)];
            let logarithm = value - row.largest - row.log_sum;
            // A fast exponential rounds its argument, so its error grows with that.
            let noise = row.noise + 2.0 * roundoff * logarithm.abs();
            *expected = match log {
                true if logarithm.is_finite() => Expected { value: logarithm, noise },
                true => Expected::exact(logarithm),
                false if logarithm.is_finite() => {
                    let value = logarithm.exp();
                    Expected { value, noise: value * noise + flushed }
                }
                false => Expected::exact(logarithm.exp()),
            };
        }
    });
}

const NANOSECONDS_AN_ELEMENT: f64 = 0.7;
/// Where the axis is not the innermost, this many of its lines go through the vectors side by side.
const STRIP: usize = 64;

fn routine<T: Real>(softmax: &primitive::Softmax, threads: &Threads) -> host::Result<Routine> {
    let primitive::Softmax { x, out, axis, log } = softmax.clone();
    let length = x.desc.shape[axis];
    let order = in_memory_order(&out.desc, 0..out.desc.rank());
    let inner = order.iter().position(|other| *other == axis).map_or(0, |place| place + 1);
    let view = |operand| View::new(operand, &order[..inner], &order[inner..]);
    if length > 1 && view(&out).shape()[1] >= STRIP / 4 {
        let tiling = Tiling::in_groups(length, view(&out), [length, STRIP])?;
        return Ok(down_columns::<T>(view(&x), tiling, softmax, threads));
    }
    let mut rows = host::Rows::<T>::new(&x, &out, &[axis], NANOSECONDS_AN_ELEMENT, threads)?;
    Ok(Routine::new(out.buffer, move |buffers| {
        rows.run(buffers, |x, out| {
            vectorised(
                #[inline(always)]
                || softmax_rows(x, out, length, log),
            )
        })
    }))
}

fn down_columns<T: Real>(
    x: View,
    tiling: Tiling,
    softmax: &primitive::Softmax,
    threads: &Threads,
) -> Routine {
    let log = softmax.log;
    let nanoseconds = NANOSECONDS_AN_ELEMENT * softmax.out.desc.elements() as f64;
    let spare = || Spare::<T>::new(tiling.tile().iter().product());
    let mut team = threads.team(tiling.count(), nanoseconds, spare);
    Routine::new(softmax.out.buffer, move |mut buffers| {
        let x = Source::new(&x, &buffers);
        let tiles = Tiles::new(&tiling, &mut buffers);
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
            let largest = maximum(x);
            let log_sum = T::from_f64(libm::log(sum));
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
    let mut largest = [T::from_f64(f64::NEG_INFINITY); STRIP];
    let mut sums = [0.0; STRIP];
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::fixtures::{filled, operand, run_routine};
    use crate::ops::fixtures::reference_of;
    use crate::tensor::{DType, Fill, TensorDesc};
    use serde_json::json;

    #[test]
    fn softmax_sums_a_long_row_accurately_along_any_axis() {
        for (shape, axis) in [([2, 1, 393_216], 2), ([3, 21, 70], 1), ([0, 3, 2], 0)] {
            let desc = TensorDesc::packed(DType::F32, &shape);
            let x = filled(&desc, 0);
            let softmax = primitive::Softmax {
                x: operand(0, &desc),
                out: operand(1, &desc),
                axis,
                log: false,
            };
            let got = run_routine(|threads| routine::<f32>(&softmax, threads), &[&x], &desc);
            let x = x.values();
            let line = |position: usize| {
                position - position / desc.strides[axis] % shape[axis] * desc.strides[axis]
            };
            let mut sums = vec![0.0; x.len()];
            (0..x.len()).for_each(|position| sums[line(position)] += x[position].exp());
            for (position, got) in got.iter().enumerate() {
                assert!((got * sums[line(position)] / x[position].exp() - 1.0).abs() < 1e-6);
            }
        }
    }

    #[test]
    fn a_long_row_admits_a_serial_f32_sum_but_not_an_error_of_a_tenth() {
        let x =
            Fill::default_for(DType::F32).generate(TensorDesc::packed(DType::F32, &[393_216]), 1);
        let powers: Vec<f32> = x.values().iter().map(|&x| (x as f32).exp()).collect();
        let sum: f32 = powers.iter().sum();
        let (_, expected) =
            reference_of("softmax", &json!({"x": "x"}), &[("x".into(), x)].into(), 1).remove(0);
        for (power, expected) in powers.iter().zip(expected) {
            assert!((f64::from(power / sum) - expected.value).abs() < expected.noise);
            assert!(8.0 * expected.noise < expected.value / 10.0);
        }
    }
}
