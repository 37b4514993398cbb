//! Which layouts are restated how.

use super::*;
use crate::primitive::{Activation, ActivationKind, Compute};

type Strided<'a> = (&'a [usize], &'a [usize]);

fn restated(a: Strided, b: Strided, out: Strided) -> Result<Product, String> {
    let operand = |buffer, (shape, strides): Strided| Operand {
        buffer,
        desc: TensorDesc { dtype: DType::F32, shape: shape.into(), strides: strides.into() },
    };
    let gemm = Gemm {
        a: operand(0, a),
        b: operand(1, b),
        out: operand(2, out),
        c: None,
        bias: None,
        scale_a: None,
        scale_b: None,
        alpha: 1.0,
        beta: 0.0,
        activation: Activation::new(ActivationKind::Identity, None),
        compute: Compute::F32,
    };
    products(&gemm).map(|mut found| found.remove(0))
}

/// Buffer, rows, columns, leading dimension and transposition of A, B and D.
fn summary(product: &Product) -> [(usize, usize, usize, usize, bool); 3] {
    [product.a, product.b, product.d]
        .map(|m| (m.buffer, m.rows, m.columns, m.leading, m.is_transposed))
}

#[test]
fn a_row_major_output_swaps_the_operands_and_a_column_major_one_does_not() {
    let (a, b): (Strided, Strided) = ((&[2, 3], &[8, 1]), (&[3, 5], &[1, 3]));
    let rows = restated(a, b, (&[2, 5], &[5, 1])).unwrap();
    assert_eq!(summary(&rows), [(1, 3, 5, 3, true), (0, 3, 2, 8, false), (2, 5, 2, 5, false)]);
    let cols = restated(a, b, (&[2, 5], &[1, 4])).unwrap();
    assert_eq!(summary(&cols), [(0, 3, 2, 8, true), (1, 3, 5, 3, false), (2, 2, 5, 4, false)]);
}

#[test]
fn a_batch_that_shares_b_becomes_one_product_unless_a_has_gaps() {
    let (b, out): (Strided, Strided) = ((&[4, 3, 5], &[0, 5, 1]), (&[4, 2, 5], &[10, 5, 1]));
    let folded = restated((&[4, 2, 3], &[6, 3, 1]), b, out).unwrap();
    assert_eq!((folded.batch, folded.d.columns), (1, 8));
    let batched = restated((&[4, 2, 3], &[7, 3, 1]), b, out).unwrap();
    assert_eq!((batched.batch, batched.a.batch_stride, batched.b.batch_stride), (4, 0, 7));
}

#[test]
fn strides_that_blas_cannot_state_are_declined_by_name() {
    let scattered = restated((&[2, 3], &[6, 2]), (&[3, 5], &[5, 1]), (&[2, 5], &[5, 1]));
    assert_eq!(scattered.unwrap_err(), "a has neither contiguous rows nor columns");
    let crossed = restated(
        (&[2, 3, 2, 2], &[4, 0, 2, 1]),
        (&[2, 3, 2, 2], &[0, 4, 2, 1]),
        (&[2, 3, 2, 2], &[12, 4, 2, 1]),
    );
    assert_eq!(crossed.unwrap_err(), "the batch axes of a do not flatten to one stride");
}
