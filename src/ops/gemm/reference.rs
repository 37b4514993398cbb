//! The product in f64, with its epilogue.

use crate::ops::activation::activated;
use crate::ops::product::Addresses;
use crate::ops::product::{Block, Product, Rounding, add_to_sums};
use crate::ops::{Calculator, Settings, block_scales};
use crate::ops::{Data, Expected, Sink};
use crate::primitive::{Gemm, GroupedGemm, Operand, ScaledFactor, ScaledFactors};

/// The part of a batch of products to compute.
pub struct Window {
    /// The first batch, row and column.
    pub first: [usize; 3],
    pub sizes: [usize; 3],
}

impl Window {
    pub fn whole(problem: &Gemm) -> Self {
        let [m, n, _] = problem.sizes();
        Self { first: [0; 3], sizes: [problem.batch_shape().iter().product(), m, n] }
    }
}

pub fn reference(problem: &Gemm, calculator: &dyn Calculator, data: &Data, sink: &dyn Sink) {
    scaled_reference(problem, None, calculator, data, sink);
}

pub fn scaled_reference(
    problem: &Gemm,
    scaled: Option<&ScaledFactors>,
    calculator: &dyn Calculator,
    data: &Data,
    sink: &dyn Sink,
) {
    before_activation(
        problem,
        scaled,
        calculator,
        data,
        Window::whole(problem),
        sink.settings(),
        |start, run| {
            activate(problem, run);
            sink.emit(0, start, run);
        },
    );
}

pub fn grouped_reference(
    grouped: &GroupedGemm,
    scaled: Option<&ScaledFactors>,
    calculator: &dyn Calculator,
    data: &Data,
    sink: &dyn Sink,
) {
    let problem = &grouped.gemm;
    let [m, n, _] = grouped.gemm.sizes();
    for (group, (first, &size)) in grouped.bounds().into_iter().zip(&grouped.sizes).enumerate() {
        let window = match grouped.splits_rows {
            true => Window { first: [group, first, 0], sizes: [1, size, n] },
            false => Window { first: [group, 0, first], sizes: [1, m, size] },
        };
        before_activation(
            problem,
            scaled,
            calculator,
            data,
            window,
            sink.settings(),
            |start, run| {
                activate(problem, run);
                sink.emit(0, start - group * m * n, run);
            },
        );
    }
}

pub fn activate(problem: &Gemm, run: &mut [Expected]) {
    let working = super::epilogue_dtype(problem);
    let out = problem.out.desc.dtype;
    run.iter_mut().for_each(|sum| *sum = activated(*sum, problem.activation, working, out));
}

/// Calls `finish(start, run)` with what the activation receives, a part of one row at a time.
pub fn before_activation(
    problem: &Gemm,
    scaled: Option<&ScaledFactors>,
    calculator: &dyn Calculator,
    data: &Data,
    window: Window,
    settings: Settings,
    finish: impl Fn(usize, &mut [Expected]) + Sync,
) {
    let Gemm { a, b, .. } = problem;
    let [m, n, k] = problem.sizes();
    let Window { first: [first_batch, top, leftmost], sizes: [batches, height, width] } = window;
    let columns = super::shapes::transposed_if(true, &b.desc);
    let plain = [a.clone(), b.viewed_as(columns)].map(ScaledFactor::plain);
    let factors = scaled.unwrap_or(&plain);
    let [left, right] = factors.each_ref().map(|it| block_scales::factor(data, it));
    let mut rounding = Rounding::new(problem.compute, a.desc.dtype, b.desc.dtype);
    if scaled.into_iter().flatten().any(|factor| factor.scale.is_some() || factor.zero.is_some()) {
        rounding = rounding.with_scaled_factors(problem.compute, a.desc.dtype, b.desc.dtype);
    }
    let moved = |block: &Block, by: usize| Block {
        batch: first_batch + block.batch,
        lines: block.lines.start + by..block.lines.end + by,
        terms: block.terms.clone(),
    };
    let product = Product {
        batches,
        sizes: [height, width, k],
        left: &|block, values| left(&moved(block, top), values),
        right: &|block, values| right(&moved(block, leftmost), values),
        rounding: rounding.with_partials(settings.partials_roundoff(problem.out.desc.dtype)),
    };
    let addresses = || {
        let batches = first_batch..first_batch + batches;
        [
            Addresses::of_factor(data, &factors[0], batches.clone(), top..top + height),
            Addresses::of_factor(data, &factors[1], batches, leftmost..leftmost + width),
        ]
    };
    product.compute_on(calculator, addresses, settings, |tile| {
        let count = tile.columns.len();
        for (row, run) in tile.rows.zip(tile.sums.chunks_mut(count)) {
            let start =
                ((first_batch + tile.batch) * m + top + row) * n + leftmost + tile.columns.start;
            scale_and_add(problem, run, |operand| data.values(operand, start, count));
            finish(start, run);
        }
    });
}

/// Multiplies, with one rounding.
pub fn scale(sum: &mut Expected, factor: f64, roundoff: f64) {
    sum.value *= factor;
    sum.noise = sum.noise * factor.abs() + roundoff * sum.value.abs();
}

fn scale_and_add(problem: &Gemm, sums: &mut [Expected], read: impl Fn(&Operand) -> Vec<f64>) {
    let roundoff = super::epilogue_dtype(problem).roundoff();
    if problem.alpha != 1.0 {
        sums.iter_mut().for_each(|sum| scale(sum, problem.alpha, roundoff));
    }
    for factors in [&problem.scale_a, &problem.scale_b].into_iter().flatten() {
        sums.iter_mut().zip(read(factors)).for_each(|(sum, factor)| scale(sum, factor, roundoff));
    }
    for (addends, factor) in [(&problem.c, problem.beta), (&problem.bias, 1.0)] {
        let Some(addends) = addends else { continue };
        let addends = read(addends).into_iter().map(|addend| factor * addend);
        add_to_sums(sums, addends, problem.sizes()[2], roundoff);
    }
}
