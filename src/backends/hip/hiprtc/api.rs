//! Loads hipRTC (FFI).

use std::ffi::{c_char, c_int};
use std::path::Path;

use crate::backends::Result;
use crate::backends::discovery::SharedLibrary;
use crate::backends::gpu::Handle;
use crate::backends::gpu::ffi::Status;
use crate::backends::gpu::rtc::{Calls, Texts};
use crate::backends::hip::abi::bindings;
use crate::backends::hip::rocm::{self, Component};

const HIPRTC: Component =
    Component { title: "hipRTC", stem: "hiprtc", sonames: [6, 7], package: "hip-runtime-amd" };

bindings! {
    file "hiprtc" includes ["hip/hiprtc.h"];
    functions Api {
        fn hiprtcGetErrorString(Status) -> *const c_char;
        fn hiprtcCreateProgram(*mut Handle, *const c_char, *const c_char, c_int, Texts, Texts) -> Status;
        fn hiprtcDestroyProgram(*mut Handle) -> Status;
        fn hiprtcAddNameExpression(Handle, *const c_char) -> Status;
        fn hiprtcCompileProgram(Handle, c_int, Texts) -> Status;
        fn hiprtcGetProgramLogSize(Handle, *mut usize) -> Status;
        fn hiprtcGetProgramLog(Handle, *mut u8) -> Status;
        fn hiprtcGetCodeSize(Handle, *mut usize) -> Status;
        fn hiprtcGetCode(Handle, *mut u8) -> Status;
        fn hiprtcGetLoweredName(Handle, *const c_char, *mut *const c_char) -> Status;
    }
}

pub struct Hiprtc {
    library: SharedLibrary,
    pub calls: Calls,
}

impl Hiprtc {
    pub fn load() -> Result<Self> {
        HIPRTC.load(|library| {
            let api = Api::of(&library)?;
            let calls = Calls {
                error_text: api.hiprtcGetErrorString,
                create: api.hiprtcCreateProgram,
                destroy: api.hiprtcDestroyProgram,
                add_expression: api.hiprtcAddNameExpression,
                compile: api.hiprtcCompileProgram,
                log_size: api.hiprtcGetProgramLogSize,
                log: api.hiprtcGetProgramLog,
                image_size: api.hiprtcGetCodeSize,
                image: api.hiprtcGetCode,
                lowered_name: api.hiprtcGetLoweredName,
            };
            Ok(Self { library, calls })
        })
    }

    pub fn library(&self) -> &SharedLibrary {
        &self.library
    }

    pub fn path(&self) -> &Path {
        self.library.path()
    }

    /// From the file's name: `hiprtcVersion` gives the version of NVRTC that it imitates.
    pub fn version(&self) -> String {
        rocm::version_in_name(self.path())
    }
}
