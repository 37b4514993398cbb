//! out = the inputs one after another along an axis; and the reverse.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{Kernels, Limits};
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, remap, stream};
use crate::ops::{HardSet, hard};
use crate::primitive::{Operand, Piece, Primitive, StridedCopy};
use crate::tensor::TensorDesc;

/// Past this many parts, a count is taken for a mistake.
const MOST_PARTS: usize = 100_000;

/// Several tensors joined along one axis.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Concat {
    /// Tensors of one type, whose shapes differ only along `axis`.
    inputs: Vec<Input>,
    /// Negative axes count from the end.
    axis: i64,
}

/// Each part that is not empty, with its view of the whole and the offset at which that starts.
fn places<'a>(
    parts: impl Iterator<Item = &'a Operand>,
    whole: &Operand,
    axis: usize,
) -> Vec<(Operand, Operand, usize)> {
    let mut places = Vec::new();
    let mut start = 0;
    for part in parts.filter(|part| part.desc.elements() > 0) {
        let view = TensorDesc { shape: part.desc.shape.clone(), ..whole.desc.clone() };
        places.push((part.clone(), whole.viewed_as(view), start * whole.desc.strides[axis]));
        start += part.desc.shape[axis];
    }
    places
}

impl Concat {
    fn axis(&self) -> usize {
        self.axis.rem_euclid(self.inputs[0].rank() as i64) as usize
    }

    fn lowered(&self, out: &[Operand]) -> Vec<Piece> {
        let piece = |(from, to, to_start)| Piece {
            copy: StridedCopy { from, to },
            from_start: 0,
            to_start,
        };
        let places = places(self.inputs.iter().map(Input::operand), &out[0], self.axis());
        places.into_iter().map(piece).collect()
    }
}

impl Op for Concat {
    fn ports(&mut self) -> Vec<Port<'_>> {
        self.inputs.iter_mut().map(|input| Port::new("inputs", Role::Elementwise, input)).collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let Some(first) = self.inputs.first() else {
            return Err(OpError::new("inputs", "there is nothing to join", "list some tensors"));
        };
        let axis = checks::axis("axis", self.axis, first)?;
        let mut shape = first.shape.clone();
        for (input, number) in self.inputs[1..].iter().zip(2..) {
            if input.dtype != first.dtype {
                let cause = format!(
                    "types differ: input 1 is {}, input {number} is {}",
                    first.dtype, input.dtype
                );
                return Err(OpError::new("inputs", cause, format!("make it {} too", first.dtype)));
            }
            let agrees = |other: usize| other == axis || input.shape[other] == shape[other];
            if input.rank() != first.rank() || !(0..first.rank()).all(agrees) {
                let cause =
                    format!("input 1 is {:?}, input {number} is {:?}", first.shape, input.shape);
                return Err(OpError::new("inputs", cause, format!("only axis {axis} may differ")));
            }
            shape[axis] = shape[axis].saturating_add(input.shape[axis]);
        }
        let largest =
            self.inputs.iter().rev().max_by_key(|input| input.elements()).unwrap_or(first);
        Ok(vec![TensorDesc::with_layout(first.dtype, &shape, largest.layout())])
    }

    fn flops(&self) -> u64 {
        0
    }

    fn hard_data(&self) -> Vec<HardSet> {
        hard::all_wide(self.inputs.iter().map(Input::operand))
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let row_of = |desc: &TensorDesc| desc.shape[self.axis()..].iter().product::<usize>();
        stream(sink, 0, out[0].desc.elements(), |start, expected| {
            let mut done = 0;
            let width = row_of(&out[0].desc);
            while done < expected.len() {
                let row = (start + done) / width;
                let mut column = (start + done) % width;
                let mut input = 0;
                while column >= row_of(&self.inputs[input]) {
                    column -= row_of(&self.inputs[input]);
                    input += 1;
                }
                let input = &self.inputs[input];
                let count = (row_of(input) - column).min(expected.len() - done);
                for x in data.values(input.operand(), row * row_of(input) + column, count) {
                    expected[done] = Expected::exact(x);
                    done += 1;
                }
            }
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        super::kernels(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Pieces(self.lowered(out)))
    }
}

/// A tensor cut along one axis, with an output for each part.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Split {
    /// Of any type.
    x: Input,
    /// Negative axes count from the end.
    #[serde(default)]
    axis: i64,
    /// The size of each part along the axis.
    sizes: Option<Vec<usize>>,
    /// In place of `sizes`, the number of equal parts. The last is smaller if they do not divide.
    parts: Option<usize>,
}

impl Split {
    fn axis(&self) -> usize {
        self.axis.rem_euclid(self.x.rank() as i64) as usize
    }

    fn part_sizes(&self, total: usize) -> Result<Vec<usize>, OpError> {
        match (&self.sizes, self.parts) {
            (Some(sizes), None) => {
                let sum = sizes.iter().copied().fold(0, usize::saturating_add);
                if sum != total || sizes.is_empty() {
                    let cause = format!("{sizes:?} does not add up to the axis's size, {total}");
                    return Err(OpError::new("sizes", cause, "list every part"));
                }
                Ok(sizes.clone())
            }
            (None, Some(parts @ 1..=MOST_PARTS)) => {
                let usual = total.div_ceil(parts);
                Ok((0..parts).map(|part| usual.min(total.saturating_sub(part * usual))).collect())
            }
            (None, Some(parts)) => Err(OpError::new(
                "parts",
                format!("parts is {parts}"),
                "give the number of outputs",
            )),
            _ => Err(OpError::new(
                "sizes",
                "the parts are not decided",
                "give either sizes or parts",
            )),
        }
    }

    fn lowered(&self, out: &[Operand]) -> Vec<Piece> {
        let piece = |(to, from, from_start)| Piece {
            copy: StridedCopy { from, to },
            from_start,
            to_start: 0,
        };
        places(out.iter(), self.x.operand(), self.axis()).into_iter().map(piece).collect()
    }
}

impl Op for Split {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Elementwise, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let axis = checks::axis("axis", self.axis, &self.x)?;
        let part = |size| {
            let mut shape = self.x.shape.clone();
            shape[axis] = size;
            TensorDesc::with_layout(self.x.dtype, &shape, self.x.layout())
        };
        Ok(self.part_sizes(self.x.shape[axis])?.into_iter().map(part).collect())
    }

    fn required_outputs(&self) -> usize {
        self.sizes.as_ref().map(Vec::len).or(self.parts).unwrap_or(1)
    }

    fn flops(&self) -> u64 {
        0
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let mut before = 0;
        for (output, part) in out.iter().enumerate() {
            let source =
                |axis, index| Some(if axis == self.axis() { before + index } else { index });
            remap::reference(data.of(&self.x), (output, &part.desc), sink, 0.0, source);
            before += part.desc.shape[self.axis()];
        }
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        super::kernels(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Pieces(self.lowered(out)))
    }
}
