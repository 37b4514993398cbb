//! The f64 matrix product behind the references of gemm and its relatives, with the error that a
//! correct implementation may make. It works tile by tile, so it needs no f64 copy of an input, and
//! on `matrixmultiply`, which no implementation uses.

mod dgemm;
mod rounding;
#[cfg(test)]
mod tests;

pub use dgemm::add_product;
pub use rounding::{Rounding, add_to_sums};

use std::ops::Range;

use rayon::prelude::*;

use super::Expected;
use super::expected::{at_end, is_sampled};
use crate::tensor::{HostTensor, TensorDesc};

const TILE: usize = 256;

/// A part of one factor. Its lines are rows of the left factor or columns of the right one.
pub struct Block {
    pub batch: usize,
    pub lines: Range<usize>,
    pub terms: Range<usize>,
}

/// The order in which a factor wrote a block.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    LineByLine,
    TermByTerm,
}

/// Fills a buffer with a block's values, in whichever order is quicker.
pub type Factor<'a> = dyn Fn(&Block, &mut [f64]) -> Order + Sync + 'a;

/// A finished part of the product, in row-major order.
pub struct Tile<'a> {
    pub batch: usize,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub sums: &'a mut [Expected],
}

pub struct Product<'a> {
    pub batches: usize,
    /// `[m, n, k]`
    pub sizes: [usize; 3],
    pub left: &'a Factor<'a>,
    pub right: &'a Factor<'a>,
    pub rounding: Rounding,
}

impl Product<'_> {
    /// Hands each tile to `finish`, on all cores. With a `share` below 1, only the edges of the first
    /// and last matrix and a seeded sample of the other tiles are computed.
    pub fn compute(&self, share: f64, finish: impl Fn(Tile) + Sync) {
        let [m, n, _] = self.sizes;
        let (down, across) = (m.div_ceil(TILE), n.div_ceil(TILE));
        let span = |index: usize, size: usize| index * TILE..size.min((index + 1) * TILE);
        (0..self.batches * down * across).into_par_iter().for_each_init(
            Scratch::default,
            |scratch, tile| {
                let (batch, row, column) =
                    (tile / (down * across), tile / across % down, tile % across);
                let on_edge =
                    at_end(batch, self.batches) && (at_end(row, down) || at_end(column, across));
                if on_edge || is_sampled(tile, share) {
                    finish(self.tile(scratch, batch, span(row, m), span(column, n)));
                }
            },
        );
    }

    fn tile<'s>(
        &self,
        scratch: &'s mut Scratch,
        batch: usize,
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Tile<'s> {
        let Scratch { left, right, sums, expected } = scratch;
        let (height, width, k) = (rows.len(), columns.len(), self.sizes[2]);
        reset(sums, height * width);
        reset(&mut left.fourth_powers, height);
        reset(&mut right.fourth_powers, width);
        reset(&mut left.firsts, height);
        reset(&mut right.firsts, width);
        for first in (0..k).step_by(TILE) {
            let terms = first..k.min(first + TILE);
            let block =
                |lines: &Range<usize>| Block { batch, lines: lines.clone(), terms: terms.clone() };
            let left_strides = left.load(self.left, &block(&rows));
            let [right_line, right_term] = right.load(self.right, &block(&columns));
            let (a, b) =
                ((&left.values[..], left_strides), (&right.values[..], [right_term, right_line]));
            add_product([height, width, terms.len()], a, b, (sums, width));
        }
        // By Cauchy and Schwarz, Σ(ab)² ≤ √(Σa⁴·Σb⁴): a bound that costs no second product.
        let (lefts, rights) = (left.lines(k), right.lines(k));
        expected.clear();
        for (row, a) in sums.chunks(width).zip(&lefts) {
            expected.extend(row.iter().zip(&rights).map(|(&value, b)| {
                let spread = a.norm * b.norm;
                let mut noise = self.rounding.noise(k, value, spread);
                if a.is_constant || b.is_constant {
                    noise = noise.max(self.rounding.noise_of_runs(k, value, spread));
                }
                Expected { value, noise }
            }));
        }
        Tile { batch, rows, columns, sums: expected }
    }
}

/// The factor that reads `tensor` through a view of shape `[…, lines, terms]`. The right factor of a
/// product is therefore viewed transposed.
pub fn factor<'a>(
    tensor: &'a HostTensor,
    view: &'a TensorDesc,
) -> impl Fn(&Block, &mut [f64]) -> Order + Sync + 'a {
    move |block, values| {
        let (rank, size) = (view.rank(), view.dtype.size());
        let (line_stride, term_stride) = (view.strides[rank - 2], view.strides[rank - 1]);
        let first = view.offset_of(block.batch * view.shape[rank - 2] * view.shape[rank - 1])
            + block.lines.start * line_stride
            + block.terms.start * term_stride;
        let (order, run, outer, inner) = match line_stride < term_stride {
            true => (Order::TermByTerm, block.lines.len(), term_stride, line_stride),
            false => (Order::LineByLine, block.terms.len(), line_stride, term_stride),
        };
        for (index, values) in values.chunks_mut(run).enumerate() {
            let bytes = &tensor.bytes[(first + index * outer) * size..];
            let piece = if inner == 1 { run } else { 1 };
            for (i, values) in values.chunks_mut(piece).enumerate() {
                view.dtype.decode(&bytes[i * inner * size..], values);
            }
        }
        order
    }
}

#[derive(Default)]
struct Scratch {
    left: Panel,
    right: Panel,
    sums: Vec<f64>,
    expected: Vec<Expected>,
}

#[derive(Default)]
struct Panel {
    values: Vec<f64>,
    fourth_powers: Vec<f64>,
    /// Each line's first value.
    firsts: Vec<f64>,
}

/// What the noise of a sum needs to know of a factor's line.
struct Line {
    /// The fourth root of the sum of fourth powers.
    norm: f64,
    is_constant: bool,
}

impl Panel {
    /// Once all `terms` have been loaded.
    fn lines(&self, terms: usize) -> Vec<Line> {
        let line = |(total, first): (&f64, &f64)| Line {
            norm: total.sqrt().sqrt(),
            is_constant: (total - terms as f64 * first.powi(4)).abs() < 1e-9 * total,
        };
        self.fourth_powers.iter().zip(&self.firsts).map(line).collect()
    }

    /// Returns the strides between lines and between terms.
    fn load(&mut self, factor: &Factor, block: &Block) -> [usize; 2] {
        let (lines, terms) = (block.lines.len(), block.terms.len());
        let fourth = |value: &f64| (value * value) * (value * value);
        self.values.resize(lines * terms, 0.0);
        let order = factor(block, &mut self.values);
        if block.terms.start == 0 {
            let step = if order == Order::LineByLine { terms } else { 1 };
            let firsts = self.values.iter().step_by(step);
            self.firsts.iter_mut().zip(firsts).for_each(|(first, value)| *first = *value);
        }
        if order == Order::LineByLine {
            for (total, line) in self.fourth_powers.iter_mut().zip(self.values.chunks(terms)) {
                // Four running sums, so that the additions do not wait for each other.
                let (fours, rest) = line.as_chunks::<4>();
                let add = |sums: [f64; 4], four: &[f64; 4]| {
                    std::array::from_fn(|i| sums[i] + fourth(&four[i]))
                };
                *total += fours
                    .iter()
                    .fold([0.0; 4], add)
                    .into_iter()
                    .chain(rest.iter().map(fourth))
                    .sum::<f64>();
            }
            return [terms, 1];
        }
        for term in self.values.chunks(lines) {
            self.fourth_powers
                .iter_mut()
                .zip(term)
                .for_each(|(total, value)| *total += fourth(value));
        }
        [1, lines]
    }
}

fn reset(values: &mut Vec<f64>, len: usize) {
    values.clear();
    values.resize(len, 0.0);
}
