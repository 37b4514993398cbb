//! The spec format: YAML with positions, templating, sweeps and the schema.

mod diagnostic;
mod text;

pub use diagnostic::Diagnostic;
pub use text::{SpecText, decode};
