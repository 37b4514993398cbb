//! The architectures that hipRTC's compiler knows (FFI). Given any other, hipRTC crashes.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::null;

use super::api::Hiprtc;
use crate::backends::hip::abi::bindings;
use crate::backends::hip::rocm::Component;
use crate::backends::{Error, Result};

const COMGR: Component = Component {
    title: "hipRTC's compiler (comgr)",
    stem: "amd_comgr",
    sonames: [2, 3],
    package: "comgr",
};

bindings! {
    file "comgr" includes ["amd_comgr/amd_comgr.h"];
    functions Api {
        fn amd_comgr_get_isa_count(*mut usize) -> c_int;
        fn amd_comgr_get_isa_name(usize, *mut *const c_char) -> c_int;
    }
}

pub fn check(hiprtc: &Hiprtc, architecture: &str) -> Result<()> {
    let known = known(hiprtc)?;
    if known.iter().any(|name| name == architecture) {
        return Ok(());
    }
    Err(Error::Unavailable(format!(
        "hipRTC at {} does not know the architecture `{architecture}`; it knows {}",
        hiprtc.path().display(),
        known.join(" ")
    )))
}

fn known(hiprtc: &Hiprtc) -> Result<Vec<String>> {
    // Some builds of hipRTC link to the compiler, and others load it. ROCm 6.4 has the newer name.
    let api = Api::of(hiprtc.library())
        .or_else(|_| COMGR.search(None, Some(hiprtc.path()), |library| Api::of(&library)))?;
    let mut count = 0;
    // SAFETY: it writes one size.
    unsafe { (api.amd_comgr_get_isa_count)(&mut count) };
    let name = |index| {
        let mut triple = null();
        // SAFETY: on success it has stored a pointer to a static string.
        let triple = unsafe {
            ((api.amd_comgr_get_isa_name)(index, &mut triple) == 0).then(|| CStr::from_ptr(triple))
        };
        Some(triple?.to_str().ok()?.rsplit_once("--")?.1.to_owned())
    };
    Ok((0..count).filter_map(name).collect())
}
