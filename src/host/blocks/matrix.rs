//! A product of two blocks on one thread, by the `gemm` crate.

use std::marker::PhantomData;

use super::Real;

#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    values: &'a [T],
    shape: [usize; 2],
    strides: [usize; 2],
}

impl<'a, T> Matrix<'a, T> {
    pub fn strided(values: &'a [T], shape: [usize; 2], strides: [usize; 2]) -> Self {
        let last = || (shape[0] - 1) * strides[0] + (shape[1] - 1) * strides[1];
        assert!(shape.contains(&0) || last() < values.len(), "a matrix lies within its values");
        Self { values, shape, strides }
    }

    pub fn dense(values: &'a [T], shape: [usize; 2]) -> Self {
        Self::strided(values, shape, [shape[1], 1])
    }

    pub fn transposed(self) -> Self {
        let shape = [self.shape[1], self.shape[0]];
        let strides = [self.strides[1], self.strides[0]];
        Self { values: self.values, shape, strides }
    }
}

pub struct MatrixMut<'a, T> {
    start: *mut T,
    shape: [usize; 2],
    strides: [usize; 2],
    values: PhantomData<&'a mut [T]>,
}

impl<'a, T> MatrixMut<'a, T> {
    pub fn dense(values: &'a mut [T], shape: [usize; 2]) -> Self {
        let start = values[..shape[0] * shape[1]].as_mut_ptr();
        Self { start, shape, strides: [shape[1], 1], values: PhantomData }
    }

    /// # Safety
    /// The elements must be distinct, aligned, and the caller's alone to write for `'a`.
    pub(super) unsafe fn from_raw(start: *mut T, shape: [usize; 2], strides: [usize; 2]) -> Self {
        Self { start, shape, strides, values: PhantomData }
    }
}

/// [`multiply`] into a dense block at the start of `out`.
pub fn multiply_dense<T: Real>(out: &mut [T], a: Matrix<T>, b: Matrix<T>, scale: T, add: bool) {
    multiply(&mut MatrixMut::dense(out, [a.shape[0], b.shape[1]]), a, b, scale, add);
}

/// out = scale·a·b, plus the old `out` if `accumulate`. Otherwise `out` is not read.
pub fn multiply<T: Real>(
    out: &mut MatrixMut<T>,
    a: Matrix<T>,
    b: Matrix<T>,
    scale: T,
    accumulate: bool,
) {
    let [m, n] = out.shape;
    let k = a.shape[1];
    assert!(a.shape == [m, k] && b.shape == [k, n], "the shapes of a product agree");
    let [[out_rows, out_columns], [a_rows, a_columns], [b_rows, b_columns]] =
        [out.strides, a.strides, b.strides].map(|strides| strides.map(|stride| stride as isize));
    // SAFETY: each matrix was checked against its memory when it was made, the shapes agree, and
    // `out` is exclusive.
    unsafe {
        gemm::gemm(
            m,
            n,
            k,
            out.start,
            out_columns,
            out_rows,
            accumulate,
            a.values.as_ptr(),
            a_columns,
            a_rows,
            b.values.as_ptr(),
            b_columns,
            b_rows,
            T::ONE,
            scale,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
