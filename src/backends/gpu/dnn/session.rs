//! Owns a library's handle and its other objects (FFI).

use std::ptr::null_mut;
use std::rc::Rc;

use crate::backends::gpu::ffi::{Destroy, Status};
use crate::backends::gpu::{Handle, Memory, Runtime, Workspace};
use crate::backends::{Error, Result};
use crate::tensor::TensorDesc;

/// A library's table of functions.
pub trait Vendor: 'static {
    /// Whether a call may compile its kernels when it is first made.
    const COMPILES_AT_FIRST_CALL: bool;

    fn check(&self, status: Status) -> Result<()>;

    fn describe(&self, tensor: &TensorDesc) -> Result<Object>;
}

/// One of the library's objects.
pub struct Object {
    handle: Handle,
    destroy: Destroy,
}

impl Object {
    /// # Safety
    /// `destroy` suits the handle that `create` stores.
    pub unsafe fn new(
        api: &impl Vendor,
        create: impl FnOnce(*mut Handle) -> Status,
        destroy: Destroy,
    ) -> Result<Self> {
        let mut handle = null_mut();
        api.check(create(&mut handle)).map(|()| Self { handle, destroy })
    }

    /// A closure that calls this takes the whole object. Naming the field would copy only that.
    pub fn raw(&self) -> Handle {
        self.handle
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: `new` pairs the two, and queued work keeps nothing of a descriptor.
        unsafe { (self.destroy)(self.handle) };
    }
}

pub struct Session<Api: Vendor> {
    pub api: &'static Api,
    /// Whether the BLAS that some of its algorithms call has kernels for this GPU.
    pub blas: Result<()>,
    handle: Object,
    runtime: Rc<dyn Runtime>,
    workspace: Rc<Workspace>,
}

impl<Api: Vendor> Session<Api> {
    /// `handle` is the library's own, and works on the stream of `runtime`.
    pub fn new(
        api: &'static Api,
        handle: Object,
        runtime: Rc<dyn Runtime>,
        workspace: Rc<Workspace>,
    ) -> Self {
        Self { api, blas: Ok(()), handle, runtime, workspace }
    }

    pub fn raw(&self) -> Handle {
        self.handle.raw()
    }

    pub fn allocate(&self, bytes: usize) -> Result<Memory> {
        Memory::new(&self.runtime, bytes)
    }

    pub fn table(&self, values: &[i32]) -> Result<Memory> {
        Memory::holding(&self.runtime, bytemuck::cast_slice(values))
    }

    /// Declines if `bytes` pass the `limit`.
    pub fn workspace(&self, bytes: usize, limit: usize) -> Result<Rc<Memory>> {
        if bytes > limit {
            let mebibytes = bytes.div_ceil(1 << 20);
            return Err(Error::Unsupported(format!(
                "it needs {mebibytes} MiB of workspace; raise measure.workspace"
            )));
        }
        self.workspace.at_least(bytes)
    }

    pub fn check_launch(&self, status: Status) -> Result<()> {
        self.api.check(status).map_err(|error| self.runtime.fault_behind(error))
    }
}
