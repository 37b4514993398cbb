//! The portable kernels: a tiled one and, for the few queries of decoding, one that splits the keys.

use crate::kernel::{Arg, Kernel, Kernels, Limits};
use crate::ops::portable::{
    Builder, File, REDUCTIONS, VECTOR_BYTES, fits_vectors, source, threads,
};
use crate::primitive::{Attention, AttentionExtras, Causal, Operand};
use crate::tensor::DType;

pub const COMMON: File = source!("attention.h");
/// Up to this many rows for a head of keys, reading the keys takes longer than the arithmetic.
const FEW_ROWS: usize = 16;
/// The keys that one block takes in decoding.
const PART: usize = 256;

pub fn kernels(problem: &Attention, limits: &Limits) -> Kernels {
    super::tensor_cores::kernels(problem, limits).unwrap_or_else(|| portable(problem, limits))
}

fn portable(problem: &Attention, limits: &Limits) -> Kernels {
    let size = problem.q.desc.shape[3];
    let value_size = problem.v.desc.shape[3];
    let widest = VECTOR_BYTES / problem.q.desc.dtype.size();
    let vector = vector(&[&problem.k, &problem.v], widest);
    let threads = threads(limits).min(128);
    // MLA decodes with many heads of long keys, which take 37 KiB of shared memory.
    let is_decoding_pages = problem.extras.page_table.is_some() && problem.queries() == 1;
    let longest = if is_decoding_pages && is_roomy(problem, limits) { 1024 } else { 512 };
    if (rows(problem) <= FEW_ROWS || is_decoding_pages)
        && size <= longest
        && value_size <= threads * vector
    {
        in_parts(problem, vector, threads, limits)
    } else {
        tiled(problem, limits)
    }
}

fn is_roomy(problem: &Attention, limits: &Limits) -> bool {
    problem.q.desc.dtype != DType::F64 && limits.shared_bytes >= 40 << 10
}

fn tiled(problem: &Attention, limits: &Limits) -> Kernels {
    let Attention { q, k, v, out, .. } = problem;
    // The larger tiles take 40 KiB of shared memory.
    let (own_rows, depth) = if is_roomy(problem, limits) { (4, 32) } else { (1, 16) };
    let threads = threads(limits);
    let columns = if v.desc.shape[3] > 64 { 128 } else { 64 };
    let tiles = rows(problem).div_ceil(threads / 16 * own_rows) * v.desc.shape[3].div_ceil(columns);
    let builder = Builder::new("attention", &[COMMON, source!("tiled.c")], q.desc.dtype)
        .define("OWN_ROWS", own_rows)
        .define("DEPTH", depth)
        .define("RESIDENT_BLOCKS", 2)
        .define("COLUMNS", columns)
        .define("VECTOR", vector(&[q, k, v], 4));
    let builder = with_tensors(with_common(builder, problem), &[q, k, v, out]);
    builder.blocks(key_heads(problem) * tiles, threads).into()
}

fn in_parts(problem: &Attention, vector: usize, threads: usize, limits: &Limits) -> Kernels {
    let Attention { q, k, v, out, extras, .. } = problem;
    let dtype = q.desc.dtype;
    let value_size = v.desc.shape[3];
    let parts = problem.keys().div_ceil(PART);
    let own_rows = if rows(problem) == 1 { 1 } else { 4 };
    let partials = Arg::Buffer(extras.lse.as_ref().unwrap_or(out).buffer + 1);

    let split = Builder::new("attend_to_part", &[REDUCTIONS, COMMON, source!("part.c")], dtype)
        .define("ROWS", own_rows)
        .define("PART", PART)
        .define("VECTOR", vector)
        .define("MOST_SIZE", q.desc.shape[3].next_power_of_two().max(128));
    let split = with_tensors(with_common(split, problem), &[q, k, v])
        .arg(partials)
        .size(value_size.div_ceil(vector).next_power_of_two())
        .blocks(key_heads(problem) * rows(problem).div_ceil(own_rows) * parts, threads);
    join(problem, split, PART, limits)
}

/// `split` leaves the sums of each part of so many keys in the step's scratch.
pub fn join(problem: &Attention, split: Kernel, part_keys: usize, limits: &Limits) -> Kernels {
    let Attention { out, extras, .. } = problem;
    let dtype = out.desc.dtype;
    let value_size = out.desc.shape[3];
    let parts = problem.keys().div_ceil(part_keys);
    let all_rows = key_heads(problem) * rows(problem);
    let join = Builder::new("join_parts", &[COMMON, source!("join.c")], dtype);
    let join = with_tensors(with_common(join, problem), &[out])
        .arg(Arg::Buffer(extras.lse.as_ref().unwrap_or(out).buffer + 1))
        .size(parts)
        .size(part_keys)
        .one_thread_each(all_rows * value_size, limits);
    let scratch = all_rows * parts * (value_size + 2) * dtype.working().size();
    Kernels { kernels: vec![split, join], scratch: vec![scratch] }
}

/// The queries of all the heads that share one head of keys.
pub fn rows(problem: &Attention) -> usize {
    problem.queries() * problem.group()
}

/// In all the sequences.
pub fn key_heads(problem: &Attention) -> usize {
    problem.sequences() * problem.k.desc.shape[1]
}

fn vector(operands: &[&Operand], count: usize) -> usize {
    if operands.iter().all(|operand| fits_vectors(&operand.desc, 3, count)) { count } else { 1 }
}

/// Adds attention.h's `COMMON_ARGUMENTS`. The type of `q` is `DATA`.
pub fn with_common(builder: Builder, problem: &Attention) -> Builder {
    let Attention { q, k, v, extras, .. } = problem;
    let AttentionExtras { window, softcap, mask, sinks, scale_k, scale_v, lse, page_table, .. } =
        extras;
    let [pages, kv_heads, page_size, size] = *k.desc.shape.last_chunk().expect("k has four axes");
    let counts = [
        problem.sequences(),
        kv_heads,
        problem.group(),
        rows(problem),
        problem.keys(),
        size,
        v.desc.shape[3],
    ];
    let strides = |operand: &Option<Operand>, rank: usize| {
        operand.as_ref().map_or(vec![0; rank], |operand| operand.desc.strides.clone())
    };
    let strides = [strides(mask, 4), strides(lse, 4), strides(sinks, 1), strides(page_table, 2)];
    let mut builder = builder
        .element("DATA", q.desc.dtype)
        .element("K", k.desc.dtype)
        .element("V", v.desc.dtype)
        .flag("HAS_WINDOW", window.is_some())
        .flag("HAS_SOFTCAP", softcap.is_some())
        .flag("MASK_IS_ADDED", mask.as_ref().is_some_and(|mask| mask.desc.dtype.is_float()))
        .flag("FROM_THE_END", problem.causal == Causal::BottomRight && extras.kv_offsets.is_some())
        .signed_fields(counts.into_iter().map(|count| count as i64).chain([problem.reach()]))
        .number(problem.scale)
        .number(softcap.unwrap_or(1.0))
        .fields(strides.concat().into_iter().chain([pages, page_size, window.unwrap_or(0)]));
    let tensors = [
        ("MASK", mask),
        ("SINKS", sinks),
        ("SCALE_K", scale_k),
        ("SCALE_V", scale_v),
        ("LSE", lse),
        ("PAGES", page_table),
    ];
    for (name, operand) in tensors {
        builder = builder.optional(name, operand.as_ref());
    }
    for (name, offsets) in
        [("HAS_Q_OFFSETS", &extras.q_offsets), ("HAS_KV_OFFSETS", &extras.kv_offsets)]
    {
        let buffer = offsets.as_ref().map_or(0, |offsets| offsets.buffer);
        builder = builder.flag(name, offsets.is_some()).arg(Arg::Buffer(buffer));
    }
    builder
}

/// Each tensor with its `Strides`.
pub fn with_tensors(builder: Builder, operands: &[&Operand]) -> Builder {
    operands.iter().fold(builder, |builder, operand| {
        builder.arg(Arg::Buffer(operand.buffer)).fields(operand.desc.strides.iter().copied())
    })
}
