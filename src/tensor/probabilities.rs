//! Seeded data that could be a softmax's output.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Fill, HostTensor, TensorDesc, random_bits};

/// Each row along `axis` adds up to 1, or with `log` its exponentials do. A sound kernel may rely on that.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Probabilities {
    pub axis: usize,
    pub log: bool,
}

impl Probabilities {
    /// What `fill` gives, with each row scaled.
    pub fn generate(self, fill: Fill, desc: TensorDesc, seed: u64) -> HostTensor {
        let length = desc.shape[self.axis];
        let inner: usize = desc.shape[self.axis + 1..].iter().product();
        let drawn = |position: usize| fill.value(random_bits(seed, position as u64));
        let weight = |position| if self.log { libm::exp(drawn(position)) } else { drawn(position) };
        let sum_of = |row: usize| {
            let first = row / inner * length * inner + row % inner;
            (0..length).map(|column| weight(first + column * inner)).sum()
        };
        let rows = 0..desc.elements() / length.max(1);
        let sums: Vec<f64> = rows.into_par_iter().map(sum_of).collect();
        HostTensor::generate(desc, |start, values| {
            for (value, position) in values.iter_mut().zip(start..) {
                let row = position / (length * inner) * inner + position % inner;
                let share = weight(position) / sums[row];
                *value = if self.log { libm::log(share) } else { share };
            }
        })
    }
}
