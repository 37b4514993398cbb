//! Owns cuDNN's handle and its other objects (FFI).

use std::ptr::null_mut;
use std::rc::Rc;

use super::api::{Api, Loaded, Status};
use crate::backends::cuda::driver::Context;
use crate::backends::cuda::{cublaslt, nvrtc};
use crate::backends::gpu::{Handle, Memory, Runtime, Workspace};
use crate::backends::{Error, Result};

type Destroy = unsafe extern "C" fn(Handle) -> Status;

/// One of the library's objects.
pub struct Object {
    handle: Handle,
    destroy: Destroy,
}

impl Object {
    /// # Safety
    /// `destroy` suits the handle that `create` stores.
    pub unsafe fn new(
        api: &Api,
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

pub struct Session {
    pub api: &'static Api,
    handle: Object,
    runtime: Rc<dyn Runtime>,
    workspace: Rc<Workspace>,
}

impl Session {
    pub fn new(context: Rc<Context>, workspace: Rc<Workspace>) -> Result<Self> {
        let loaded = Loaded::get()?;
        // cuDNN asks the loader for these two by name, which finds nothing in a wheel until then.
        nvrtc::info(None);
        cublaslt::info();
        loaded.load_parts()?;
        let api = &loaded.api;
        // SAFETY: the functions are those of a library handle, and the session keeps the stream.
        let handle = unsafe {
            let handle = Object::new(api, |out| (api.cudnnCreate)(out), api.cudnnDestroy)?;
            api.check((api.cudnnSetStream)(handle.raw(), context.stream))?;
            handle
        };
        Ok(Self { api, handle, runtime: context, workspace })
    }

    pub fn raw(&self) -> Handle {
        self.handle.raw()
    }

    pub fn allocate(&self, bytes: usize) -> Result<Memory> {
        Memory::new(&self.runtime, bytes)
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

    /// The library's codes hide an earlier fault, so the driver is asked.
    pub fn check_launch(&self, status: Status) -> Result<()> {
        self.api.check(status).map_err(|error| match self.runtime.synchronize() {
            Err(fault @ Error::Fault(_)) => fault,
            _ => error,
        })
    }
}
