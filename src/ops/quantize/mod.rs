//! out = x / scale in a narrow type, with scales that are given or found for each block.

mod kernel;
mod problem;
mod reference;
mod routine;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hard::{self, HardSet, Pattern};
use super::{Data, Input, Op, OpError, Port, Role, Sink, block_scales, checks, maps};
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::primitive::{Map, MapFunction, Operand, Primitive};
use crate::tensor::{DType, Fill, Hard, TensorDesc};
use problem::BlockQuantize;

/// x / scale in a narrow type. It rounds to nearest, ties to even, and saturates.
///
/// With `block` and no `scale`, the second output has the scales: each block's largest absolute value
/// over the largest of `out_dtype`, or 1 for a block of zeros. They are rounded to `scale_dtype`,
/// upwards in f8e8m0 and never to zero, before `x` is divided by them.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Quantize {
    /// Of a floating type.
    x: Input,
    /// A number, or a floating tensor that broadcasts to `x`: `[rows, 1]` has one scale a row. With
    /// `block`, it has the shape of `x` with its last two sizes divided by the block and rounded up.
    scale: Option<Input>,
    /// An 8-bit float, f4e2m1, i4, u4, i8, u8 or i16.
    out_dtype: DType,
    /// The integer that stands for 0.
    #[serde(default)]
    zero_point: i64,
    /// The `[rows, columns]` of `x` that share a scale.
    block: Option<[usize; 2]>,
    /// The type of the scales that it finds: f32 by default.
    scale_dtype: Option<DType>,
}

enum Lowered {
    Map(Map),
    Blocks(BlockQuantize),
}

impl Quantize {
    fn is_map(&self) -> bool {
        self.block.is_none() && !self.out_dtype.is_4_bit()
    }

    fn lowered(&self, out: &[Operand]) -> Lowered {
        match self.scale.as_ref().filter(|_| self.is_map()) {
            Some(scale) => {
                let function = MapFunction::Quantize { zero_point: self.zero_point as f64 };
                Lowered::Map(maps::lowered(function, &[&self.x, scale], out))
            }
            None => Lowered::Blocks(self.in_blocks(out)),
        }
    }

    /// Scales that broadcast are those of blocks of one element.
    fn in_blocks(&self, out: &[Operand]) -> BlockQuantize {
        let block = self.block.unwrap_or([1, 1]);
        let shape = [&[1, 1][self.x.rank().min(2)..], &self.x.shape].concat();
        let spread = |operand: &Operand, shape: &[usize]| {
            operand.viewed_as(operand.desc.broadcast_to(shape).expect("the shapes were checked"))
        };
        let scale = self.scale.as_ref().map_or_else(|| &out[1], Input::operand);
        BlockQuantize {
            x: spread(self.x.operand(), &shape),
            out: spread(&out[0], &shape),
            block,
            scale: spread(scale, &block_scales::shape_of_scales(&shape, block)),
            finds_scales: self.scale.is_none(),
            zero_point: self.zero_point as f64,
        }
    }

    fn check_output(&self) -> Result<(), OpError> {
        let to = self.out_dtype;
        if !to.is_f8() && !to.is_4_bit() && !matches!(to, DType::I8 | DType::U8 | DType::I16) {
            let remedy = "choose an 8-bit float, a 4-bit type, i8, u8 or i16, or use div and cast";
            return Err(OpError::new("out_dtype", format!("{to} is no quantised type"), remedy));
        }
        let (lowest, highest) = if to.is_float() { (0.0, 0.0) } else { to.range() };
        if !(lowest..=highest).contains(&(self.zero_point as f64)) {
            let cause = format!("{} cannot be the zero point of {to}", self.zero_point);
            let remedy = match to.is_float() {
                true => "leave it out".into(),
                false => format!("choose one from {lowest} to {highest}"),
            };
            return Err(OpError::new("zero_point", cause, remedy));
        }
        Ok(())
    }

    /// The second output, if there is one.
    fn found_scales(&self) -> Result<Option<TensorDesc>, OpError> {
        if self.block.is_some() && self.x.rank() < 2 {
            let cause = format!("x is {:?}, and a block has two axes", self.x.shape);
            return Err(OpError::new("block", cause, "write a vector as [1, size]"));
        }
        match (&self.scale, self.block) {
            (Some(_), _) if self.scale_dtype.is_some() => {
                let remedy = "remove it, and give the tensor `scale` that type";
                let cause = "scale_dtype is for the scales that quantize finds";
                Err(OpError::new("scale_dtype", cause, remedy))
            }
            (Some(scale), Some(block)) => {
                block_scales::check(("x", &self.x), ("block", block), ("scale", Some(scale)))?;
                Ok(None)
            }
            (Some(scale), None) => {
                checks::floating("scale", scale)?;
                checks::broadcasts("scale", scale, &self.x.shape, "x").map(|()| None)
            }
            (None, Some(block)) => {
                block_scales::check_block("block", block)?;
                let dtype = self.scale_dtype.unwrap_or(DType::F32);
                if !dtype.is_float() || dtype.is_4_bit() {
                    let remedy = "choose f32, f16, bf16, an 8-bit float or f8e8m0";
                    let cause = format!("{dtype} is no type of scale");
                    return Err(OpError::new("scale_dtype", cause, remedy));
                }
                let shape = block_scales::shape_of_scales(&self.x.shape, block);
                Ok(Some(TensorDesc::packed(dtype, &shape)))
            }
            (None, None) => {
                let remedy = "add `scale`, or `block` to have the scales found";
                Err(OpError::new("scale", "there is no scale", remedy))
            }
        }
    }
}

impl Op for Quantize {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let x = Port::new("x", Role::Elementwise, &mut self.x);
        let scale = Port::optional("scale", Role::Fixed(DType::F32), &mut self.scale);
        [x].into_iter().chain(scale).collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("x", &self.x)?;
        let scales = self.found_scales()?;
        self.check_output()?;
        let layout = if self.is_map() { self.x.layout() } else { Default::default() };
        let out = TensorDesc::with_layout(self.out_dtype, &self.x.shape, layout);
        Ok([out].into_iter().chain(scales).collect())
    }

    fn required_outputs(&self) -> usize {
        1 + usize::from(self.scale.is_none())
    }

    fn takes_storage_types(&self, port: &str) -> bool {
        let is_e8m0 = self.scale.as_ref().is_some_and(|scale| scale.dtype == DType::F8E8M0);
        port == "out" || port == "scale" && is_e8m0 && !self.is_map()
    }

    /// A quotient for each element, and a comparison to find its scale.
    fn flops(&self) -> u64 {
        (self.x.elements() * self.required_outputs()) as u64
    }

    /// Scales that spread values up to 1 over the output's range.
    fn fill(&self, port: &str) -> Option<Fill> {
        let least = 1.0 / self.out_dtype.range().1;
        (port == "scale").then_some(Fill::Uniform([least, 2.0 * least]))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let x = self.x.operand();
        let mut sets = vec![hard::wide(x).asking("does it wrap where it should saturate?")];
        if self.scale.is_none() {
            let zeros = Pattern::Plain(Fill::Constant(0.0));
            sets.push(HardSet::new(
                Hard::Zeros,
                x,
                zeros,
                "does a block of zeros get the scale 1?",
            ));
        }
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference::reference(&self.in_blocks(out), data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        match self.lowered(out) {
            Lowered::Map(map) => maps::kernels(&map, limits),
            Lowered::Blocks(problem) => kernel::kernels(&problem, limits),
        }
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        match self.lowered(out) {
            Lowered::Map(map) => Some(Primitive::Map(map)),
            Lowered::Blocks(_) => None,
        }
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        match self.lowered(out) {
            Lowered::Map(map) => host::shared_routine(&Primitive::Map(map), threads),
            Lowered::Blocks(problem) => Some(routine::prepare(&problem, threads)),
        }
    }
}
