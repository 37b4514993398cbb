//! Pooling and its gradient in f64.

use rayon::prelude::*;

use crate::ops::summation::Sum;
use crate::ops::window::reference::{Image, Index, each_element, unravel};
use crate::ops::window::three_axes;
use crate::ops::{Data, Expected, Sink};
use crate::primitive::{Pool, PoolBackward, PoolKind, WindowAxis};
use crate::tensor::DType;

pub fn forward(pool: &Pool, data: &Data, sink: &dyn Sink) {
    let x = Image::new(data, &pool.x);
    let window = three_axes(&pool.window);
    let working = super::kernel::working(pool.x.desc.dtype);
    each_element(&pool.out, sink, |output| {
        if pool.kind == PoolKind::Max {
            let largest = winner(&x, &window, output).map(|input| x.at(input));
            return Expected::exact(largest.unwrap_or(f64::NEG_INFINITY));
        }
        let mut sum = Sum::new(working);
        x.window(&window, output).for_each(|input| sum.add(x.at(input)));
        divided(sum.finish(), divisor(pool.kind, &x, &window, output), working)
    });
}

pub fn backward(pool: &PoolBackward, data: &Data, sink: &dyn Sink) {
    let x = Image::new(data, &pool.x);
    let dy = Image::new(data, &pool.dy);
    let window = three_axes(&pool.window);
    let [images, channels, depth, height, width] = x.shape;
    let dtype = pool.dx.desc.dtype;
    let inputs = depth * height * width;
    let outputs = dy.shape[2..].iter().product::<usize>();
    (0..images * channels).into_par_iter().for_each(|plane| {
        let mut sums = vec![Sum::new(dtype); inputs];
        let mut add = |[.., d, h, w]: Index, term| sums[(d * height + h) * width + w].add(term);
        for output in (0..outputs).map(|place| unravel(plane * outputs + place, dy.shape)) {
            if pool.kind == PoolKind::Max {
                winner(&x, &window, output).into_iter().for_each(|input| add(input, dy.at(output)));
            } else {
                let share = dy.at(output) / divisor(pool.kind, &x, &window, output);
                x.window(&window, output).for_each(|input| add(input, share));
            }
        }
        // Each share has been rounded too, which costs as much as adding it.
        let doubled = |sum: Expected| Expected { noise: 2.0 * sum.noise, ..sum };
        let expected: Vec<Expected> = sums.into_iter().map(Sum::finish).map(doubled).collect();
        sink.emit(0, plane * inputs, &expected);
    });
}

/// The first of the largest elements, or the last NaN.
fn winner(x: &Image, window: &[WindowAxis; 3], output: Index) -> Option<Index> {
    let candidates = x.window(window, output).map(|input| (input, x.at(input)));
    let best = candidates
        .reduce(|best, next| if next.1 > best.1 || next.1.is_nan() { next } else { best });
    best.map(|(input, _)| input)
}

fn divisor(kind: PoolKind, x: &Image, window: &[WindowAxis; 3], output: Index) -> f64 {
    let within_padding = |axis: usize| {
        let WindowAxis { size, stride, dilation, padding } = window[axis];
        let end = padding[0] + x.shape[2 + axis] + padding[1];
        (0..size).filter(|tap| output[2 + axis] * stride + tap * dilation < end).count()
    };
    let count = match kind {
        PoolKind::AverageWithPadding => (0..3).map(within_padding).product(),
        _ => x.window(window, output).count(),
    };
    count.max(1) as f64
}

fn divided(sum: Expected, count: f64, working: DType) -> Expected {
    let value = sum.value / count;
    Expected { value, noise: sum.noise / count + 2.0 * working.roundoff() * value.abs() }
}
