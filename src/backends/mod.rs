//! Devices and their libraries. A back end receives kernels and primitives and knows no op.

mod cache;
mod device;
mod error;
mod library;
mod timing;

pub use device::{Allocation, Device, Launch, Program, Region};
pub use error::{Error, Result};
pub use library::{Library, Prepared, Request};
pub use timing::{Item, Sample, Sampler};

use crate::record::{BackendInfo, DeviceId};

/// What each back end finds on this machine, or why it finds nothing.
pub fn survey() -> Vec<BackendInfo> {
    Vec::new()
}

pub fn open(id: DeviceId) -> Result<Box<dyn Device>> {
    Err(Error::Unavailable(format!("there is no back end for {id}")))
}
