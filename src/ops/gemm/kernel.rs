//! The kernels of a product: the portable ones, where tensor cores do not take it.

use super::slices;
use super::tensor_cores::{self, Product};
use super::tiles::{self, TILES};
use crate::kernel::{Kernel, Kernels, Limits};
use crate::ops::block_scales::{SCALED_FACTORS, with_factors};
use crate::ops::portable::{ACTIVATIONS, Builder, File, fits_vectors, source};
use crate::primitive::{Gemm, GroupedGemm, Operand, ScaledFactors};
use crate::tensor::{MAX_RANK, TensorDesc};

/// As many as fit in the 1024 bytes of arguments that OpenCL promises.
const GROUPS_A_LAUNCH: usize = 32;

pub const EPILOGUE: File = source!("epilogue.h");

pub fn kernels(problem: &Gemm, limits: &Limits) -> Kernels {
    on_tensor_cores(Product::of(problem, None), limits).unwrap_or_else(|| portable(problem, limits))
}

fn on_tensor_cores(product: Option<Product>, limits: &Limits) -> Option<Kernels> {
    let product = product?;
    tensor_cores::kernels(&product, product.gemm.out.buffer + 1, limits)
}

fn portable(problem: &Gemm, limits: &Limits) -> Kernels {
    let Some(partial) = slices::partial_products(problem, limits) else {
        return multiply(problem, limits).into();
    };
    let [m, n, _] = problem.sizes();
    let files = [ACTIVATIONS, EPILOGUE, source!("slices.c")];
    let builder = Builder::new("add_slices", &files, super::epilogue_dtype(problem));
    let add_slices = with_epilogue(builder, problem)
        .tensor("PARTIALS", &partial.out)
        .size(partial.out.desc.shape[0])
        .size(m)
        .size(n)
        .one_thread_each(m * n, limits);
    Kernels {
        kernels: vec![multiply(&partial, limits), add_slices],
        scratch: vec![partial.out.desc.storage_bytes()],
    }
}

fn multiply(problem: &Gemm, limits: &Limits) -> Kernel {
    let problem = &with_rows_in_memory(problem);
    let [m, n, k] = problem.sizes();
    let batches = problem.batch_shape().iter().product();
    let builder = builder(problem, None, None).fields([batches, m, n, k]);
    tiles::launch(builder, batches, [m, n], problem.compute, limits)
}

pub fn scaled_kernels(problem: &Gemm, factors: &ScaledFactors, limits: &Limits) -> Kernels {
    if let Some(kernels) = on_tensor_cores(Product::of(problem, Some(factors)), limits) {
        return kernels;
    }
    let [m, n, k] = problem.sizes();
    let batches = problem.batch_shape().iter().product();
    let builder = builder(problem, Some(factors), None).fields([batches, m, n, k]);
    tiles::launch(builder, batches, [m, n], problem.compute, limits).into()
}

/// Each group gets the tiles of the largest in its launch, and skips those that it does not need.
pub fn grouped_kernels(
    grouped: &GroupedGemm,
    scaled: Option<&ScaledFactors>,
    limits: &Limits,
) -> Kernels {
    if let Some(kernels) = on_tensor_cores(Product::of_groups(grouped, scaled), limits) {
        return kernels;
    }
    let problem = &grouped.gemm;
    let bounds = grouped.bounds();
    let split_axis = if grouped.splits_rows { 1 } else { 2 };
    let unaligned = bounds.iter().any(|bound| !bound.is_multiple_of(4)).then_some(split_axis);
    let builder = builder(problem, scaled, unaligned).define("SPLIT_AXIS", split_axis);
    let launch = |(index, sizes): (usize, &[usize])| {
        let first = index * GROUPS_A_LAUNCH;
        let largest = sizes.iter().copied().max().filter(|&largest| largest > 0)?;
        let [m, n, k] = problem.sizes();
        let [m, n] = if grouped.splits_rows { [largest, n] } else { [m, largest] };
        let bounds = bounds[first..].iter().copied().chain(std::iter::repeat(0));
        let groups = [first].into_iter().chain(bounds.take(GROUPS_A_LAUNCH + 1));
        let builder = builder.clone().fields([sizes.len(), m, n, k].into_iter().chain(groups));
        Some(tiles::launch(builder, sizes.len(), [m, n], problem.compute, limits))
    };
    let kernels = grouped.sizes.chunks(GROUPS_A_LAUNCH).enumerate().filter_map(launch).collect();
    Kernels { kernels, scratch: Vec::new() }
}

/// All but the last argument, the sizes. Groups start inside vectors along the axis `unaligned`.
fn builder(problem: &Gemm, scaled: Option<&ScaledFactors>, unaligned: Option<usize>) -> Builder {
    let out = &problem.out.desc;
    let rows = out.rank() - 2;
    let columns = out.rank() - 1;
    let factors = if scaled.is_some() { SCALED_FACTORS } else { source!("factors.h") };
    let files = [ACTIVATIONS, TILES, EPILOGUE, factors, source!("gemm.c")];
    let mut builder = Builder::new("gemm", &files, super::epilogue_dtype(problem))
        .flag("OUT_IN_VECTORS", fits_vectors(out, columns, 4) && unaligned != Some(columns))
        .shape(problem.batch_shape());
    if let Some(factors) = scaled {
        let builder = with_factors(builder, factors.each_ref(), problem.compute.sum_dtype());
        return with_epilogue(builder, problem);
    }
    for (name, factor, lines, terms) in
        [("A", &problem.a, rows, columns), ("B", &problem.b, columns, rows)]
    {
        let inner = innermost(&factor.desc, terms, lines);
        let aligned = inner == terms || unaligned != Some(lines);
        builder = builder
            .flag(&format!("{name}_ALONG_TERMS"), inner == terms)
            .flag(&format!("{name}_IN_VECTORS"), aligned && fits_vectors(&factor.desc, inner, 4))
            .tensor(name, factor)
            .fields(strides(Some(factor)));
    }
    with_epilogue(builder, problem)
}

/// Adds epilogue.h's `EPILOGUE_ARGUMENTS`.
pub fn with_epilogue(builder: Builder, problem: &Gemm) -> Builder {
    let mut builder = builder
        .activation(problem.activation.kind)
        .tensor("OUT", &problem.out)
        .fields(strides(Some(&problem.out)));
    let Gemm { c, bias, scale_a, scale_b, .. } = problem;
    for (name, operand) in [("C", c), ("BIAS", bias), ("SCALE_A", scale_a), ("SCALE_B", scale_b)] {
        builder = builder.optional(name, operand.as_ref()).fields(strides(operand.as_ref()));
    }
    builder.number(problem.alpha).number(problem.beta).number(problem.activation.alpha)
}

/// Of two axes, the one whose elements lie closer; the last axis on a tie.
fn innermost(view: &TensorDesc, one: usize, other: usize) -> usize {
    let first = one.min(other);
    let last = one.max(other);
    if view.strides[first] < view.strides[last] { first } else { last }
}

/// The kernel writes along rows, so a column-major result is computed as its transpose.
pub fn with_rows_in_memory(problem: &Gemm) -> Gemm {
    let out = &problem.out.desc;
    let rank = problem.out.desc.rank();
    if innermost(out, rank - 2, rank - 1) == rank - 1 {
        problem.clone()
    } else {
        transposed(problem)
    }
}

/// bᵀ·aᵀ
pub fn transposed(problem: &Gemm) -> Gemm {
    let flip =
        |operand: &Operand| operand.viewed_as(super::shapes::transposed_if(true, &operand.desc));
    Gemm {
        a: flip(&problem.b),
        b: flip(&problem.a),
        c: problem.c.as_ref().map(flip),
        bias: problem.bias.as_ref().map(flip),
        scale_a: problem.scale_b.as_ref().map(flip),
        scale_b: problem.scale_a.as_ref().map(flip),
        out: flip(&problem.out),
        ..problem.clone()
    }
}

/// The fields of epilogue.h's `Strides`.
pub fn strides(operand: Option<&Operand>) -> Vec<usize> {
    let mut fields = operand.map_or(vec![0; 2], |operand| operand.desc.strides.clone());
    fields.reverse();
    fields.swap(0, 1);
    fields.resize(2 + MAX_RANK, 0);
    fields
}
