//! Walks a tensor's rows in f64, however short or long they are.

use rayon::prelude::*;

use crate::ops::Expected;
use crate::ops::expected::CHUNK;
use crate::ops::summation::Sum;
use crate::tensor::{DType, HostTensor, TensorDesc};

pub struct Row<'a> {
    tensor: &'a HostTensor,
    view: &'a TensorDesc,
    positions: std::ops::Range<usize>,
    /// Empty for a long row, which is read again on each walk.
    values: &'a [f64],
}

impl Row<'_> {
    pub fn length(&self) -> usize {
        self.positions.len()
    }

    /// The sum of each element's `term`, for an implementation that adds in the working type of `dtype`.
    pub fn sum(&self, dtype: DType, term: impl Fn(f64) -> f64) -> Expected {
        let mut sum = Sum::new(dtype);
        self.for_each(|value| sum.add(term(value)));
        sum.finish()
    }

    pub fn for_each(&self, mut visit: impl FnMut(f64)) {
        if !self.values.is_empty() {
            return self.values.iter().copied().for_each(visit);
        }
        let mut buffer = vec![0.0; CHUNK];
        for start in self.positions.clone().step_by(CHUNK) {
            let values = &mut buffer[..CHUNK.min(self.positions.end - start)];
            self.tensor.read_as(self.view, start, values);
            values.iter().copied().for_each(&mut visit);
        }
    }
}

/// One summary for each run of `length` elements in the row-major order of `view`.
pub fn summaries<T: Send>(
    tensor: &HostTensor,
    view: &TensorDesc,
    length: usize,
    summarise: impl Fn(&Row) -> T + Sync,
) -> Vec<T> {
    let Some(count) = view.elements().checked_div(length) else { return Vec::new() };
    let together = (CHUNK / length).max(1);
    let summarise_from = |first: usize| {
        let rows = first..count.min(first + together);
        let held = if length <= CHUNK { length } else { 0 };
        let mut values = vec![0.0; rows.len() * held];
        tensor.read_as(view, first * length, &mut values);
        let one = |row: usize| {
            let values = &values[(row - first) * held..][..held];
            summarise(&Row { tensor, view, positions: row * length..(row + 1) * length, values })
        };
        rows.map(one).collect::<Vec<T>>()
    };
    (0..count).into_par_iter().step_by(together).flat_map_iter(summarise_from).collect()
}
