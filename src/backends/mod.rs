//! Devices and their libraries. A back end receives kernels and primitives and knows no op.

mod cache;
mod cpu;
mod device;
mod error;
mod library;
mod opencl;
mod signature;
mod timing;

pub use device::{Allocation, Device, Launch, Program, Region};
pub use error::{Error, Result};
pub use library::{Library, Prepared, Request};
pub use timing::{Item, Sample, Sampler};

use crate::record::{Backend, BackendInfo, DeviceId};

/// What each back end finds on this machine, or why it finds nothing.
pub fn survey() -> Vec<BackendInfo> {
    vec![cpu::survey(), opencl::survey()]
}

pub fn open(id: DeviceId) -> Result<Box<dyn Device>> {
    match id.backend {
        Backend::Cpu => cpu::open(),
        Backend::Opencl => opencl::open(id.ordinal),
        _ => Err(Error::Unavailable(format!("there is no back end for {id}"))),
    }
}

/// The devices that exist, found without opening any.
pub fn present() -> Vec<DeviceId> {
    vec![DeviceId::CPU]
}
