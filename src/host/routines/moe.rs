//! The experts, one after another. All threads share out the rows of each weight, and the values between
//! the products have a column for each of the expert's tokens.

use rayon::prelude::*;

use crate::host::blocks::{
    Block, Matrix, Real, Scaled, Source, View, activate, multiply_dense, update,
};
use crate::host::{Buffers, Result, Routine, Threads};
use crate::primitive::{Moe, Scoring};
use crate::tensor::DType;

/// The rows and the columns of a weight that are widened at a time.
const LINES: usize = 96;
const DEPTH: usize = 512;

pub fn prepare(problem: &Moe, threads: &Threads) -> Result<Routine> {
    Ok(match problem.x.desc.dtype {
        DType::F64 => routine::<f64>(problem.clone(), threads.clone()),
        _ => routine::<f32>(problem.clone(), threads.clone()),
    })
}

fn routine<T: Real>(problem: Moe, threads: Threads) -> Routine {
    let [tokens, _, hidden, inner] = problem.sizes();
    let x = View::split_at(&problem.x, 1);
    let [up, down] = [&problem.up, &problem.down].map(Scaled::<T>::new);
    let mut rows = vec![T::ZERO; tokens * hidden];
    let mut both = vec![T::ZERO; tokens * 2 * inner];
    let mut totals = rows.clone();
    Routine::new(problem.out.buffer, move |mut buffers| {
        totals.fill(T::ZERO);
        threads.pool().install(|| {
            let routes = route::<T>(&problem, &buffers);
            for (expert, users) in routes.iter().enumerate().filter(|(_, users)| !users.is_empty())
            {
                let count = users.len();
                for (&(token, _), row) in users.iter().zip(rows.chunks_mut(hidden)) {
                    Source::new(&x, &buffers).load(&Block::new(token..token + 1, 0..hidden), row);
                }
                let projected = &mut both[..2 * inner * count];
                project(&buffers, &up, expert, (&rows, [1, hidden]), projected);
                let (gate, rest) = both.split_at_mut(inner * count);
                activate(problem.activation, gate);
                update(gate, rest, |gate, up| gate * up);
                project(&buffers, &down, expert, (gate, [count, 1]), &mut rows[..hidden * count]);
                for (user, &(token, weight)) in users.iter().enumerate() {
                    for (column, total) in totals[token * hidden..][..hidden].iter_mut().enumerate()
                    {
                        *total = *total + weight * rows[column * count + user];
                    }
                }
            }
        });
        T::encode(problem.out.desc.dtype, &totals, buffers.output(problem.out.buffer));
    })
}

/// For each expert, its tokens with their weights.
fn route<T: Real>(problem: &Moe, buffers: &Buffers) -> Vec<Vec<(usize, T)>> {
    let [tokens, experts, ..] = problem.sizes();
    let router = View::split_at(&problem.router, 1);
    let mut users = vec![Vec::new(); experts];
    let mut logits = vec![0.0; experts];
    let mut best: Vec<(usize, f64)> = Vec::new();
    for token in 0..tokens {
        Source::new(&router, buffers).load(&Block::new(token..token + 1, 0..experts), &mut logits);
        best.clear();
        for (expert, logit) in logits.iter().enumerate() {
            let rank = f64::NEG_INFINITY.max(*logit);
            best.insert(best.partition_point(|(_, other)| *other >= rank), (expert, rank));
            best.truncate(problem.top_k);
        }
        let score = |expert: usize| match problem.scoring {
            Scoring::Softmax => (logits[expert] - best[0].1).exp(),
            Scoring::Sigmoid => (1.0 + (-logits[expert]).exp()).recip(),
        };
        let total = match (problem.normalize, problem.scoring) {
            (true, _) => best.iter().map(|(expert, _)| score(*expert)).sum(),
            (false, Scoring::Softmax) => (0..experts).map(score).sum(),
            (false, Scoring::Sigmoid) => 1.0,
        };
        best.iter().for_each(|&(expert, _)| {
            users[expert].push((token, T::from_f64(score(expert) / total)))
        });
    }
    users
}

/// out = weights·right, where `right` comes with the strides of its terms and of its columns.
fn project<T: Real>(
    buffers: &Buffers,
    weights: &Scaled<T>,
    expert: usize,
    (right, strides): (&[T], [usize; 2]),
    out: &mut [T],
) {
    let [lines, terms] = weights.factor.sizes();
    let count = out.len() / lines;
    let spare = || vec![T::ZERO; LINES.min(lines) * DEPTH.min(terms)];
    out.par_chunks_mut(LINES * count).enumerate().for_each_init(spare, |spare, (task, out)| {
        let height = out.len() / count;
        for start in (0..terms).step_by(DEPTH) {
            let depth = DEPTH.min(terms - start);
            let spans = [task * LINES..task * LINES + height, start..start + depth];
            let left = weights.piece(&buffers.inputs, expert, spans, spare);
            let right = Matrix::strided(&right[start * strides[0]..], [depth, count], strides);
            multiply_dense(out, left, right, T::ONE, start > 0);
        }
    });
}
