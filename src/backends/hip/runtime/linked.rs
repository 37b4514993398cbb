//! The runtime as the `hip-sys` crate links it, in place of a search at run time (FFI).

use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hip_sys::hiprt;

use super::Hip;
use crate::backends::discovery::SharedLibrary;
use crate::backends::{Error, Result};

/// The crate's signatures have Rust enums, for which a code from a newer runtime would be undefined
/// behaviour. So its functions are called by the signatures in the table.
macro_rules! link {
    ($api:expr, $($name:ident)*) => {
        $($api.$name = retyped(hiprt::$name as *const c_void);)*
    };
}

/// The crate lacks the properties of ROCm 6, and older runtimes lack `hipGraphUpload`. Those two
/// are found by name in the linked library, so that the program links against any version.
pub fn load() -> Result<Hip> {
    let file = linked_file();
    let mut hip = SharedLibrary::open(file).and_then(Hip::new).map_err(|reason| {
        Error::Unavailable(format!(
            "the linked HIP runtime at {} {reason}; build again with HIP_PATH set to ROCm 6 or 7",
            file.display()
        ))
    })?;
    // SAFETY: each field has the signature of the function of its name.
    unsafe {
        link! {
            hip.api,
            hipRuntimeGetVersion hipGetErrorName hipGetErrorString hipGetLastError hipGetDeviceCount
            hipSetDevice hipStreamCreateWithFlags hipStreamDestroy hipStreamSynchronize
            hipMemGetInfo hipMalloc hipFree hipHostMalloc hipHostGetDevicePointer hipHostFree
            hipMemcpyAsync hipMemsetAsync hipModuleLoadData hipModuleUnload hipModuleGetFunction
            hipFuncGetAttribute hipModuleLaunchKernel hipEventCreateWithFlags hipEventDestroy
            hipEventRecord hipEventElapsedTime hipStreamBeginCapture hipStreamEndCapture
            hipGraphInstantiateWithFlags hipGraphLaunch hipGraphDestroy hipGraphExecDestroy
        }
    }
    Ok(hip)
}

/// # Safety
/// `F` is the type of a pointer to the function at this address.
unsafe fn retyped<F>(address: *const c_void) -> F {
    // SAFETY: the caller vouches for the type.
    unsafe { std::mem::transmute_copy(&address) }
}

fn linked_file() -> &'static Path {
    // SAFETY: the struct holds only pointers. The address lies in a loaded library, so the call
    // stores that one's name, which lasts as long as the process.
    unsafe {
        let mut place: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(hiprt::hipGetDeviceCount as *const c_void, &mut place);
        Path::new(OsStr::from_bytes(CStr::from_ptr(place.dli_fname).to_bytes()))
    }
}
