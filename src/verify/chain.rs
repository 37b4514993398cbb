//! The reference of a custom op: several built-in ops in a row.
//!
//! A kernel may round the values between them or keep them in registers, so the chain is run twice,
//! the second time with each such value pushed by its own error. How far that moves an output is
//! added to the output's noise.

use std::collections::HashMap;

use super::evaluate;
use crate::ops::{Expected, Op, Sink};
use crate::tensor::{HostTensor, TensorDesc, random_bits};

/// One op of a chain. Its tensors are numbered; the chain's given ones come first.
pub struct Link<'a> {
    pub op: &'a dyn Op,
    pub inputs: &'a [usize],
    pub outputs: Vec<(usize, TensorDesc)>,
}

/// Gives `sink` the tensors numbered `results`.
pub fn emit_chain(
    given: &HashMap<usize, &HostTensor>,
    links: &[Link],
    results: &[usize],
    sink: &dyn Sink,
) {
    let (plain, pushed) = (run(given, links, false), run(given, links, true));
    for (output, tensor) in results.iter().enumerate() {
        let (Some(plain), Some(pushed)) = (plain.get(tensor), pushed.get(tensor)) else {
            let copied: Vec<_> = given[tensor].values().into_iter().map(Expected::exact).collect();
            sink.emit(output, 0, &copied);
            continue;
        };
        let distance = |(a, b): (&Expected, &Expected)| {
            Some((a.value - b.value).abs()).filter(|d| d.is_finite())
        };
        let moves: Vec<f64> =
            plain.iter().zip(pushed).map(|pair| distance(pair).unwrap_or(0.0)).collect();
        // Pushes can cancel in one element by chance, so none gets less than the usual move.
        let usual = (moves.iter().map(|d| d * d).sum::<f64>() / moves.len().max(1) as f64).sqrt();
        let widened: Vec<_> = plain
            .iter()
            .zip(moves)
            .map(|(e, moved)| Expected { value: e.value, noise: e.noise + moved.max(usual) })
            .collect();
        sink.emit(output, 0, &widened);
    }
}

fn run(
    given: &HashMap<usize, &HostTensor>,
    links: &[Link],
    push: bool,
) -> HashMap<usize, Vec<Expected>> {
    let (mut stored, mut computed) = (HashMap::<usize, HostTensor>::new(), HashMap::new());
    for link in links {
        let inputs: Vec<_> =
            link.inputs.iter().map(|id| stored.get(id).unwrap_or_else(|| given[id])).collect();
        let descs: Vec<_> = link.outputs.iter().map(|(_, desc)| desc.clone()).collect();
        for ((id, desc), expected) in link.outputs.iter().zip(evaluate(link.op, &inputs, &descs)) {
            let value = |(position, &Expected { value, noise }): (usize, &Expected)| {
                let reach = noise + 2.0 * desc.dtype.roundoff() * value.abs();
                match random_bits(*id as u64, position as u64) % 2 {
                    _ if !push || noise == 0.0 || !reach.is_finite() => value,
                    0 => value + reach,
                    _ => value - reach,
                }
            };
            let values: Vec<f64> = expected.iter().enumerate().map(value).collect();
            stored.insert(*id, HostTensor::from_values(desc.clone(), &values));
            computed.insert(*id, expected);
        }
    }
    computed
}
