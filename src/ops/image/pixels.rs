//! The kernel and the CPU code that convert pictures from and to bytes.

use rayon::prelude::*;

use crate::host::{Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::portable::{Builder, source};
use crate::primitive::Operand;
use crate::tensor::DType;

/// A task takes rows of at least this many elements in all.
const TASK: usize = 1 << 14;

/// to = a·from + b. Both are viewed as N, C, H, W, one is of u8, and `to` has no gaps.
pub struct Pixels {
    pub from: Operand,
    pub to: Operand,
    pub a: f64,
    pub b: f64,
    pub reversed: bool,
}

impl Pixels {
    pub fn working(&self) -> DType {
        let from = self.from.desc.dtype;
        if from.is_float() { from.working() } else { self.to.desc.dtype.working() }
    }

    pub fn kernels(&self, limits: &Limits) -> Kernels {
        let [from, to] = [&self.from, &self.to].map(|operand| operand.desc.permuted(&[0, 2, 3]));
        let channels = self.to.desc.shape[1];
        let reversed = self.reversed.into();
        Builder::new("pixels", &[source!("pixels.c")], self.working())
            .tensor("FROM", &self.from)
            .strides(&from.strides)
            .tensor("TO", &self.to)
            .strides(&to.strides)
            .shape(&to.shape)
            .fields([
                to.elements(),
                channels,
                self.from.desc.strides[1],
                self.to.desc.strides[1],
                reversed,
            ])
            .number(self.a)
            .number(self.b)
            .one_thread_each(to.elements(), limits)
            .into()
    }

    /// From bytes, which have so few values that a table holds every result.
    pub fn widening(self, threads: &Threads) -> Routine {
        let dtype = self.to.desc.dtype;
        let mut table = [0; 256 * 8];
        dtype.encode(
            &std::array::from_fn::<_, 256, _>(|byte| self.a * byte as f64 + self.b),
            &mut table,
        );
        let look_up = match dtype.size() {
            1 => look_up::<1>,
            2 => look_up::<2>,
            4 => look_up::<4>,
            _ => look_up::<8>,
        };
        Routine::parallel(self.to.buffer, threads, move |inputs, outputs| {
            let strides = [self.from.desc.strides[3], self.to.desc.strides[3].max(1)];
            self.for_each_line(inputs[0], outputs[0], |from, to, _| {
                look_up(&table, from, to, strides)
            });
        })
    }

    pub fn narrowing(self, threads: &Threads) -> Routine {
        let line = self.from.desc.permuted(&[3]);
        Routine::parallel(self.to.buffer, threads, move |inputs, outputs| {
            self.for_each_line(inputs[0], outputs[0], |from, to, values| {
                values.resize(line.elements(), 0.0);
                line.read(from, 0, values);
                for (byte, x) in to.iter_mut().step_by(self.to.desc.strides[3]).zip(values) {
                    let value = self.a * *x + self.b;
                    let held = if value > 0.0 { value.min(255.0) } else { 0.0 };
                    // Adding this rounds to a whole number, which then lies in the low bits.
                    *byte = (held + (1u64 << 52) as f64).to_bits() as u8;
                }
            });
        })
    }

    /// Calls `convert` with the bytes from the start of each line along W in both tensors, and with a
    /// spare vector. The target's bytes end before its next line of that channel.
    fn for_each_line(
        &self,
        x: &[u8],
        out: &mut [u8],
        convert: impl Fn(&[u8], &mut [u8], &mut Vec<f64>) + Sync,
    ) {
        let from = &self.from.desc;
        let to = &self.to.desc;
        let channels = to.shape[1];
        let height = to.shape[2];
        let width = to.shape[3];
        // Where the channels are interleaved, one row of memory holds a line of each.
        let together = to.strides[3];
        let rows = out.par_chunks_mut(width * together * to.dtype.size()).enumerate();
        rows.with_min_len(TASK.div_ceil(width * together)).for_each_init(
            Vec::new,
            |spare, (row, out)| {
                for lane in 0..together {
                    let plane = row / height * together + lane;
                    let channel = if self.reversed {
                        channels - 1 - plane % channels
                    } else {
                        plane % channels
                    };
                    let index = [plane / channels, channel, row % height];
                    let offset: usize =
                        index.iter().zip(&from.strides).map(|(at, stride)| at * stride).sum();
                    convert(
                        &x[offset * from.dtype.size()..],
                        &mut out[lane * to.dtype.size()..],
                        spare,
                    );
                }
            },
        );
    }
}

fn look_up<const SIZE: usize>(table: &[u8], from: &[u8], to: &mut [u8], strides: [usize; 2]) {
    let table = &table.as_chunks::<SIZE>().0[..256];
    for (index, to) in to.as_chunks_mut().0.iter_mut().step_by(strides[1]).enumerate() {
        *to = table[usize::from(from[index * strides[0]])];
    }
}
