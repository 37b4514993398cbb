//! out[i] = x[start + step·i] along each axis.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::one_each;
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::remap::{self, AxisMap, Remap};
use crate::ops::{Data, Input, Op, OpError, PerAxis, Port, Role, Sink, checks, defaults};
use crate::ops::{HardSet, hard};
use crate::primitive::{Operand, Piece, Primitive, StridedCopy};
use crate::tensor::TensorDesc;

/// Evenly spaced positions along one axis.
#[derive(Clone, Copy)]
struct Steps {
    start: usize,
    step: i64,
    count: usize,
}

struct Selection<'a> {
    x: &'a Input,
    axes: Vec<Steps>,
}

impl<'a> Selection<'a> {
    fn everything(x: &'a Input) -> Self {
        Self { x, axes: x.shape.iter().map(|&count| Steps { start: 0, step: 1, count }).collect() }
    }

    fn output(&self) -> TensorDesc {
        let shape: Vec<usize> = self.axes.iter().map(|steps| steps.count).collect();
        TensorDesc::with_layout(self.x.dtype, &shape, self.x.layout())
    }

    /// Strides cannot express a backward step.
    fn as_pieces(&self, out: &[Operand]) -> Option<Vec<Piece>> {
        let mut view = (**self.x).clone();
        let mut from_start = 0;
        for (stride, steps) in view.strides.iter_mut().zip(&self.axes) {
            from_start += steps.start * *stride;
            *stride *= usize::try_from(steps.step).ok()?;
        }
        view.shape.clone_from(&out[0].desc.shape);
        let copy = StridedCopy { from: self.x.operand().viewed_as(view), to: out[0].clone() };
        Some(vec![Piece { copy, from_start, to_start: 0 }])
    }

    fn as_remap(&self, out: &[Operand]) -> Remap {
        let mut remap = Remap::identity(self.x, &out[0]);
        for (map, steps) in remap.axes.iter_mut().zip(&self.axes) {
            *map = AxisMap { scale: steps.step, shift: steps.start as i64, ..*map };
        }
        remap
    }
}

/// The methods of [`Op`] that follow from an op's `selection`.
macro_rules! through_selection {
    () => {
        fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
            Ok(vec![self.selection()?.output()])
        }

        fn flops(&self) -> u64 {
            0
        }

        fn bytes_read(&self, _port: &str) -> Option<usize> {
            Some(self.selection().ok()?.output().data_bytes())
        }

        fn hard_data(&self) -> Vec<HardSet> {
            vec![hard::wide(self.x.operand())]
        }

        fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
            let axes = self.selection().expect("the keys were checked").axes;
            remap::reference(data.of(&self.x), (0, &out[0].desc), sink, 0.0, |axis, index| {
                axes[axis].start.checked_add_signed(axes[axis].step as isize * index as isize)
            });
        }

        fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
            let selection = self.selection().expect("the keys were checked");
            match selection.as_pieces(out) {
                Some(pieces) => super::kernels(&pieces, limits),
                None => selection.as_remap(out).kernels(limits),
            }
        }

        fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
            let pieces = self.selection().ok()?.as_pieces(out)?;
            (out[0].desc.elements() > 0).then_some(Primitive::Pieces(pieces))
        }

        fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
            Some(Ok(self.selection().ok()?.as_remap(out).routine(threads)))
        }
    };
}

/// A copy of evenly spaced elements, as `x[start:end:step]` chooses them along each axis.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Slice {
    /// Of any type.
    x: Input,
    /// The first position along each of `axes`. Negative ones count from the end.
    starts: Vec<i64>,
    /// The position before which each stops. Positions beyond the axis mean its end.
    ends: Vec<i64>,
    /// The axes to cut, the first ones by default.
    axes: Option<Vec<i64>>,
    /// The distance between positions, 1 by default. A negative one goes backward.
    steps: Option<Vec<i64>>,
}

impl Slice {
    fn selection(&self) -> Result<Selection<'_>, OpError> {
        let count = self.starts.len();
        let axes = match &self.axes {
            Some(axes) => checks::axes("axes", Some(axes), &self.x)?,
            None => (0..count.min(self.x.rank())).collect(),
        };
        let steps = self.steps.clone().unwrap_or_else(|| vec![1; count]);
        one_each("starts", &self.starts, axes.len())?;
        one_each("ends", &self.ends, count)?;
        one_each("steps", &steps, count)?;
        if steps.contains(&0) {
            return Err(OpError::new("steps", "a step is 0", "use 1 to take every element"));
        }
        let mut selection = Selection::everything(&self.x);
        for (entry, axis) in axes.into_iter().enumerate() {
            let size = self.x.shape[axis] as i64;
            selection.axes[axis] =
                clamped(self.starts[entry], self.ends[entry], steps[entry], size);
        }
        Ok(selection)
    }
}

fn clamped(start: i64, end: i64, step: i64, size: i64) -> Steps {
    let [start, end] = [start, end].map(|index| if index < 0 { index + size } else { index });
    let (start, end) = match step > 0 {
        true => (start.clamp(0, size), end.clamp(0, size)),
        false => (start.max(0).min(size - 1), end.clamp(-1, size - 1)),
    };
    let distance = ((end - start) * step.signum()).max(0);
    let count = distance.unsigned_abs().div_ceil(step.unsigned_abs()) as usize;
    // A step that is never taken may be too large to multiply by.
    Steps { start: start.max(0) as usize, step: if count > 1 { step } else { 1 }, count }
}

impl Op for Slice {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Elementwise, &mut self.x)]
    }

    through_selection!();
}

/// A copy of the part of a tensor that has another's sizes from one axis on, as in Caffe.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Crop {
    /// Of any type.
    x: Input,
    /// A tensor of the same rank. Only its shape is used.
    like: Input,
    /// The first axis to cut. Negative axes count from the end.
    #[serde(default = "first_spatial_axis")]
    axis: i64,
    /// Where the part starts: one position for all the cut axes, or one for each.
    #[serde(default = "defaults::zeros")]
    offset: PerAxis<usize>,
}

fn first_spatial_axis() -> i64 {
    2
}

impl Crop {
    fn selection(&self) -> Result<Selection<'_>, OpError> {
        let x = &self.x.shape;
        let like = &self.like.shape;
        if x.len() != like.len() {
            let cause = format!("ranks differ: x is {x:?}, like is {like:?}");
            return Err(OpError::new("like", cause, format!("give it {} axes", x.len())));
        }
        let first = checks::axis("axis", self.axis, &self.x)?;
        let mut selection = Selection::everything(&self.x);
        for (axis, start) in (first..).zip(self.offset.each("offset", x.len() - first)?) {
            if start.saturating_add(like[axis]) > x[axis] {
                let cause =
                    format!("{} elements from {start} on overrun axis {axis} of {x:?}", like[axis]);
                return Err(OpError::new("like", cause, "make it smaller, or lower the offset"));
            }
            selection.axes[axis] = Steps { start, step: 1, count: like[axis] };
        }
        Ok(selection)
    }
}

impl Op for Crop {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![
            Port::new("x", Role::Elementwise, &mut self.x),
            Port::new("like", Role::Data, &mut self.like),
        ]
    }

    fn reads(&self, port: &str) -> bool {
        port == "x"
    }

    through_selection!();
}
