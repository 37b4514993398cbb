//! The library's functions and its handle (FFI).

use std::ffi::c_int;
use std::ptr::null_mut;
use std::rc::Rc;

use crate::backends::gpu::blas::{Code, Dialect};
use crate::backends::gpu::ffi::{Address, Factor, Status};
use crate::backends::gpu::{Handle, Memory, Runtime};
use crate::backends::{Allocation, Result};

#[rustfmt::skip]
type Gemv = unsafe extern "C" fn(
    Handle, Code, c_int, c_int, Factor, Address, c_int, Address, c_int, Factor, Address, c_int,
) -> Status;

#[rustfmt::skip]
type Gemm = unsafe extern "C" fn(
    Handle, Code, Code, c_int, c_int, c_int, Factor,
    Address, Code, c_int, i64,
    Address, Code, c_int, i64, Factor,
    Address, Code, c_int, i64,
    c_int, Code, Code,
) -> Status;

#[derive(Clone, Copy)]
pub struct Calls {
    pub create: unsafe extern "C" fn(*mut Handle) -> Status,
    pub destroy: unsafe extern "C" fn(Handle) -> Status,
    pub set_stream: unsafe extern "C" fn(Handle, Handle) -> Status,
    /// Absent where the library keeps a workspace of its own.
    pub set_workspace: Option<unsafe extern "C" fn(Handle, Address, usize) -> Status>,
    pub gemv_f32: Gemv,
    pub gemv_f64: Gemv,
    /// The strided batch, with a type for each matrix.
    pub gemm: Gemm,
    pub default_algorithm: Code,
}

/// The workspace of one plan: the first bytes of this memory.
pub struct Scratch {
    pub memory: Rc<Memory>,
    pub bytes: usize,
}

/// A handle that queues on the device's stream.
pub struct Session {
    pub dialect: &'static Dialect,
    pub calls: Calls,
    pub handle: Handle,
    pub runtime: Rc<dyn Runtime>,
}

impl Session {
    /// # Safety
    /// The functions are those of one library, and `stream` lives as long as `runtime`.
    pub unsafe fn new(
        dialect: &'static Dialect,
        calls: Calls,
        stream: Handle,
        runtime: Rc<dyn Runtime>,
    ) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the first call writes one handle, which the other takes with a live stream.
        unsafe {
            dialect.check((calls.create)(&mut handle))?;
            let session = Self { dialect, calls, handle, runtime };
            dialect.check((session.calls.set_stream)(handle, stream)).map(|()| session)
        }
    }

    /// Makes a call with this workspace.
    pub fn with(&self, scratch: &Scratch, call: impl FnOnce() -> Status) -> Status {
        let Some(set) = self.calls.set_workspace else { return call() };
        // SAFETY: the memory has at least this size and outlives the plan's launches.
        match unsafe {
            set(self.handle, scratch.memory.region().address() as Address, scratch.bytes)
        } {
            0 => call(),
            failure => failure,
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the handle is alive, and the library waits for its own work.
        unsafe { (self.calls.destroy)(self.handle) };
    }
}
