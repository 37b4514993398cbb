//! Portable kernels: the headers that they share, and a builder for their defines and arguments.

mod builder;
mod numbering;
mod views;

pub use builder::{Builder, threads};
pub use numbering::{NUMBERING, steps};
pub use views::{fits_vectors, in_memory_order, merged_together, starts_vectors};

/// A source file of a kernel.
#[derive(Clone, Copy)]
pub struct File {
    pub name: &'static str,
    pub text: &'static str,
}

/// The [`File`] of this name beside the calling module.
macro_rules! source {
    ($name:literal) => {
        $crate::ops::portable::File { name: $name, text: include_str!($name) }
    };
}
pub(crate) use source;

/// Every kernel starts with these.
const COMMON: [File; 2] = [source!("types.h"), source!("access.h")];
/// `sum_across`, `max_across` and `min_across`.
pub const REDUCTIONS: File = source!("reductions.h");
/// `activate`, which needs [`Builder::activation`].
pub const ACTIVATIONS: File = source!("activations.h");

/// The widest access that one thread makes.
pub const VECTOR_BYTES: usize = 16;
