//! Attention in f64, a tile of queries at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::HeadOrder;
use crate::ops::expected::{at_end, is_sampled};
use crate::ops::product::{Rounding, add_product};
use crate::ops::{Data, Expected, Sink};
use crate::primitive::{Attention, Compute, Operand};
use crate::tensor::DType;

/// Keys and values are read this many at a time.
const KEYS: usize = 256;
/// The most scores that a tile holds, unless one query has more.
const SCORES: usize = 1 << 20;

pub fn reference(problem: &Attention, order: HeadOrder, data: &Data, sink: &dyn Sink) {
    let (shape, queries) = (&problem.out.desc.shape, problem.queries());
    let height = (SCORES / problem.keys().max(1)).clamp(1, 128);
    let (heads, tiles) = (shape[0] * shape[1], queries.div_ceil(height));
    let is_checked = |task: &usize| {
        at_end(task / tiles, heads) && at_end(task % tiles, tiles)
            || is_sampled(*task, sink.share())
    };
    (0..heads * tiles).into_par_iter().filter(is_checked).for_each(|task| {
        let (batch, head, first) =
            (task / tiles / shape[1], task / tiles % shape[1], task % tiles * height);
        let tile = Tile { problem, data, batch, head, queries: first..queries.min(first + height) };
        for (query, expected) in tile.queries.clone().zip(tile.expected()) {
            sink.emit(0, order.position(shape, batch, head, query), &expected);
        }
    });
}

struct Tile<'a> {
    problem: &'a Attention,
    data: &'a Data<'a>,
    batch: usize,
    head: usize,
    queries: Range<usize>,
}

/// What the noise of a query's outputs depends on.
struct Row {
    keys: usize,
    /// Σw² and Σw⁴ of its weights.
    powers: [f64; 2],
    /// The relative error that an implementation may have in each weight.
    weight_noise: f64,
}

impl Tile<'_> {
    fn expected(&self) -> Vec<Vec<Expected>> {
        let Attention { q, k, v, scale, .. } = self.problem;
        let (dtype, size, value_size) = (q.desc.dtype, q.desc.shape[3], v.desc.shape[3]);
        let (height, width) = (self.queries.len(), self.problem.keys_seen(self.queries.end - 1));
        let rounding = Rounding::new(Compute::for_inputs(None, dtype, dtype), dtype, dtype);
        let shared_head = self.head / self.problem.group();
        let parts = (0..width).step_by(KEYS).map(|start| start..width.min(start + KEYS));

        let queries = self.read(q, self.head, self.queries.clone());
        let (mut scores, mut largest_key) = (vec![0.0; height * width], 0.0f64);
        for part in parts.clone() {
            let keys = self.read(k, shared_head, part.clone());
            largest_key = keys.iter().fold(largest_key, |largest, key| largest.max(key.abs()));
            let (sizes, sums) = ([height, part.len(), size], &mut scores[part.start..]);
            add_product(sizes, (&queries, [size, 1]), (&keys, [1, size]), (sums, width));
        }

        let rows = self.queries.clone().enumerate().map(|(row, query)| {
            let keys = self.problem.keys_seen(query);
            let (seen, masked) = scores[row * width..][..width].split_at_mut(keys);
            masked.fill(0.0);
            let (largest, powers) = softmax(seen, *scale);
            let length = queries[row * size..][..size].iter().map(|q| q * q).sum::<f64>().sqrt();
            let of_score = rounding.noise(size, largest, scale.abs() * length * largest_key);
            Row {
                keys,
                powers,
                weight_noise: of_score + dtype.working().roundoff() * (4.0 + 2.0 * largest.abs()),
            }
        });
        let rows: Vec<Row> = rows.collect();

        let mut totals = vec![0.0; height * value_size];
        let mut columns = vec![Column::default(); value_size];
        for part in parts {
            let values = self.read(v, shared_head, part.clone());
            for values in values.chunks(value_size.max(1)) {
                columns.iter_mut().zip(values).for_each(|(column, value)| column.add(*value));
            }
            let (sizes, weights) = ([height, value_size, part.len()], &scores[part.start..]);
            add_product(
                sizes,
                (weights, [width, 1]),
                (&values, [value_size, 1]),
                (&mut totals, value_size),
            );
        }

        let finish = |(row, totals): (&Row, &[f64])| {
            let expected = |(&value, column)| Expected {
                value,
                noise: row.noise(value, column, dtype, rounding),
            };
            totals.iter().zip(&columns).map(expected).collect()
        };
        rows.iter().zip(totals.chunks(value_size.max(1))).map(finish).collect()
    }

    fn read(&self, operand: &Operand, head: usize, tokens: Range<usize>) -> Vec<f64> {
        let shape = &operand.desc.shape;
        let start = HeadOrder::Bhsd.position(shape, self.batch, head, tokens.start);
        self.data.values(operand, start, tokens.len() * shape[3])
    }
}

/// Turns products into weights. Gives the largest score, and Σw² and Σw⁴.
fn softmax(products: &mut [f64], scale: f64) -> (f64, [f64; 2]) {
    let largest =
        products.iter().fold(f64::NEG_INFINITY, |largest, product| largest.max(scale * product));
    // As in PyTorch, scores that are all −∞ count as a mask.
    let shift = if largest == f64::NEG_INFINITY { 0.0 } else { largest };
    products.iter_mut().for_each(|product| *product = (scale * *product - shift).exp());
    let sum: f64 = products.iter().sum();
    let mut powers = [0.0; 2];
    for weight in products.iter_mut().filter(|_| sum != 0.0) {
        *weight /= sum;
        powers = [powers[0] + weight.powi(2), powers[1] + weight.powi(4)];
    }
    (shift, powers)
}

/// One element of all the values.
#[derive(Clone, Copy, Default)]
struct Column {
    largest: f64,
    fourth_powers: f64,
}

impl Column {
    fn add(&mut self, value: f64) {
        self.largest = self.largest.max(value.abs());
        self.fourth_powers += value.powi(4);
    }
}

impl Row {
    fn noise(&self, value: f64, column: &Column, dtype: DType, rounding: Rounding) -> f64 {
        if self.keys == 0 {
            return 0.0;
        }
        // Two bounds on √Σ(wv)² that cost no third product.
        let (norm, size) = (self.powers[0].sqrt(), value.abs());
        let spread =
            (norm * column.largest).min((self.powers[1] * column.fourth_powers).sqrt().sqrt());
        let sums =
            rounding.noise(self.keys, value, spread) + size * rounding.noise(self.keys, 1.0, norm);
        // Matrix units take the weights in the inputs' type, in which small ones are subnormal.
        let weights = (self.weight_noise + dtype.roundoff()) * (spread + size);
        let vanished = dtype.smallest() / 2.0 * (self.keys as f64).sqrt() * column.largest;
        sums + weights + vanished
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::ops::fixtures::reference_of;
    use crate::tensor::{DType, Fill, TensorDesc};

    #[test]
    fn the_noise_admits_weights_rounded_to_the_inputs_type_but_not_a_missing_key_tile() {
        const KEYS: usize = 1024;
        for (dtype, spread) in [(DType::Bf16, 1.0), (DType::F16, 3.0), (DType::F32, 1.0)] {
            let tensor = |rows, seed| {
                Fill::Normal(spread).generate(TensorDesc::packed(dtype, &[1, 1, rows, 16]), seed)
            };
            let inputs = [("q", tensor(8, 1)), ("k", tensor(KEYS, 2)), ("v", tensor(KEYS, 3))];
            let [q, k, v] = inputs.each_ref().map(|(_, tensor)| tensor.values());
            let inputs = inputs.map(|(name, tensor)| (name.to_string(), tensor)).into();
            let keys = json!({"q": "q", "k": "k", "v": "v"});
            let (_, expected) = reference_of("attention", &keys, &inputs, 1).remove(0);

            let flash = |position: usize, keys: usize| {
                let (row, column) = (position / 16 * 16, position % 16);
                let score = |key: usize| {
                    (0..16).map(|i| (q[row + i] * k[key * 16 + i]) as f32).sum::<f32>() / 4.0
                };
                let largest = (0..keys).map(score).fold(f32::MIN, f32::max);
                let weight = |key| (score(key) - largest).exp();
                let term = |key| (dtype.round(weight(key).into()) * v[key * 16 + column]) as f32;
                f64::from((0..keys).map(term).sum::<f32>() / (0..keys).map(weight).sum::<f32>())
            };
            let share_of_noise = |keys| {
                let errors =
                    expected.iter().enumerate().map(|(at, e)| (flash(at, keys) - e.value).powi(2));
                (errors.sum::<f64>() / expected.iter().map(|e| e.noise.powi(2)).sum::<f64>()).sqrt()
            };
            assert!(share_of_noise(KEYS) < 0.5, "{dtype}");
            assert!(share_of_noise(KEYS - 64) > 4.0, "{dtype}");
        }
    }
}
