//! Lets threads write disjoint tiles of one output, however the tiles interleave in memory.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering};

use super::source::STAGED;
use super::{Block, MatrixMut, Number, Run, View};
use crate::host::{Buffers, Result};

/// How an output is cut. Tiles are numbered row by row.
pub struct Tiling {
    view: View,
    tile: [usize; 2],
    group_rows: usize,
    /// The groups, then the tiles down and across each.
    counts: [usize; 3],
}

impl Tiling {
    pub fn new(view: View, tile: [usize; 2]) -> Result<Self> {
        Self::in_groups(view.shape()[0], view, tile)
    }

    /// No tile spans two groups of this many rows: two matrices of a batch, say.
    pub fn in_groups(group_rows: usize, view: View, tile: [usize; 2]) -> Result<Self> {
        let [rows, columns] = view.shape();
        let group_rows = group_rows.max(1);
        assert!(rows.is_multiple_of(group_rows), "the groups are all of one size");
        if rows * columns > 0 && !view.is_one_to_one() {
            return Err("the output's strides make elements overlap".into());
        }
        let tile = [tile[0].min(group_rows).max(1), tile[1].min(columns).max(1)];
        let counts = [rows / group_rows, group_rows.div_ceil(tile[0]), columns.div_ceil(tile[1])];
        Ok(Self { view, tile, group_rows, counts })
    }

    pub fn count(&self) -> usize {
        self.counts.iter().product()
    }

    /// The shape of a tile that no edge cuts short.
    pub fn tile(&self) -> [usize; 2] {
        self.tile
    }

    pub fn block(&self, index: usize) -> Block {
        let [height, width] = self.tile;
        let [_, down, across] = self.counts;
        let group_start = index / across / down * self.group_rows;
        let top = group_start + index / across % down * height;
        let left = index % across * width;
        let bottom = (top + height).min(group_start + self.group_rows);
        Block::new(top..bottom, left..(left + width).min(self.view.shape()[1]))
    }
}

/// An output during one launch.
pub struct Tiles<'a> {
    tiling: &'a Tiling,
    start: *mut u8,
    len: usize,
    taken: Vec<AtomicBool>,
    buffer: PhantomData<&'a mut [u8]>,
}

// SAFETY: the buffer is borrowed exclusively, each tile is handed out once, and the view is one to
// one. So no two threads reach the same byte.
unsafe impl Sync for Tiles<'_> {}

impl<'a> Tiles<'a> {
    pub fn new<'b: 'a>(tiling: &'a Tiling, buffers: &mut Buffers<'b>) -> Self {
        let bytes = buffers.output(tiling.view.buffer);
        let taken = (0..tiling.count()).map(|_| AtomicBool::new(false)).collect();
        Self { tiling, start: bytes.as_mut_ptr(), len: bytes.len(), taken, buffer: PhantomData }
    }

    pub fn take(&self, index: usize) -> Tile<'_> {
        assert!(!self.taken[index].swap(true, Ordering::Relaxed), "a tile is taken only once");
        Tile { tiles: self, block: self.tiling.block(index) }
    }
}

/// The sole right to write a block. The methods take that block or any part of it.
pub struct Tile<'a> {
    tiles: &'a Tiles<'a>,
    block: Block,
}

impl<'a> Tile<'a> {
    pub fn block(&self) -> Block {
        self.block.clone()
    }

    /// Has `produce` write the part's dense form: in the output if it lies there so, and else in
    /// `spare`, which is then stored.
    pub fn fill<T: Number>(
        &mut self,
        part: &Block,
        spare: &mut [T],
        produce: impl FnOnce(&mut [T]),
    ) {
        let view = self.view_of(part);
        match (view.dtype == T::DTYPE).then(|| view.as_dense(part)).flatten() {
            Some(offset) => produce(bytemuck::cast_slice_mut(self.bytes(offset, part.elements()))),
            None => {
                produce(&mut spare[..part.elements()]);
                self.store(part, spare);
            }
        }
    }

    /// Converts and writes the part's dense form.
    pub fn store<T: Number>(&mut self, part: &Block, values: &[T]) {
        let dtype = self.view_of(part).dtype;
        self.write_runs(part, |run, bytes| {
            if run.step == 1 {
                return T::encode(dtype, &values[run.position..][..run.len], bytes);
            }
            let mut staged = [T::default(); STAGED];
            for (piece, bytes) in bytes.chunks_mut(STAGED * dtype.size()).enumerate() {
                let staged = &mut staged[..STAGED.min(run.len - piece * STAGED)];
                for (index, value) in (piece * STAGED..).zip(staged.iter_mut()) {
                    *value = values[run.position + index * run.step];
                }
                T::encode(dtype, staged, bytes);
            }
        });
    }

    /// Gives `write` each contiguous run of the part, with its bytes.
    pub fn write_runs(&mut self, part: &Block, mut write: impl FnMut(Run, &mut [u8])) {
        self.view_of(part).for_each_run(part, |run| {
            if run.stride == 1 {
                return write(run, self.bytes(run.offset, run.len));
            }
            for index in 0..run.len {
                let offset = run.offset + index * run.stride;
                let position = run.position + index * run.step;
                write(Run { len: 1, offset, stride: 1, position, step: 1 }, self.bytes(offset, 1));
            }
        });
    }

    /// The whole tile as a product's result, if its type and strides allow that.
    pub fn matrix<T: Number>(&mut self) -> Option<MatrixMut<'_, T>> {
        let view = &self.tiles.tiling.view;
        let shape = self.block.shape();
        let (offset, strides) = view.as_matrix(&self.block).filter(|_| view.dtype == T::DTYPE)?;
        let last = offset + (shape[0] - 1) * strides[0] + (shape[1] - 1) * strides[1];
        let start = self.tiles.start.cast::<T>().wrapping_add(offset);
        assert!(start.is_aligned() && last < self.tiles.len / size_of::<T>());
        // SAFETY: these are this tile's elements, they lie in the buffer, and the tile stays borrowed.
        Some(unsafe { MatrixMut::from_raw(start, shape, strides) })
    }

    fn view_of(&self, part: &Block) -> &'a View {
        let Block { rows, columns } = &self.block;
        let inside = [(rows, &part.rows), (columns, &part.columns)]
            .iter()
            .all(|(whole, part)| whole.start <= part.start && part.end <= whole.end);
        assert!(inside, "a part lies within its tile");
        &self.tiles.tiling.view
    }

    /// Its callers pass only runs of a part that `view_of` has accepted.
    fn bytes(&mut self, offset: usize, count: usize) -> &mut [u8] {
        let size = self.tiles.tiling.view.dtype.size();
        assert!((offset + count) * size <= self.tiles.len, "a view lies within its buffer");
        // SAFETY: the run lies in the buffer and belongs to this tile, which stays borrowed.
        unsafe { std::slice::from_raw_parts_mut(self.tiles.start.add(offset * size), count * size) }
    }
}
