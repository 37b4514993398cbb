//! The arguments of numbering.h.

use super::{Builder, File, source};
use crate::kernel::Arg;
use crate::tensor::TensorDesc;

/// `Numbering`, `digits_of` and `offset_at`, which need [`Builder::indices_for`].
pub const NUMBERING: File = source!("numbering.h");

const MAX_DIGITS: usize = 5;
/// Leaves room for the threads and terms that lie just past the end.
const NARROW_INDICES: usize = 1 << 30;

impl Builder {
    /// Makes `index_t` wide enough for the positions and offsets of these views.
    pub fn indices_for<'a>(self, views: impl IntoIterator<Item = &'a TensorDesc>) -> Self {
        let reach =
            |view: &TensorDesc| view.elements().max(view.storage_bytes() / view.dtype.size());
        self.flag("WIDE_INDICES", views.into_iter().any(|view| reach(view) >= NARROW_INDICES))
    }

    /// A struct of `i64` fields, some of them negative.
    pub fn signed_fields(self, fields: impl IntoIterator<Item = i64>) -> Self {
        self.arg(Arg::Struct(fields.into_iter().collect()))
    }

    /// The `Numbering` of a shape in row-major order.
    pub fn numbering(self, shape: &[usize]) -> Self {
        let sizes = shape.iter().rev().copied().chain(std::iter::repeat(1)).take(MAX_DIGITS - 1);
        self.fields([shape.iter().product()].into_iter().chain(sizes.flat_map(divisor)))
    }

    /// The `Steps` that go with such a numbering.
    pub fn steps(self, strides: &[usize]) -> Self {
        self.signed_fields(steps(strides.iter().rev().map(|&stride| stride as i64)))
    }
}

/// The fields of `Steps`, from the innermost stride on.
pub fn steps(strides: impl IntoIterator<Item = i64>) -> impl Iterator<Item = i64> {
    strides.into_iter().chain(std::iter::repeat(0)).take(MAX_DIGITS)
}

/// Granlund and Montgomery's multiplier, which is exact for every index below 2³¹.
fn divisor(size: usize) -> [usize; 3] {
    let size = size.max(1);
    let shift = size.next_power_of_two().ilog2();
    [size, (1u128 << (31 + shift)).div_ceil(size as u128) as usize, shift as usize]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_multiplier_fits_32_bits_and_divides_exactly() {
        let top = (1usize << 31) - 1;
        for size in (1..300).chain([12_544, 65_535, 65_537, (1 << 29) + 1, NARROW_INDICES - 1]) {
            let [_, multiplier, shift] = divisor(size);
            assert!(u32::try_from(multiplier).is_ok());
            for index in [0, size - 1, size, top / size * size - 1, top / size * size, top] {
                assert_eq!((2 * index * multiplier) >> 32 >> shift, index / size);
            }
        }
    }
}
