//! out = x with a border round it; and out[i] = x[i mod size] along each axis.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::one_each;
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::remap::{self, AxisMap, Border, Remap};
use crate::ops::{Data, Input, Op, OpError, Port, Role, Sink, checks};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::TensorDesc;

/// A copy with elements added before and after each axis.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pad {
    /// Of any type.
    x: Input,
    /// The count before each axis, then the count after each. A negative one removes elements first.
    pads: Vec<i64>,
    /// The axes that `pads` is for, all by default.
    axes: Option<Vec<i64>>,
    /// What the added elements hold.
    #[serde(default)]
    mode: Border,
    /// For `constant`, a number or a tensor of one element; 0 by default.
    value: Option<Input>,
}

/// One axis: the elements that are kept, and those that are added round them.
#[derive(Clone, Copy)]
struct Padded {
    first: usize,
    kept: usize,
    added: [usize; 2],
}

impl Padded {
    /// The reference's way to the element of `x` that an index of the output holds.
    fn source(self, mode: Border, index: usize) -> Option<usize> {
        let index = index as i64 - self.added[0] as i64;
        let kept = self.kept as i64;
        let last = kept - 1;
        let within = match mode {
            Border::Constant if index < 0 || index > last => return None,
            Border::Reflect if last > 0 => {
                let distance = index.abs() % (2 * last);
                distance.min(2 * last - distance)
            }
            Border::Wrap => (index % kept + kept) % kept,
            _ => index.clamp(0, last),
        };
        Some(self.first + within as usize)
    }
}

impl Pad {
    fn padded_axes(&self) -> Result<Vec<Padded>, OpError> {
        let axes = checks::axes("axes", self.axes.as_deref(), &self.x)?;
        if self.pads.len() != 2 * axes.len() {
            let cause = format!("pads has {} entries for {} axes", self.pads.len(), axes.len());
            return Err(OpError::new("pads", cause, "give all the counts before, then all after"));
        }
        let whole = |&kept: &usize| Padded { first: 0, kept, added: [0, 0] };
        let mut padded: Vec<Padded> = self.x.shape.iter().map(whole).collect();
        for (entry, &axis) in axes.iter().enumerate() {
            let pads = [self.pads[entry], self.pads[axes.len() + entry]];
            let [first, cut] = pads.map(|pad| pad.min(0).unsigned_abs() as usize);
            let added = pads.map(|pad| pad.max(0) as usize);
            let Some(kept) = self.x.shape[axis].checked_sub(first.saturating_add(cut)) else {
                let cause = format!("{pads:?} removes more than axis {axis} of {:?}", self.x.shape);
                return Err(OpError::new("pads", cause, "remove at most its size"));
            };
            if kept == 0 && added != [0, 0] && self.mode != Border::Constant {
                let cause = format!("axis {axis} has no elements to repeat");
                return Err(OpError::new("mode", cause, "use mode: constant"));
            }
            padded[axis] = Padded { first, kept, added };
        }
        Ok(padded)
    }

    fn lowered(&self, out: &[Operand]) -> Remap {
        let mut remap = Remap::identity(&self.x, &out[0]);
        let padded = self.padded_axes().expect("the pads were checked");
        for (map, Padded { first, kept, added }) in remap.axes.iter_mut().zip(padded) {
            *map = AxisMap { first, length: kept, shift: -(added[0] as i64), ..*map };
        }
        let value = self.value.as_ref().map(|value| value.operand().clone());
        Remap { border: self.mode, value, ..remap }
    }
}

impl Op for Pad {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let mut ports = vec![Port::new("x", Role::Elementwise, &mut self.x)];
        ports.extend(Port::optional("value", Role::Data, &mut self.value));
        ports
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        if let Some(value) = &self.value
            && (value.elements() != 1 || !(value.is_number() || value.dtype == self.x.dtype))
        {
            let cause = format!("value is {:?} of {}", value.shape, value.dtype);
            return Err(OpError::new("value", cause, format!("give one {}", self.x.dtype)));
        }
        let size = |axis: Padded| axis.added.into_iter().fold(axis.kept, usize::saturating_add);
        let shape: Vec<usize> = self.padded_axes()?.into_iter().map(size).collect();
        Ok(vec![TensorDesc::with_layout(self.x.dtype, &shape, self.x.layout())])
    }

    fn flops(&self) -> u64 {
        0
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let padded = self.padded_axes().expect("the pads were checked");
        let value = self.value.as_ref().map_or(0.0, |value| data.of(value).values()[0]);
        let source = |axis: usize, index| padded[axis].source(self.mode, index);
        remap::reference(
            data.of(&self.x),
            (0, &out[0].desc),
            sink,
            self.x.dtype.round(value),
            source,
        );
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        self.lowered(out).kernels(limits)
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        Some(Ok(self.lowered(out).routine(threads)))
    }
}

/// A tensor repeated whole along each axis.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tile {
    /// Of any type.
    x: Input,
    /// The number of copies along each axis.
    repeats: Vec<usize>,
}

impl Tile {
    fn lowered(&self, out: &[Operand]) -> Remap {
        Remap { border: Border::Wrap, ..Remap::identity(&self.x, &out[0]) }
    }
}

impl Op for Tile {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Elementwise, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        one_each("repeats", &self.repeats, self.x.rank())?;
        let sizes = self.x.shape.iter().zip(&self.repeats);
        let shape: Vec<usize> = sizes.map(|(size, copies)| size.saturating_mul(*copies)).collect();
        Ok(vec![TensorDesc::with_layout(self.x.dtype, &shape, self.x.layout())])
    }

    fn flops(&self) -> u64 {
        0
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.x.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let source = |axis: usize, index: usize| Some(index % self.x.shape[axis]);
        remap::reference(data.of(&self.x), (0, &out[0].desc), sink, 0.0, source);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        self.lowered(out).kernels(limits)
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        Some(Ok(self.lowered(out).routine(threads)))
    }
}
