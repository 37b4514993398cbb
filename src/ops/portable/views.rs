//! Simplifies several views of one shape together, so that a kernel divides less and moves vectors.

use std::cmp::Reverse;

use crate::tensor::TensorDesc;

/// The same elements in the same logical order on as few axes as suit every view, at least one.
pub fn merged_together(views: &[TensorDesc]) -> Vec<TensorDesc> {
    let shape = &views[0].shape;
    let mut merged: Vec<_> =
        views.iter().map(|view| TensorDesc::packed(view.dtype, &[1])).collect();
    let mut inner = None;
    for axis in (0..shape.len()).rev().filter(|&axis| shape[axis] != 1) {
        let continues = |inner: usize| {
            views.iter().all(|view| view.strides[axis] == view.strides[inner] * shape[inner])
        };
        for (merged, view) in merged.iter_mut().zip(views) {
            match inner {
                Some(inner) if continues(inner) => merged.shape[0] *= shape[axis],
                Some(_) => {
                    merged.shape.insert(0, shape[axis]);
                    merged.strides.insert(0, view.strides[axis]);
                }
                None => (merged.shape[0], merged.strides[0]) = (shape[axis], view.strides[axis]),
            }
        }
        inner = Some(axis);
    }
    merged
}

/// Like [`merged_together`], after putting the axes in the first view's order in memory.
pub fn in_memory_order(views: &[TensorDesc]) -> Vec<TensorDesc> {
    let mut axes: Vec<usize> = (0..views[0].rank()).collect();
    axes.sort_by_key(|&axis| Reverse(views[0].strides[axis]));
    merged_together(&views.iter().map(|view| view.permuted(&axes)).collect::<Vec<_>>())
}

/// Whether `axis` consists of whole, aligned vectors of `count` neighbouring elements.
pub fn fits_vectors(view: &TensorDesc, axis: usize, count: usize) -> bool {
    let aligned =
        |other: usize| view.shape[other] == 1 || view.strides[other].is_multiple_of(count);
    view.strides[axis] == 1
        && view.shape[axis].is_multiple_of(count)
        && (0..view.rank()).filter(|&other| other != axis).all(aligned)
}

/// Whether each element of `view` lies where a vector of `count` elements may start.
pub fn starts_vectors(view: &TensorDesc, count: usize) -> bool {
    view.elements() == 1 || view.strides.iter().all(|stride| stride.is_multiple_of(count))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::{DType, Layout};

    #[test]
    fn axes_merge_only_where_every_view_allows() {
        let image = TensorDesc::with_layout(DType::F16, &[2, 8, 3, 5], Layout::Nhwc);
        let bias = TensorDesc::packed(DType::F16, &[8, 1, 1]).broadcast_to(&image.shape).unwrap();
        let views = in_memory_order(&[image, bias]);
        assert_eq!(views[0].shape, [30, 8]);
        assert_eq!((&views[0].strides[..], &views[1].strides[..]), (&[8, 1][..], &[0, 1][..]));
        assert!(fits_vectors(&views[1], 1, 8) && !fits_vectors(&views[1], 1, 16));
    }
}
