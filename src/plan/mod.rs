//! Concrete cases: ops bound, shapes inferred, memory counted.

mod case;

pub use case::{
    Action, Buffer, Case, Contents, Implementation, MeasureOptions, Reference, Step, UserKernel,
    VerifyOptions, Warmup, Work,
};
