//! One library's numbers for types, operations and errors.

use crate::backends::gpu::Runtime;
use crate::backends::gpu::ffi::Status;
use crate::backends::{Error, Result};
use crate::primitive::Compute;
use crate::tensor::DType;

/// A value of one of the library's enums.
pub type Code = u32;

pub struct Dialect {
    /// The library's name in messages.
    pub title: &'static str,
    pub types: &'static [(DType, Code)],
    pub compute_type: fn(Compute) -> Code,
    pub as_stored: Code,
    pub transposed: Code,
    /// The statuses by which it declines a problem.
    pub declined: [Status; 2],
    pub wrong_gpu: Status,
    pub out_of_memory: Status,
}

impl Dialect {
    pub fn data_type(&self, dtype: DType) -> Result<Code, String> {
        let found = self.types.iter().find(|(known, _)| *known == dtype);
        found.map(|(_, code)| *code).ok_or_else(|| format!("it has no {dtype}"))
    }

    pub fn operation(&self, is_transposed: bool) -> Code {
        if is_transposed { self.transposed } else { self.as_stored }
    }

    pub fn check(&self, status: Status) -> Result<()> {
        Err(match status {
            0 => return Ok(()),
            _ if self.declined.contains(&status) => {
                Error::Unsupported("it has no kernel for these types, sizes and strides".into())
            }
            _ if status == self.wrong_gpu => {
                Error::Unsupported("it has no kernel for this product on this GPU".into())
            }
            _ if status == self.out_of_memory => {
                Error::OutOfMemory(format!("{} ran out of memory", self.title))
            }
            _ => Error::Launch(format!("{} failed with status {status}", self.title)),
        })
    }

    pub fn check_launch(&self, status: Status, runtime: &dyn Runtime) -> Result<()> {
        self.check(status).map_err(|error| runtime.fault_behind(error))
    }

    /// Some functions decline only when called. So they are called into a graph that is never
    /// launched, for which any aligned address will do.
    pub fn rehearse(&self, runtime: &dyn Runtime, call: impl FnOnce() -> Status) -> Result<()> {
        runtime.begin_capture()?;
        let status = call();
        let graph = runtime.end_capture().map(|graph| runtime.destroy_graph(graph));
        self.check(status).and(graph)
    }
}
