//! Products of 8-bit floats with a scale for each 128 terms of a line, or of 128 lines.

use std::rc::Rc;

use super::Vendor;
use super::matmul::Plan;
use super::transform::Transform;
use crate::backends::gpu::Memory;
use crate::backends::{Allocation, Launch, Program, Region, Result, decline};
use crate::primitive::{Gemm, Operand, ScaledFactor, ScaledFactors};
use crate::tensor::{DType, TensorDesc};

const BLOCK: usize = 128;

/// A factor's scales as the step has them, and as the library reads them.
pub struct Scales {
    pub stored: Operand,
    pub wanted: TensorDesc,
    pub is_square: bool,
}

impl Scales {
    /// Those of `a` and of `b`.
    pub fn of(gemm: &Gemm, factors: &ScaledFactors) -> Result<[Self; 2]> {
        if gemm.batch_shape().iter().any(|&size| size > 1) {
            return decline("its block scales have no batch");
        }
        let both = [Self::new(&factors[0])?, Self::new(&factors[1])?];
        if both.iter().all(|scales| scales.is_square) {
            return decline("only one of its factors may have blocks of 128×128");
        }
        Ok(both)
    }

    /// For a library that reads them as they are stored.
    pub fn in_place(stored: &Operand) -> Self {
        Self { stored: stored.clone(), wanted: stored.desc.clone(), is_square: false }
    }

    fn new(factor: &ScaledFactor) -> Result<Self> {
        let is_known = factor.values.desc.dtype.is_f8()
            && factor.zero.is_none()
            && matches!(factor.block, [1 | BLOCK, BLOCK]);
        let scale =
            factor.scale.as_ref().filter(|scale| is_known && scale.desc.dtype == DType::F32);
        let Some(scale) = scale else {
            return decline(
                "its block scales are f32, for two f8 factors in blocks of 1×128 or 128×128",
            );
        };
        // The heuristic takes other sizes too. With one row, its kernel then reads past the scales.
        let [lines, terms] = factor.sizes();
        if !lines.is_multiple_of(factor.block[0].max(8)) || !terms.is_multiple_of(BLOCK) {
            return decline("its block scales need whole blocks, and m and n in multiples of 8");
        }
        let last_two = |sizes: &[usize]| sizes[sizes.len() - 2..].to_vec();
        let shape = last_two(&scale.desc.shape);
        let is_square = factor.block[0] == BLOCK;
        let strides =
            if is_square { vec![shape[1].next_multiple_of(4), 1] } else { vec![1, shape[0]] };
        let stored = TensorDesc {
            dtype: DType::F32,
            shape: shape.clone(),
            strides: last_two(&scale.desc.strides),
        };
        let wanted = TensorDesc { dtype: DType::F32, shape, strides };
        Ok(Self { stored: scale.viewed_as(stored), wanted, is_square })
    }

    pub fn are_in_place(&self) -> bool {
        let TensorDesc { shape, strides, .. } = &self.stored.desc;
        let is_padded = self.is_square && !shape[1].is_multiple_of(4);
        !is_padded
            && (0..shape.len())
                .all(|axis| shape[axis] == 1 || strides[axis] == self.wanted.strides[axis])
    }

    /// With the padding after the last line.
    pub fn wanted_bytes(&self) -> usize {
        self.wanted.storage_bytes().next_multiple_of(16)
    }
}

/// Copies scales into the library's order, and then multiplies. The copies follow the step's buffers.
pub struct ScaledProduct<V: Vendor> {
    pub copies: Vec<(Rc<Transform<V>>, Rc<Memory>)>,
    pub product: Rc<Plan<V>>,
}

impl<V: Vendor> Program for ScaledProduct<V> {
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>> {
        let memory = Vec::from_iter(self.copies.iter().map(|(_, memory)| memory.clone()));
        let own = memory.iter().map(|memory| memory.region());
        let buffers = Vec::from_iter(buffers.iter().copied().chain(own));
        let copies = self.copies.iter().map(|(copy, _)| copy.bind(&buffers));
        let launches = copies.chain([vec![self.product.clone()].bind(&buffers)]);
        Ok(Box::new(ScaledLaunch { launches: launches.collect::<Result<_>>()?, _memory: memory }))
    }
}

struct ScaledLaunch {
    launches: Vec<Box<dyn Launch>>,
    _memory: Vec<Rc<Memory>>,
}

impl Launch for ScaledLaunch {
    fn enqueue(&self) -> Result<()> {
        self.launches.iter().try_for_each(|launch| launch.enqueue())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scales(block: [usize; 2], shape: [usize; 2], strides: [usize; 2]) -> Result<Scales> {
        let operand = |desc| Operand { buffer: 0, desc };
        let values = TensorDesc::packed(DType::F8E4M3, &[shape[0] * block[0], shape[1] * block[1]]);
        let scale = TensorDesc { dtype: DType::F32, shape: shape.into(), strides: strides.into() };
        let scale = Some(operand(scale));
        Scales::new(&ScaledFactor { values: operand(values), block, scale, zero: None })
    }

    #[test]
    fn a_lines_scales_go_down_columns_and_a_squares_along_rows_of_four() {
        let is_in_place =
            |block, shape, strides| scales(block, shape, strides).unwrap().are_in_place();
        assert!(is_in_place([1, 128], [16, 8], [1, 16]));
        assert!(!is_in_place([1, 128], [16, 8], [8, 1]));
        assert!(is_in_place([128, 128], [2, 8], [8, 1]));
        assert!(!is_in_place([128, 128], [2, 8], [1, 2]));
        let padded = scales([128, 128], [2, 6], [6, 1]).unwrap();
        assert!(!padded.are_in_place());
        assert_eq!(padded.wanted_bytes(), 2 * 8 * 4);
    }

    #[test]
    fn other_blocks_and_a_few_rows_are_declined() {
        assert!(scales([1, 32], [16, 8], [8, 1]).is_err());
        for rows in [1, 4, 17] {
            assert!(scales([1, 128], [rows, 8], [1, rows]).is_err(), "{rows}");
        }
    }
}
