//! A convolution with one filter for each channel, which is no matrix product.

use super::Body;
use super::sliding::Sliding;
use crate::host::blocks::{Block, Real, Source, View, vectorised};
use crate::host::routines::epilogue::Epilogue;
use crate::host::{Result, Threads};
use crate::primitive::{Conv, Correlation};

pub fn body<T: Real>(conv: &Conv, problem: &Correlation, threads: &Threads) -> Result<Body> {
    let result = &problem.result.operand;
    let weights = &problem.weights.operand;
    let mut sliding = Sliding::<T>::new(&problem.image, result, &problem.slides, threads)?;
    let epilogue = Epilogue::of_conv(conv, result, |tensor| sliding.view(tensor));
    let by_tap = View::new(weights, &Vec::from_iter(3..weights.desc.rank()), &[0]);
    let [taps, all_channels] = by_tap.shape();
    let mut weights = vec![T::ZERO; taps * all_channels];
    Ok(Box::new(move |buffers| {
        Source::new(&by_tap, &buffers).load(&Block::new(0..taps, 0..all_channels), &mut weights);
        sliding.run(buffers, |taps, buffers, out| {
            let [channels, pixels] = taps.contents();
            let channels_last = taps.channels_last;
            taps.fold(out, T::ZERO, |tap, sums, values| {
                let weights = &weights[tap * all_channels..][channels.clone()];
                vectorised(
                    #[inline(always)]
                    || match channels_last {
                        true => add_by_column(sums, values, weights),
                        false => add_by_row(sums, values, weights, pixels.len()),
                    },
                );
            });
            epilogue.apply(buffers, &taps.block, out, taps.spare);
        });
    }))
}

#[inline(always)]
fn add_by_column<T: Real>(sums: &mut [T], values: &[T], weights: &[T]) {
    for (sums, values) in sums.chunks_mut(weights.len()).zip(values.chunks(weights.len())) {
        for ((sum, value), weight) in sums.iter_mut().zip(values).zip(weights) {
            *sum = *sum + *value * *weight;
        }
    }
}

#[inline(always)]
fn add_by_row<T: Real>(sums: &mut [T], values: &[T], weights: &[T], width: usize) {
    for ((sums, values), weight) in sums.chunks_mut(width).zip(values.chunks(width)).zip(weights) {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum = *sum + *value * *weight;
        }
    }
}
