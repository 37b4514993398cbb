//! Any tensor seen as rows and columns, and the walk over a block of it in runs.

use std::cmp::Reverse;
use std::ops::Range;

use crate::primitive::Operand;
use crate::tensor::{DType, TensorDesc};

/// Some of a tensor's axes count the rows and the others the columns, each in row-major order. So
/// views with the same split agree on positions, whatever their strides.
#[derive(Clone, Debug)]
pub struct View {
    pub buffer: usize,
    pub dtype: DType,
    rows: TensorDesc,
    columns: TensorDesc,
}

/// A rectangle of a view. Its dense form holds its rows one after another.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// Evenly spaced elements of a block. All figures count elements.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub len: usize,
    /// Where they lie in the buffer.
    pub offset: usize,
    pub stride: usize,
    /// Where they lie in the block's dense form.
    pub position: usize,
    pub step: usize,
}

impl Block {
    pub fn new(rows: Range<usize>, columns: Range<usize>) -> Self {
        Self { rows, columns }
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.rows.len(), self.columns.len()]
    }

    pub fn elements(&self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// Cuts it into blocks of at most this shape, row by row.
    pub fn parts(&self, [height, width]: [usize; 2]) -> impl Iterator<Item = Self> + use<> {
        let cut = |range: Range<usize>, size: usize| {
            let end = range.end;
            range.step_by(size).map(move |start| start..end.min(start + size))
        };
        let columns = self.columns.clone();
        cut(self.rows.clone(), height).flat_map(move |rows| {
            cut(columns.clone(), width).map(move |columns| Self::new(rows.clone(), columns))
        })
    }
}

impl View {
    pub fn new(operand: &Operand, row_axes: &[usize], column_axes: &[usize]) -> Self {
        let part = |axes| operand.desc.permuted(axes).merged();
        let buffer = operand.buffer;
        let dtype = operand.desc.dtype;
        Self { buffer, dtype, rows: part(row_axes), columns: part(column_axes) }
    }

    /// The axes before `first_column_axis` count the rows.
    pub fn split_at(operand: &Operand, first_column_axis: usize) -> Self {
        let axes: Vec<usize> = (0..operand.desc.rank()).collect();
        Self::new(operand, &axes[..first_column_axis], &axes[first_column_axis..])
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.rows.elements(), self.columns.elements()]
    }

    /// Whether a walk down the columns suits the memory better than one along the rows.
    pub fn is_column_major(&self) -> bool {
        innermost(&self.rows).1 == 1 && innermost(&self.columns).1 > 1 && self.rows.elements() > 1
    }

    /// Whether no two positions share an element, judged by how the strides nest.
    pub fn is_one_to_one(&self) -> bool {
        let mut axes: Vec<(usize, usize)> = [&self.rows, &self.columns]
            .into_iter()
            .flat_map(|desc| desc.strides.iter().copied().zip(desc.shape.iter().copied()))
            .filter(|(_, size)| *size > 1)
            .collect();
        axes.sort_unstable();
        let mut reach = 0;
        axes.into_iter().all(|(stride, size)| {
            let clear = stride > reach;
            reach += stride * (size - 1);
            clear
        })
    }

    /// The offset and the two strides of a block whose rows, and whose columns, are evenly spaced.
    pub fn as_matrix(&self, block: &Block) -> Option<(usize, [usize; 2])> {
        if block.elements() == 0 {
            return Some((0, [block.columns.len(), 1]));
        }
        let rows = stretch(&self.rows, block.rows.clone());
        let columns = stretch(&self.columns, block.columns.clone());
        ([rows.len, columns.len] == block.shape())
            .then_some((rows.offset + columns.offset, [rows.stride, columns.stride]))
    }

    /// The offset of a block that lies in the buffer just as in its dense form.
    pub fn as_dense(&self, block: &Block) -> Option<usize> {
        let (offset, strides) = self.as_matrix(block)?;
        let [height, width] = block.shape();
        ((height == 1 || strides[0] == width) && (width == 1 || strides[1] == 1)).then_some(offset)
    }

    /// Visits each element of a block once, in runs that are contiguous where that can be.
    pub fn for_each_run(&self, block: &Block, mut visit: impl FnMut(Run)) {
        if block.elements() == 0 {
            return;
        }
        if let Some(offset) = self.as_dense(block) {
            return visit(Run { len: block.elements(), offset, stride: 1, position: 0, step: 1 });
        }
        let width = block.columns.len();
        let rows = (&self.rows, &block.rows, width);
        let columns = (&self.columns, &block.columns, 1);
        let downward = block.rows.len() > 1 && (width == 1 || self.is_column_major());
        let (outer, inner) = if downward { (columns, rows) } else { (rows, columns) };
        for lines in stretches(outer) {
            for along in stretches(inner) {
                for line in 0..lines.len {
                    let offset = along.offset + lines.offset + line * lines.stride;
                    let position = along.position + lines.position + line * lines.step;
                    visit(Run { offset, position, ..along });
                }
            }
        }
    }
}

/// These axes of a tensor, ordered from the largest stride to the smallest.
pub fn in_memory_order(desc: &TensorDesc, axes: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut axes: Vec<usize> = axes.into_iter().collect();
    axes.sort_by_key(|&axis| (desc.shape[axis] > 1, Reverse(desc.strides[axis])));
    axes
}

/// Row axes and column axes for work on single elements. The columns are the output's innermost
/// axes, as many as it and all the inputs step through evenly.
pub fn even_columns<'a>(
    out: &'a TensorDesc,
    inputs: impl IntoIterator<Item = &'a TensorDesc>,
) -> (Vec<usize>, Vec<usize>) {
    let mut rows = in_memory_order(out, 0..out.rank());
    let first_even = |desc: &TensorDesc| {
        (0..rows.len()).find(|&first| desc.permuted(&rows[first..]).merged().rank() == 1)
    };
    let first = inputs.into_iter().chain([out]).filter_map(first_even).max();
    let columns = rows.split_off(first.unwrap_or(0));
    (rows, columns)
}

/// The size and the stride of the last axis.
fn innermost(axes: &TensorDesc) -> (usize, usize) {
    (axes.shape[axes.rank() - 1], axes.strides[axes.rank() - 1])
}

/// The longest evenly spaced start of a range of positions.
fn stretch(axes: &TensorDesc, range: Range<usize>) -> Run {
    let (size, stride) = innermost(axes);
    let (offset, len) = match axes.rank() {
        _ if range.is_empty() => (0, 0),
        1 => (range.start * stride, range.len()),
        _ => (axes.offset_of(range.start), range.len().min(size - range.start % size)),
    };
    Run { len, offset, stride, position: 0, step: 1 }
}

/// Covers a range of positions that lie `step` apart in the dense form.
fn stretches(
    (axes, range, step): (&TensorDesc, &Range<usize>, usize),
) -> impl Iterator<Item = Run> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let run =
            Run { position: done * step, step, ..stretch(axes, range.start + done..range.end) };
        done += run.len;
        (run.len > 0).then_some(run)
    })
}
