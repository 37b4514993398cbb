//! out[a, i, b] = x[a, indices[i], b], where a, i and b each stand for any number of axes.

mod lookup;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::lookup::Lookup;
use super::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, stream};
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::{DType, Fill, TensorDesc};

/// The slices of a tensor that indices choose along one axis: the rows of an embedding, say.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gather {
    /// Of any type.
    x: Input,
    /// Integers, i64 by default, whose shape takes the axis's place. Negative ones count from the end,
    /// and those still outside the axis take its nearest end.
    indices: Input,
    /// Negative axes count from the end.
    #[serde(default)]
    axis: i64,
}

fn check_indices(key: &'static str, indices: &Input, choices: usize) -> Result<(), OpError> {
    if indices.dtype.is_float() || indices.dtype == DType::Bool {
        let cause = format!("{key} is {}, not an integer type", indices.dtype);
        return Err(OpError::new(key, cause, "give it a type such as u8, i32 or i64"));
    }
    if choices == 0 && indices.elements() > 0 {
        let remedy = "give what is indexed at least one element";
        return Err(OpError::new(key, "there is nothing to choose from", remedy));
    }
    Ok(())
}

impl Gather {
    fn axis(&self) -> usize {
        self.axis.rem_euclid(self.x.rank() as i64) as usize
    }

    fn lowered(&self, out: &[Operand]) -> Lookup {
        let shifts = [self.x.shape[self.axis()] as i64, 0];
        Lookup::new(self.x.operand(), self.axis(), self.indices.operand(), shifts, &out[0])
    }
}

impl Op for Gather {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![
            Port::new("x", Role::Data, &mut self.x),
            Port::new("indices", Role::Fixed(DType::I64), &mut self.indices),
        ]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let axis = checks::axis("axis", self.axis, &self.x)?;
        let sizes = &self.x.shape;
        check_indices("indices", &self.indices, sizes[axis])?;
        let shape = [&sizes[..axis], &self.indices.shape, &sizes[axis + 1..]].concat();
        Ok(vec![TensorDesc::packed(self.x.dtype, &shape)])
    }

    fn flops(&self) -> u64 {
        0
    }

    fn bytes_read(&self, port: &str) -> Option<usize> {
        (port == "x").then(|| self.outputs().map_or(0, |out| out[0].data_bytes()))
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        let last = (self.x.shape[self.axis()].max(1) - 1) as f64;
        (port == "indices")
            .then_some(Fill::Integers([0, last.min(self.indices.dtype.range().1) as i64]))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let ends = hard::ends(self.indices.operand(), self.fill("indices"));
        ends.into_iter().chain([hard::wide(self.x.operand())]).collect()
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let x = data.of(&self.x);
        let indices = data.of(&self.indices).values();
        let size = self.x.shape[self.axis()];
        let inner: usize = self.x.shape[self.axis() + 1..].iter().product();
        stream(sink, 0, out[0].desc.elements(), |start, expected| {
            for (expected, position) in expected.iter_mut().zip(start..) {
                let outer = position / inner / indices.len();
                let index = indices[position / inner % indices.len()];
                let index = if index < 0.0 { index + size as f64 } else { index };
                let slice = outer * size + (index as usize).min(size - 1);
                *expected = Expected::exact(
                    x.stored_at(x.desc.offset_of(slice * inner + position % inner)),
                );
            }
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        self.lowered(out).kernels(limits)
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        Some(Ok(self.lowered(out).routine(threads)))
    }
}

/// table[x + offset] for each element, in the table's type. Past an end, it gives that end's entry.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TableLookup {
    /// Integers, u8 by default.
    x: Input,
    /// One axis of any type.
    table: Input,
    /// The entry for 0: in OpenVX, half the length of a table for i16.
    #[serde(default)]
    offset: i32,
}

impl TableLookup {
    fn lowered(&self, out: &[Operand]) -> Lookup {
        Lookup::new(self.table.operand(), 0, self.x.operand(), [self.offset.into(); 2], &out[0])
    }
}

impl Op for TableLookup {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![
            Port::new("x", Role::Fixed(DType::U8), &mut self.x),
            Port::new("table", Role::Data, &mut self.table),
        ]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        if self.table.rank() != 1 {
            let cause = format!("table is {:?}", self.table.shape);
            return Err(OpError::new("table", cause, "give it one axis, or use gather"));
        }
        check_indices("x", &self.x, self.table.elements())?;
        Ok(vec![TensorDesc::packed(self.table.dtype, &self.x.shape)])
    }

    fn flops(&self) -> u64 {
        0
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        let ends = [0.0, self.table.elements().max(1) as f64 - 1.0];
        let ends = ends.map(|end| self.x.dtype.round(end - f64::from(self.offset)) as i64);
        (port == "x").then_some(Fill::Integers(ends))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let ends = hard::ends(self.x.operand(), self.fill("x"));
        let beyond =
            hard::wide(self.x.operand()).asking("is a position past the table held at its end?");
        ends.into_iter().chain([beyond, hard::wide(self.table.operand())]).collect()
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let table = data.of(&self.table).values();
        super::elementwise::reference(data, [self.x.operand()], &out[0], sink, |[x]| {
            Expected::exact(table[((x + f64::from(self.offset)) as usize).min(table.len() - 1)])
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        self.lowered(out).kernels(limits)
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        Some(Ok(self.lowered(out).routine(threads)))
    }
}
