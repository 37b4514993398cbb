//! Devices and their libraries. A back end receives kernels and primitives and knows no op.

mod cache;
mod cpu;
mod cuda;
mod device;
mod discovery;
mod error;
mod gpu;
mod library;
mod opencl;
mod signature;
mod target;
mod timing;

pub use device::{Allocation, Device, Launch, Program, Region};
pub use error::{Error, Result};
pub use gpu::Resources;
pub use library::{Library, Prepared, Request};
pub use target::Target;
pub use timing::{Item, Sample, Sampler};

use crate::record::{Backend, BackendInfo, DeviceId};

/// What each back end finds on this machine, or why it finds nothing.
pub fn survey() -> Vec<BackendInfo> {
    vec![cpu::survey(), cuda::survey(), opencl::survey()]
}

pub fn open(id: DeviceId) -> Result<Box<dyn Device>> {
    match id.backend {
        Backend::Cpu => cpu::open(),
        Backend::Cuda => Ok(Box::new(cuda::open(id.ordinal)?)),
        Backend::Opencl => opencl::open(id.ordinal),
        _ => Err(Error::Unavailable(format!("there is no back end for {id}"))),
    }
}

/// The devices that exist, found without opening any.
pub fn present() -> Vec<DeviceId> {
    let cuda = (0..cuda::count()).map(|ordinal| DeviceId { backend: Backend::Cuda, ordinal });
    [DeviceId::CPU].into_iter().chain(cuda).collect()
}
