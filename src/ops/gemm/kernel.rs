//! The portable kernel of a product.

use super::tiles::{self, TILES};
use crate::kernel::{Kernel, Limits};
use crate::ops::portable::{ACTIVATIONS, Builder, fits_vectors, source};
use crate::primitive::{Gemm, Operand};
use crate::tensor::{MAX_RANK, TensorDesc};

pub fn kernel(problem: &Gemm, limits: &Limits) -> Kernel {
    let problem = &with_rows_in_memory(problem);
    let ([m, n, k], out) = (problem.sizes(), &problem.out.desc);
    let (rows, columns) = (out.rank() - 2, out.rank() - 1);
    let batches = problem.batch_shape().iter().product();
    let mut builder = Builder::new(
        "gemm",
        &[ACTIVATIONS, TILES, source!("gemm.c")],
        super::epilogue_dtype(problem),
    )
    .activation(problem.activation.kind)
    .flag("OUT_IN_VECTORS", fits_vectors(out, columns, 4))
    .fields([batches, m, n, k])
    .shape(problem.batch_shape());
    for (name, factor, lines, terms) in
        [("A", &problem.a, rows, columns), ("B", &problem.b, columns, rows)]
    {
        let inner = innermost(&factor.desc, terms, lines);
        builder = builder
            .flag(&format!("{name}_ALONG_TERMS"), inner == terms)
            .flag(&format!("{name}_IN_VECTORS"), fits_vectors(&factor.desc, inner, 4))
            .tensor(name, factor)
            .fields(strides(Some(factor)));
    }
    builder = builder.tensor("OUT", &problem.out).fields(strides(Some(&problem.out)));
    let Gemm { c, bias, scale_a, scale_b, .. } = problem;
    for (name, operand) in [("C", c), ("BIAS", bias), ("SCALE_A", scale_a), ("SCALE_B", scale_b)] {
        builder = builder.optional(name, operand.as_ref()).fields(strides(operand.as_ref()));
    }
    builder = builder.number(problem.alpha).number(problem.beta).number(problem.activation.alpha);
    tiles::launch(builder, batches, [m, n], problem.compute, limits)
}

/// Of two axes, the one whose elements lie closer; the last axis on a tie.
fn innermost(view: &TensorDesc, one: usize, other: usize) -> usize {
    let (first, last) = (one.min(other), one.max(other));
    if view.strides[first] < view.strides[last] { first } else { last }
}

/// The kernel writes along rows, so a column-major result is computed as its transpose, bᵀ·aᵀ.
fn with_rows_in_memory(problem: &Gemm) -> Gemm {
    let (out, rank) = (&problem.out.desc, problem.out.desc.rank());
    if innermost(out, rank - 2, rank - 1) == rank - 1 {
        return problem.clone();
    }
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

/// The fields of gemm.c's `Strides`.
fn strides(operand: Option<&Operand>) -> Vec<usize> {
    let mut fields = operand.map_or(vec![0; 2], |operand| operand.desc.strides.clone());
    fields.reverse();
    fields.swap(0, 1);
    fields.resize(2 + MAX_RANK, 0);
    fields
}
