//! The call to `matrixmultiply`, behind a check of its bounds.

/// A matrix's values, with the strides between its rows and between its columns.
type Strided<'a> = (&'a [f64], [usize; 2]);

/// sums += left·right, for sizes `[m, n, k]`. The rows of `sums` lie `pitch` apart.
pub fn add_product(
    [m, n, k]: [usize; 3],
    left: Strided,
    right: Strided,
    (sums, pitch): (&mut [f64], usize),
) {
    if m == 0 || n == 0 || k == 0 {
        return;
    }
    let holds = |(values, [row, column]): Strided, rows: usize, columns: usize| {
        (rows - 1) * row + (columns - 1) * column < values.len()
    };
    assert!(
        holds(left, m, k) && holds(right, k, n) && holds((sums, [pitch, 1]), m, n) && pitch >= n
    );
    let [[left_row, left_column], [right_row, right_column]] =
        [left.1, right.1].map(|strides| strides.map(|stride| stride as isize));
    // SAFETY: each matrix lies within its slice, and the rows of `sums` do not overlap.
    unsafe {
        matrixmultiply::dgemm(
            m,
            k,
            n,
            1.0,
            left.0.as_ptr(),
            left_row,
            left_column,
            right.0.as_ptr(),
            right_row,
            right_column,
            1.0,
            sums.as_mut_ptr(),
            pitch as isize,
            1,
        );
    }
}
