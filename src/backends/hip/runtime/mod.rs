//! The HIP runtime.

mod api;
mod card;
mod context;
#[cfg(feature = "hip-sys")]
mod linked;
mod loaded;

pub use card::Card;
pub use context::Context;
pub use loaded::Hip;
