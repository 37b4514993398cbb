//! Spreads rows over threads and blocks, as rows.h expects.

use crate::kernel::{Arg, Family, Kernels, Limits};
use crate::ops::portable::{self, Builder, File, REDUCTIONS, VECTOR_BYTES, source};
use crate::primitive::Operand;
use crate::tensor::TensorDesc;

/// The most vectors that a thread keeps in registers, and the most single values.
const HELD: [usize; 2] = [8, 32];
/// The widest block: a multiprocessor still holds two, so that one loads while the other computes.
const LANES: usize = 512;
/// The most blocks that every GPU with clusters takes in one.
const CLUSTER: usize = 8;
/// Four blocks of this many lanes fill a multiprocessor's registers with up to this many vectors each.
const QUARTER: [usize; 2] = [256, 10];
/// The `work_t` values that a part's summary may have.
const SUMMARY: usize = 2;

pub struct Geometry {
    /// `x`, `out`, and then the other tensors.
    operands: Vec<Operand>,
    /// The leading axes of each.
    rows: Vec<TensorDesc>,
    /// The axes within a row, of those that have them.
    columns: Vec<TensorDesc>,
}

impl Geometry {
    /// Rows consist of `axis` and all later axes. `others` are viewed with the shape of `x`, and
    /// `per_row` have one element for each row.
    pub fn new(
        x: &Operand,
        out: &Operand,
        axis: usize,
        others: &[&Operand],
        per_row: &[&Operand],
    ) -> Self {
        let operands: Vec<Operand> =
            [&[x, out], others, per_row].concat().into_iter().cloned().collect();
        let part = |operands: &[Operand], axes: Vec<usize>| {
            let views: Vec<_> =
                operands.iter().map(|operand| operand.desc.permuted(&axes)).collect();
            portable::in_memory_order(&views)
        };
        Self {
            rows: part(&operands, (0..axis).collect()),
            columns: part(&operands[..2 + others.len()], (axis..x.desc.rank()).collect()),
            operands,
        }
    }

    /// The strides between the rows of one of the tensors; none for an absent one.
    pub fn row_strides(&self, operand: Option<&Operand>) -> &[usize] {
        self.index_of(operand).map_or(&[], |index| &self.rows[index].strides)
    }

    /// Likewise within a row.
    pub fn column_strides(&self, operand: Option<&Operand>) -> &[usize] {
        self.index_of(operand).map_or(&[], |index| &self.columns[index].strides)
    }

    fn index_of(&self, operand: Option<&Operand>) -> Option<usize> {
        self.operands.iter().position(|known| Some(known) == operand)
    }

    /// Starts a kernel whose first arguments are the `Rows`, the shapes of the rows and of the
    /// columns, and then `X` and `OUT`, each with its strides between rows and between columns.
    pub fn builder(&self, entry: &'static str, file: File, limits: &Limits) -> Builder {
        let count = self.rows[0].elements();
        let length = self.columns[0].elements();
        Builder::new(entry, &[REDUCTIONS, source!("rows.h"), file], self.rows[0].dtype)
            .fields([count, length, self.spread(limits).parts])
            .shape(&self.rows[0].shape)
            .shape(&self.columns[0].shape)
            .tensor("X", &self.operands[0])
            .strides(&self.rows[0].strides)
            .strides(&self.columns[0].strides)
            .tensor("OUT", &self.operands[1])
            .strides(&self.rows[1].strides)
            .strides(&self.columns[1].strides)
    }

    /// Adds the last argument, the parts' summaries, which are the buffer numbered `scratch`.
    pub fn kernels(&self, builder: Builder, scratch: usize, limits: &Limits) -> Kernels {
        let Spread { vector, chunks, lanes, parts, is_cluster } = self.spread(limits);
        let rows = self.rows[0].elements();
        let threads = lanes.max(portable::threads(limits) / 2);
        let builder = builder
            .define("VECTOR", vector)
            .define("CHUNKS", chunks)
            .define("LANES", lanes)
            .define("CLUSTER_BLOCKS", if is_cluster { parts } else { 0 })
            .flag("FLAT_COLUMNS", self.columns[0].rank() == 1);
        let fits_four = is_cluster && lanes == QUARTER[0] && self.holds_x_alone();
        let builder = if fits_four { builder.define("RESIDENT_BLOCKS", 4) } else { builder };
        let stage = |stage: &str, summaries: usize| {
            let builder = builder.clone().define("STAGE", stage).arg(Arg::Buffer(summaries));
            builder.blocks((rows * parts).div_ceil(threads / lanes), threads)
        };
        if parts == 1 {
            return stage("WHOLE_ROWS", self.operands[0].buffer).into();
        }
        if is_cluster {
            return stage("CLUSTER_OF_PARTS", self.operands[0].buffer).in_clusters(parts).into();
        }
        Kernels {
            kernels: vec![stage("SUMMARISE_PARTS", scratch), stage("FINISH_PARTS", scratch)],
            scratch: vec![rows * parts * SUMMARY * self.rows[0].dtype.working().size()],
        }
    }

    fn holds_x_alone(&self) -> bool {
        self.columns.len() == 2
    }

    fn vector_width(&self) -> usize {
        let width = VECTOR_BYTES / self.rows[0].dtype.size();
        let whole = |view: &TensorDesc| view.rank() == 1 && portable::fits_vectors(view, 0, width);
        let aligned = |view: &TensorDesc| portable::starts_vectors(view, width);
        if self.columns.iter().all(whole) && self.rows[..self.columns.len()].iter().all(aligned) {
            width
        } else {
            1
        }
    }

    fn spread(&self, limits: &Limits) -> Spread {
        let vector = self.vector_width();
        let vectors = (self.columns[0].elements() / vector).max(1);
        let most_chunks = HELD[usize::from(vector == 1)];
        let usual_chunks = if vector > 1 { 6 } else { 8 };
        let most_lanes = 1 << limits.block_threads.clamp(1, LANES).ilog2();
        let rows = self.rows[0].elements();
        let blocks = vectors.div_ceil(most_lanes * most_chunks);
        let is_cluster =
            limits.family == Family::Hopper && (2..=CLUSTER).contains(&blocks) && rows < 1 << 18;
        if !is_cluster && blocks > 1 {
            let lanes = portable::threads(limits);
            let parts = vectors.div_ceil(lanes * usual_chunks);
            return Spread { vector, chunks: usual_chunks, lanes, parts, is_cluster };
        }
        let own = if is_cluster { vectors.div_ceil(CLUSTER) } else { vectors };
        let lanes = match self.columns[0].strides.last() {
            // Small blocks wait less for each other.
            _ if is_cluster && vector > 1 && rows * CLUSTER > limits.processors => {
                let [lanes, chunks] = QUARTER;
                if self.holds_x_alone() && own > lanes * chunks { lanes / 2 } else { lanes }
            }
            _ if is_cluster => most_lanes,
            Some(1) if vector > 1 && rows * own <= 256 * limits.processors => own,
            // Four lanes or more read whole sectors of a short row.
            Some(1) => own.div_ceil(usual_chunks).max(own.min(4)),
            // Here neighbours in memory belong to different rows, so a block should take many rows.
            _ => own.div_ceil(most_chunks),
        };
        let lanes = lanes.next_power_of_two().min(most_lanes);
        let chunks = own.div_ceil(lanes);
        // Sizes that rule out vectors share fewer compilations.
        let chunks = if vector > 1 { chunks } else { chunks.next_power_of_two().max(usual_chunks) };
        Spread { vector, chunks, lanes, parts: vectors.div_ceil(lanes * chunks), is_cluster }
    }
}

struct Spread {
    vector: usize,
    chunks: usize,
    lanes: usize,
    parts: usize,
    /// The parts of a row run together.
    is_cluster: bool,
}
