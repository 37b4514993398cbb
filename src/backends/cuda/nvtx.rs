//! Named ranges for Nsight Systems and Nsight Compute (FFI).

use std::ffi::{CString, c_char, c_int};
use std::sync::LazyLock;

use super::toolkit;
use crate::backends::discovery::{Search, SharedLibrary, functions, library_info};
use crate::backends::{Error, Result};
use crate::record::LibraryInfo;

functions! {
    struct Api {
        fn nvtxRangePushA(*const c_char) -> c_int;
        fn nvtxRangePop() -> c_int;
    }
}

static NVTX: LazyLock<Result<(Api, SharedLibrary)>> = LazyLock::new(|| {
    let search = Search {
        title: "NVTX",
        files: &["libnvtx3interop.so.1".into(), "libnvToolsExt.so.1".into()],
        installations: &toolkit::installations(),
        wheel_folders: &["nvidia/cu13/lib".into(), "nvidia/nvtx/lib".into()],
        remedy: "run `pip install nvidia-nvtx` if Nsight is to show the steps' names",
    };
    search.load(|library| Ok((Api::of(&library)?, library)))
});

/// The library does not tell its version, but only version 3 has a file of the newer name.
pub fn info() -> LibraryInfo {
    let found = NVTX.as_ref().map_err(Error::clone).map(|(_, library)| library.path());
    let version = |is_third| if is_third { "3" } else { "2" }.to_owned();
    library_info("nvtx", found.map(|path| (path, version(path.ends_with("libnvtx3interop.so.1")))))
}

pub fn push(name: &str) {
    if let (Ok((api, _)), Ok(name)) = (&*NVTX, CString::new(name.replace('\0', " "))) {
        // SAFETY: the name ends in a zero and is copied.
        unsafe { (api.nvtxRangePushA)(name.as_ptr()) };
    }
}

pub fn pop() {
    if let Ok((api, _)) = &*NVTX {
        // SAFETY: it takes nothing, and ignores a pop without a push.
        unsafe { (api.nvtxRangePop)() };
    }
}
