//! Cuts a product with too few tiles to fill the device along its terms.

use crate::kernel::Limits;
use crate::primitive::{Activation, Gemm, Operand};
use crate::tensor::TensorDesc;

/// A slice with fewer terms would not repay the second kernel.
const LEAST_TERMS: usize = 128;
/// The blocks of small tiles that one processor holds at a time.
const BLOCKS_A_PROCESSOR: usize = 4;

/// A batch of bare products over equal shares of the terms, written to the step's scratch.
pub fn partial_products(problem: &Gemm, limits: &Limits) -> Option<Gemm> {
    let [m, n, k] = problem.sizes();
    let slices = count(problem, limits)?;
    let terms = k / slices;
    let rank = problem.out.desc.rank();
    let sliced = |factor: &Operand, [rows, columns]: [usize; 2], terms_axis: usize| {
        let TensorDesc { dtype, strides, .. } = &factor.desc;
        let strides = vec![terms * strides[terms_axis], strides[rank - 2], strides[rank - 1]];
        factor.viewed_as(TensorDesc { dtype: *dtype, shape: vec![slices, rows, columns], strides })
    };
    let desc = TensorDesc::packed(problem.compute.sum_dtype(), &[slices, m, n]);
    Some(Gemm {
        a: sliced(&problem.a, [m, terms], rank - 1),
        b: sliced(&problem.b, [terms, n], rank - 2),
        out: Operand { buffer: problem.out.buffer + 1, desc },
        c: None,
        bias: None,
        scale_a: None,
        scale_b: None,
        alpha: 1.0,
        beta: 0.0,
        activation: Activation::IDENTITY,
        compute: problem.compute,
    })
}

/// As many as fill the device once, each a whole number of vectors long.
fn count(problem: &Gemm, limits: &Limits) -> Option<usize> {
    let [m, n, k] = problem.sizes();
    let tiles = m.div_ceil(64) * n.div_ceil(64);
    if problem.batch_shape().iter().product::<usize>() != 1
        || !(1..limits.processors).contains(&tiles)
    {
        return None;
    }
    let most = (BLOCKS_A_PROCESSOR * limits.processors / tiles).min(k / LEAST_TERMS);
    (2..=most).rev().find(|slices| k.is_multiple_of(4 * slices))
}
