//! The kernel and the CPU code that copy the slices which indices choose.

use rayon::prelude::*;

use crate::host::{Routine, Threads};
use crate::kernel::{Arg, Kernels, Limits};
use crate::ops::copy;
use crate::ops::portable::{self, Builder, VECTOR_BYTES, source};
use crate::primitive::Operand;
use crate::tensor::TensorDesc;

/// The elements that one task writes.
const TASK: usize = 1 << 13;

pub struct Lookup {
    x: usize,
    /// The axes of `x` before the indexed one, and after it.
    outer: TensorDesc,
    inner: TensorDesc,
    /// Of the indexed axis.
    size: usize,
    stride: usize,
    indices: Operand,
    /// What is added to a negative index, and what to any other.
    shifts: [i64; 2],
    /// Packed.
    out: Operand,
}

impl Lookup {
    pub fn new(
        x: &Operand,
        axis: usize,
        indices: &Operand,
        shifts: [i64; 2],
        out: &Operand,
    ) -> Self {
        let axes: Vec<usize> = (0..x.desc.rank()).collect();
        Self {
            x: x.buffer,
            outer: x.desc.permuted(&axes[..axis]).merged(),
            inner: x.desc.permuted(&axes[axis + 1..]).merged(),
            size: x.desc.shape[axis],
            stride: x.desc.strides[axis],
            indices: indices.viewed_as(indices.desc.merged()),
            shifts,
            out: out.clone(),
        }
    }

    pub fn kernels(&self, limits: &Limits) -> Kernels {
        let dtype = copy::as_bits(&self.inner).dtype;
        let count = self.out.desc.elements();
        let width = VECTOR_BYTES / dtype.size();
        let aligned =
            self.stride.is_multiple_of(width) && portable::starts_vectors(&self.outer, width);
        let fits = aligned && portable::fits_vectors(&self.inner, self.inner.rank() - 1, width);
        let vector = if fits { width } else { 1 };
        let sizes =
            [count, self.indices.desc.elements(), self.inner.elements(), self.size, self.stride];
        Builder::new("gather", &[source!("gather.c")], dtype)
            .define("VECTOR", vector)
            .element("DATA", dtype)
            .arg(Arg::Buffer(self.x))
            .shape(&self.outer.shape)
            .strides(&self.outer.strides)
            .shape(&self.inner.shape)
            .strides(&self.inner.strides)
            .tensor("INDEX", &self.indices)
            .shape(&self.indices.desc.shape)
            .strides(&self.indices.desc.strides)
            .arg(Arg::Buffer(self.out.buffer))
            .fields(sizes)
            .arg(Arg::I64(self.shifts[0]))
            .arg(Arg::I64(self.shifts[1]))
            .one_thread_each(count / vector, limits)
            .into()
    }

    pub fn routine(self, threads: &Threads) -> Routine {
        let size = self.inner.dtype.size();
        let copy = match size {
            1 => Self::copy::<1>,
            2 => Self::copy::<2>,
            4 => Self::copy::<4>,
            _ => Self::copy::<8>,
        };
        Routine::parallel(self.out.buffer, threads, move |inputs, outputs| {
            let tasks = outputs[0].par_chunks_mut(TASK * size).enumerate();
            tasks.for_each_init(Vec::new, |spare, (task, out)| {
                copy(&self, inputs, task * TASK, out, spare)
            });
        })
    }

    fn copy<const SIZE: usize>(
        &self,
        inputs: &[&[u8]],
        start: usize,
        out: &mut [u8],
        indices: &mut Vec<f64>,
    ) {
        let x = inputs[self.x].as_chunks::<SIZE>().0;
        let out = out.as_chunks_mut().0;
        let count = self.indices.desc.elements();
        let inner = self.inner.elements();
        let mut done = 0;
        while done < out.len() {
            let slice = (start + done) / inner;
            let mut within = (start + done) % inner;
            indices.resize(
                (within + out.len() - done).div_ceil(inner).min(count - slice % count),
                0.0,
            );
            self.indices.desc.read(inputs[self.indices.buffer], slice % count, indices);
            let x = &x[self.outer.offset_of(slice / count)..];
            if inner == 1 {
                for (out, index) in out[done..].iter_mut().zip(indices.iter()) {
                    *out = x[self.offset(*index)];
                }
                done += indices.len();
                continue;
            }
            for index in indices.iter() {
                let length = (inner - within).min(out.len() - done);
                self.copy_slice(&x[self.offset(*index)..], within, &mut out[done..][..length]);
                (done, within) = (done + length, 0);
            }
        }
    }

    fn copy_slice<E: Copy>(&self, slice: &[E], first: usize, out: &mut [E]) {
        if self.inner.strides == [1] {
            return out.copy_from_slice(&slice[first..][..out.len()]);
        }
        for (out, position) in out.iter_mut().zip(first..) {
            *out = slice[self.inner.offset_of(position)];
        }
    }

    #[inline]
    fn offset(&self, index: f64) -> usize {
        let shifted = (index as i64).saturating_add(self.shifts[usize::from(index >= 0.0)]);
        shifted.max(0).min(self.size as i64 - 1) as usize * self.stride
    }
}
