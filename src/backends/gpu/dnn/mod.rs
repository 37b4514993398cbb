//! What cuDNN and MIOpen share: both have a handle, descriptors, and one call for each op.

pub mod activation;
pub mod batch_norm;
mod call;
pub mod conv;
pub mod pool;
mod session;
pub mod views;

pub use call::{Call, Places, Tensor, ints, one_and_zero};
pub use session::{Object, Session, Vendor};

use crate::backends::{Error, Prepared, Result};

/// Takes a second way if the first is declined. Its reason for declining is then the one given.
pub fn or_else(
    first: Result<Prepared>,
    second: impl FnOnce() -> Result<Prepared>,
) -> Result<Prepared> {
    match first {
        Err(Error::Unsupported(_)) => second(),
        first => first,
    }
}
