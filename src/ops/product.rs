//! The f64 matrix product behind the references of gemm and its relatives, with the error that a
//! correct implementation may make. It works tile by tile, so it needs no f64 copy of an input, and
//! on `matrixmultiply`, which no implementation uses.

use std::ops::Range;

use rayon::prelude::*;

use super::Expected;
use crate::primitive::Compute;
use crate::tensor::{DType, HostTensor, TensorDesc, random_bits};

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

/// The roundings that an implementation is entitled to.
#[derive(Clone, Copy)]
pub struct Rounding {
    sum: f64,
    inputs: f64,
    on_matrix_units: bool,
    eight_bit: bool,
    short_sums: bool,
}

impl Rounding {
    pub fn new(compute: Compute, a: DType, b: DType) -> Self {
        let (sum, cut_to) = match compute {
            Compute::I32 => (0.0, 0.0),
            Compute::F64 => (DType::F64.roundoff(), 0.0),
            Compute::F32 | Compute::F32Fast => (DType::F32.roundoff(), DType::F32.roundoff()),
            Compute::Tf32 | Compute::F32F16 => (DType::F32.roundoff(), DType::F16.roundoff()),
            Compute::F32Bf16 => (DType::F32.roundoff(), DType::Bf16.roundoff()),
        };
        let is_cut = |dtype: DType| dtype.is_float() && dtype.roundoff() < cut_to;
        Self {
            sum,
            inputs: if is_cut(a) || is_cut(b) { cut_to } else { 0.0 },
            on_matrix_units: compute != Compute::F64
                && (cut_to > sum || a.size().max(b.size()) < 4),
            eight_bit: compute != Compute::F64 && a.is_f8() && b.is_f8(),
            short_sums: compute == Compute::F32Fast,
        }
    }

    /// The noise of a sum of `terms` products. `spread` is at least the root of the sum of their squares.
    pub fn noise(self, terms: usize, sum: f64, spread: f64) -> f64 {
        let (terms, size) = (terms as f64, sum.abs());
        // Near 1 when the terms are alike. Their roundings then pull one way and do not cancel. Where
        // only some are alike, as beside padding, this falls faster than their share: its root does not.
        let likeness = if spread > 0.0 { ((size / spread).powi(2) / terms).min(1.0) } else { 0.0 };
        let mut noise =
            self.sum * (terms.sqrt() * (size + spread) + terms * size * likeness.sqrt() / 3.0);
        // Inputs may be truncated, which shrinks every product.
        noise += self.inputs * (spread + 2.0 * size);
        if self.on_matrix_units {
            // Tensor cores truncate each partial sum, so that error grows with the terms, not their root.
            noise += self.sum * terms * (size + spread) / 8.0;
        }
        if self.eight_bit {
            // Hopper keeps about 14 bits while it adds a block of 8-bit products.
            noise += (size + spread) / 4096.0 + size * likeness / 256.0;
        }
        if self.short_sums {
            // Fast accumulation keeps no more than that through the whole sum.
            noise += (terms.sqrt() * (size + spread) + terms * size * likeness) / 32768.0;
        }
        noise
    }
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
        let at_end = |index: usize, count: usize| index == 0 || index + 1 == count;
        (0..self.batches * down * across).into_par_iter().for_each_init(
            Scratch::default,
            |scratch, tile| {
                let (batch, row, column) =
                    (tile / (down * across), tile / across % down, tile % across);
                let on_edge =
                    at_end(batch, self.batches) && (at_end(row, down) || at_end(column, across));
                if on_edge || random_bits(0, tile as u64) as f64 <= share * u64::MAX as f64 {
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
        for power in left.fourth_powers.iter_mut().chain(&mut right.fourth_powers) {
            *power = power.sqrt().sqrt();
        }
        expected.clear();
        for (row, left_norm) in sums.chunks(width).zip(&left.fourth_powers) {
            expected.extend(row.iter().zip(&right.fourth_powers).map(|(&value, right_norm)| {
                Expected { value, noise: self.rounding.noise(k, value, left_norm * right_norm) }
            }));
        }
        Tile { batch, rows, columns, sums: expected }
    }
}

/// A matrix's values, with the strides between its rows and between its columns.
type Strided<'a> = (&'a [f64], [usize; 2]);

/// sums += left·right, for sizes `[m, n, k]`. The rows of `sums` lie `pitch` apart.
pub fn add_product(
    [m, n, k]: [usize; 3],
    left: Strided,
    right: Strided,
    (sums, pitch): (&mut [f64], usize),
) {
    if m == 0 || n == 0 || k == 0 {
        return;
    }
    let holds = |(values, [row, column]): Strided, rows: usize, columns: usize| {
        (rows - 1) * row + (columns - 1) * column < values.len()
    };
    assert!(
        holds(left, m, k) && holds(right, k, n) && holds((sums, [pitch, 1]), m, n) && pitch >= n
    );
    let [[left_row, left_column], [right_row, right_column]] =
        [left.1, right.1].map(|strides| strides.map(|stride| stride as isize));
    // SAFETY: each matrix lies within its slice, and the rows of `sums` do not overlap.
    unsafe {
        matrixmultiply::dgemm(
            m,
            k,
            n,
            1.0,
            left.0.as_ptr(),
            left_row,
            left_column,
            right.0.as_ptr(),
            right_row,
            right_column,
            1.0,
            sums.as_mut_ptr(),
            pitch as isize,
            1,
        );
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
}

impl Panel {
    /// Returns the strides between lines and between terms.
    fn load(&mut self, factor: &Factor, block: &Block) -> [usize; 2] {
        let (lines, terms) = (block.lines.len(), block.terms.len());
        let fourth = |value: &f64| (value * value) * (value * value);
        self.values.resize(lines * terms, 0.0);
        if factor(block, &mut self.values) == Order::LineByLine {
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

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::tensor::Fill;

    fn multiply(a: &HostTensor, b: &HostTensor, share: f64) -> Vec<Option<Expected>> {
        let (m, k, n) = (a.desc.shape[0], a.desc.shape[1], b.desc.shape[1]);
        let columns = b.desc.permuted(&[1, 0]);
        let product = Product {
            batches: 1,
            sizes: [m, n, k],
            left: &factor(a, &a.desc),
            right: &factor(b, &columns),
            rounding: Rounding::new(Compute::F32, DType::F32, DType::F32),
        };
        let result = Mutex::new(vec![None; m * n]);
        product.compute(share, |tile| {
            let mut result = result.lock().unwrap();
            for (row, sums) in tile.rows.zip(tile.sums.chunks(tile.columns.len())) {
                for (column, sum) in tile.columns.clone().zip(sums) {
                    result[row * n + column] = Some(*sum);
                }
            }
        });
        result.into_inner().unwrap()
    }

    fn matrix(fill: Fill, shape: [usize; 2], seed: u64) -> HostTensor {
        fill.generate(TensorDesc::packed(DType::F32, &shape), seed)
    }

    #[test]
    fn tiles_add_up_to_the_plain_triple_loop() {
        let integers = Fill::Integers([-9, 9]);
        let (a, b) = (matrix(integers, [3, 300], 1), matrix(integers, [300, 259], 2));
        let (left, right) = (a.values(), b.values());
        for (position, sum) in multiply(&a, &b, 1.0).into_iter().enumerate() {
            let term = |i: usize| left[position / 259 * 300 + i] * right[i * 259 + position % 259];
            assert_eq!(sum.unwrap().value, (0..300).map(term).sum::<f64>());
        }
    }

    #[test]
    fn the_noise_covers_a_serial_f32_sum_even_of_equal_terms() {
        for fill in [
            Fill::Uniform([-1.0, 1.0]),
            Fill::Uniform([0.0, 0.9]),
            Fill::Constant(0.1),
            Fill::Constant(0.7),
        ] {
            let (a, b) = (matrix(fill, [1, 65536], 1), matrix(fill, [65536, 1], 2));
            let serial: f32 = a.values().iter().zip(b.values()).map(|(a, b)| (a * b) as f32).sum();
            let expected = multiply(&a, &b, 1.0)[0].unwrap();
            assert!((f64::from(serial) - expected.value).abs() < expected.noise, "{fill:?}");
        }
    }

    #[test]
    fn the_noise_covers_a_run_of_equal_terms_beside_zeros() {
        let b = matrix(Fill::Constant(1.0), [8192, 1], 0);
        for (run, term) in
            [512, 2048].into_iter().flat_map(|run| (1..40).map(move |i| (run, 0.37 * i as f32)))
        {
            let terms: Vec<f64> =
                (0..8192).map(|i| if i < run { term.into() } else { 0.0 }).collect();
            let a = HostTensor::from_values(TensorDesc::packed(DType::F32, &[1, 8192]), &terms);
            let serial: f32 = std::iter::repeat_n(term, run).sum();
            let expected = multiply(&a, &b, 1.0)[0].unwrap();
            assert!((f64::from(serial) - expected.value).abs() < expected.noise, "{run} of {term}");
        }
    }

    #[test]
    fn a_sample_keeps_every_edge() {
        let size = 4 * TILE + 1;
        let one = Fill::Constant(1.0);
        let sums = multiply(&matrix(one, [size, 1], 1), &matrix(one, [1, size], 2), 0.2);
        let last = size - 1;
        let edges = (0..size).flat_map(|i| [i, last * size + i, i * size, i * size + last]);
        assert!(edges.into_iter().all(|position| sums[position].is_some()));
        assert!(sums.iter().any(Option::is_none));
    }
}
