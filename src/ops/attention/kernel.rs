//! Chooses between the tiled kernel and, for the few queries of decoding, the one that splits the keys.

use crate::kernel::{Arg, Kernels, Limits};
use crate::ops::portable::{
    Builder, File, REDUCTIONS, VECTOR_BYTES, fits_vectors, source, threads,
};
use crate::primitive::{Attention, Operand};
use crate::tensor::DType;

const COMMON: File = source!("attention.h");
/// Up to this many rows for a head of keys, reading the keys takes longer than the arithmetic.
const FEW_ROWS: usize = 16;
/// The keys that one block takes in decoding.
const PART: usize = 256;

pub fn kernels(problem: &Attention, limits: &Limits) -> Kernels {
    let (size, value_size) = (problem.q.desc.shape[3], problem.v.desc.shape[3]);
    let widest = VECTOR_BYTES / problem.q.desc.dtype.size();
    let vector = vector(&[&problem.k, &problem.v], widest);
    let threads = threads(limits).min(128);
    if rows(problem) <= FEW_ROWS && size <= 512 && value_size <= threads * vector {
        in_parts(problem, vector, threads, limits)
    } else {
        tiled(problem, limits)
    }
}

fn tiled(problem: &Attention, limits: &Limits) -> Kernels {
    let Attention { q, k, v, out, scale, .. } = problem;
    // The larger tiles take 40 KiB of shared memory.
    let is_roomy = q.desc.dtype != DType::F64 && limits.shared_bytes >= 40 << 10;
    let (own_rows, depth) = if is_roomy { (4, 32) } else { (1, 16) };
    let (threads, columns) = (threads(limits), if v.desc.shape[3] > 64 { 128 } else { 64 });
    let tiles = rows(problem).div_ceil(threads / 16 * own_rows) * v.desc.shape[3].div_ceil(columns);
    let builder = Builder::new("attention", &[COMMON, source!("tiled.c")], q.desc.dtype)
        .define("OWN_ROWS", own_rows)
        .define("DEPTH", depth)
        .define("RESIDENT_BLOCKS", 2)
        .define("COLUMNS", columns)
        .define("VECTOR", vector(&[q, k, v], 4));
    let builder = with_tensors(builder.arg(sizes(problem)).number(*scale), &[q, k, v, out]);
    builder.blocks(key_heads(problem) * tiles, threads).into()
}

fn in_parts(problem: &Attention, vector: usize, threads: usize, limits: &Limits) -> Kernels {
    let Attention { q, k, v, out, scale, .. } = problem;
    let (dtype, value_size) = (q.desc.dtype, v.desc.shape[3]);
    let (parts, own_rows) = (problem.keys().div_ceil(PART), if rows(problem) == 1 { 1 } else { 4 });
    let (all_rows, partials) = (key_heads(problem) * rows(problem), Arg::Buffer(out.buffer + 1));

    let split = Builder::new("attend_to_part", &[REDUCTIONS, COMMON, source!("part.c")], dtype)
        .define("ROWS", own_rows)
        .define("PART", PART)
        .define("VECTOR", vector)
        .define("MOST_SIZE", q.desc.shape[3].next_power_of_two().max(128));
    let split = with_tensors(split.arg(sizes(problem)).number(*scale), &[q, k, v])
        .arg(partials.clone())
        .size(value_size.div_ceil(vector).next_power_of_two())
        .blocks(key_heads(problem) * rows(problem).div_ceil(own_rows) * parts, threads);

    let join = Builder::new("join_parts", &[COMMON, source!("join.c")], dtype);
    let join = with_tensors(join.arg(sizes(problem)), &[out])
        .arg(partials)
        .size(parts)
        .one_thread_each(all_rows * value_size, limits);
    let scratch = all_rows * parts * (value_size + 2) * dtype.working().size();
    Kernels { kernels: vec![split, join], scratch: vec![scratch] }
}

/// The queries of all the heads that share one head of keys.
fn rows(problem: &Attention) -> usize {
    problem.queries() * problem.group()
}

/// In all the batches.
fn key_heads(problem: &Attention) -> usize {
    problem.k.desc.shape[0] * problem.k.desc.shape[1]
}

fn vector(operands: &[&Operand], count: usize) -> usize {
    if operands.iter().all(|operand| fits_vectors(&operand.desc, 3, count)) { count } else { 1 }
}

/// The kernels' `Sizes`.
fn sizes(problem: &Attention) -> Arg {
    let (k, v) = (&problem.k.desc.shape, &problem.v.desc.shape);
    let counts = [k[0], k[1], problem.group(), rows(problem), k[2], k[3], v[3]];
    Arg::Struct(counts.into_iter().map(|count| count as i64).chain([problem.reach()]).collect())
}

/// Each tensor with its `Strides`. All have the type `DATA`.
fn with_tensors(builder: Builder, operands: &[&Operand]) -> Builder {
    operands.iter().fold(builder.element("DATA", operands[0].desc.dtype), |builder, operand| {
        builder.arg(Arg::Buffer(operand.buffer)).fields(operand.desc.strides.iter().copied())
    })
}
