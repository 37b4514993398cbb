//! opseq expands a YAML spec of ordered tensor ops over a sweep, runs every case, checks every step
//! against f64, times it and compares the results.

mod backends;
mod cli;
mod kernel;
mod ops;
mod plan;
mod primitive;
mod record;
mod report;
mod spec;
mod tensor;

#[doc(hidden)]
pub use cli::main;
