//! A convolution as products of the weights with blocks of patches. Each thread takes a tile of the
//! result, and gathers the patches for it piece by piece into scratch that stays in its cache.

use std::ops::Range;

use super::patches::Patches;
use super::walk::Walk;
use super::{Body, depthwise, filter_gradient, has_channels_last, pixel_axes};
use crate::host::blocks::{
    Block, Matrix, MatrixMut, Real, Source, Spare, Tiles, Tiling, View, multiply,
};
use crate::host::routines::epilogue::{Epilogue, STRIP};
use crate::host::routines::{gemm::tile_shape, reduce};
use crate::host::{Buffers, Result, Routine, Threads};
use crate::primitive::{
    Compute, Conv, ConvBackwardBias, ConvPass, Correlation, Operand, Reduce, ReduceFunction,
};
use crate::tensor::{DType, TensorDesc};

/// The pixels and the terms of a block of patches, at most.
const PIXELS: usize = 448;
const TERMS: usize = 288;
/// From this many pixels on, one image keeps the product busy by itself.
const LARGE_IMAGE: usize = 192;

pub fn prepare(conv: &Conv, threads: &Threads) -> Result<Routine> {
    // f64 holds every sum of integers that an i32 can.
    match conv.out().desc.dtype == DType::F64 || matches!(conv.compute, Compute::F64 | Compute::I32)
    {
        true => routine::<f64>(conv, threads),
        false => routine::<f32>(conv, threads),
    }
}

pub fn prepare_bias(
    ConvBackwardBias { dy, out }: &ConvBackwardBias,
    threads: &Threads,
) -> Result<Routine> {
    let mut shape = vec![1; dy.desc.rank()];
    shape[1] = dy.desc.shape[1];
    let out = out.viewed_as(TensorDesc::packed(out.desc.dtype, &shape));
    let axes = pixel_axes(shape.len());
    reduce::prepare(&Reduce { function: ReduceFunction::Sum, x: dy.clone(), out, axes }, threads)
}

fn routine<T: Real>(conv: &Conv, threads: &Threads) -> Result<Routine> {
    let body = |problem: &Correlation| match problem.channels() {
        _ if conv.pass == ConvPass::BackwardFilter => filter_gradient::body::<T>(problem, threads),
        [groups, 1, 1] if groups > 1 => depthwise::body::<T>(conv, problem, threads),
        _ => products::<T>(conv, problem, threads),
    };
    let w = conv.w.clone();
    let out = conv.out().clone();
    let mut parts = Vec::new();
    for problem in conv.correlations() {
        parts.push((body(&problem)?, problem.weights.start, problem.result.start));
    }
    Ok(Routine::new(out.buffer, move |Buffers { inputs, mut outputs }| {
        // Each part sees buffers that start where its views do.
        for (body, weights_start, result_start) in &mut parts {
            let mut inputs = inputs.clone();
            if let Some(weights) = inputs.get_mut(w.buffer) {
                *weights = weights.get(*weights_start * w.desc.dtype.size()..).unwrap_or_default();
            }
            let result = outputs[0].get_mut(*result_start * out.desc.dtype.size()..);
            body(Buffers { inputs, outputs: vec![result.unwrap_or_default()] });
        }
    }))
}

/// How the result is seen as matrices, so that tiles lie in its memory as a product writes them.
#[derive(Clone, Copy, PartialEq)]
enum Arrangement {
    /// Filters by pixels, for each group of each image.
    EachImage,
    /// Filters by the pixels of the whole batch, for each group.
    WholeBatch,
    /// The pixels of the whole batch by filters.
    ChannelsLast,
}

/// The sizes of a product, and its arrangement.
#[derive(Clone, Copy)]
struct Sizes {
    arrangement: Arrangement,
    images: usize,
    groups: usize,
    filters: usize,
    /// The pixels of one image.
    plane: usize,
}

impl Sizes {
    fn new(problem: &Correlation) -> Self {
        let [groups, filters, _] = problem.channels();
        let result = &problem.result.operand.desc;
        let plane = result.shape[2..].iter().product();
        let arrangement = match plane {
            _ if groups == 1 && has_channels_last(result, filters) => Arrangement::ChannelsLast,
            LARGE_IMAGE.. => Arrangement::EachImage,
            _ => Arrangement::WholeBatch,
        };
        Self { arrangement, images: result.shape[0], groups, filters, plane }
    }

    fn view(&self, tensor: &Operand) -> View {
        match self.arrangement {
            Arrangement::EachImage => View::split_at(tensor, 2),
            Arrangement::WholeBatch => View::new(tensor, &[1], &pixel_axes(tensor.desc.rank())),
            Arrangement::ChannelsLast => View::new(tensor, &pixel_axes(tensor.desc.rank()), &[1]),
        }
    }

    fn tiling(&self, result: &Operand, threads: usize) -> Result<Tiling> {
        let (matrices, pixels) = match self.arrangement {
            Arrangement::EachImage => (self.images * self.groups, self.plane),
            _ => (self.groups, self.images * self.plane),
        };
        let strips = pixels.div_ceil(PIXELS).max(1);
        let width = pixels.div_ceil(strips).next_multiple_of(64).min(pixels);
        let tile = |shape| tile_shape::choose(matrices * strips, shape, threads);
        match self.arrangement {
            Arrangement::ChannelsLast => {
                Tiling::new(self.view(result), tile([width, self.filters]))
            }
            _ => Tiling::in_groups(self.filters, self.view(result), tile([self.filters, width])),
        }
    }

    /// A tile's filters, counted through all groups, and its pixels, counted through the batch.
    fn contents(&self, Block { rows, columns }: Block) -> [Range<usize>; 2] {
        match self.arrangement {
            Arrangement::WholeBatch => [rows, columns],
            Arrangement::ChannelsLast => [columns, rows],
            Arrangement::EachImage => {
                let channels = self.groups * self.filters;
                let filter = rows.start % channels;
                let pixel = rows.start / channels * self.plane;
                [filter..filter + rows.len(), pixel + columns.start..pixel + columns.end]
            }
        }
    }
}

struct Scratch<T> {
    walk: Walk,
    patches: Spare<T>,
    weights: Spare<T>,
    sums: Spare<T>,
    strip: Spare<T>,
}

fn products<T: Real>(conv: &Conv, problem: &Correlation, threads: &Threads) -> Result<Body> {
    let sizes = Sizes::new(problem);
    let patches = Patches::new(problem);
    let result = &problem.result.operand;
    let weights = patches.weights(problem);
    let terms = patches.rows();
    let epilogue = Epilogue::of_conv(conv, result, |tensor| sizes.view(tensor));
    let pixels = (sizes.groups * sizes.images * sizes.plane) as f64;
    let nanoseconds = pixels * (sizes.filters + 8) as f64 * (terms + 8) as f64 / 40.0;
    let tiling = sizes.tiling(result, threads.worth(nanoseconds))?;

    let depth = terms.div_ceil(terms.div_ceil(TERMS).max(1)).max(1);
    let [height, width] = tiling.tile();
    let is_turned = sizes.arrangement == Arrangement::ChannelsLast;
    let [filters, pixels] = if is_turned { [width, height] } else { [height, width] };
    let mut team = threads.team(tiling.count(), nanoseconds, || Scratch {
        walk: Walk::default(),
        patches: Spare::<T>::new(depth * pixels),
        weights: Spare::new(depth * filters),
        sums: Spare::new(height * width),
        strip: Spare::new(STRIP.max(width)),
    });
    Ok(Box::new(move |mut buffers| {
        let tiles = Tiles::new(&tiling, &mut buffers);
        team.run(|index, scratch| {
            let mut tile = tiles.take(index);
            let block = tile.block();
            let [filters, pixels] = sizes.contents(block.clone());
            let mut product = |sums: &mut MatrixMut<T>| {
                for start in (0..terms.max(1)).step_by(depth) {
                    let part = Block::new(start..terms.min(start + depth), pixels.clone());
                    let group = filters.start / sizes.filters;
                    let right = patches.read(
                        &buffers,
                        (group, &part),
                        &mut scratch.walk,
                        &mut scratch.patches,
                    );
                    let part = Block::new(filters.clone(), part.rows);
                    let left = match terms {
                        0 => Matrix::dense(&[], part.shape()),
                        _ => Source::new(&weights, &buffers).matrix(&part, &mut scratch.weights),
                    };
                    let (left, right) = if is_turned {
                        (right.transposed(), left.transposed())
                    } else {
                        (left, right)
                    };
                    multiply(sums, left, right, T::ONE, start > 0);
                }
            };
            if let Some(mut in_place) = tile.matrix().filter(|_| epilogue.only_scales()) {
                return product(&mut in_place);
            }
            product(&mut MatrixMut::dense(&mut scratch.sums, block.shape()));
            epilogue.finish(&buffers, &mut scratch.sums, &mut scratch.strip, &mut tile);
        });
    }))
}
