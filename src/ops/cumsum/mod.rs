//! out[i] = x[0] + … + x[i] along one axis.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::{Builder, source};
use super::summation::Sum;
use super::{Data, Input, Op, OpError, Port, Role, Sink, checks, elementwise, rows};
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::Operand;
use crate::tensor::{DType, TensorDesc};

/// The running sum along one axis. Integers wrap.
///
/// `builtin` gives each row to one thread, which suits a model's positions and masks but not long rows.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cumsum {
    /// Of any type but bool.
    x: Input,
    /// Negative axes count from the end.
    #[serde(default = "last")]
    axis: i64,
}

fn last() -> i64 {
    -1
}

impl Cumsum {
    fn axis(&self) -> usize {
        self.axis.rem_euclid(self.x.rank() as i64) as usize
    }

    fn length(&self) -> usize {
        self.x.shape[self.axis()]
    }

    /// A tensor seen with the summed axis last.
    fn by_row(&self, desc: &TensorDesc) -> TensorDesc {
        let others = (0..desc.rank()).filter(|axis| *axis != self.axis());
        desc.permuted(&Vec::from_iter(others.chain([self.axis()])))
    }

    /// From the order of [`Self::by_row`] into that of the packed output.
    fn reordered<T: Copy + Default>(&self, by_row: Vec<T>, out: &TensorDesc) -> Vec<T> {
        let view = self.by_row(out);
        let mut packed = vec![T::default(); by_row.len()];
        for (position, sum) in by_row.into_iter().enumerate() {
            packed[view.offset_of(position)] = sum;
        }
        packed
    }
}

impl Op for Cumsum {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Data, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::axis("axis", self.axis, &self.x)?;
        if self.x.dtype == DType::Bool {
            return Err(OpError::new("x", "there is no arithmetic on bool", "cast it first"));
        }
        Ok(vec![TensorDesc::packed(self.x.dtype, &self.x.shape)])
    }

    fn flops(&self) -> u64 {
        self.x.elements() as u64
    }

    fn hard_data(&self) -> Vec<HardSet> {
        match self.x.dtype.is_float() {
            true => vec![hard::outliers(self.x.operand(), [self.axis()])],
            false => vec![hard::wide(self.x.operand())],
        }
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let dtype = self.x.dtype;
        let sums = rows::summaries(data.of(&self.x), &self.by_row(&self.x), self.length(), |row| {
            let mut sums = Vec::new();
            let mut real = Sum::new(dtype);
            let mut whole = 0i64;
            row.for_each(|x| {
                real.add(x);
                whole = whole.wrapping_add(x as i64);
                let sum = if dtype.is_float() {
                    real.finish()
                } else {
                    elementwise::wrapped(dtype, whole)
                };
                sums.push(sum);
            });
            sums
        });
        sink.emit(0, 0, &self.reordered(sums.concat(), &out[0].desc));
    }

    fn whole_reference(&self, data: &Data, out: &Operand) -> Option<Vec<i64>> {
        (self.x.dtype == DType::I64).then(|| {
            let mut sums = data.of(&self.x).wholes(&self.by_row(&self.x));
            for position in (0..sums.len()).filter(|position| position % self.length() > 0) {
                sums[position] = sums[position].wrapping_add(sums[position - 1]);
            }
            self.reordered(sums, &out.desc)
        })
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        let others = self.x.rank() - 1;
        let rows = self.x.elements() / self.length();
        let mut builder = Builder::new("cumsum", &[source!("cumsum.c")], self.x.dtype);
        for (name, operand) in [("X", self.x.operand()), ("OUT", &out[0])] {
            let strides = self.by_row(&operand.desc).strides;
            builder =
                builder.tensor(name, operand).strides(&strides[..others]).size(strides[others]);
        }
        let shape = self.by_row(&self.x).shape;
        builder
            .shape(&shape[..others])
            .size(rows)
            .size(self.length())
            .one_thread_each(rows, limits)
            .into()
    }

    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        let [from, to] = [&*self.x, &out[0].desc].map(|desc| self.by_row(desc));
        let dtype = self.x.dtype;
        let length = self.length();
        Some(Ok(Routine::parallel(out[0].buffer, threads, move |inputs, outputs| {
            let size = dtype.size();
            let [x_step, out_step] = [&from, &to].map(|view| view.strides[view.rank() - 1] * size);
            for start in (0..from.elements()).step_by(length.max(1)) {
                let x = &inputs[0][from.offset_of(start) * size..];
                let out = &mut outputs[0][to.offset_of(start) * size..];
                let mut real = 0.0;
                let mut whole = 0u64;
                for i in 0..length {
                    let term = &x[i * x_step..][..size];
                    let sum = &mut out[i * out_step..][..size];
                    if dtype.is_float() {
                        let mut value = [0.0];
                        dtype.decode(term, &mut value);
                        real += value[0];
                        dtype.encode(&[real], sum);
                    } else {
                        // The low bytes of a sum are the same whatever the terms' signs.
                        let mut bytes = [0; 8];
                        bytes[..size].copy_from_slice(term);
                        whole = whole.wrapping_add(u64::from_le_bytes(bytes));
                        sum.copy_from_slice(&whole.to_le_bytes()[..size]);
                    }
                }
            }
        })))
    }
}
