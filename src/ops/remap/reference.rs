//! The reference of an op that moves elements along each axis separately.

use crate::ops::{Expected, Sink, stream};
use crate::tensor::{HostTensor, TensorDesc};

/// Gives one output. `source(axis, index)` is the index in `x`, or `None` where the output holds
/// `outside`.
pub fn reference(
    x: &HostTensor,
    (output, desc): (usize, &TensorDesc),
    sink: &dyn Sink,
    outside: f64,
    source: impl Fn(usize, usize) -> Option<usize> + Sync,
) {
    stream(sink, output, desc.elements(), |start, expected| {
        let mut index = desc.index_of(start);
        let offset = |axis, index| Some(source(axis, index)? * x.desc.strides[axis]);
        let mut offsets: Vec<_> = (0..desc.rank()).map(|axis| offset(axis, index[axis])).collect();
        for expected in expected {
            let total: Option<usize> = offsets.iter().copied().sum();
            *expected = Expected::exact(total.map_or(outside, |total| x.stored_at(total)));
            for axis in (0..desc.rank()).rev() {
                index[axis] = (index[axis] + 1) % desc.shape[axis];
                offsets[axis] = offset(axis, index[axis]);
                if index[axis] > 0 {
                    break;
                }
            }
        }
    });
}
