//! opseq expands a YAML spec of ordered tensor ops over a sweep, runs every case, checks every step
//! against f64, times it and compares the results.

mod backends;
mod cli;
mod import;
mod kernel;
mod measure;
mod ops;
mod plan;
mod primitive;
mod process;
mod protocol;
mod record;
mod report;
mod spec;
mod supervisor;
mod tensor;
mod verify;
mod worker;

#[doc(hidden)]
pub use cli::main;
