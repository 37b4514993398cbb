//! Fits attention on tensor cores to a problem.

use super::kernel::{COMMON, join, key_heads, rows, with_common, with_tensors};
use crate::kernel::{Arg, Family, Kernel, Kernels, Limits};
use crate::ops::portable::{Builder, File, source};
use crate::ops::tensor_cores::{
    HOPPER, WARPS, is_copyable, is_half, resident_blocks, room_in_pipeline,
};
use crate::primitive::{Attention, Operand};
use crate::tensor::DType;

/// The bytes of keys and values that may be in use at once, and so stay in the L2 cache.
const CACHED_BYTES: usize = 16 << 20;

#[derive(Clone, Copy)]
struct Tiling {
    /// Those of a stage.
    keys: usize,
    stages: usize,
    /// How many share out the rows, the keys and the values' columns.
    warps: [usize; 3],
}

/// `None` where the device or the problem leaves it to the portable kernels.
pub fn kernels(problem: &Attention, limits: &Limits) -> Option<Kernels> {
    let Attention { q, k, v, out, extras, .. } = problem;
    let dtype = q.desc.dtype;
    let suits = |it: &Operand| it.desc.dtype == dtype && is_copyable(&it.desc, 3);
    if limits.family == Family::Other
        || !is_half(dtype)
        || ![q, k, v, out].into_iter().all(suits)
        || rows(problem).saturating_mul(key_heads(problem)) >= 1 << 30
    {
        return None;
    }
    let is_mappable = |it: &Operand| {
        let mut axes = it.desc.shape.iter().zip(&it.desc.strides);
        axes.all(|(&size, &stride)| size == 1 || stride > 0) && it.desc.shape[3] <= 256
    };
    let is_dense = extras.kv_offsets.is_none()
        && [&extras.mask, &extras.scale_k].into_iter().all(Option::is_none);
    if limits.family == Family::Hopper
        && problem.queries() >= 64
        && is_dense
        && [q, k, v].into_iter().all(is_mappable)
    {
        return Some(pipelined(problem, limits).into());
    }
    by_warps(problem, tiling(problem, limits)?, limits)
}

/// The sizes of a key and of a value, in whole panels.
fn padded_sizes(problem: &Attention) -> [usize; 2] {
    [&problem.k, &problem.v].map(|operand| operand.desc.shape[3].next_multiple_of(64))
}

fn builder(entry: &'static str, files: &[File], problem: &Attention) -> Builder {
    let [size, value_size] = padded_sizes(problem);
    let dtype = problem.q.desc.dtype;
    let files = [&[COMMON, WARPS, source!("weights.cuh")], files].concat();
    let builder = Builder::new(entry, &files, DType::F32)
        .multiplying(dtype, dtype)
        .define("SIZE", size)
        .define("VALUE_SIZE", value_size);
    with_common(builder, problem)
}

fn pipelined(problem: &Attention, limits: &Limits) -> Kernel {
    let Attention { q, k, v, out, .. } = problem;
    let [size, value_size] = padded_sizes(problem);
    let keys = if size.max(value_size) > 128 { 64 } else { 128 };
    let query_bytes = 2 * 128 * size;
    let slot_bytes = 2 * keys * size.max(value_size);
    let slots = ((room_in_pipeline(limits) - query_bytes) / slot_bytes).min(4);
    let cached_heads = CACHED_BYTES / (2 * problem.keys() * (size + value_size));
    let builder = builder("attend_pipelined", &[HOPPER, source!("pipelined.cu")], problem)
        .define("KEYS", keys)
        .define("SLOTS", slots)
        .panels_of(q, 128)
        .panels_of(k, keys)
        .panels_of(v, keys);
    let tiles = key_heads(problem) * problem.group() * problem.queries().div_ceil(128);
    with_tensors(builder, &[out])
        .size(cached_heads.max(1) * problem.group())
        .pipelines(tiles, query_bytes + slots * slot_bytes)
}

/// As in MLA, where a value is the start of its key.
fn values_are_keys(problem: &Attention) -> bool {
    let Attention { k, v, .. } = problem;
    k.buffer == v.buffer && k.desc.strides == v.desc.strides
}

fn tile_bytes(problem: &Attention, Tiling { keys, stages, warps }: Tiling) -> usize {
    let [size, value_size] = padded_sizes(problem);
    let key_bytes = 2 * if values_are_keys(problem) { size } else { size + value_size };
    let total_bytes = warps[1] * 16 * warps[0] * (value_size + 8) * size_of::<f32>();
    (16 * warps[0] * 2 * size + stages * keys * key_bytes).max(total_bytes)
}

/// The first that fits the shared memory.
fn tiling(problem: &Attention, limits: &Limits) -> Option<Tiling> {
    let [size, value_size] = padded_sizes(problem);
    // A thread holds 128 totals at most.
    let across = [1, 2].into_iter().find(|across| value_size <= 256 * across)?;
    let down = rows(problem).div_ceil(16).next_power_of_two().min(4);
    let keys = if size > 128 { 32 } else { 64 };
    let choices = [[down, keys, 3], [down, 32, 2], [1, 32, 2]].map(|[down, keys, stages]| {
        let along = (4 / (down * across)).clamp(1, keys / 16);
        Tiling { keys, stages, warps: [down, along, across] }
    });
    choices.into_iter().find(|&tiling| resident_blocks(tile_bytes(problem, tiling), limits) > 0)
}

/// The fewest keys for each block that leave no more blocks than there is `room` for. Where whole
/// sequences are too many already, only the longest are cut.
fn part_keys(problem: &Attention, tiling: Tiling, room: usize) -> usize {
    let sequences: Vec<_> = (0..problem.sequences()).map(|index| problem.sequence(index)).collect();
    let tiles = |queries: usize| {
        problem.k.desc.shape[1] * (queries * problem.group()).div_ceil(16 * tiling.warps[0])
    };
    let blocks = |keys: usize| -> usize {
        sequences.iter().map(|it| tiles(it.queries) * it.keys.div_ceil(keys)).sum()
    };
    let longest = problem.keys().max(1);
    let lengths: Vec<usize> = (2..longest.div_ceil(tiling.keys)).map(|n| n * tiling.keys).collect();
    let room = room.max(blocks(longest) * 5 / 4);
    let first = lengths.partition_point(|&keys| blocks(keys) > room);
    lengths.get(first).copied().unwrap_or(longest)
}

fn by_warps(problem: &Attention, tiling: Tiling, limits: &Limits) -> Option<Kernels> {
    let Attention { q, k, v, out, extras, .. } = problem;
    let Tiling { keys, stages, warps } = tiling;
    let bytes = tile_bytes(problem, tiling);
    let down = rows(problem).div_ceil(16 * warps[0]);
    let part_keys = match down {
        ..=4 => part_keys(problem, tiling, limits.processors),
        _ => problem.keys().max(1),
    };
    let parts = problem.keys().div_ceil(part_keys).max(1);
    let partials = extras.lse.as_ref().unwrap_or(out).buffer + 1;
    let builder = builder("attend_by_warps", &[source!("by_warps.cu")], problem)
        .define("KEYS", keys)
        .define("STAGES", stages)
        .define("WARPS_DOWN", warps[0])
        .define("WARPS_ALONG", warps[1])
        .define("WARPS_ACROSS", warps[2])
        .define("RESIDENT_BLOCKS", 1)
        .define("PAGE_SIZE", extras.page_table.as_ref().map_or(1, |_| k.desc.shape[2]))
        .flag("VALUES_ARE_KEYS", values_are_keys(problem))
        .flag("IN_PARTS", parts > 1);
    let blocks = Some(key_heads(problem) * down * parts).filter(|&blocks| blocks < 1 << 31)?;
    let kernel = with_tensors(builder, &[q, k, v, out])
        .arg(Arg::Buffer(if parts > 1 { partials } else { 0 }))
        .size(parts)
        .size(part_keys)
        .blocks_with_tiles(blocks, warps.iter().product(), bytes);
    Some(if parts > 1 { join(problem, kernel, part_keys, limits) } else { kernel.into() })
}
