//! The HIP runtime.

mod api;
mod card;
mod context;
mod loaded;

pub use card::Card;
pub use context::Context;
pub use loaded::Hip;
