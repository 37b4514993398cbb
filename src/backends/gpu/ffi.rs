//! The C types that all of the vendors' libraries take and give.

use std::ffi::c_void;

use super::Handle;

/// A place in the device's memory.
pub type Address = *mut c_void;
/// An alpha or beta on the host.
pub type Factor = *const c_void;
/// Kept as a number, since a newer library may add codes. 0 is success.
pub type Status = u32;
pub type Destroy = unsafe extern "C" fn(Handle) -> Status;

/// Every buffer starts at a multiple of this.
pub const ALIGNMENT: usize = 256;
