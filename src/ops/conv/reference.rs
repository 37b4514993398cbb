//! Each pass as an f64 product whose factors gather their elements by the definition.

use std::ops::Range;

use crate::ops::Calculator;
use crate::ops::activation::activated;
use crate::ops::product::{Block, Factor, Order, Product, Rounding, add_to_sums};
use crate::ops::window::reference::{Image, unravel};
use crate::ops::window::{three_axes, volume};
use crate::ops::{Data, Expected, Sink};
use crate::primitive::{Conv, ConvPass, WindowAxis};

/// An image or a channel, and a place in an image or a filter.
type Quad = [usize; 4];

pub fn reference(problem: &Conv, calculator: &dyn Calculator, data: &Data, sink: &dyn Sink) {
    let [first, second] = problem.factors().map(|factor| Image::new(data, factor));
    let first = &first;
    let second = &second;
    let window = &three_axes(&problem.window);
    let [x, w, y] = [&problem.x, &problem.w, &problem.y].map(|of| volume(&of.desc.shape, 1));
    let filters = w[0] / problem.groups;
    let channels = w[1];
    let taps = [channels, w[2], w[3], w[4]];
    let pixels = [y[0], y[2], y[3], y[4]];
    let patch = move |group: usize, [n, d, h, w]: Quad, [c, tap @ ..]: Quad| {
        let input = first.under(window, [n, group * channels + c, d, h, w], tap);
        input.map_or(0.0, |input| first.at(input))
    };
    let run = |rows: usize, columns, terms, left: &Element, right: &Element| {
        let count = |shape: Quad| shape.iter().product();
        let left = gather([rows, 1, 1, 1], terms, left);
        let right = gather(columns, terms, right);
        multiply(
            problem,
            [rows, count(columns), count(terms)],
            [&left, &right],
            calculator,
            data,
            sink,
        );
    };
    match problem.pass {
        ConvPass::Forward => {
            let weight = |group, [k, ..]: Quad, [c, d, h, w]: Quad| {
                second.at([group * filters + k, c, d, h, w])
            };
            run(filters, pixels, taps, &weight, &patch);
        }
        ConvPass::BackwardFilter => {
            let gradient = |group, [k, ..]: Quad, [n, d, h, w]: Quad| {
                second.at([n, group * filters + k, d, h, w])
            };
            run(filters, taps, pixels, &gradient, &|group, tap, pixel| patch(group, pixel, tap));
        }
        ConvPass::BackwardData => {
            let weight = |group, [c, ..]: Quad, [k, d, h, w]: Quad| {
                second.at([group * filters + k, c, d, h, w])
            };
            let gradient = |group, [n, input @ ..]: Quad, [k, tap @ ..]: Quad| {
                let along = |axis: usize| reader(window[axis], input[axis], tap[axis], y[2 + axis]);
                let output = || Some([n, group * filters + k, along(0)?, along(1)?, along(2)?]);
                output().map_or(0.0, |output| first.at(output))
            };
            let inputs = [x[0], x[2], x[3], x[4]];
            let terms = [filters, w[2], w[3], w[4]];
            run(channels, inputs, terms, &weight, &gradient);
        }
    }
}

/// The one of `outputs` whose `tap` reads `input`.
fn reader(axis: WindowAxis, input: usize, tap: usize, outputs: usize) -> Option<usize> {
    let start = (input + axis.padding[0]).checked_sub(tap * axis.dilation)?;
    Some(start / axis.stride).filter(|&output| output < outputs && output * axis.stride == start)
}

/// A factor's element, by its group, line and term.
type Element<'a> = dyn Fn(usize, Quad, Quad) -> f64 + Sync + 'a;

fn gather(
    lines: Quad,
    terms: Quad,
    element: &Element,
) -> impl Fn(&Block, &mut [f64]) -> Order + Sync {
    move |block, values| {
        let terms: Vec<Quad> = block.terms.clone().map(|term| unravel(term, terms)).collect();
        for (line, values) in block.lines.clone().zip(values.chunks_mut(terms.len())) {
            let line = unravel(line, lines);
            for (value, &term) in values.iter_mut().zip(&terms) {
                *value = element(block.batch, line, term);
            }
        }
        Order::LineByLine
    }
}

/// The product has a row for each of the output's channels, or filters.
fn multiply(
    problem: &Conv,
    sizes: [usize; 3],
    [left, right]: [&Factor; 2],
    calculator: &dyn Calculator,
    data: &Data,
    sink: &dyn Sink,
) {
    let [a, b] = problem.factors().map(|factor| factor.desc.dtype);
    let partials = sink.settings().partials_roundoff(problem.out().desc.dtype);
    let rounding = Rounding::new(problem.compute, a, b).with_partials(partials);
    let [rows, columns, terms] = sizes;
    let shape = &problem.out().desc.shape;
    let plane = match problem.pass {
        ConvPass::BackwardFilter => columns,
        _ => shape[2..].iter().product(),
    };
    Product { batches: problem.groups, sizes, left, right, rounding }.compute_on(
        calculator,
        || super::addresses::of(problem, data),
        sink.settings(),
        |tile| {
            for (row, mut sums) in tile.rows.zip(tile.sums.chunks_mut(tile.columns.len())) {
                let channel = tile.batch * rows + row;
                for run in within_planes(tile.columns.clone(), plane) {
                    let image = run.start / plane;
                    let place = run.start % plane;
                    let start = (image * shape[1] + channel) * plane + place;
                    let sums = sums.split_off_mut(..run.len()).expect("the runs cover the row");
                    finish(problem, data, [start, channel, terms], sums);
                    sink.emit(0, start, sums);
                }
            }
        },
    );
}

fn within_planes(columns: Range<usize>, plane: usize) -> impl Iterator<Item = Range<usize>> {
    let images = columns.start / plane..columns.end.div_ceil(plane);
    images.map(move |image| columns.start.max(image * plane)..columns.end.min((image + 1) * plane))
}

/// Applies the epilogue to neighbouring sums of one channel.
fn finish(problem: &Conv, data: &Data, [start, channel, terms]: [usize; 3], sums: &mut [Expected]) {
    let working = super::epilogue_dtype(problem);
    let bias = problem.bias.iter().map(|bias| data.values(bias, channel, 1).repeat(sums.len()));
    let residual = problem.residual.iter().map(|addend| data.values(addend, start, sums.len()));
    for addends in bias.chain(residual).collect::<Vec<_>>() {
        add_to_sums(sums, addends, terms, working.roundoff());
    }
    for sum in sums {
        *sum = activated(*sum, problem.activation, working, problem.out().desc.dtype);
    }
}
