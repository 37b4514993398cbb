//! out = (x − mean) / sqrt(mean((x − mean)²) + eps) · scale + bias. The RMS norm takes the mean as 0.

mod backward;

pub use backward::{LayerNormBackward, RmsNormBackward};

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::source;
use super::rows::{self, Geometry, Row};
use super::{
    Data, Expected, HardSet, Input, Op, OpError, Port, Role, Settings, Sink, checks, defaults,
    elementwise, hard, stream,
};
use crate::host::blocks::{Block, Real, Source, View, in_memory_order, sum_of, vectorised};
use crate::host::{self, Buffers, Routine, Rows, Threads};
use crate::kernel::{Kernels, Limits};
use crate::primitive::{self, Operand, Primitive, RowStatistics};
use crate::tensor::{DType, Fill, TensorDesc};

pub type LayerNorm = Norm<true>;

pub type RmsNorm = Norm<false>;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(description = description(CENTRED))]
pub struct Norm<const CENTRED: bool> {
    /// Of a floating type.
    x: Input,
    /// Broadcasts to the normalised axes, and may have another type.
    scale: Option<Input>,
    /// Broadcasts to the normalised axes, and may have another type.
    bias: Option<Input>,
    /// Keeps the divisor away from zero.
    #[serde(default = "defaults::eps")]
    eps: f64,
    /// The first of the normalised axes. Negative axes count from the end.
    #[serde(default = "defaults::last_axis")]
    axis: i64,
}

fn description(centred: bool) -> &'static str {
    match centred {
        true => {
            "(x − mean) / sqrt(variance + eps) · scale + bias, over the last axes.\n\n\
            A second and a third output may be named: the mean and 1 / sqrt(variance + eps). They are \
            f32, or f64 for f64, and have size 1 along the normalised axes.\n\n\
            A kernel may round the normalised value, and its product with `scale`, to the type of `x`, \
            but not the squares or sums."
        }
        false => {
            "x / sqrt(mean(x²) + eps) · scale + bias, over the last axes.\n\n\
            A second output may be named: 1 / sqrt(mean(x²) + eps). It is f32, or f64 for f64, and has \
            size 1 along the normalised axes.\n\n\
            A kernel may round the normalised value, and its product with `scale`, to the type of `x`, \
            but not the squares or sums."
        }
    }
}

impl<const CENTRED: bool> Norm<CENTRED> {
    fn axis(&self) -> usize {
        self.axis.rem_euclid(self.x.rank() as i64) as usize
    }

    fn moments(out: &[Operand]) -> RowStatistics {
        let mean = out.get(1).filter(|_| CENTRED).cloned();
        RowStatistics { mean, inverse_deviation: out.get(1 + usize::from(CENTRED)).cloned() }
    }

    fn lowered(&self, out: &[Operand]) -> primitive::Norm {
        let along_row = |input: &Input| {
            let view = input.broadcast_to(&self.x.shape[self.axis()..]);
            input.operand().viewed_as(view.expect("the shapes were checked"))
        };
        primitive::Norm {
            x: self.x.operand().clone(),
            scale: self.scale.as_ref().map(along_row),
            bias: self.bias.as_ref().map(along_row),
            out: out[0].clone(),
            axis: self.axis(),
            eps: self.eps,
            centred: CENTRED,
        }
    }
}

impl<const CENTRED: bool> Op for Norm<CENTRED> {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("x", Role::Data, &mut self.x)),
            Port::optional("scale", Role::Data, &mut self.scale),
            Port::optional("bias", Role::Data, &mut self.bias),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("x", &self.x)?;
        let axis = checks::axis("axis", self.axis, &self.x)?;
        checks::finite("eps", self.eps)?;
        if self.eps < 0.0 {
            return Err(OpError::new("eps", "eps is negative", "give a small number such as 1e-5"));
        }
        for (key, input) in [("scale", &self.scale), ("bias", &self.bias)] {
            if let Some(input) = input {
                checks::broadcasts(key, input, &self.x.shape[axis..], "the normalised axes")?;
            }
        }
        let mut outputs =
            vec![TensorDesc::with_layout(self.x.dtype, &self.x.shape, self.x.layout())];
        // A row of nothing has no moments.
        if !self.x.shape[axis..].contains(&0) {
            let mut shape = self.x.shape.clone();
            shape[axis..].fill(1);
            outputs.resize(
                2 + usize::from(CENTRED),
                TensorDesc::packed(self.x.dtype.working(), &shape),
            );
        }
        Ok(outputs)
    }

    /// A square, a sum and a quotient for each element; a sum and a difference to centre it.
    fn flops(&self) -> u64 {
        let affine = u64::from(self.scale.is_some()) + u64::from(self.bias.is_some());
        (self.x.elements() as u64).saturating_mul(if CENTRED { 5 } else { 3 } + affine)
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        (port == "scale").then_some(Fill::Uniform([0.5, 1.5]))
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let (rows, cols) = self.x.shape.split_at(self.axis());
        vec![("rows", rows.iter().product()), ("cols", cols.iter().product())]
    }

    fn hard_data(&self) -> Vec<HardSet> {
        hard::for_moments(self.x.operand(), (self.axis()..self.x.rank()).collect(), self.eps)
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference(&self.lowered(out), &Self::moments(out), data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let primitive::Norm { x, scale, bias, axis, .. } = self.lowered(out);
        let RowStatistics { mean, inverse_deviation } = Self::moments(out);
        let [scale, bias] = [scale, bias].map(|row| row.map(|row| elementwise::spread(&row, &x)));
        let others: Vec<&Operand> = scale.iter().chain(&bias).collect();
        let geometry =
            Geometry::new(&x, &out[0], axis, &others, &out[1..].iter().collect::<Vec<_>>());
        let builder = geometry
            .builder("normalise", source!("norm.c"), limits)
            .flag("CENTRED", CENTRED)
            .optional("SCALE", scale.as_ref())
            .strides(geometry.column_strides(scale.as_ref()))
            .optional("BIAS", bias.as_ref())
            .strides(geometry.column_strides(bias.as_ref()))
            .optional("MEAN", mean.as_ref())
            .optional("INVERSE", inverse_deviation.as_ref())
            .strides(geometry.row_strides(out.get(1)))
            .number(self.eps);
        geometry.kernels(builder, out[0].buffer + out.len(), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(match out.len() {
            1 => Primitive::Norm(self.lowered(out)),
            _ => Primitive::NormWithMoments(Box::new((self.lowered(out), Self::moments(out)))),
        })
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        let moments = Self::moments(out);
        let problem = self.lowered(out);
        Some(match problem.out.desc.dtype {
            DType::F64 => routine::<f64>(&problem, &moments, threads),
            _ => routine::<f32>(&problem, &moments, threads),
        })
    }
}

/// What normalises one row, with the errors that a stable method makes in it.
#[derive(Clone, Copy)]
pub struct Moments {
    pub mean: Expected,
    pub variance: Expected,
    pub inverse_deviation: Expected,
    roundoff: f64,
}

impl Moments {
    pub fn of(row: &Row, dtype: DType, eps: f64, centred: bool, settings: Settings) -> Self {
        let length = row.length() as f64;
        let roundoff = dtype.working().roundoff();
        let sum = if centred { row.sum(dtype, |value| value) } else { Expected::exact(0.0) };
        let noise = (sum.noise + 2.0 * roundoff * sum.value.abs()) / length;
        let mean = Expected { value: sum.value / length, noise };
        let squares = row.sum(dtype, |value| (value - mean.value).powi(2));
        let variance = squares.value / length;
        // An error in the mean reaches a running variance in proportion to the deviation. One in
        // proportion to the mean's square is the mark of mean(x²) − mean(x)², which is a shortcut.
        let mut noise = squares.noise / length + mean.noise * (mean.noise + variance.sqrt());
        if settings.one_pass_variance {
            let raw = row.sum(dtype, |value| value * value);
            noise += raw.noise / length + 2.0 * mean.noise * mean.value.abs();
        }
        let value = (variance + eps).sqrt().recip();
        let of_inverse = value * (noise / (variance + eps) / 2.0 + 4.0 * roundoff);
        let inverse_deviation = Expected { value, noise: of_inverse };
        Self { mean, variance: Expected { value: variance, noise }, inverse_deviation, roundoff }
    }

    /// For statistics that are inputs. An implementation may fold them into a scale and a bias.
    pub fn given(mean: f64, inverse_deviation: f64, dtype: DType) -> Self {
        let roundoff = dtype.working().roundoff();
        let rounded = |value: f64| Expected { value, noise: 4.0 * roundoff * value.abs() };
        let mean = rounded(mean);
        let inverse_deviation = rounded(inverse_deviation);
        Self { mean, variance: Expected::default(), inverse_deviation, roundoff }
    }

    pub fn normalise(&self, x: f64, scale: f64, bias: f64) -> Expected {
        let Self { mean, inverse_deviation: inverse, roundoff, .. } = self;
        let centred = x - mean.value;
        let value = centred * inverse.value * scale + bias;
        let noise =
            inverse.value * (mean.noise + roundoff * x.abs()) + inverse.noise * centred.abs();
        Expected { value, noise: noise * scale.abs() + 2.0 * roundoff * (value.abs() + bias.abs()) }
    }
}

fn reference(problem: &primitive::Norm, wanted: &RowStatistics, data: &Data, sink: &dyn Sink) {
    let primitive::Norm { x, out, .. } = problem;
    let length = x.desc.shape[problem.axis..].iter().product();
    let moments = rows::summaries(data.tensor(x), &x.desc, length, |row| {
        Moments::of(row, x.desc.dtype, problem.eps, problem.centred, sink.settings())
    });
    let emit = |to: &Option<Operand>, pick: fn(&Moments) -> Expected| {
        if let Some(to) = to {
            sink.emit(to.buffer - out.buffer, 0, &moments.iter().map(pick).collect::<Vec<_>>());
        }
    };
    emit(&wanted.mean, |row| row.mean);
    emit(&wanted.inverse_deviation, |row| row.inverse_deviation);
    // Model code rounds the normalised value to the tensor's type, and its product before a bias.
    let roundings = problem.scale.iter().chain(&problem.bias).count();
    let unfused = Expected::noise_of_roundings(roundings, x.desc.dtype);
    stream(sink, 0, x.desc.elements(), |start, expected| {
        let count = expected.len();
        let read = |operand: &Option<Operand>, absent: f64| match operand {
            Some(operand) => data.values(&elementwise::spread(operand, out), start, count),
            None => vec![absent; count],
        };
        let scale = read(&problem.scale, 1.0);
        let bias = read(&problem.bias, 0.0);
        for (i, value) in data.values(x, start, count).into_iter().enumerate() {
            expected[i] = moments[(start + i) / length].normalise(value, scale[i], bias[i]);
            expected[i].noise += unfused * (expected[i].value - bias[i]).abs();
        }
    });
}

fn routine<T: Real>(
    norm: &primitive::Norm,
    moments: &RowStatistics,
    threads: &Threads,
) -> host::Result<Routine> {
    let axes = in_memory_order(&norm.out.desc, norm.axis..norm.out.desc.rank());
    let width = norm.out.desc.shape[norm.axis..].iter().product();
    let own_axes: Vec<usize> = axes.iter().map(|axis| axis - norm.axis).collect();
    let parameter = |operand: &Option<Operand>, absent| Parameter {
        view: operand.as_ref().map(|operand| View::new(operand, &[], &own_axes)),
        values: vec![absent; width],
    };
    let mut scale = parameter(&norm.scale, T::ONE);
    let mut bias = parameter(&norm.bias, T::ZERO);
    let mut rows = Rows::<T>::new(&norm.x, &norm.out, &axes, 0.4, threads)?;
    let eps = norm.eps;
    let centred = norm.centred;
    let wanted = [&moments.mean, &moments.inverse_deviation];
    let kept = wanted
        .map(|operand| operand.as_ref().map(|operand| RowValues::new(rows.view(operand, &[]))));
    Ok(Routine::new(norm.out.buffer, move |mut buffers| {
        let affine = [scale.read(&buffers), bias.read(&buffers)];
        let bytes = kept
            .each_ref()
            .map(|moment| moment.as_ref().map(|moment| buffers.output(moment.view.buffer)));
        rows.run_blocks(buffers, |block, x, out, _| {
            vectorised(
                #[inline(always)]
                || {
                    for (row, (x, out)) in
                        block.rows.clone().zip(x.chunks(width).zip(out.chunks_mut(width)))
                    {
                        for (moment, value) in
                            kept.iter().zip(normalise(x, out, affine, eps, centred))
                        {
                            moment.iter().for_each(|moment| {
                                moment.values[row].store(value.to_bits(), Relaxed)
                            });
                        }
                    }
                },
            )
        });
        kept.iter()
            .flatten()
            .zip(bytes.into_iter().flatten())
            .for_each(|(moment, bytes)| moment.store(bytes));
    }))
}

/// The rows' means or inverse deviations, gathered from all threads.
struct RowValues {
    view: View,
    values: Vec<AtomicU64>,
}

impl RowValues {
    fn new(view: View) -> Self {
        Self { values: (0..view.shape()[0]).map(|_| AtomicU64::new(0)).collect(), view }
    }

    fn store(&self, bytes: &mut [u8]) {
        let dtype = self.view.dtype;
        self.view.for_each_run(&Block::new(0..self.values.len(), 0..1), |run| {
            for i in 0..run.len {
                let value = f64::from_bits(self.values[run.position + i * run.step].load(Relaxed));
                dtype.encode(&[value], &mut bytes[(run.offset + i * run.stride) * dtype.size()..]);
            }
        });
    }
}

/// The scale or the bias. One that is absent keeps its neutral values.
struct Parameter<T> {
    view: Option<View>,
    values: Vec<T>,
}

impl<T: Real> Parameter<T> {
    fn read<'a>(&'a mut self, buffers: &Buffers<'a>) -> &'a [T] {
        let all = Block::new(0..1, 0..self.values.len());
        match &self.view {
            Some(view) if !self.values.is_empty() => {
                Source::new(view, buffers).read(&all, &mut self.values)
            }
            _ => &self.values,
        }
    }
}

/// Gives the mean and the inverse deviation.
#[inline(always)]
fn normalise<T: Real>(
    x: &[T],
    out: &mut [T],
    [scale, bias]: [&[T]; 2],
    eps: f64,
    centred: bool,
) -> [f64; 2] {
    let count = x.len() as f64;
    // A mean that is far larger than the spread needs more digits than the working type has. So it
    // is kept as a rough value and the mean of what that leaves.
    let mut rough = T::ZERO;
    let mut rest = 0.0;
    if centred {
        rough = T::from_f64(sum_of(x, |x| x) / count);
        rest = sum_of(x, move |x| x - rough) / count;
    }
    let rest = T::from_f64(rest);
    let deviation = move |x: T| (x - rough) - rest;
    let variance = sum_of(x, move |x| deviation(x) * deviation(x)) / count;
    let inverse = T::from_f64(1.0 / (variance + eps).sqrt());
    for (((out, x), scale), bias) in out.iter_mut().zip(x).zip(scale).zip(bias) {
        *out = deviation(*x) * inverse * *scale + *bias;
    }
    [rough.to_f64() + rest.to_f64(), inverse.to_f64()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::fixtures::{operand, run_routine};
    use crate::ops::fixtures::reference_of;
    use crate::tensor::{HostTensor, TensorDesc};
    use serde_json::json;

    #[test]
    fn layer_norm_survives_a_mean_far_larger_than_the_spread() {
        let desc = TensorDesc::packed(DType::F32, &[1, 16]);
        let values: Vec<f64> = (0..16).map(|i| 100.0 + f64::from(i) / 1000.0).collect();
        let x = HostTensor::from_values(desc.clone(), &values);
        let input = operand(0, &desc);
        let out = operand(1, &desc);
        let norm = primitive::Norm {
            x: input,
            scale: None,
            bias: None,
            out,
            axis: 1,
            eps: 1e-5,
            centred: true,
        };
        let moments = RowStatistics { mean: None, inverse_deviation: None };
        let got = run_routine(|threads| routine::<f32>(&norm, &moments, threads), &[&x], &desc);
        let x = x.values();
        let mean = x.iter().sum::<f64>() / 16.0;
        let variance = x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 16.0;
        for (got, x) in got.iter().zip(x) {
            assert!((got - (x - mean) / (variance + 1e-5).sqrt()).abs() < 1e-6);
        }
    }

    #[test]
    fn a_mean_far_above_the_spread_admits_two_passes_but_not_the_difference_of_squares() {
        let values: Vec<f64> = (0..16).map(|i| 100.0 + f64::from(i) / 1000.0).collect();
        let x = HostTensor::from_values(TensorDesc::packed(DType::F32, &[16]), &values);
        let (_, expected) =
            reference_of("layer_norm", &json!({"x": "x"}), &[("x".into(), x)].into(), 1).remove(0);
        let Expected { value, noise } = expected[0];
        assert!((value + 1.34).abs() < 0.01, "{value}");

        let mean_of =
            |term: &dyn Fn(f32) -> f32| values.iter().map(|&x| term(x as f32)).sum::<f32>() / 16.0;
        let mean = mean_of(&|x| x);
        let within = |variance: f32, allowed: f64| {
            (f64::from((100.0 - mean) / (variance.max(0.0) + 1e-5).sqrt()) - value).abs() < allowed
        };
        assert!(within(mean_of(&|x| (x - mean).powi(2)), noise));
        assert!(!within(mean_of(&|x| x * x) - mean * mean, 8.0 * noise));
    }
}
