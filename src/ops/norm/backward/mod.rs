//! The gradients of the layer norm and of the RMS norm.

use std::sync::Mutex;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{LayerNorm, Moments, Norm, RmsNorm};
use crate::host::blocks::{
    Block, Real, Source, Spare, Tiles, Tiling, View, sum_of, update, vectorised,
};
use crate::host::{self, Routine, Threads};
use crate::kernel::{Arg, Kernels, Limits};
use crate::ops::hard::{self, HardSet, Pattern};
use crate::ops::portable::{Builder, REDUCTIONS, source, threads};
use crate::ops::summation::Sum;
use crate::ops::{
    Data, Expected, Forward, Input, Op, OpError, Port, Role, Sink, checks, defaults, rows,
};
use crate::primitive::{self, Operand, Primitive};
use crate::tensor::{DType, Fill, Hard, TensorDesc};

pub type LayerNormBackward = NormBackward<true>;

pub type RmsNormBackward = NormBackward<false>;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(description = description(CENTRED))]
pub struct NormBackward<const CENTRED: bool> {
    /// The norm's input: f64, f32, f16 or bf16.
    x: Input,
    /// The gradient of its output, like `x`.
    dy: Input,
    /// It has the shape of the normalised axes, and may have another type.
    scale: Option<Input>,
    /// layer_norm's second output. The RMS norm has none.
    mean: Option<Input>,
    /// The norm's last output.
    inverse_deviation: Option<Input>,
    /// As in the norm. It counts only through `inverse_deviation`.
    #[serde(default = "defaults::eps")]
    eps: f64,
    /// The first of the normalised axes. Negative axes count from the end.
    #[serde(default = "defaults::last_axis")]
    axis: i64,
}

fn description(centred: bool) -> String {
    let norm = if centred { "layer_norm" } else { "rms_norm" };
    format!(
        "The gradient of {norm}'s `x`, and then, if they are named, those of its scale and its bias.\n\n\
        These two have the shape of the normalised axes, and the type of `scale` or else of `x`. A setup \
        step computes the statistics that are left out, outside the time, and a kernel can take them all \
        the same. It may round the normalised value and dy·scale to the type of `x`, but not the sums."
    )
}

impl<const CENTRED: bool> NormBackward<CENTRED> {
    fn forward(&self) -> Norm<CENTRED> {
        Norm { x: self.x.clone(), scale: None, bias: None, eps: self.eps, axis: self.axis }
    }

    fn lowered(&self, out: &[Operand]) -> primitive::NormBackward {
        let operand = |input: &Option<Input>| input.as_ref().map(|input| input.operand().clone());
        primitive::NormBackward {
            x: self.x.operand().clone(),
            dy: self.dy.operand().clone(),
            scale: operand(&self.scale),
            mean: operand(&self.mean),
            inverse_deviation: operand(&self.inverse_deviation)
                .expect("the planner completes the op"),
            dx: out[0].clone(),
            dscale: out.get(1).cloned(),
            dbias: out.get(2).cloned(),
            axis: self.forward().axis(),
        }
    }
}

impl<const CENTRED: bool> Op for NormBackward<CENTRED> {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("x", Role::Data, &mut self.x)),
            Some(Port::new("dy", Role::Data, &mut self.dy)),
            Port::optional("scale", Role::Data, &mut self.scale),
            Port::optional("mean", Role::Fixed(DType::F32), &mut self.mean),
            Port::optional(
                "inverse_deviation",
                Role::Fixed(DType::F32),
                &mut self.inverse_deviation,
            ),
        ];
        ports.into_iter().flatten().collect()
    }

    fn complete(&mut self, name: &dyn Fn(&str) -> String) -> Option<Forward> {
        let all = [("mean", &mut self.mean), ("inverse_deviation", &mut self.inverse_deviation)];
        let mut outs = vec![name("y")];
        let mut is_whole = true;
        for (port, input) in all.into_iter().skip(usize::from(!CENTRED)) {
            is_whole &= input.is_some();
            input.get_or_insert(Input::named(name(port)));
            outs.push(name(port));
        }
        let Norm { x, scale, bias, eps, axis } = self.forward();
        (!is_whole).then(|| match CENTRED {
            true => Forward {
                name: "layer_norm",
                op: Box::new(LayerNorm { x, scale, bias, eps, axis }),
                outs,
            },
            false => Forward {
                name: "rms_norm",
                op: Box::new(RmsNorm { x, scale, bias, eps, axis }),
                outs,
            },
        })
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let Some(statistics) = self.forward().outputs()?.into_iter().nth(1) else {
            let cause = format!("x is {:?}, whose rows are empty", self.x.shape);
            return Err(OpError::new("x", cause, "give the normalised axes a size"));
        };
        if self.x.dtype.is_f8() {
            let cause = format!("x is {}, in which gradients would vanish", self.x.dtype);
            return Err(OpError::new("x", cause, "cast x and dy to f16 or bf16"));
        }
        checks::like("dy", &self.dy, &self.x, "x")?;
        if self.mean.is_some() && !CENTRED {
            return Err(OpError::new("mean", "the RMS norm has no mean", "remove it"));
        }
        for (key, input) in [("mean", &self.mean), ("inverse_deviation", &self.inverse_deviation)] {
            let Some(input) = input else { continue };
            let dtype = if input.dtype == DType::F64 { DType::F64 } else { DType::F32 };
            checks::like(
                key,
                input,
                &TensorDesc { dtype, ..statistics.clone() },
                "what the norm gives",
            )?;
        }
        let row = TensorDesc::packed(
            self.scale.as_ref().unwrap_or(&self.x).dtype,
            &self.x.shape[self.forward().axis()..],
        );
        if let Some(scale) = &self.scale {
            checks::floating("scale", scale)?;
            checks::like("scale", scale, &row, "a row of x")?;
        }
        Ok(vec![TensorDesc::packed(self.x.dtype, &self.x.shape), row.clone(), row])
    }

    /// For each element of dx: x̂, the sum of g·x̂, and three to finish; three more to centre it.
    fn flops(&self) -> u64 {
        let each = if CENTRED { 9 } else { 6 } + u64::from(self.scale.is_some());
        (self.x.elements() as u64).saturating_mul(each)
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        matches!(port, "scale" | "inverse_deviation").then_some(Fill::Uniform([0.5, 1.5]))
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        self.forward().sizes()
    }

    /// Another x would not be that of the statistics.
    fn hard_data(&self) -> Vec<HardSet> {
        let dy = self.dy.operand();
        let one_sided = Pattern::Plain(Fill::Uniform([2.0, 4.0]));
        let hint = "is a mean's term left out, or a sum kept in a narrow type?";
        let outliers = hard::outliers(dy, self.forward().axis()..self.x.rank());
        vec![HardSet::new(Hard::Far, dy, one_sided, hint), outliers]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference(&self.lowered(out), self.eps, data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernels(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::NormBackward(Box::new(self.lowered(out))))
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        let problem = self.lowered(out);
        Some(match problem.x.desc.dtype {
            DType::F64 => routine::<f64>(problem, threads),
            _ => routine::<f32>(problem, threads),
        })
    }
}

/// The columns whose sums one task takes through all rows.
const COLUMNS: usize = 64;

/// A sum of terms that have noise of their own.
#[derive(Clone, Copy)]
struct NoisySum {
    sum: Sum,
    noise_squares: f64,
}

impl NoisySum {
    fn new(dtype: DType) -> Self {
        Self { sum: Sum::new(dtype), noise_squares: 0.0 }
    }

    fn add(&mut self, value: f64, noise: f64) {
        self.sum.add(value);
        self.noise_squares += noise * noise;
    }

    fn finish(self, divisor: usize) -> Expected {
        let Expected { value, noise } = self.sum.finish();
        Expected {
            value: value / divisor as f64,
            noise: (noise + self.noise_squares.sqrt()) / divisor as f64,
        }
    }
}

fn reference(problem: &primitive::NormBackward, eps: f64, data: &Data, sink: &dyn Sink) {
    let primitive::NormBackward { x, dy, scale, mean, inverse_deviation, .. } = problem;
    let [rows, length] = problem.sizes();
    let dtype = x.desc.dtype;
    let centred = mean.is_some();
    let scale = scale.as_ref().map_or(vec![1.0; length], |scale| data.values(scale, 0, length));
    // The values are the given ones. The noise is that of a kernel which works them out again.
    let mut moments = rows::summaries(data.tensor(x), &x.desc, length, |row| {
        Moments::of(row, dtype, eps, centred, sink.settings())
    });
    let means = mean.as_ref().map_or(vec![0.0; rows], |mean| data.values(mean, 0, rows));
    for ((moments, mean), inverse) in
        moments.iter_mut().zip(means).zip(data.values(inverse_deviation, 0, rows))
    {
        let own = moments.inverse_deviation;
        let noise =
            if own.value.is_finite() { (own.noise * inverse / own.value).abs() } else { 0.0 };
        moments.mean.value = mean;
        moments.inverse_deviation = Expected { value: inverse, noise };
    }
    // The root mean square of a rounding to the type of x, with some arithmetic before it.
    let rounded = dtype.roundoff() / 2.0 + 2.0 * dtype.working().roundoff();

    moments.par_iter().enumerate().for_each(|(row, moments)| {
        let [x, dy] = [x, dy].map(|it| data.values(it, row * length, length));
        let terms =
            || (0..length).map(|at| (dy[at] * scale[at], moments.normalise(x[at], 1.0, 0.0)));
        let [mut plain, mut weighted] = [NoisySum::new(dtype); 2];
        let mut largest_noise = 0.0f64;
        for (g, normal) in terms() {
            plain.add(g, rounded * g);
            weighted.add(g * normal.value, g * (normal.noise + 2.0 * rounded * normal.value.abs()));
            largest_noise = largest_noise.max(normal.noise);
        }
        let plain = if centred { plain.finish(length) } else { Expected::exact(0.0) };
        let mut weighted = weighted.finish(length);
        // An error in the statistics moves all the terms one way, as alike roundings do.
        weighted.noise += largest_noise * plain.value.abs() + rounded * weighted.value.abs();
        let inverse = moments.inverse_deviation;
        let finish = |(g, normal): (f64, Expected)| {
            let along = normal.value * weighted.value;
            let noise = rounded * (g.abs() + along.abs() + plain.value.abs())
                + plain.noise
                + normal.value.abs() * weighted.noise
                + 2.0 * normal.noise * weighted.value.abs();
            let left = g - plain.value - along;
            Expected {
                value: inverse.value * left,
                noise: inverse.value.abs() * noise + inverse.noise * left.abs(),
            }
        };
        sink.emit(0, row * length, &terms().map(finish).collect::<Vec<_>>());
    });

    let wanted = [&problem.dscale, &problem.dbias].into_iter().flatten().count();
    (0..length).into_par_iter().step_by(COLUMNS).filter(|_| wanted > 0).for_each(|first| {
        let count = COLUMNS.min(length - first);
        let mut sums = vec![[NoisySum::new(dtype); 2]; count];
        for (row, moments) in moments.iter().enumerate() {
            let [x, dy] = [x, dy].map(|it| data.values(it, row * length + first, count));
            for (([of_scale, of_bias], x), dy) in sums.iter_mut().zip(x).zip(dy) {
                let normal = moments.normalise(x, 1.0, 0.0);
                of_scale.add(
                    dy * normal.value,
                    dy * (normal.noise + 2.0 * rounded * normal.value.abs()),
                );
                of_bias.add(dy, 0.0);
            }
        }
        for output in 0..wanted {
            let expected: Vec<Expected> = sums.iter().map(|sums| sums[output].finish(1)).collect();
            sink.emit(1 + output, first, &expected);
        }
    });
}

/// The rows whose terms one thread adds up for a column, unless that gives too many slices.
const SLICE: usize = 32;
const MOST_SLICES: usize = 256;

fn kernels(problem: &primitive::NormBackward, limits: &Limits) -> Kernels {
    let primitive::NormBackward {
        x, dy, scale, mean, inverse_deviation, dx, dscale, dbias, ..
    } = problem;
    let [rows, columns] = problem.sizes();
    let slices = rows.div_ceil(SLICE).min(MOST_SLICES);
    let threads = threads(limits);
    let lanes = if columns > 256 { threads } else { threads.min(16) };
    let partials = dbias.as_ref().or(dscale.as_ref()).map_or(0, |last| last.buffer + 1);
    let builder = |entry| {
        let mut builder = Builder::new(entry, &[REDUCTIONS, source!("gradients.c")], x.desc.dtype)
            .define("LANES", lanes)
            .fields([rows, columns, slices]);
        let inputs = [
            ("X", Some(x)),
            ("DY", Some(dy)),
            ("SCALE", scale.as_ref()),
            ("MEAN", mean.as_ref()),
            ("INVERSE", Some(inverse_deviation)),
        ];
        for (name, operand) in inputs {
            let view =
                operand.map_or(TensorDesc::packed(x.desc.dtype, &[1]), |it| it.desc.merged());
            builder = builder.optional(name, operand).shape(&view.shape).strides(&view.strides);
        }
        builder
            .tensor("DX", dx)
            .optional("DSCALE", dscale.as_ref())
            .optional("DBIAS", dbias.as_ref())
            .arg(Arg::Buffer(partials))
    };
    let mut all = Kernels::from(builder("of_rows").blocks(rows.div_ceil(threads / lanes), threads));
    if dscale.is_some() {
        all.kernels.push(builder("of_slices").one_thread_each(slices * columns, limits));
        all.kernels.push(builder("of_columns").one_thread_each(columns, limits));
        all.scratch.push(2 * slices * columns * x.desc.dtype.working().size());
    }
    all
}

fn routine<T: Real>(problem: primitive::NormBackward, threads: &Threads) -> host::Result<Routine> {
    let [rows, columns] = problem.sizes();
    let by_rows = |operand: &Operand| View::split_at(operand, problem.axis);
    let [x, dy, inverses] = [&problem.x, &problem.dy, &problem.inverse_deviation].map(by_rows);
    let means = problem.mean.as_ref().map(by_rows);
    let scale = problem.scale.as_ref().map(|scale| View::split_at(scale, 0));
    let nanoseconds = (rows * columns) as f64;
    let height = rows.div_ceil(2 * threads.worth(nanoseconds));
    let strips = Tiling::new(by_rows(&problem.dx), [height, columns])?;
    let mut team = threads.team(strips.count(), nanoseconds, || [columns; 3].map(Spare::<T>::new));
    let wanted: Vec<Operand> = problem.dscale.into_iter().chain(problem.dbias).collect();
    let zeros = || vec![T::ZERO; wanted.len() * columns];
    let sums: Vec<_> = (0..strips.count()).map(|_| Mutex::new(zeros())).collect();
    let mut totals = zeros();
    let mut scales = vec![T::ONE; columns];
    Ok(Routine::new(problem.dx.buffer, move |mut buffers| {
        let tiles = Tiles::new(&strips, &mut buffers);
        if let Some(scale) = &scale {
            Source::new(scale, &buffers).load(&Block::new(0..1, 0..columns), &mut scales);
        }
        team.run(|strip, [normals, gradients, products]| {
            let mut tile = tiles.take(strip);
            let mut sums = sums[strip].lock().expect("no thread panics with it");
            sums.fill(T::ZERO);
            for row in tile.block().rows {
                let block = Block::new(row..row + 1, 0..columns);
                let statistic = |view: &View| {
                    Source::new(view, &buffers)
                        .load(&Block::new(row..row + 1, 0..1), &mut [T::ZERO])[0]
                };
                let mean = means.as_ref().map(statistic);
                let inverse = statistic(&inverses);
                Source::new(&x, &buffers).load(&block, normals);
                Source::new(&dy, &buffers).load(&block, gradients);
                vectorised(
                    #[inline(always)]
                    || {
                        differentiate(
                            [normals, gradients, products],
                            &scales,
                            mean,
                            inverse,
                            &mut sums,
                        )
                    },
                );
                tile.store(&block, gradients);
            }
        });
        totals.fill(T::ZERO);
        for sums in &sums {
            update(&mut totals, &sums.lock().expect("no thread panics with it"), |total, sum| {
                total + sum
            });
        }
        for (to, totals) in wanted.iter().zip(totals.chunks(columns)) {
            T::encode(to.desc.dtype, totals, buffers.output(to.buffer));
        }
    }))
}

/// Takes a row of x and one of dy, which becomes that of dx.
#[inline(always)]
fn differentiate<T: Real>(
    [normals, gradients, products]: [&mut [T]; 3],
    scales: &[T],
    mean: Option<T>,
    inverse: T,
    sums: &mut [T],
) {
    let columns = scales.len();
    let centre = mean.unwrap_or(T::ZERO);
    for ((normal, dy), product) in normals.iter_mut().zip(&*gradients).zip(&mut *products) {
        *normal = (*normal - centre) * inverse;
        *product = *normal * *dy;
    }
    for (sums, terms) in sums.chunks_mut(columns).zip([&mut *products, &mut *gradients]) {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum = *sum + *term);
    }
    for ((g, product), &scale) in gradients.iter_mut().zip(&mut *products).zip(scales) {
        *g = *g * scale;
        *product = *product * scale;
    }
    let plain =
        T::from_f64(if mean.is_some() { sum_of(gradients, |g| g) / columns as f64 } else { 0.0 });
    let weighted = T::from_f64(sum_of(products, |product| product) / columns as f64);
    for (g, &normal) in gradients.iter_mut().zip(&*normals) {
        *g = inverse * (*g - plain - normal * weighted);
    }
}
