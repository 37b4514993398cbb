//! Checks a step's outputs against f64, and its buffers for stray writes.

mod bounds;
mod calculator;
mod chain;
mod collect;
mod comparison;
mod guarded;
mod mask;
mod method;
mod probe;
mod truncation;
mod wholes;

pub use bounds::Rule;
pub use calculator::DeviceCalculator;
pub use chain::{Conditioning, Link, emit_chain};
pub use collect::{Recording, evaluate};
pub use comparison::{Comparison, Verdict};
pub use guarded::{GUARD_BYTES, Guarded, Poison, Protection, gaps_intact};
pub use mask::judge_own_mask;
pub use probe::{Access, Probe};
pub use truncation::is_varied;

use crate::ops::{Calculator, Data, Op, Sink};
use crate::primitive::Operand;
use crate::tensor::HostTensor;

/// Gives `sink` what an op's outputs should be.
pub fn emit_reference(
    op: &dyn Op,
    calculator: &dyn Calculator,
    inputs: &[&HostTensor],
    out: &[Operand],
    sink: &dyn Sink,
) {
    let Some(outputs) = wholes::exact_outputs(op, inputs, out) else {
        return op.reference_on(calculator, &Data(inputs), out, sink);
    };
    for (output, wholes) in outputs.iter().enumerate() {
        sink.emit_wholes(output, wholes);
    }
}

/// The share of a case's elements that the host's references can compute in about ten seconds.
pub fn affordable_share(flops: u64) -> f64 {
    const SECONDS: f64 = 10.0;
    const F64_FLOPS_A_THREAD: f64 = 25e9;
    let affordable = SECONDS * F64_FLOPS_A_THREAD * rayon::current_num_threads() as f64;
    (affordable / flops.max(1) as f64).min(1.0)
}
