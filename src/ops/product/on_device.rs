//! A product's f64 sums on a device. The noise and the epilogue stay on the host.

use std::ops::Range;

use rayon::prelude::*;

use super::{Line, Product, TILE, Tile};
use crate::kernel::{Arg, Limits};
use crate::ops::calculator::ROUND_LENGTH;
use crate::ops::portable::{self, Builder, source};
use crate::ops::{Calculator, Data, Round};
use crate::primitive::{Operand, ScaledFactor};
use crate::tensor::{DType, HostTensor, TensorDesc};

/// In `places`, for an element that is padding. It makes the whole offset negative.
pub const ABSENT: i64 = -(1 << 60);

/// The kernel's tensors, in the order of its buffers.
const PARTS: [&str; 6] = ["LEFT", "LEFT_SCALE", "LEFT_ZERO", "RIGHT", "RIGHT_SCALE", "RIGHT_ZERO"];

/// Where a factor's elements lie: an element's offset is its batch's, line's and term's added up.
///
/// With `places`, each line and term has three more numbers, one for each axis of an image. The sum
/// of a line's and a term's is an index into `places`, whose entry is added too.
pub struct Addresses<'a> {
    pub bytes: &'a [u8],
    pub dtype: DType,
    pub batches: Vec<i64>,
    pub lines: Vec<i64>,
    pub terms: Vec<i64>,
    pub places: Vec<i64>,
    /// An element stands for (value − zero)·scale. These have the same batches, lines and terms.
    pub scale_and_zero: [Option<Box<Addresses<'a>>>; 2],
}

impl<'a> Addresses<'a> {
    /// Some batches and lines of a factor.
    pub fn of_factor(
        data: &'a Data,
        factor: &ScaledFactor,
        batches: Range<usize>,
        lines: Range<usize>,
    ) -> Self {
        let of = |operand: &Operand, block| {
            let spans = [batches.clone(), lines.clone(), 0..factor.sizes()[1]];
            Self::of_view(data.tensor(operand), &operand.desc, block, spans)
        };
        let of_blocks = |part: &Option<Operand>| Some(Box::new(of(part.as_ref()?, factor.block)));
        let scale_and_zero = [&factor.scale, &factor.zero].map(of_blocks);
        Self { scale_and_zero, ..of(&factor.values, [1, 1]) }
    }

    /// The view has an element for each block of lines and terms. Only the bytes that the spans need are kept.
    fn of_view(
        tensor: &'a HostTensor,
        view: &TensorDesc,
        block: [usize; 2],
        [batches, lines, terms]: [Range<usize>; 3],
    ) -> Self {
        let [height, width] = *view.shape.last_chunk().expect("a factor has two axes");
        let [line_stride, term_stride] = *view.strides.last_chunk().expect("as above");
        let offsets = |span: Range<usize>, side: usize, stride: usize| -> Vec<i64> {
            span.map(|at| (at / side * stride) as i64).collect()
        };
        let starts: Vec<usize> =
            batches.map(|batch| view.offset_of(batch * height * width)).collect();
        let lines = offsets(lines, block[0], line_stride);
        let terms = offsets(terms, block[1], term_stride);
        let lowest = starts.iter().min().map_or(0, |start| start + lines[0] as usize);
        let reach = (lines[lines.len() - 1] + terms[terms.len() - 1]) as usize;
        let end = starts.iter().max().map_or(0, |last| last + reach + 1);
        // A 4-bit type has two elements in a byte.
        let first = lowest / 2 * 2;
        let skipped = lines[0];
        Self {
            bytes: &tensor.bytes[view.dtype.bytes_of(first)..view.dtype.bytes_of(end)],
            dtype: view.dtype,
            batches: starts.iter().map(|&start| start as i64 + skipped - first as i64).collect(),
            lines: lines.iter().map(|offset| offset - skipped).collect(),
            terms,
            places: Vec::new(),
            scale_and_zero: [None, None],
        }
    }

    fn fields(&self) -> usize {
        if self.places.is_empty() { 1 } else { 4 }
    }

    /// Adds its tables to the others, and gives the fields of the kernel's `Factor`.
    fn append_to(&self, tables: &mut Vec<i64>) -> Vec<usize> {
        let mut fields = Vec::new();
        for table in [&self.batches, &self.lines, &self.terms, &self.places] {
            fields.push(tables.len());
            tables.extend(table);
        }
        let step =
            |table: &[i64]| table.get(self.fields()).map_or(0, |next| next.abs_diff(table[0]));
        fields.push((step(&self.terms) <= step(&self.lines)).into());
        fields
    }
}

impl Product<'_> {
    /// False if the device has no room. No size is 0.
    pub(super) fn compute_on_device(
        &self,
        calculator: &dyn Calculator,
        limits: &Limits,
        [left, right]: [Addresses; 2],
        finish: &(impl Fn(Tile) + Sync),
    ) -> bool {
        let [m, n, k] = self.sizes;
        let [height, width] = [m, n].map(|size| size.min(TILE));
        let mut tables = Vec::new();
        let parts: Vec<Option<&Addresses>> = [&left, &right]
            .into_iter()
            .flat_map(|factor| {
                let [scale, zero] = factor.scale_and_zero.each_ref().map(Option::as_deref);
                [Some(factor), scale, zero]
            })
            .collect();
        let fields: Vec<_> = parts
            .iter()
            .map(|part| part.map_or(vec![0; 5], |it| it.append_to(&mut tables)))
            .collect();
        let threads_across = 1usize << (portable::threads(limits).ilog2() / 2);
        let builder = |entry, first_tile: usize| {
            let mut builder = Builder::new(entry, &[source!("sums.c")], DType::F64);
            for (buffer, (name, part)) in PARTS.iter().zip(&parts).enumerate() {
                let operand =
                    part.map(|it| Operand { buffer, desc: TensorDesc::packed(it.dtype, &[]) });
                builder = builder.packed(name, operand.as_ref()).fields(fields[buffer].clone());
            }
            builder
                .arg(Arg::Buffer(PARTS.len()))
                .arg(Arg::Buffer(PARTS.len() + 1))
                .define("LEFT_FIELDS", left.fields())
                .define("RIGHT_FIELDS", right.fields())
                .define("TILE", TILE)
                .define("ACROSS", threads_across)
                .fields([self.batches, m, n, k, first_tile])
        };
        let threads = threads_across * threads_across;
        let all_lines = self.batches * (m + n);
        let kernel = builder("describe_lines", 0).blocks(all_lines.div_ceil(threads), threads);
        let mut rounds = vec![Round { kernel, length: 2 * all_lines }];

        let tiles_a_round = (ROUND_LENGTH / (height * width)).min(1 << 14);
        let blocks_a_tile: usize =
            [height, width].map(|size| size.div_ceil(4 * threads_across)).iter().product();
        rounds.extend((0..self.tiles()).step_by(tiles_a_round).map(|first| {
            let tiles = tiles_a_round.min(self.tiles() - first);
            let kernel = builder("sum_tiles", first).blocks(tiles * blocks_a_tile, threads);
            Round { kernel, length: tiles * height * width }
        }));

        let mut lines = Vec::new();
        let bytes = parts.iter().map(|part| part.map_or(&[][..], |part| part.bytes));
        let inputs: Vec<&[u8]> = bytes.chain([bytemuck::cast_slice(&tables)]).collect();
        calculator.run(&inputs, &rounds, &mut |round, results| {
            if round == 0 {
                lines = results.chunks(2).map(|line| Line::new(line[0], line[1], k)).collect();
                return;
            }
            let tiles = results.par_chunks(height * width).enumerate();
            tiles.for_each_init(Vec::new, |expected, (tile, sums)| {
                let (batch, rows, columns) = self.place_of((round - 1) * tiles_a_round + tile);
                let (lefts, rights) = lines[batch * (m + n)..].split_at(m);
                let sums = sums.chunks(width);
                self.add_noise(sums, &lefts[rows.clone()], &rights[columns.clone()], expected);
                finish(Tile { batch, rows, columns, sums: expected });
            });
        })
    }
}
