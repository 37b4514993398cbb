//! Named ranges for rocprof and its kin (FFI).

use std::ffi::{CString, c_char, c_int};
use std::sync::LazyLock;

use super::abi::bindings;
use super::rocm::{self, Component};
use crate::backends::discovery::SharedLibrary;
use crate::backends::{Error, Result};
use crate::record::LibraryInfo;

bindings! {
    file "roctx" includes ["roctracer/roctx.h"];
    functions Api {
        fn roctxRangePushA(*const c_char) -> c_int;
        fn roctxRangePop() -> c_int;
    }
}

/// rocprofv3 sees the ranges of the newer library, which has the same functions.
static ROCTX: LazyLock<Result<(Api, SharedLibrary)>> = LazyLock::new(|| {
    let load = |stem, sonames| {
        let component =
            Component { title: "ROCTX", stem, sonames, package: "rocprofiler-sdk-roctx" };
        component.load(|library| Ok((Api::of(&library)?, library)))
    };
    load("rocprofiler-sdk-roctx", [0, 1]).or_else(|_| load("roctx64", [4, 4]))
});

pub fn info() -> LibraryInfo {
    rocm::info("roctx", ROCTX.as_ref().map(|(_, library)| library).map_err(Error::clone))
}

pub fn push(name: &str) {
    if let (Ok((api, _)), Ok(name)) = (&*ROCTX, CString::new(name.replace('\0', " "))) {
        // SAFETY: the name ends in a zero and is copied.
        unsafe { (api.roctxRangePushA)(name.as_ptr()) };
    }
}

pub fn pop() {
    if let Ok((api, _)) = &*ROCTX {
        // SAFETY: it takes nothing, and refuses a pop without a push.
        unsafe { (api.roctxRangePop)() };
    }
}
