//! The scales and zero points of a product's factors.

use super::attributes::{Extent, Numbers};
use crate::import::call::{Call, Term};
use crate::tensor::DType;

pub struct Factor<'a> {
    /// 0 for the source, and 1 for the weights.
    pub side: usize,
    /// As oneDNN lists it: `[…, m, k]` or `[…, k, n]`.
    pub shape: &'a [u64],
    /// Whether the spec writes its last two axes the other way round.
    pub is_transposed: bool,
}

/// A port, with the fields for its tensor's shape and strides.
type Names = [&'static str; 3];

const SCALES: [Names; 2] = [
    ["scale_a", "scale_a_shape", "scale_a_strides"],
    ["scale_b", "scale_b_shape", "scale_b_strides"],
];
const ZEROS: Names = ["zero_b", "zero_b_shape", "zero_b_strides"];

impl Factor<'_> {
    /// For each axis, how many elements share one of the numbers.
    fn block(&self, numbers: &Numbers) -> Vec<u64> {
        let rank = self.shape.len();
        let mask = numbers.extent.mask(rank, rank - 1);
        let groups = std::iter::repeat_n(1, rank - 2).chain(numbers.groups.unwrap_or([1, 1]));
        let side = |(axis, group): (usize, u64)| match mask >> axis & 1 {
            1 => group.min(self.shape[axis]).max(1),
            _ => self.shape[axis].max(1),
        };
        groups.enumerate().map(side).collect()
    }

    /// The length of a vector that holds the numbers: one, or one for each row or column of the output.
    pub fn length(&self, numbers: &Numbers) -> Option<Term> {
        let rank = self.shape.len();
        let lines = rank - 2 + self.side;
        let block = self.block(numbers);
        let varies = |axis: usize| block[axis] < self.shape[axis];
        match numbers.extent.mask(rank, rank - 1) >> lines & 1 {
            _ if numbers.dtype == Some(DType::F8E8M0) => None,
            _ if (0..rank).any(|axis| axis != lines && varies(axis)) => None,
            1 if block[lines] == 1 => Some(Term::Field(["m", "n"][self.side])),
            _ => (!varies(lines)).then(Term::one),
        }
    }

    pub fn add(
        &self,
        scale: Option<Numbers>,
        zero: Option<Numbers>,
        call: &mut Call,
    ) -> Result<(), String> {
        let listed = [(SCALES[self.side], scale, DType::F32), (ZEROS, zero, DType::I32)];
        let given = Vec::from_iter(listed.into_iter().filter_map(|(names, numbers, usual)| {
            numbers.map(|numbers| (names, numbers, numbers.dtype.unwrap_or(usual)))
        }));
        let lengths = given.iter().map(|(_, numbers, _)| self.length(numbers));
        if let Some(lengths) = lengths.collect::<Option<Vec<_>>>() {
            for (([port, ..], _, dtype), length) in given.into_iter().zip(lengths) {
                let is_paired =
                    length != Term::one() && self.shape[self.shape.len() - 1].is_multiple_of(2);
                let dtype = if is_paired { dtype } else { widened(dtype, call) };
                call.input(port, port, vec![length], dtype);
            }
            return Ok(());
        }
        if scale.is_none() {
            return Err("gemm has zero points for blocks only beside scales".into());
        }
        let first = self.shape.len() - 2;
        let blocks = Vec::from_iter(given.iter().map(|(_, numbers, _)| self.block(numbers)));
        let finest = |axis| blocks.iter().map(|block| block[axis]).min().unwrap_or(1);
        let block = Vec::from_iter((0..first).map(|_| 1).chain([first, first + 1].map(finest)));
        call.parameter(["block_a", "block_b"][self.side], &self.written(block.clone())[first..]);
        call.qualify(["blocks of a", "blocks of b"][self.side]);
        for ((names, numbers, dtype), own) in given.into_iter().zip(&blocks) {
            if names == ZEROS && numbers.extent == Extent::Mask(0) {
                let dtype = widened(dtype, call);
                call.input(ZEROS[0], ZEROS[0], Vec::new(), dtype);
            } else {
                self.add_blocks(names, dtype, own, &block, call)?;
            }
        }
        Ok(())
    }

    /// One number for each `block`, laid out as oneDNN packs one for each of the numbers' `own` blocks.
    fn add_blocks(
        &self,
        [port, shape_field, strides_field]: Names,
        dtype: DType,
        own: &[u64],
        block: &[u64],
        call: &mut Call,
    ) -> Result<(), String> {
        let rank = self.shape.len();
        let shape = Vec::from_iter((0..rank).map(|axis| self.shape[axis].div_ceil(block[axis])));
        let mut strides = vec![0; rank];
        let mut stride = 1u64;
        for axis in (0..rank).rev() {
            if own[axis] == block[axis] {
                strides[axis] = stride;
                stride = stride.saturating_mul(shape[axis]);
            } else if own[axis] < self.shape[axis] {
                return Err("gemm's scales and zero points share their blocks".into());
            }
        }
        let is_packed = !self.is_transposed && own == block;
        let is_paired = is_packed && shape[rank - 1].is_multiple_of(2);
        let dtype = if is_paired { dtype } else { widened(dtype, call) };
        let shape = call.field(shape_field, self.written(shape));
        let strides = (!is_packed).then(|| call.field(strides_field, self.written(strides)));
        call.input(port, port, shape, dtype).strides = strides;
        Ok(())
    }

    fn written(&self, mut axes: Vec<u64>) -> Vec<u64> {
        let last = axes.len() - 1;
        if self.is_transposed {
            axes.swap(last - 1, last);
        }
        axes
    }
}

/// A 4-bit tensor has no strides, and an even last axis.
fn widened(dtype: DType, call: &mut Call) -> DType {
    let wider = match dtype {
        DType::I4 => DType::I8,
        DType::U4 => DType::U8,
        _ => return dtype,
    };
    call.notes.push("4-bit zero points in this layout take a byte each".into());
    wider
}
