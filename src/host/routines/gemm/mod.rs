//! The matrix product. Each thread takes a tile of the output through all of k, widening pieces of
//! narrow inputs as it goes, and applies the epilogue while the tile is still in its cache.

pub mod tile_shape;

use std::ops::Range;

use super::epilogue::{self, Epilogue};
use crate::host::blocks::{
    Block, Matrix, MatrixMut, Real, Scaled, Source, Spare, Tiles, Tiling, View, multiply,
};
use crate::host::{Buffers, Result, Routine, Threads};
use crate::primitive::{Compute, Gemm, Operand, ScaledFactors};
use crate::tensor::DType;

/// How much of k is widened at a time.
const WIDENED_DEPTH: usize = 256;

/// Quantised factors, which take the place of a product's own.
#[derive(Clone, Copy)]
pub struct Quantised<'a> {
    pub factors: &'a ScaledFactors,
    /// The matrix, the row and the column of theirs at which the product starts.
    pub origin: [usize; 3],
}

pub fn prepare(gemm: &Gemm, threads: &Threads) -> Result<Routine> {
    prepare_quantised(gemm, None, threads)
}

pub fn prepare_quantised(
    gemm: &Gemm,
    quantised: Option<Quantised>,
    threads: &Threads,
) -> Result<Routine> {
    let any_f64 =
        [&gemm.a, &gemm.b, &gemm.out].iter().any(|operand| operand.desc.dtype == DType::F64);
    // f64 holds every sum of integers that an i32 can, and far more, exactly.
    if any_f64 || matches!(gemm.compute, Compute::F64 | Compute::I32) {
        routine::<f64>(gemm, quantised, threads)
    } else {
        routine::<f32>(gemm, quantised, threads)
    }
}

struct Scratch<T> {
    a: Spare<T>,
    b: Spare<T>,
    sums: Spare<T>,
    strip: Spare<T>,
}

fn routine<T: Real>(
    gemm: &Gemm,
    quantised: Option<Quantised>,
    threads: &Threads,
) -> Result<Routine> {
    let scaled = quantised.map(|it| (it.factors.each_ref().map(Scaled::<T>::new), it.origin));
    let [m, n, k] = gemm.sizes();
    let batches = gemm.batch_shape().iter().product::<usize>();
    let a = Factor::new(&gemm.a);
    let b = Factor::new(&gemm.b);
    let out = View::split_at(&gemm.out, gemm.out.desc.rank() - 1);
    let is_one_matrix = |view: &View| view.as_matrix(&Block::new(0..batches * m, 0..1)).is_some();
    // Batches that share b are one tall product.
    let tall = scaled.is_none()
        && b.is_shared
        && !a.is_transposed
        && is_one_matrix(&a.view)
        && is_one_matrix(&out);
    let (groups, rows) = if tall { (1, batches * m) } else { (batches, m) };

    let each_product = (rows * n) as f64 * (k + 8) as f64 / 40.0 + ((rows + n) * k) as f64 / 5.0;
    let nanoseconds = groups as f64 * (each_product + 100.0);
    let tile = tile_shape::choose(groups, [rows, n], threads.worth(nanoseconds));
    let tiling = Tiling::in_groups(rows, out, tile)?;

    let [widen_a, widen_b] =
        [&a, &b].map(|factor| factor.view.dtype != T::DTYPE || scaled.is_some());
    let [height, width] = tiling.tile();
    // A single row uses each element of b once, so that had better come from a near cache.
    let widened_depth =
        if rows == 1 && !b.is_transposed { WIDENED_DEPTH * 128 / width } else { WIDENED_DEPTH };
    let depth = if widen_a || widen_b { widened_depth.min(k) } else { k }.max(1);
    let epilogue = Epilogue::<T>::of_gemm(gemm);
    let in_place = epilogue.only_scales() && gemm.out.desc.dtype == T::DTYPE;
    let spare = |needed: bool, len: usize| Spare::new(if needed { len } else { 0 });
    let mut team = threads.team(tiling.count(), nanoseconds, || Scratch {
        a: spare(widen_a, height * depth),
        b: spare(widen_b, depth * width),
        sums: spare(!in_place, height * width),
        strip: spare(!in_place, (height * width).min(epilogue::STRIP.max(width))),
    });

    Ok(Routine::new(gemm.out.buffer, move |mut buffers| {
        let tiles = Tiles::new(&tiling, &mut buffers);
        team.run(|index, scratch| {
            let mut tile = tiles.take(index);
            let block = tile.block();
            let group = block.rows.start / rows;
            let top = block.rows.start % rows;
            let mut product = |sums: &mut MatrixMut<T>, scale| {
                for start in (0..k.max(1)).step_by(depth) {
                    let inner = start..k.min(start + depth);
                    if let Some(([a, b], [matrix, row, column])) = &scaled {
                        let rows = row + top..row + top + block.rows.len();
                        let columns = column + block.columns.start..column + block.columns.end;
                        let matrix = matrix + group;
                        let a =
                            a.piece(&buffers.inputs, matrix, [rows, inner.clone()], &mut scratch.a);
                        let b = b.piece(&buffers.inputs, matrix, [columns, inner], &mut scratch.b);
                        multiply(sums, a, b.transposed(), scale, start > 0);
                        continue;
                    }
                    let rows = top..top + block.rows.len();
                    let a = a.piece(&buffers, group, rows, inner.clone(), &mut scratch.a);
                    let b = b.piece(&buffers, group, inner, block.columns.clone(), &mut scratch.b);
                    multiply(sums, a, b, scale, start > 0);
                }
            };
            if in_place {
                let out = &mut tile.matrix().expect("a tile lies in one matrix");
                return product(out, epilogue.alpha);
            }
            product(&mut MatrixMut::dense(&mut scratch.sums, block.shape()), T::ONE);
            epilogue.finish(&buffers, &mut scratch.sums, &mut scratch.strip, &mut tile);
        });
    }))
}

/// A batch of matrices, one below another, each seen the way that it lies in memory.
struct Factor {
    view: View,
    is_transposed: bool,
    /// Whether all the matrices are the same one.
    is_shared: bool,
    rows_in_matrix: usize,
}

impl Factor {
    fn new(operand: &Operand) -> Self {
        let desc = &operand.desc;
        let last = operand.desc.rank() - 1;
        let is_transposed =
            desc.shape[last - 1] > 1 && desc.strides[last - 1] == 1 && desc.strides[last] > 1;
        let (row_axis, column_axis) =
            if is_transposed { (last, last - 1) } else { (last - 1, last) };
        let row_axes: Vec<usize> = (0..last - 1).chain([row_axis]).collect();
        Self {
            view: View::new(operand, &row_axes, &[column_axis]),
            is_transposed,
            is_shared: (0..last - 1).all(|axis| desc.shape[axis] == 1 || desc.strides[axis] == 0),
            rows_in_matrix: desc.shape[row_axis],
        }
    }

    fn piece<'a, T: Real>(
        &'a self,
        buffers: &Buffers<'a>,
        matrix: usize,
        rows: Range<usize>,
        columns: Range<usize>,
        spare: &'a mut [T],
    ) -> Matrix<'a, T> {
        let (rows, columns) = if self.is_transposed { (columns, rows) } else { (rows, columns) };
        let top = matrix * self.rows_in_matrix;
        let block = Block::new(top + rows.start..top + rows.end, columns);
        let piece = Source::new(&self.view, buffers).matrix(&block, spare);
        if self.is_transposed { piece.transposed() } else { piece }
    }
}
