//! What OpenCL's error codes mean for a case, and how its objects outlive a fault.

use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};

use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_INVALID_COMMAND_QUEUE, CL_MEM_OBJECT_ALLOCATION_FAILURE,
    CL_OUT_OF_HOST_MEMORY, ClError,
};

use crate::backends::Error;

/// NVIDIA's driver gives this after an illegal access.
const NVIDIA_FAULT: i32 = -9999;

static FAULTED: AtomicBool = AtomicBool::new(false);

/// For a call that only asks for something.
pub fn refused(error: ClError) -> Error {
    match error.0 {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY => {
            Error::OutOfMemory(format!("the device's memory ran out ({error}); use smaller sizes"))
        }
        CL_INVALID_BUFFER_SIZE => Error::OutOfMemory(
            "a buffer is larger than the OpenCL driver allows; use smaller sizes".into(),
        ),
        CL_INVALID_COMMAND_QUEUE | NVIDIA_FAULT => faulted(error),
        _ => Error::Launch(format!("OpenCL refused the work: {error}")),
    }
}

/// For a call that waits, and so learns how earlier work ended.
pub fn failed(error: ClError) -> Error {
    match refused(ClError(error.0)) {
        Error::Launch(_) => faulted(error),
        other => other,
    }
}

fn faulted(error: ClError) -> Error {
    FAULTED.store(true, Ordering::Relaxed);
    let code = error.0;
    Error::Fault(format!(
        "a kernel faulted on the device (OpenCL error {code}); look for an access outside its buffers"
    ))
}

/// An object that is never released after a fault: that can fail, and `opencl3` would then panic.
pub struct Held<T>(Option<T>);

impl<T> From<T> for Held<T> {
    fn from(object: T) -> Self {
        Self(Some(object))
    }
}

impl<T> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("it is held until it is dropped")
    }
}

impl<T> Drop for Held<T> {
    fn drop(&mut self) {
        if FAULTED.load(Ordering::Relaxed) {
            std::mem::forget(self.0.take());
        }
    }
}
