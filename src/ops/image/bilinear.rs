//! The kernel and the CPU code that enlarge a rectangle bilinearly.

use rayon::prelude::*;

use crate::host::{Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::ops::portable::{Builder, source};
use crate::primitive::Operand;
use crate::tensor::Layout;

/// A task takes rows of at least this many elements in all.
const TASK: usize = 1 << 13;

pub struct Bilinear {
    /// N, C, H, W, starting `start` elements into its buffer.
    pub crop: Operand,
    pub start: usize,
    pub scale: usize,
    /// Without gaps.
    pub out: Operand,
}

impl Bilinear {
    /// The channels that lie side by side in the output, and the order of its axes in memory.
    fn arrangement(&self) -> (usize, [usize; 4]) {
        match self.out.desc.layout() {
            Layout::Nchw => (1, [0, 1, 2, 3]),
            Layout::Nhwc => (self.out.desc.shape[1], [0, 2, 3, 1]),
        }
    }

    pub fn kernels(&self, limits: &Limits) -> Kernels {
        let crop = &self.crop.desc;
        let count = self.out.desc.elements();
        Builder::new("bilinear", &[source!("bilinear.c")], crop.dtype)
            .tensor("X", &self.crop)
            .fields(crop.shape.iter().copied())
            .fields(crop.strides.iter().copied())
            .tensor("OUT", &self.out)
            .fields([count, self.start, self.scale, self.arrangement().0])
            .one_thread_each(count, limits)
            .into()
    }

    /// The two elements round the place of `index`, and the weight of the second.
    fn between(&self, index: usize, length: usize) -> (usize, usize, f64) {
        let place = (2 * index + 1).saturating_sub(self.scale);
        let unit = 2 * self.scale;
        let first = place / unit;
        let rest = place % unit;
        (first, (first + usize::from(rest > 0)).min(length - 1), rest as f64 / unit as f64)
    }

    pub fn routine(self, threads: &Threads) -> Routine {
        let (lanes, order) = self.arrangement();
        let dtype = self.out.desc.dtype;
        let view = self.crop.desc.permuted(&order);
        let height = self.crop.desc.shape[2];
        let width = self.crop.desc.shape[3];
        let columns: Vec<_> =
            (0..width * self.scale).map(|column| self.between(column, width)).collect();
        let short = width * lanes;
        let long = columns.len() * lanes;
        Routine::parallel(self.out.buffer, threads, move |inputs, outputs| {
            let x = &inputs[0][self.start * dtype.size()..];
            let spare = || (vec![0.0; short], vec![0.0; short], vec![0.0; long]);
            let rows = outputs[0].par_chunks_mut(long * dtype.size()).enumerate();
            rows.with_min_len(TASK.div_ceil(long)).for_each_init(
                spare,
                |(upper, lower, blended), (row, out)| {
                    let plane = row / (height * self.scale);
                    let (above, below, weight) = self.between(row % (height * self.scale), height);
                    view.read(x, (plane * height + above) * short, upper);
                    view.read(x, (plane * height + below) * short, lower);
                    for (upper, lower) in upper.iter_mut().zip(lower.iter()) {
                        *upper += weight * (lower - *upper);
                    }
                    for (pixel, &(left, right, weight)) in blended.chunks_mut(lanes).zip(&columns) {
                        let pairs = upper[left * lanes..].iter().zip(&upper[right * lanes..]);
                        for (value, (left, right)) in pixel.iter_mut().zip(pairs) {
                            *value = left + weight * (right - left);
                        }
                    }
                    dtype.encode(blended, out);
                },
            );
        })
    }
}
