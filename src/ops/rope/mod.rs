//! (a, b) becomes (a·cos − b·sin, a·sin + b·cos) for each pair of a head, by an angle that grows
//! with the token's position.

mod kernel;
mod problem;
mod reference;
mod routine;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attention::HeadOrder;
use super::{Data, Input, Op, OpError, Port, Role, Sink, checks};
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::{DType, Fill, TensorDesc};
use problem::Angles;

/// The rotary position embedding: each pair (a, b) of a head becomes (a·cos − b·sin, a·sin + b·cos).
///
/// The angle of pair i of token t is (offset + t)·base^(−2i/rotary_dim), unless `cos` and `sin` give
/// it, as in ONNX's RotaryEmbedding.
///
/// A kernel may round the cosines, the sines and each product to the type of `x`, but not the angles.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rope {
    /// Four axes of a floating type, the last of an even size.
    x: Input,
    /// A cosine for each pair: `[sequence, pairs]`, `[batch, sequence, pairs]`, or with `positions`
    /// `[rows, pairs]`.
    #[serde(default)]
    cos: Option<Input>,
    /// The sines, with the shape of `cos`.
    #[serde(default)]
    sin: Option<Input>,
    /// Each token's row of `cos` and `sin`: integers, `[batch, sequence]`. One that is out of range
    /// takes the nearest row.
    #[serde(default)]
    positions: Option<Input>,
    /// The base of computed angles; 10000 by default.
    #[serde(default)]
    base: Option<f64>,
    /// The first token's position, for computed angles.
    #[serde(default)]
    offset: u32,
    /// How many elements of a head turn; all by default. The others are copied.
    #[serde(default)]
    rotary_dim: Option<usize>,
    /// Whether pair i is elements 2i and 2i + 1. Otherwise it is i and i + rotary_dim/2.
    #[serde(default)]
    interleaved: bool,
    /// The order of the axes of `x` and of the output.
    #[serde(default)]
    order: HeadOrder,
}

impl Rope {
    fn rotated(&self) -> usize {
        self.rotary_dim.unwrap_or(self.x.shape[3])
    }

    fn lowered(&self, out: &[Operand]) -> problem::Rope {
        let x = self.order.by_head(self.x.operand());
        let out = self.order.by_head(&out[0]);
        let batch = x.desc.shape[0];
        let sequence = x.desc.shape[2];
        let widened = |input: &Input, shape: &[usize]| {
            input
                .operand()
                .viewed_as(input.broadcast_to(shape).expect("`outputs` checked the shape"))
        };
        let angles = match (&self.cos, &self.sin) {
            (Some(cos), Some(sin)) => {
                let rows = if self.positions.is_some() { cos.shape[0] } else { sequence };
                let [cos, sin] =
                    [cos, sin].map(|table| widened(table, &[batch, rows, self.rotated() / 2]));
                let positions =
                    self.positions.as_ref().map(|input| widened(input, &[batch, sequence]));
                Angles::Tables { cos, sin, positions }
            }
            _ => Angles::Computed { base: self.base.unwrap_or(1e4), offset: self.offset as usize },
        };
        problem::Rope { x, out, angles, rotated: self.rotated(), interleaved: self.interleaved }
    }

    fn check_angles(&self, batch: usize, sequence: usize) -> Result<(), OpError> {
        let refuse = |key, cause: &str, remedy: &str| Err(OpError::new(key, cause, remedy));
        let (cos, sin) = match (&self.cos, &self.sin, self.base) {
            (Some(_), None, _) => {
                return refuse("cos", "there is `cos` but no `sin`", "give both or neither");
            }
            (None, Some(_), _) => {
                return refuse("sin", "there is `sin` but no `cos`", "give both or neither");
            }
            (Some(cos), Some(sin), None) if self.offset == 0 => (cos, sin),
            (Some(_), Some(_), _) => {
                return refuse(
                    "cos",
                    "`cos` and `sin` already give the angles",
                    "remove them, or `base` and `offset`",
                );
            }
            _ if self.positions.is_some() => {
                return refuse(
                    "positions",
                    "`positions` chooses rows of `cos` and `sin`",
                    "add them, or use `offset`",
                );
            }
            (.., Some(base)) if !(base >= 1.0 && base.is_finite()) => {
                return refuse(
                    "base",
                    &format!("base is {base}"),
                    "give a finite number from 1 up",
                );
            }
            _ => return Ok(()),
        };
        let mut shape = vec![batch, sequence, self.rotated() / 2];
        if let Some(positions) = &self.positions {
            if positions.dtype.is_float() {
                return refuse(
                    "positions",
                    &format!("positions is {}", positions.dtype),
                    "make it i32 or i64",
                );
            }
            checks::broadcasts("positions", positions, &shape[..2], "the tokens")?;
            let [rows @ (1..), _] = cos.shape[..] else {
                let remedy = "with `positions` it needs [rows, pairs], and at least one row";
                return refuse("cos", &format!("cos is {:?}", cos.shape), remedy);
            };
            shape.splice(..2, [rows]);
        }
        [("cos", cos), ("sin", sin)].into_iter().try_for_each(|(key, table)| {
            checks::floating(key, table)?;
            checks::broadcasts(key, table, &shape, "one for each position and pair")
        })
    }
}

impl Op for Rope {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("x", Role::Data, &mut self.x)),
            Port::optional("cos", Role::Data, &mut self.cos),
            Port::optional("sin", Role::Data, &mut self.sin),
            Port::optional("positions", Role::Fixed(DType::I64), &mut self.positions),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("x", &self.x)?;
        let [batch, _, sequence, size] = self.order.sizes("x", &self.x)?;
        if !size.is_multiple_of(2) {
            let cause = format!("x is {:?}, whose last axis cannot be paired", self.x.shape);
            return Err(OpError::new("x", cause, "give it an even size"));
        }
        if self
            .rotary_dim
            .is_some_and(|count| !(2..=size).contains(&count) || !count.is_multiple_of(2))
        {
            let cause = format!("rotary_dim is {} and a head has {size} elements", self.rotated());
            return Err(OpError::new(
                "rotary_dim",
                cause,
                format!("give an even number from 2 to {size}"),
            ));
        }
        self.check_angles(batch, sequence)?;
        Ok(vec![TensorDesc::packed(self.x.dtype, &self.x.shape)])
    }

    /// Two products and a sum for each element that turns.
    fn flops(&self) -> u64 {
        3 * (self.x.shape[..3].iter().product::<usize>() * self.rotated()) as u64
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        let rows = *self.cos.as_ref()?.shape.first()?;
        (port == "positions").then_some(Fill::Integers([0, rows as i64 - 1]))
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let shape = self.order.by_head(self.x.operand()).desc.shape;
        ["batch", "heads", "sequence", "head_size"].into_iter().zip(shape).collect()
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let ends = |positions: &Input| hard::ends(positions.operand(), self.fill("positions"));
        [hard::wide(self.x.operand())]
            .into_iter()
            .chain(self.positions.as_ref().and_then(ends))
            .collect()
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference::reference(&self.lowered(out), self.order, data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernel::kernel(self.lowered(out), limits).into()
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        Some(routine::prepare(&self.lowered(out), threads))
    }
}
