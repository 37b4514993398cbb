//! Batch normalisation, its gradients, and the plain scaling of channels. Each finds a few numbers for
//! each channel in f64, and then maps the elements by them.

use super::channels::{Affine, Channels};
use crate::host::blocks::{Block, Real, Source, View};
use crate::host::{Buffers, Result, Routine, Threads};
use crate::primitive::{Activation, BatchNorm, BatchNormBackward, Operand, Scale};
use crate::tensor::DType;

pub fn prepare(norm: &BatchNorm, threads: &Threads) -> Result<Routine> {
    match norm.x.desc.dtype {
        DType::F64 => forward::<f64>(norm.clone(), threads),
        _ => forward::<f32>(norm.clone(), threads),
    }
}

pub fn prepare_backward(norm: &BatchNormBackward, threads: &Threads) -> Result<Routine> {
    match norm.x.desc.dtype {
        DType::F64 => backward::<f64>(norm.clone(), threads),
        _ => backward::<f32>(norm.clone(), threads),
    }
}

pub fn prepare_scale(problem: &Scale, threads: &Threads) -> Result<Routine> {
    match problem.x.desc.dtype {
        DType::F64 => scale::<f64>(problem.clone(), threads),
        _ => scale::<f32>(problem.clone(), threads),
    }
}

fn forward<T: Real>(norm: BatchNorm, threads: &Threads) -> Result<Routine> {
    let kept = norm.mode.parameter_axes(norm.x.desc.rank());
    let mut channels = Channels::<T>::new(&norm.x, None, &norm.out, kept, threads)?;
    let count = channels.count;
    Ok(Routine::new(norm.out.buffer, move |mut buffers| {
        let running =
            norm.running.as_ref().map(|pair| pair.each_ref().map(|each| read(&buffers, each)));
        let [means, variances] = match (&norm.training, &running) {
            (None, Some(running)) => running.clone(),
            _ => channels.moments(&buffers),
        };
        let inverses = inverses(&variances, norm.eps);
        if let Some(training) = &norm.training {
            write(&mut buffers, &training.mean, &means);
            write(&mut buffers, &training.inverse_deviation, &inverses);
            let updates =
                [(&training.running_mean, &means), (&training.running_variance, &variances)];
            for (old, (output, new)) in running.iter().flatten().zip(updates) {
                let kept = training.momentum;
                let blended = each(old, new, |old, new| kept * old + (1.0 - kept) * new);
                write(&mut buffers, output, &blended);
            }
        }
        let slopes = each(&inverses, &read_or(&buffers, &norm.scale, count, 1.0), |a, b| a * b);
        let affine = affine([&means, &slopes, &read_or(&buffers, &norm.bias, count, 0.0), &[]]);
        channels.map(buffers, &affine, norm.activation);
    }))
}

fn backward<T: Real>(norm: BatchNormBackward, threads: &Threads) -> Result<Routine> {
    let kept = norm.mode.parameter_axes(norm.x.desc.rank());
    let mut channels = Channels::<T>::new(&norm.x, Some(&norm.dy), &norm.dx, kept, threads)?;
    let count = channels.count;
    let members = channels.members as f64;
    Ok(Routine::new(norm.dx.buffer, move |mut buffers| {
        let [means, inverses] = match &norm.saved {
            Some(saved) => saved.each_ref().map(|each| read(&buffers, each)),
            None => {
                let [means, variances] = channels.moments(&buffers);
                [means, inverses(&variances, norm.eps)]
            }
        };
        let [dbias, weighted] = channels.sums(&buffers, &means, true);
        let dscale = each(&weighted, &inverses, |a, b| a * b);
        write(&mut buffers, &norm.dscale, &dscale);
        write(&mut buffers, &norm.dbias, &dbias);
        let gains = each(&inverses, &read_or(&buffers, &norm.scale, count, 1.0), |a, b| a * b);
        let share = |sums: &[f64]| each(&gains, sums, |gain, sum| -gain * sum / members);
        let slopes = share(&each(&dscale, &inverses, |a, b| a * b));
        let affine = affine([&means, &slopes, &share(&dbias), &gains]);
        channels.map(buffers, &affine, Activation::IDENTITY);
    }))
}

fn scale<T: Real>(problem: Scale, threads: &Threads) -> Result<Routine> {
    let mut channels = Channels::<T>::new(&problem.x, None, &problem.out, 1..2, threads)?;
    let means = vec![0.0; channels.count];
    Ok(Routine::new(problem.out.buffer, move |buffers| {
        let affine =
            affine([&means, &read(&buffers, &problem.scale), &read(&buffers, &problem.bias), &[]]);
        channels.map(buffers, &affine, Activation::IDENTITY);
    }))
}

fn affine<T: Real>(numbers: [&[f64]; 4]) -> Affine<T> {
    let [mean, slope, offset, gain] =
        numbers.map(|values| values.iter().copied().map(T::from_f64).collect());
    Affine { mean, slope, offset, gain }
}

fn inverses(variances: &[f64], eps: f64) -> Vec<f64> {
    variances.iter().map(|variance| 1.0 / (variance + eps).sqrt()).collect()
}

fn each(a: &[f64], b: &[f64], function: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| function(*a, *b)).collect()
}

fn read(buffers: &Buffers, parameter: &Operand) -> Vec<f64> {
    let mut values = vec![0.0; parameter.desc.elements()];
    let all = Block::new(0..1, 0..values.len());
    Source::new(&View::split_at(parameter, 0), buffers).load(&all, &mut values);
    values
}

fn read_or(buffers: &Buffers, parameter: &Option<Operand>, count: usize, absent: f64) -> Vec<f64> {
    parameter.as_ref().map_or_else(|| vec![absent; count], |parameter| read(buffers, parameter))
}

/// Statistics are packed.
fn write(buffers: &mut Buffers, output: &Option<Operand>, values: &[f64]) {
    if let Some(output) = output {
        output.desc.dtype.encode(values, buffers.output(output.buffer));
    }
}
