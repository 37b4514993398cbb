//! values, indices = the k largest or least elements along an axis, in order, and their positions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::{self, Builder, File, source};
use super::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, defaults, rows, stream};
use crate::kernel::{Arg, Kernel, Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::{DType, TensorDesc};

/// `take_next`, for a kernel that [`block_for_each_row`] finishes.
pub const RANKING: File = source!("ranking.h");
/// Up to this length, a small block takes a row.
const SHORT_ROW: usize = 1024;

pub fn block_for_each_row(builder: Builder, rows: usize, length: usize, limits: &Limits) -> Kernel {
    let long = length > SHORT_ROW;
    let threads = portable::threads(limits);
    builder.flag("LONG_ROWS", long).blocks(rows, if long { threads } else { threads.min(64) })
}

/// The k largest elements along one axis, from the largest down.
///
/// An optional second output holds their positions, as i64. Equal elements come in the order of their
/// positions, and NaN counts as the largest.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Topk {
    /// Of any type.
    x: Input,
    /// How many to take.
    k: usize,
    /// Negative axes count from the end.
    #[serde(default = "defaults::last_axis")]
    axis: i64,
    /// If false, the least elements, from the least up.
    #[serde(default = "defaults::yes")]
    largest: bool,
}

impl Topk {
    fn axis(&self) -> usize {
        self.axis.rem_euclid(self.x.rank() as i64) as usize
    }

    fn other_axes(&self) -> Vec<usize> {
        (0..self.x.rank()).filter(|&axis| axis != self.axis()).collect()
    }

    fn first_of(&self, row: &rows::Row) -> Vec<(f64, usize)> {
        let mut all = Vec::with_capacity(row.length());
        row.for_each(|x| all.push((x, all.len())));
        let in_order = |a: &(f64, usize), b: &(f64, usize)| {
            let rising = a.0.partial_cmp(&b.0).unwrap_or_else(|| a.0.is_nan().cmp(&b.0.is_nan()));
            (if self.largest { rising.reverse() } else { rising }).then(a.1.cmp(&b.1))
        };
        if self.k < all.len() {
            all.select_nth_unstable_by(self.k, in_order);
        }
        let mut first = all[..self.k].to_vec();
        first.sort_unstable_by(in_order);
        first
    }
}

impl Op for Topk {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Data, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let axis = checks::axis("axis", self.axis, &self.x)?;
        let mut shape = self.x.shape.clone();
        if self.k > shape[axis] {
            let cause = format!("k is {}, more than axis {axis} of {shape:?}", self.k);
            return Err(OpError::new("k", cause, format!("take at most {}", shape[axis])));
        }
        shape[axis] = self.k;
        Ok([self.x.dtype, DType::I64].map(|dtype| TensorDesc::packed(dtype, &shape)).into())
    }

    /// One comparison for each element.
    fn flops(&self) -> u64 {
        self.x.elements() as u64
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        rows::rows_and_columns(&self.x.shape, self.axis())
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let mut sets = hard::for_choosing(self.x.operand(), self.largest);
        sets.push(hard::outliers(self.x.operand(), [self.axis()]));
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let view = rows::axis_last(self.x.operand(), self.axis()).desc;
        let length = self.x.shape[self.axis()];
        let firsts = rows::summaries(data.of(&self.x), &view, length, |row| self.first_of(row));
        let inner: usize = self.x.shape[self.axis() + 1..].iter().product();
        let row_of = rows::row_of(&out[0].desc.shape, self.axis());
        for (output, operand) in out.iter().enumerate() {
            stream(sink, output, operand.desc.elements(), |start, expected| {
                for (expected, position) in expected.iter_mut().zip(start..) {
                    let (value, index) = firsts[row_of(position)][position / inner % self.k];
                    *expected = Expected::exact(if output == 0 { value } else { index as f64 });
                }
            });
        }
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let axis = self.axis();
        let values = &out[0].desc;
        let rows = portable::in_memory_order(
            &[&*self.x, values].map(|desc| desc.permuted(&self.other_axes())),
        );
        let count = rows[0].elements();
        let length = self.x.shape[axis];
        let ascending = (!self.largest).into();
        let builder = Builder::new("topk", &[RANKING, source!("topk.c")], self.x.dtype)
            .tensor("SCORES", self.x.operand())
            .strides(&rows[0].strides)
            .arg(Arg::Buffer(out[0].buffer))
            .optional("INDICES", out.get(1))
            .strides(&rows[1].strides)
            .shape(&rows[0].shape)
            .fields([count, length, self.k, ascending, self.x.strides[axis], values.strides[axis]]);
        block_for_each_row(builder, count, length, limits).into()
    }
}
