//! The two passes of the routines that treat each channel by its own numbers: sums over a channel's
//! members, and an affine map of them.

use std::ops::Range;
use std::sync::Mutex;

use crate::host::blocks::{Block, Real, Source, Spare, Tiles, Tiling, View, activate, vectorised};
use crate::host::{Buffers, Result, Team, Threads};
use crate::primitive::{Activation, Operand};

/// Three blocks of this many elements stay in the first cache.
const BLOCK: usize = 2048;
const LANES: usize = 16;

/// out = slope · (x − mean) + offset + gain · dy, each with one value for each channel.
pub struct Affine<T> {
    pub mean: Vec<T>,
    pub slope: Vec<T>,
    pub offset: Vec<T>,
    /// Empty without a dy.
    pub gain: Vec<T>,
}

pub struct Channels<T> {
    pub count: usize,
    pub members: usize,
    /// Whether a row of the views is one channel of one image. Else a column is one channel.
    by_rows: bool,
    x: View,
    dy: Option<View>,
    tiling: Tiling,
    mapping: Team<[Spare<T>; 3]>,
    summing: Team<[Spare<T>; 3]>,
    slices: usize,
    /// For each slice of each band of channels, their two sums.
    partials: Vec<Mutex<[Vec<f64>; 2]>>,
}

impl<T: Real> Channels<T> {
    /// The axes `kept` tell the channels apart.
    pub fn new(
        x: &Operand,
        dy: Option<&Operand>,
        out: &Operand,
        kept: Range<usize>,
        threads: &Threads,
    ) -> Result<Self> {
        let shape = &x.desc.shape;
        let elements = x.desc.elements();
        let count = shape[kept.clone()].iter().product::<usize>();
        let places = shape[kept.end..].iter().product::<usize>();
        let by_rows = places > 1 && !super::has_channels_last(&x.desc, count);
        let others: Vec<usize> = [0].into_iter().chain(kept.end..shape.len()).collect();
        let view = |tensor: &Operand| match by_rows {
            true => View::split_at(tensor, kept.end),
            false => View::new(tensor, &others, &Vec::from_iter(kept.clone())),
        };
        let width = view(out).shape()[1].clamp(1, BLOCK);
        let tile = [BLOCK / width, width];
        let nanoseconds = 0.3 * elements as f64;
        let tiling = if by_rows {
            Tiling::in_groups(count, view(out), tile)
        } else {
            Tiling::new(view(out), tile)
        }?;
        let band = tiling.tile()[usize::from(!by_rows)];
        let bands = count.div_ceil(band);
        let slices = (4 * threads.worth(nanoseconds)).div_ceil(bands.max(1));
        let spare = || [(); 3].map(|()| Spare::new(BLOCK));
        Ok(Self {
            count,
            members: shape[0] * places,
            by_rows,
            x: view(x),
            dy: dy.map(view),
            mapping: threads.team(tiling.count(), nanoseconds, spare),
            summing: threads.team(bands * slices, nanoseconds, spare),
            tiling,
            slices,
            partials: (0..bands * slices)
                .map(|_| Mutex::new([vec![0.0; band], vec![0.0; band]]))
                .collect(),
        })
    }

    /// The mean and the biased variance of each channel.
    pub fn moments(&mut self, buffers: &Buffers) -> [Vec<f64>; 2] {
        // Sums in f64 about any member lose nothing to a mean that is far above the spread.
        let mut firsts = vec![0.0; self.count];
        if self.members > 0 {
            let block = if self.by_rows {
                Block::new(0..self.count, 0..1)
            } else {
                Block::new(0..1, 0..self.count)
            };
            Source::new(&self.x, buffers).load(&block, &mut firsts);
        }
        let moments = self.moments_about(buffers, firsts);
        // But f64 has no digits to spare if that member is an outlier.
        let is_f64 = size_of::<T>() == size_of::<f64>();
        if is_f64 { self.moments_about(buffers, moments[0].clone()) } else { moments }
    }

    fn moments_about(&mut self, buffers: &Buffers, centres: Vec<f64>) -> [Vec<f64>; 2] {
        let members = self.members.max(1) as f64;
        let [mut means, mut variances] = self.sums(buffers, &centres, false);
        for ((mean, variance), centre) in means.iter_mut().zip(&mut variances).zip(centres) {
            let offset = *mean / members;
            *mean = centre + offset;
            *variance = (*variance / members - offset * offset).abs();
        }
        [means, variances]
    }

    /// Σ a and Σ a·(x − centre) for each channel, where a is dy if `weighted`, and else x − centre.
    pub fn sums(&mut self, buffers: &Buffers, centres: &[f64], weighted: bool) -> [Vec<f64>; 2] {
        let Self { count, by_rows, slices, ref tiling, ref partials, .. } = *self;
        let x = Source::new(&self.x, buffers);
        let dy = self.dy.as_ref().filter(|_| weighted);
        let [rows, columns] = self.x.shape();
        let band = tiling.tile()[usize::from(!by_rows)];
        self.summing.run(|index, [spare_x, spare_dy, _]| {
            let mut partial = partials[index].lock().expect("no task has panicked");
            partial.iter_mut().for_each(|sums| sums.fill(0.0));
            let own = index / slices * band..count.min((index / slices + 1) * band);
            let slice = index % slices;
            let share = |all: usize| all * slice / slices..all * (slice + 1) / slices;
            let mut add = |whole: Block| {
                for block in whole.parts(tiling.tile()) {
                    let x = x.read(&block, spare_x);
                    let dy = dy.map(|dy| Source::new(dy, buffers).read(&block, spare_dy));
                    vectorised(
                        #[inline(always)]
                        || add_block(x, dy, &centres[own.clone()], by_rows, &mut partial),
                    );
                }
            };
            match by_rows {
                true => share(rows / count).for_each(|image| {
                    add(Block::new(image * count + own.start..image * count + own.end, 0..columns))
                }),
                false => add(Block::new(share(rows), own.clone())),
            }
        });
        let mut totals = [vec![0.0; count], vec![0.0; count]];
        for (index, partial) in partials.iter().enumerate() {
            for (totals, sums) in
                totals.iter_mut().zip(&*partial.lock().expect("no task has panicked"))
            {
                super::update(&mut totals[index / slices * band..], sums, |total, sum| total + sum);
            }
        }
        totals
    }

    pub fn map(&mut self, mut buffers: Buffers, affine: &Affine<T>, activation: Activation) {
        let tiles = Tiles::new(&self.tiling, &mut buffers);
        self.mapping.run(|index, [spare_x, spare_dy, spare_out]| {
            let mut tile = tiles.take(index);
            let block = tile.block();
            let x = Source::new(&self.x, &buffers).read(&block, spare_x);
            let dy = self.dy.as_ref().map(|dy| Source::new(dy, &buffers).read(&block, spare_dy));
            let first =
                if self.by_rows { block.rows.start % self.count } else { block.columns.start };
            tile.fill(&block, spare_out, |out| {
                let width = block.columns.len();
                vectorised(
                    #[inline(always)]
                    || {
                        for (row, out) in out.chunks_mut(width).enumerate() {
                            let x = &x[row * width..];
                            let dy = dy.map(|dy| &dy[row * width..]);
                            match self.by_rows {
                                true => affine.map_channel(first + row, x, dy, out),
                                false => affine.map_channels(first, x, dy, out),
                            }
                        }
                    },
                );
                activate(activation, out);
            });
        });
    }
}

impl<T: Real> Affine<T> {
    #[inline(always)]
    fn map_channel(&self, channel: usize, x: &[T], dy: Option<&[T]>, out: &mut [T]) {
        let mean = self.mean[channel];
        let slope = self.slope[channel];
        let offset = self.offset[channel];
        out.iter_mut().zip(x).for_each(|(out, x)| *out = slope * (*x - mean) + offset);
        if let Some((dy, &gain)) = dy.zip(self.gain.get(channel)) {
            out.iter_mut().zip(dy).for_each(|(out, dy)| *out = *out + gain * *dy);
        }
    }

    #[inline(always)]
    fn map_channels(&self, first: usize, x: &[T], dy: Option<&[T]>, out: &mut [T]) {
        let numbers =
            self.mean[first..].iter().zip(&self.slope[first..]).zip(&self.offset[first..]);
        for ((out, x), ((mean, slope), offset)) in out.iter_mut().zip(x).zip(numbers) {
            *out = *slope * (*x - *mean) + *offset;
        }
        if let Some(dy) = dy {
            for ((out, dy), gain) in out.iter_mut().zip(dy).zip(&self.gain[first..]) {
                *out = *out + *gain * *dy;
            }
        }
    }
}

#[inline(always)]
fn add_block<T: Real>(
    x: &[T],
    dy: Option<&[T]>,
    centres: &[f64],
    by_rows: bool,
    sums: &mut [Vec<f64>; 2],
) {
    let [firsts, seconds] = sums;
    let width = if by_rows { x.len() / centres.len() } else { centres.len() };
    for (row, (x, weights)) in x.chunks(width).zip(dy.unwrap_or(x).chunks(width)).enumerate() {
        if !by_rows {
            add_across(x, weights, dy.is_some(), centres, [firsts, seconds]);
            continue;
        }
        let mut first = [0.0; LANES];
        let mut second = [0.0; LANES];
        let centres = [centres[row]; LANES];
        let (x, x_rest) = x.as_chunks::<LANES>();
        let (weights, rest) = weights.as_chunks::<LANES>();
        for (x, weights) in x.iter().zip(weights) {
            add_across(x, weights, dy.is_some(), &centres, [&mut first, &mut second]);
        }
        let (mut first, mut second) = std::hint::black_box((first, second));
        add_across(x_rest, rest, dy.is_some(), &centres, [&mut first, &mut second]);
        firsts[row] += first.iter().sum::<f64>();
        seconds[row] += second.iter().sum::<f64>();
    }
}

/// Adds each element to sums of its own.
#[inline(always)]
fn add_across<T: Real>(
    x: &[T],
    dy: &[T],
    weighted: bool,
    centres: &[f64],
    [firsts, seconds]: [&mut [f64]; 2],
) {
    for (((x, dy), centre), (first, second)) in
        x.iter().zip(dy).zip(centres).zip(firsts.iter_mut().zip(seconds))
    {
        let distance = x.to_f64() - centre;
        let weight = if weighted { dy.to_f64() } else { distance };
        *first += weight;
        *second += weight * distance;
    }
}
