//! Copies between two views, bit for bit. Where their innermost axes differ, it transposes blocks.

use bytemuck::Pod;

use crate::host::blocks::{
    Block, Source, Spare, Tile, Tiles, Tiling, View, even_columns, in_memory_order, vectorised,
};
use crate::host::{Body, Buffers, Result, Routine, Threads};
use crate::primitive::{Operand, Piece, StridedCopy};

const TILE_BYTES: usize = 128 << 10;
/// Two blocks of this size stay in the first cache.
const BLOCK_BYTES: usize = 8 << 10;
/// The columns that are transposed together: a power of two.
const STRIP: usize = 32;
const FEW_ROWS: usize = 8;

pub fn prepare(copy: &StridedCopy, threads: &Threads) -> Result<Routine> {
    Ok(Routine::new(copy.to.buffer, body(copy, threads)?))
}

pub fn prepare_pieces(pieces: &[Piece], threads: &Threads) -> Result<Routine> {
    // Each piece sees two buffers of its own, which start where its views do.
    let alone = |piece: &Piece| {
        let from = Operand { buffer: 0, desc: piece.copy.from.desc.clone() };
        let to = Operand { buffer: 1, desc: piece.copy.to.desc.clone() };
        Ok((piece.clone(), body(&StridedCopy { from, to }, threads)?))
    };
    let mut bodies = pieces.iter().map(alone).collect::<Result<Vec<_>>>()?;
    let first_output = pieces.iter().map(|piece| piece.copy.to.buffer).min().unwrap_or(0);
    Ok(Routine::new(first_output, move |mut buffers| {
        for (Piece { copy, from_start, to_start }, body) in &mut bodies {
            let size = copy.to.desc.dtype.size();
            let from = &buffers.input(copy.from.buffer)[*from_start * size..];
            let to = &mut buffers.outputs[copy.to.buffer - first_output][*to_start * size..];
            body(Buffers { inputs: vec![from], outputs: vec![to] });
        }
    }))
}

fn body(copy: &StridedCopy, threads: &Threads) -> Result<Body> {
    match copy.to.desc.dtype.size() {
        1 => routine::<u8>(copy, threads),
        2 => routine::<u16>(copy, threads),
        4 => routine::<u32>(copy, threads),
        _ => routine::<u64>(copy, threads),
    }
}

fn routine<E: Pod + Send + Sync>(copy: &StridedCopy, threads: &Threads) -> Result<Body> {
    let (row_axes, column_axes) = split_axes(copy);
    let [from, to] =
        [&copy.from, &copy.to].map(|operand| View::new(operand, &row_axes, &column_axes));
    let transposing = from.is_column_major();
    let [rows, columns] = to.shape();
    let elements = TILE_BYTES / size_of::<E>();
    let least_height = if transposing { rows.min(512 / size_of::<E>()) } else { 1 };
    let width = columns.clamp(1, elements / least_height / STRIP * STRIP);
    let tiling = Tiling::new(to, [elements / width, width])?;

    let each = if transposing { 0.15 } else { 0.05 };
    let nanoseconds = each * (rows * columns * size_of::<E>()) as f64;
    let spare = || Spare::<E>::new(BLOCK_BYTES / size_of::<E>());
    let mut team = threads.team(tiling.count(), nanoseconds, || [spare(), spare()]);
    Ok(Box::new(move |mut buffers| {
        let from = Source::new(&from, &buffers);
        let tiles = Tiles::new(&tiling, &mut buffers);
        team.run(|index, spare| match transposing {
            true => transpose(from, tiles.take(index), spare),
            false => copy_rows(from, tiles.take(index), &mut spare[0]),
        });
    }))
}

/// The columns are the target's innermost axes, and the rows end with the source's if that differs.
fn split_axes(copy: &StridedCopy) -> (Vec<usize>, Vec<usize>) {
    let from = &copy.from.desc;
    let to = &copy.to.desc;
    let (mut rows, columns) = even_columns(to, [from]);
    if columns.last().is_some_and(|&axis| from.strides[axis] > 1) {
        rows = in_memory_order(from, rows);
    }
    (rows, columns)
}

fn copy_rows<E: Pod>(from: Source, mut tile: Tile, spare: &mut [E]) {
    let block = tile.block();
    let width = block.columns.len();
    // Short rows go through the cache together; each long one goes straight to its place.
    let short = width * size_of::<E>() < BLOCK_BYTES / 4;
    for part in block.parts([if short { spare.len() / width } else { 1 }, width]) {
        match from.view.as_matrix(&part).filter(|_| !short) {
            Some((first, [_, stride])) => tile.write_runs(&part, |run, bytes| {
                from.gather(first + run.position * stride, stride, bytes);
            }),
            None => copy_through(spare, from, &mut tile, &part),
        }
    }
}

/// Copies any part that fits in `spare`.
fn copy_through<E: Pod>(spare: &mut [E], from: Source, tile: &mut Tile, part: &Block) {
    let elements = from.elements::<E>();
    from.view.for_each_run(part, |run| {
        if (run.stride, run.step) == (1, 1) {
            return spare[run.position..][..run.len]
                .copy_from_slice(&elements[run.offset..][..run.len]);
        }
        for index in 0..run.len {
            spare[run.position + index * run.step] = elements[run.offset + index * run.stride];
        }
    });
    store(tile, part, spare);
}

fn transpose<E: Pod>(from: Source, mut tile: Tile, [spare, other]: &mut [Spare<E>; 2]) {
    let block = tile.block();
    let elements = from.elements::<E>();
    // A few rows, such as an image's colours, are copied one by one in wide parts.
    let few = block.rows.len() < FEW_ROWS;
    let width = block.columns.len().min(if few { spare.len() / FEW_ROWS } else { STRIP });
    for part in block.parts([spare.len() / width, width]) {
        let [height, width] = part.shape();
        let Some((first, [1, stride])) =
            from.view.as_matrix(&part).filter(|_| width == STRIP && !few)
        else {
            copy_through(spare, from, &mut tile, &part);
            continue;
        };
        for (index, column) in spare.chunks_mut(height).take(width).enumerate() {
            column.copy_from_slice(&elements[first + index * stride..][..height]);
        }
        // Each interleaving of the two halves moves one bit of the column to the low end of the index.
        for _ in 0..STRIP.ilog2() {
            interleave(&spare[..part.elements()], other);
            std::mem::swap(spare, other);
        }
        store(&mut tile, &part, spare);
    }
}

fn interleave<E: Pod>(from: &[E], to: &mut [E]) {
    let (first, second) = from.split_at(from.len() / 2);
    vectorised(
        #[inline(always)]
        || {
            for ((pair, first), second) in to.as_chunks_mut().0.iter_mut().zip(first).zip(second) {
                *pair = [*first, *second];
            }
        },
    );
}

fn store<E: Pod>(tile: &mut Tile, part: &Block, dense: &[E]) {
    tile.write_runs(part, |run, bytes| {
        let to: &mut [E] = bytemuck::cast_slice_mut(bytes);
        if run.step == 1 {
            return to.copy_from_slice(&dense[run.position..][..run.len]);
        }
        for (index, element) in to.iter_mut().enumerate() {
            *element = dense[run.position + index * run.step];
        }
    });
}
