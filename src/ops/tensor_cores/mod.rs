//! What the kernels for NVIDIA's tensor cores share. They are CUDA C++, behind the portable prelude.

use super::portable::{Builder, File, VECTOR_BYTES, fits_vectors, source};
use crate::kernel::{Arg, Kernel, Limits, TensorMap};
use crate::primitive::Operand;
use crate::tensor::{DType, TensorDesc};

/// Tiles in shared memory, and `mma`.
pub const WARPS: File = source!("warps.cuh");
/// `Ring`, `fetch_panel`, `wgmma` and `store_rows`. It follows [`WARPS`].
pub const HOPPER: File = source!("hopper.cuh");

/// The width of a panel of a tile.
pub const ROW_BYTES: usize = 128;
/// A pipelined kernel's barriers, and the staging of its results.
const PIPELINE_BYTES: usize = 256 + 8 * 16 * ROW_BYTES;
/// The kernels count in i32, and round sizes up to whole tiles.
const MOST_SIZE: usize = 1 << 30;

pub fn is_half(dtype: DType) -> bool {
    matches!(dtype, DType::F16 | DType::Bf16)
}

/// Whether tiles of it can be copied in pieces of 16 bytes along this axis.
pub fn is_copyable(view: &TensorDesc, axis: usize) -> bool {
    fits_vectors(view, axis, 8 * VECTOR_BYTES / view.dtype.bits())
        && view.shape.iter().all(|size| (1..MOST_SIZE).contains(size))
}

/// How many blocks with so many bytes of tiles fit one processor.
pub fn resident_blocks(tile_bytes: usize, limits: &Limits) -> usize {
    // The driver keeps 1 KiB for each block, which the limit leaves out once.
    (limits.most_shared_bytes + 1024) / (tile_bytes + 1024)
}

/// The bytes that a pipelined kernel has for its tiles.
pub fn room_in_pipeline(limits: &Limits) -> usize {
    limits.most_shared_bytes - PIPELINE_BYTES
}

impl Builder {
    /// Chooses what `mma` and `wgmma` multiply.
    pub fn multiplying(self, a: DType, b: DType) -> Self {
        let [left, right] = [a, b].map(|dtype| dtype.name().trim_start_matches("f8"));
        self.element("FACTOR", a)
            .flag("HAS_8_BITS", a.is_f8())
            .define("MMA_TYPES", format_args!("\".{left}.{right}\""))
    }

    /// A `MAP` for panels with so many rows. The operand has four axes, and the last is copyable.
    pub fn panels_of(self, operand: &Operand, rows: usize) -> Self {
        let mut desc = operand.desc.clone();
        let size = desc.dtype.size();
        for axis in (0..3).filter(|&axis| operand.desc.shape[axis] == 1) {
            desc.strides[axis] = VECTOR_BYTES / size;
        }
        let tile = vec![1, 1, rows, ROW_BYTES / size];
        let map = TensorMap { buffer: operand.buffer, desc, tile, swizzle: ROW_BYTES };
        self.arg(Arg::TensorMap(Box::new(map)))
    }

    /// Blocks that have so many bytes at `tile_memory()`.
    pub fn blocks_with_tiles(self, count: usize, warps: usize, tile_bytes: usize) -> Kernel {
        let kernel = self.blocks(count, 32 * warps);
        Kernel { grid: [count, 1, 1], shared_bytes: tile_bytes, ..kernel }
    }

    /// Blocks with one group of warps that fetches and two that multiply.
    pub fn pipelines(self, count: usize, tile_bytes: usize) -> Kernel {
        self.define("RESIDENT_BLOCKS", 1).blocks_with_tiles(count, 12, tile_bytes + PIPELINE_BYTES)
    }
}
