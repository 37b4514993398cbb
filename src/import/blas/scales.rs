//! The scales of a product's factors.

use super::{Call, DType, Gemm, Term};

const BLOCK: u64 = 128;

#[derive(Clone, Copy)]
pub enum Scale {
    Scalar,
    /// One value for each row of op(A), or each column of op(B).
    Vector,
    /// One for each 128 terms of such a line, stored by columns.
    Runs,
    /// One for each 128 terms of 128 lines, stored in rows that are padded to a multiple of 4.
    Squares,
    /// One of a narrow type for so many terms of a line. Where the library does not want them in
    /// tiles, they are packed in their matrix's order.
    Micro {
        terms: u64,
        dtype: DType,
        is_tiled: bool,
    },
}

impl Gemm {
    pub(super) fn add_scales(&self, call: &mut Call) -> Result<(), String> {
        let keys = [("scale_a", "block_a"), ("scale_b", "block_b")];
        for ((port, block_key), which) in keys.into_iter().zip(self.operands()) {
            let Some(scale) = self.matrices[which].scale else { continue };
            let (name, axis) = [("scale_A", "m"), ("scale_B", "n")][which];
            let (shape, strides) = match scale {
                Scale::Scalar => (vec![Term::one()], None),
                Scale::Vector => (vec![Term::Field(axis)], None),
                Scale::Micro { terms, dtype, is_tiled } => {
                    let axes = self.axes(which);
                    call.parameter(
                        block_key,
                        axes.map(|(axis, _)| if axis == "k" { terms } else { 1 }),
                    );
                    let blocks =
                        call.field(["k_blocks_A", "k_blocks_B"][which], self.k.div_ceil(terms));
                    let size = |axis| if axis == "k" { blocks.clone() } else { Term::Field(axis) };
                    let batch = (self.batch != 1).then_some("batch_count");
                    let shape = batch.into_iter().chain(axes.map(|(axis, _)| axis)).map(size);
                    call.input(port, name, Vec::from_iter(shape), dtype);
                    call.note_all(&[(is_tiled, "block scales that lie in tiles are packed here")]);
                    continue;
                }
                Scale::Runs | Scale::Squares => {
                    let [(_, lines), (last, terms)] = self.axes(which);
                    if last != "k" || self.batch != 1 {
                        return Err("block scales need k contiguous, and no batch".into());
                    }
                    let blocks = terms.div_ceil(BLOCK);
                    let (height, rows, strides) = match scale {
                        Scale::Runs => (1, Term::Field(axis), [Term::one(), Term::Field(axis)]),
                        _ => {
                            let name = ["m_blocks", "n_blocks"][which];
                            let stride = call.field("scale_stride", blocks.next_multiple_of(4));
                            (BLOCK, call.field(name, lines.div_ceil(BLOCK)), [stride, Term::one()])
                        }
                    };
                    call.parameter(block_key, [height, BLOCK]);
                    (vec![rows, call.field("k_blocks", blocks)], Some(Term::List(strides.into())))
                }
            };
            call.input(port, name, shape, DType::F32).strides = strides;
        }
        if self.matrices.iter().any(|matrix| matrix.scale.is_some()) {
            call.qualify("scaled");
        }
        Ok(())
    }
}
