//! The spec format: YAML with positions, templating, sweeps and the schema.
//!
//! A file is parsed once into a [`Tree`]. Its structure is read once into [`Spec`], whose values
//! stay [`Lazy`]; a [`Context`] reads those with one case's variables.

mod deserialize;
mod diagnostic;
mod expect;
mod expression;
mod fault;
mod format;
mod helpers;
mod kernel;
mod keys;
mod lazy;
mod libyaml;
mod literal;
mod python;
mod reader;
mod schema;
mod scope;
mod step;
mod sweep;
mod tree;
mod typos;
mod units;
mod unknown_op;
mod yaml;

pub use diagnostic::{Diagnostic, head};
pub use fault::{Fault, is_near_miss, suggest};
pub use format::{DataChoice, Spec, TensorSpec, VerifySpec};
pub use kernel::{ArgSpec, InoutSpec, KernelSpec, LaunchSpec, ScratchSpec, TensorMapSpec};
pub use python::{Arrays, FunctionSpec, ProblemSet, SetTolerance};
pub use reader::{Context, Form};
pub use schema::schema;
pub use scope::{Scope, Variable};
pub use step::{CustomSpec, FlushedCache, OutputSpec, StepKeys, StepKind, StepSpec};
pub use sweep::{Axis, MAX_CASES, Sweep, WrittenAxis};
pub use tree::{NodeId, SpecText, Tree};
pub use units::{WarmupSpec, parse_duration};
pub use unknown_op::unknown_op;
