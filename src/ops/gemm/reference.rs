//! The product in f64, with its epilogue.

use crate::ops::activation::activated;
use crate::ops::product::{Product, Rounding, factor};
use crate::ops::{Data, Expected, Sink};
use crate::primitive::{Gemm, Operand};

pub fn reference(problem: &Gemm, data: &Data, sink: &dyn Sink) {
    let Gemm { a, b, out, .. } = problem;
    let [m, n, _] = problem.sizes();
    let columns = super::shapes::transposed_if(true, &b.desc);
    let product = Product {
        batches: problem.batch_shape().iter().product(),
        sizes: problem.sizes(),
        left: &factor(data.tensor(a), &a.desc),
        right: &factor(data.tensor(b), &columns),
        rounding: Rounding::new(problem.compute, a.desc.dtype, b.desc.dtype),
    };
    let working = super::epilogue_dtype(problem);
    product.compute(sink.share(), |tile| {
        for (row, sums) in tile.rows.zip(tile.sums.chunks_mut(tile.columns.len())) {
            let start = (tile.batch * m + row) * n + tile.columns.start;
            add_epilogue(problem, working.roundoff(), sums, |operand| {
                data.values(operand, start, tile.columns.len())
            });
            for sum in sums.iter_mut() {
                *sum = activated(*sum, problem.activation, working, out.desc.dtype);
            }
            sink.emit(0, start, sums);
        }
    });
}

/// Turns part of a row of sums into what the activation receives. Each operation may round once.
fn add_epilogue(
    problem: &Gemm,
    roundoff: f64,
    sums: &mut [Expected],
    read: impl Fn(&Operand) -> Vec<f64>,
) {
    let multiply = |sum: &mut Expected, factor: f64| {
        sum.value *= factor;
        sum.noise = sum.noise * factor.abs() + roundoff * sum.value.abs();
    };
    if problem.alpha != 1.0 {
        sums.iter_mut().for_each(|sum| multiply(sum, problem.alpha));
    }
    for scales in [&problem.scale_a, &problem.scale_b].into_iter().flatten() {
        sums.iter_mut().zip(read(scales)).for_each(|(sum, scale)| multiply(sum, scale));
    }
    // An implementation may start its sum from an addend, which then shares in every rounding.
    let roundings = 2.0 + (problem.sizes()[2] as f64).sqrt() / 2.0;
    for (addends, factor) in [(&problem.c, problem.beta), (&problem.bias, 1.0)] {
        let Some(addends) = addends else { continue };
        for (sum, addend) in sums.iter_mut().zip(read(addends)) {
            sum.value += factor * addend;
            sum.noise += roundoff * (sum.value.abs() + roundings * (factor * addend).abs());
        }
    }
}
