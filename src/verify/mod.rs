//! Checks a step's outputs against f64, and its buffers for stray writes.

mod bounds;
mod chain;
mod collect;
mod comparison;
mod guarded;
mod mask;
mod method;

pub use bounds::Rule;
pub use chain::{Link, emit_chain};
pub use collect::{Recording, evaluate};
pub use comparison::Comparison;
pub use guarded::{GUARD_BYTES, Guarded, Poison, gaps_intact};
pub use mask::judge_own_mask;

/// The share of a case's elements that references can compute in about ten seconds.
pub fn affordable_share(flops: u64) -> f64 {
    const SECONDS: f64 = 10.0;
    const F64_FLOPS_A_THREAD: f64 = 25e9;
    let affordable = SECONDS * F64_FLOPS_A_THREAD * rayon::current_num_threads() as f64;
    (affordable / flops.max(1) as f64).min(1.0)
}
