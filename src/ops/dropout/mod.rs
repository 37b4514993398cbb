//! out = x / (1 − ratio) where a seeded mask keeps an element, and else 0; and its gradient.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::{self, Builder, VECTOR_BYTES, source};
use super::{
    Data, Expected, HardSet, Input, Op, OpError, Port, Role, Sink, checks, elementwise, hard, maps,
    stream,
};
use crate::host::blocks::{Real, Source, Tiles, Tiling, View, even_columns, vectorised};
use crate::host::{self, Routine, Threads};
use crate::kernel::{Arg, Kernels, Limits};
use crate::primitive::{self, Map, MapFunction, Operand, Primitive};
use crate::tensor::{DType, TensorDesc, random_bits};

/// Zeroes a random share of the elements and divides the others by 1 − ratio.
///
/// An optional second output is the mask, true where an element is kept. It depends only on the seed
/// and on the element's row-major position, so it is the same on every device and in every layout.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dropout {
    /// Of a floating type.
    x: Input,
    /// The chance that an element is dropped: at least 0 and below 1.
    #[serde(default = "one_half")]
    ratio: f64,
    /// Chooses the mask.
    #[serde(default)]
    seed: u64,
}

fn one_half() -> f64 {
    0.5
}

fn check_ratio(ratio: f64) -> Result<(), OpError> {
    if (0.0..1.0).contains(&ratio) {
        return Ok(());
    }
    Err(OpError::new("ratio", format!("ratio is {ratio}"), "give at least 0 and less than 1"))
}

fn masked(x: f64, kept: bool, ratio: f64, dtype: DType) -> Expected {
    let value = if kept { x / (1.0 - ratio) } else { 0.0 };
    // The rounding of the ratio grows in 1 − ratio.
    Expected {
        value,
        noise: dtype.working().roundoff() * value.abs() * (2.0 + 1.0 / (1.0 - ratio)),
    }
}

impl Dropout {
    fn lowered(&self, out: &[Operand]) -> primitive::Dropout {
        let x = self.x.operand().clone();
        let mask = out.get(1).cloned();
        primitive::Dropout { x, out: out[0].clone(), mask, ratio: self.ratio, seed: self.seed }
    }

    fn keeps(&self, position: usize) -> bool {
        let draw = random_bits(self.seed, position as u64) >> 32;
        draw as f64 >= (self.ratio * 2f64.powi(32)).floor()
    }
}

impl Op for Dropout {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Elementwise, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("x", &self.x)?;
        check_ratio(self.ratio)?;
        let out = |dtype| TensorDesc::with_layout(dtype, &self.x.shape, self.x.layout());
        Ok(vec![out(self.x.dtype), out(DType::Bool)])
    }

    fn flops(&self) -> u64 {
        self.x.elements() as u64
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        stream(sink, 0, self.x.elements(), |start, expected| {
            let values = data.values(self.x.operand(), start, expected.len());
            for ((expected, x), position) in expected.iter_mut().zip(values).zip(start..) {
                *expected = masked(x, self.keeps(position), self.ratio, self.x.dtype);
            }
        });
        if out.len() > 1 {
            stream(sink, 1, self.x.elements(), |start, expected| {
                for (expected, position) in expected.iter_mut().zip(start..) {
                    *expected = Expected::exact(self.keeps(position).into());
                }
            });
        }
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let problem = self.lowered(out);
        // The offsets in a packed tensor are the positions.
        let positions = TensorDesc::packed(self.x.dtype, &self.x.shape);
        let views = portable::in_memory_order(&[out[0].desc.clone(), (*self.x).clone(), positions]);
        let width = VECTOR_BYTES / self.x.dtype.size();
        let last = views[0].rank() - 1;
        let whole = views[..2].iter().all(|view| portable::fits_vectors(view, last, width));
        let vector = if whole { width } else { 1 };
        Builder::new("dropout", &[source!("dropout.c")], self.x.dtype)
            .define("VECTOR", vector)
            .tensor("X", &problem.x)
            .strides(&views[1].strides)
            .tensor("OUT", &problem.out)
            .optional("MASK", problem.mask.as_ref())
            .strides(&views[2].strides)
            .shape(&views[0].shape)
            .size(self.x.elements())
            .arg(Arg::U64(self.seed))
            .arg(Arg::U32(problem.threshold()))
            .number(problem.factor())
            .one_thread_each(self.x.elements() / vector, limits)
            .into()
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Dropout(self.lowered(out)))
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        let problem = self.lowered(out);
        Some(match problem.out.desc.dtype {
            DType::F64 => routine::<f64>(&problem, threads),
            _ => routine::<f32>(&problem, threads),
        })
    }
}

/// The gradient of dropout's input: dy / (1 − ratio) where the mask is true, and else 0.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DropoutBackward {
    /// The gradient of dropout's output.
    dy: Input,
    /// Dropout's second output, of bool.
    mask: Input,
    /// As in the dropout.
    #[serde(default = "one_half")]
    ratio: f64,
}

impl DropoutBackward {
    fn lowered(&self, out: &[Operand]) -> Map {
        let function = MapFunction::Masked { factor: 1.0 / (1.0 - self.ratio) };
        maps::lowered(function, &[&self.dy, &self.mask], out)
    }
}

impl Op for DropoutBackward {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![
            Port::new("dy", Role::Elementwise, &mut self.dy),
            Port::new("mask", Role::Fixed(DType::Bool), &mut self.mask),
        ]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("dy", &self.dy)?;
        checks::broadcasts("mask", &self.mask, &self.dy.shape, "dy")?;
        check_ratio(self.ratio)?;
        if self.mask.dtype != DType::Bool {
            let cause = format!("mask is {}, not bool", self.mask.dtype);
            return Err(OpError::new("mask", cause, "give dropout's second output"));
        }
        Ok(vec![elementwise::output(&[("dy", &self.dy)])?])
    }

    fn flops(&self) -> u64 {
        self.dy.elements() as u64
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.dy.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let inputs = [self.dy.operand(), self.mask.operand()];
        elementwise::reference(data, inputs, &out[0], sink, |[dy, mask]| {
            masked(dy, mask != 0.0, self.ratio, self.dy.dtype)
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        maps::kernels(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Map(self.lowered(out)))
    }
}

const BLOCK: usize = 2048;

fn routine<T: Real>(dropout: &primitive::Dropout, threads: &Threads) -> host::Result<Routine> {
    let primitive::Dropout { x, out, mask, seed, .. } = dropout.clone();
    let threshold = dropout.threshold();
    let factor = T::from_f64(dropout.factor());
    let (row_axes, column_axes) = even_columns(&out.desc, [&x.desc]);
    let view = |operand| View::new(operand, &row_axes, &column_axes);
    // The offsets in a packed tensor are the positions.
    let packed = x.viewed_as(TensorDesc::packed(x.desc.dtype, &x.desc.shape));
    let input = view(&x);
    let positions = view(&packed);
    let width = input.shape()[1].clamp(1, BLOCK);
    let tiling = Tiling::new(view(&out), [BLOCK / width, width])?;
    let mask_tiling =
        mask.as_ref().map(|mask| Tiling::new(view(mask), tiling.tile())).transpose()?;

    let spare = || (vec![T::ZERO; BLOCK], vec![T::ZERO; BLOCK], vec![0; BLOCK]);
    let mut team = threads.team(tiling.count(), x.desc.elements() as f64, spare);
    Ok(Routine::new(out.buffer, move |mut buffers| {
        let x = Source::new(&input, &buffers);
        let tiles = Tiles::new(&tiling, &mut buffers);
        let masks = mask_tiling.as_ref().map(|tiling| Tiles::new(tiling, &mut buffers));
        team.run(|index, (spare_x, spare_out, kept)| {
            let mut tile = tiles.take(index);
            let block = tile.block();
            positions.for_each_run(&block, |run| {
                let mut drawn = [0; 256];
                for done in (0..run.len).step_by(drawn.len()) {
                    let drawn = &mut drawn[..(run.len - done).min(256)];
                    draw(seed, threshold, run.offset + done * run.stride, run.stride, drawn);
                    let slots = kept[run.position + done * run.step..].iter_mut();
                    slots.step_by(run.step).zip(drawn).for_each(|(slot, drawn)| *slot = *drawn);
                }
            });
            tile.fill(&block, spare_out, |out| apply(x.read(&block, spare_x), kept, factor, out));
            if let Some(masks) = &masks {
                masks.take(index).store::<i64>(&block, kept);
            }
        });
    }))
}

fn draw(seed: u64, threshold: u32, first: usize, stride: usize, kept: &mut [i64]) {
    vectorised(
        #[inline(always)]
        || {
            for (index, kept) in kept.iter_mut().enumerate() {
                let bits = random_bits(seed, (first + index * stride) as u64);
                *kept = i64::from(bits >> 32 >= u64::from(threshold));
            }
        },
    );
}

fn apply<T: Real>(x: &[T], kept: &[i64], factor: T, out: &mut [T]) {
    vectorised(
        #[inline(always)]
        || {
            for ((out, x), kept) in out.iter_mut().zip(x).zip(kept) {
                *out = if *kept != 0 { *x * factor } else { T::ZERO };
            }
        },
    );
}
