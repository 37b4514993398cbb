//! Spreads rows over threads and blocks, as rows.h expects.

use crate::kernel::{Arg, Kernels, Limits};
use crate::ops::portable::{self, Builder, File, REDUCTIONS, VECTOR_BYTES, source};
use crate::primitive::Operand;
use crate::tensor::TensorDesc;

/// The most values that a thread keeps in registers.
const HELD: usize = 32;
/// The widest block: a multiprocessor still holds two, so that one loads while the other computes.
const LANES: usize = 512;
/// The `work_t` values that a part's summary may have.
const SUMMARY: usize = 2;

pub struct Geometry {
    x: Operand,
    out: Operand,
    others: Vec<Operand>,
    /// The leading axes of `x` and `out`.
    rows: Vec<TensorDesc>,
    /// The axes within a row of `x`, `out` and the other tensors.
    columns: Vec<TensorDesc>,
}

impl Geometry {
    /// Rows consist of `axis` and all later axes. `others` have the shape of one row.
    pub fn new(x: &Operand, out: &Operand, axis: usize, others: &[&Operand]) -> Self {
        let axes: Vec<usize> = (0..x.desc.rank()).collect();
        let part = |axes: &[usize]| vec![x.desc.permuted(axes), out.desc.permuted(axes)];
        let mut columns = part(&axes[axis..]);
        columns.extend(others.iter().map(|other| other.desc.clone()));
        Self {
            x: x.clone(),
            out: out.clone(),
            others: others.iter().copied().cloned().collect(),
            rows: portable::in_memory_order(&part(&axes[..axis])),
            columns: portable::in_memory_order(&columns),
        }
    }

    /// The strides within a row of one of the other tensors; none for an absent one.
    pub fn strides_of(&self, other: Option<&Operand>) -> &[usize] {
        let index = self.others.iter().position(|known| Some(known) == other);
        index.map_or(&[], |index| &self.columns[2 + index].strides)
    }

    /// Starts a kernel whose first arguments are the `Rows`, the shapes of the rows and of the
    /// columns, and then `X` and `OUT`, each with its strides between rows and between columns.
    pub fn builder(&self, entry: &'static str, file: File, limits: &Limits) -> Builder {
        let (count, length) = (self.rows[0].elements(), self.columns[0].elements());
        Builder::new(entry, &[REDUCTIONS, source!("rows.h"), file], self.x.desc.dtype)
            .fields([count, length, self.spread(limits).parts])
            .shape(&self.rows[0].shape)
            .shape(&self.columns[0].shape)
            .tensor("X", &self.x)
            .strides(&self.rows[0].strides)
            .strides(&self.columns[0].strides)
            .tensor("OUT", &self.out)
            .strides(&self.rows[1].strides)
            .strides(&self.columns[1].strides)
    }

    /// Adds the last argument, the parts' summaries, which are the buffer numbered `scratch`.
    pub fn kernels(&self, builder: Builder, scratch: usize, limits: &Limits) -> Kernels {
        let Spread { vector, chunks, lanes, parts } = self.spread(limits);
        let (rows, threads) = (self.rows[0].elements(), lanes.max(portable::threads(limits) / 2));
        let builder = builder
            .define("VECTOR", vector)
            .define("CHUNKS", chunks)
            .define("LANES", lanes)
            .flag("FLAT_COLUMNS", self.columns[0].rank() == 1);
        let stage = |stage: &str, summaries: usize| {
            let builder = builder.clone().define("STAGE", stage).arg(Arg::Buffer(summaries));
            builder.blocks((rows * parts).div_ceil(threads / lanes), threads)
        };
        if parts == 1 {
            return stage("WHOLE_ROWS", self.x.buffer).into();
        }
        Kernels {
            kernels: vec![stage("SUMMARISE_PARTS", scratch), stage("FINISH_PARTS", scratch)],
            scratch: vec![rows * parts * SUMMARY * self.x.desc.dtype.working().size()],
        }
    }

    fn vector_width(&self) -> usize {
        let width = VECTOR_BYTES / self.x.desc.dtype.size();
        let whole = |view: &TensorDesc| view.rank() == 1 && portable::fits_vectors(view, 0, width);
        let aligned = |view: &TensorDesc| {
            view.elements() == 1 || view.strides.iter().all(|stride| stride.is_multiple_of(width))
        };
        if self.columns.iter().all(whole) && self.rows.iter().all(aligned) { width } else { 1 }
    }

    fn spread(&self, limits: &Limits) -> Spread {
        let vector = self.vector_width();
        let vectors = self.columns[0].elements() / vector;
        let usual_chunks = if vector > 1 { (HELD / vector).min(4) } else { 8 };
        let most_lanes = 1 << limits.block_threads.clamp(1, LANES).ilog2();
        if vectors > most_lanes * (HELD / vector) {
            let lanes = portable::threads(limits);
            return Spread {
                vector,
                chunks: usual_chunks,
                lanes,
                parts: vectors.div_ceil(lanes * usual_chunks),
            };
        }
        let lanes = match self.columns[0].strides.last() {
            // Four lanes or more read whole sectors of a short row.
            Some(1) => vectors.div_ceil(usual_chunks).max(vectors.min(4)),
            // Here neighbours in memory belong to different rows, so a block should take many rows.
            _ => vectors.div_ceil(HELD),
        };
        let lanes = lanes.next_power_of_two().min(most_lanes);
        let chunks = vectors.div_ceil(lanes).next_power_of_two();
        // Sizes that rule out vectors share fewer compilations.
        let chunks = if vector > 1 { chunks } else { chunks.max(usual_chunks) };
        Spread { vector, chunks, lanes, parts: 1 }
    }
}

struct Spread {
    vector: usize,
    chunks: usize,
    lanes: usize,
    parts: usize,
}
