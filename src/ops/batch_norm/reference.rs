//! Batch normalisation and its gradients in f64.

use rayon::prelude::*;

use crate::ops::Settings;
use crate::ops::activation::activated;
use crate::ops::expected::CHUNK;
use crate::ops::norm::Moments;
use crate::ops::summation::Sum;
use crate::ops::{Data, Expected, Sink, rows, stream};
use crate::primitive::{BatchNorm, BatchNormBackward, BatchNormMode, Operand};

/// The sets of elements that share statistics.
struct Channels<'a> {
    data: &'a Data<'a>,
    x: &'a Operand,
    /// An order of the axes in which each channel's members are neighbours.
    axes: Vec<usize>,
    count: usize,
    members: usize,
    /// The neighbouring positions of `x` that belong to one channel.
    run: usize,
}

impl<'a> Channels<'a> {
    fn new(data: &'a Data, x: &'a Operand, mode: BatchNormMode) -> Self {
        let shape = &x.desc.shape;
        let kept = mode.parameter_axes(x.desc.rank());
        let count = shape[kept.clone()].iter().product();
        let run = shape[kept.end..].iter().product();
        let mut axes: Vec<usize> = (0..shape.len()).collect();
        axes[..kept.end].rotate_left(1);
        Self { data, x, axes, count, members: shape[0] * run, run }
    }

    fn of(&self, position: usize) -> usize {
        position / self.run % self.count
    }

    fn values(&self, parameter: Option<&Operand>, absent: f64) -> Vec<f64> {
        parameter.map_or_else(|| vec![absent; self.count], |of| self.data.values(of, 0, self.count))
    }

    /// Those of the batch.
    fn moments(&self, eps: f64, settings: Settings) -> Vec<Moments> {
        let view = self.x.desc.permuted(&self.axes);
        let dtype = self.x.desc.dtype;
        let of_row = |row: &rows::Row| Moments::of(row, dtype, eps, true, settings);
        let mut moments = rows::summaries(self.data.tensor(self.x), &view, self.members, of_row);
        moments.resize(self.count, Moments::given(0.0, eps.sqrt().recip(), dtype));
        moments
    }

    /// Those of a mean and a second statistic, from which `inverse` gives the inverse deviation.
    fn given(&self, statistics: &[Operand; 2], inverse: impl Fn(f64) -> f64) -> Vec<Moments> {
        let [means, seconds] = statistics.each_ref().map(|each| self.values(Some(each), 0.0));
        let one = |(mean, second)| Moments::given(mean, inverse(second), self.x.desc.dtype);
        means.into_iter().zip(seconds).map(one).collect()
    }

    /// The gradients of one channel's scale and bias.
    fn gradients(&self, dy: &Operand, channel: usize, moments: &Moments) -> [Expected; 2] {
        let views = [self.x, dy].map(|of| of.viewed_as(of.desc.permuted(&self.axes)));
        let ([mut weighted, mut plain], mut squares) = ([Sum::new(self.x.desc.dtype); 2], 0.0);
        let mean = moments.mean;
        let inverse = moments.inverse_deviation;
        for done in (0..self.members).step_by(CHUNK) {
            let start = channel * self.members + done;
            let count = CHUNK.min(self.members - done);
            let [x, dy] = views.each_ref().map(|view| self.data.values(view, start, count));
            for (x, dy) in x.into_iter().zip(dy) {
                weighted.add(dy * (x - mean.value));
                plain.add(dy);
                squares += dy * dy;
            }
        }
        let weighted = weighted.finish();
        let dbias = plain.finish();
        // The mean's error is the same in every term; the roundings of x − mean are not.
        let roundoff = self.x.desc.dtype.working().roundoff();
        let of_mean =
            mean.noise * dbias.value.abs() + roundoff * mean.value.abs() * f64::sqrt(squares);
        let noise = inverse.value.abs() * (2.0 * weighted.noise + of_mean)
            + inverse.noise * weighted.value.abs();
        [Expected { value: weighted.value * inverse.value, noise }, dbias]
    }
}

pub fn forward(norm: &BatchNorm, data: &Data, sink: &dyn Sink) {
    let channels = Channels::new(data, &norm.x, norm.mode);
    let dtype = norm.x.desc.dtype;
    let moments = match (&norm.training, &norm.running) {
        (None, Some(running)) => {
            channels.given(running, |variance| (variance + norm.eps).sqrt().recip())
        }
        _ => channels.moments(norm.eps, sink.settings()),
    };
    let scale = channels.values(norm.scale.as_ref(), 1.0);
    let bias = channels.values(norm.bias.as_ref(), 0.0);
    stream(sink, 0, norm.x.desc.elements(), |start, expected| {
        for (i, x) in data.values(&norm.x, start, expected.len()).into_iter().enumerate() {
            let channel = channels.of(start + i);
            let result = moments[channel].normalise(x, scale[channel], bias[channel]);
            expected[i] = activated(result, norm.activation, dtype.working(), dtype);
        }
    });
    let Some(training) = &norm.training else { return };
    let emit = |index, output: &Option<Operand>, statistic: &dyn Fn(usize) -> Expected| {
        if output.is_some() {
            sink.emit(index, 0, &Vec::from_iter((0..channels.count).map(statistic)));
        }
    };
    emit(1, &training.mean, &|channel| moments[channel].mean);
    emit(2, &training.inverse_deviation, &|channel| moments[channel].inverse_deviation);
    let Some(running) = &norm.running else { return };
    let [means, variances] = running.each_ref().map(|each| channels.values(Some(each), 0.0));
    let update = |old: f64, new: Expected| {
        let kept = training.momentum;
        let share = 1.0 - training.momentum;
        let roundings = 3.0 * dtype.working().roundoff() * (old.abs() + new.value.abs());
        let noise = share.abs() * new.noise + roundings * kept.abs().max(1.0);
        Expected { value: kept * old + share * new.value, noise }
    };
    emit(3, &training.running_mean, &|channel| update(means[channel], moments[channel].mean));
    emit(4, &training.running_variance, &|channel| {
        update(variances[channel], moments[channel].variance)
    });
}

pub fn backward(norm: &BatchNormBackward, data: &Data, sink: &dyn Sink) {
    let channels = Channels::new(data, &norm.x, norm.mode);
    let moments = match &norm.saved {
        Some(saved) => channels.given(saved, |inverse| inverse),
        None => channels.moments(norm.eps, sink.settings()),
    };
    let of_channel = |(channel, moments)| channels.gradients(&norm.dy, channel, moments);
    let sums: Vec<[Expected; 2]> = moments.par_iter().enumerate().map(of_channel).collect();
    for (index, _) in norm.dscale.iter().chain(&norm.dbias).enumerate() {
        sink.emit(1 + index, 0, &Vec::from_iter(sums.iter().map(|sums| sums[index])));
    }
    let scale = channels.values(norm.scale.as_ref(), 1.0);
    let members = channels.members as f64;
    let roundoff = norm.x.desc.dtype.working().roundoff();
    stream(sink, 0, norm.x.desc.elements(), |start, expected| {
        let [x, dy] = [&norm.x, &norm.dy].map(|input| data.values(input, start, expected.len()));
        for (i, expected) in expected.iter_mut().enumerate() {
            let channel = channels.of(start + i);
            let [dscale, dbias] = sums[channel];
            let inverse = moments[channel].inverse_deviation;
            let normal = moments[channel].normalise(x[i], 1.0, 0.0);
            let terms = [dy[i], -dbias.value / members, -normal.value * dscale.value / members];
            let of_sums =
                dbias.noise + normal.noise * dscale.value.abs() + normal.value.abs() * dscale.noise;
            let noise =
                of_sums / members + 4.0 * roundoff * terms.map(f64::abs).iter().sum::<f64>();
            let total: f64 = terms.iter().sum();
            let noise =
                scale[channel].abs() * (inverse.value.abs() * noise + inverse.noise * total.abs());
            *expected = Expected { value: scale[channel] * inverse.value * total, noise };
        }
    });
}
