//! Loads the runtime and reads its error codes (FFI).

use std::ffi::CStr;
use std::path::Path;
use std::sync::OnceLock;

use super::api::*;
#[cfg(feature = "hip-sys")]
use super::linked::load;
use crate::backends::discovery::SharedLibrary;
use crate::backends::hip::rocm;
use crate::backends::{Error, Result};

/// After one of these the device is of no more use to the process.
const FAULTS: [hipError_t; 6] = [
    hipErrorECCNotCorrectable,
    hipErrorIllegalAddress,
    hipErrorLaunchTimeOut,
    hipErrorAssert,
    hipErrorLaunchFailure,
    hipErrorUnknown,
];

pub struct Hip {
    library: SharedLibrary,
    pub(super) api: Api,
    /// 6.3.42134, say. It may be empty where there is no GPU.
    version: String,
}

#[cfg(not(feature = "hip-sys"))]
fn load() -> Result<Hip> {
    let runtime = rocm::Component {
        title: "the HIP runtime (libamdhip64)",
        stem: "amdhip64",
        sonames: [6, 7],
        package: "hip-runtime-amd",
    };
    runtime.search(None, None, Hip::new)
}

impl Hip {
    pub fn get() -> Result<&'static Self> {
        static HIP: OnceLock<Result<Hip>> = OnceLock::new();
        HIP.get_or_init(load).as_ref().map_err(Error::clone)
    }

    pub(super) fn new(library: SharedLibrary) -> Result<Self, String> {
        let api =
            Api::of(&library).map_err(|reason| format!("is older than ROCm 6: it {reason}"))?;
        let mut number = 0;
        // SAFETY: it writes one int, or nothing where there is no GPU.
        unsafe { (api.hipRuntimeGetVersion)(&mut number) };
        let version = match number {
            0 => rocm::version_in_name(library.path()),
            _ => format!("{}.{}.{}", number / 10_000_000, number / 100_000 % 100, number % 100_000),
        };
        Ok(Self { library, api, version })
    }

    pub fn path(&self) -> &Path {
        self.library.path()
    }

    pub fn major(&self) -> Option<u32> {
        self.version.split('.').next()?.parse().ok()
    }

    pub fn description(&self) -> (&Path, String) {
        (self.path(), self.version.clone())
    }

    pub fn count(&self) -> Result<usize> {
        let mut count = 0;
        // SAFETY: it writes one int.
        let status = unsafe { (self.api.hipGetDeviceCount)(&mut count) };
        if count > 0 {
            return Ok(count as usize);
        }
        let cause = if [hipSuccess, hipErrorNoDevice].contains(&status) {
            "finds no GPU".into()
        } else {
            format!("does not start: {}", self.explain(status))
        };
        Err(Error::Unavailable(format!(
            "the HIP runtime {cause}; check `rocminfo`, access to /dev/kfd and HIP_VISIBLE_DEVICES"
        )))
    }

    /// `action` completes "cannot …".
    pub(super) fn check(&self, status: hipError_t, action: &str) -> Result<()> {
        if status == hipSuccess {
            return Ok(());
        }
        // SAFETY: it takes nothing. Left unread, the error would be found by a library as its own.
        unsafe { (self.api.hipGetLastError)() };
        let cause = self.explain(status);
        Err(if FAULTS.contains(&status) {
            Error::Fault(format!("the GPU faulted: {cause}"))
        } else if status == hipErrorOutOfMemory {
            Error::OutOfMemory(format!("cannot {action}: {cause}"))
        } else {
            Error::Launch(format!("cannot {action}: {cause}"))
        })
    }

    fn explain(&self, status: hipError_t) -> String {
        let [name, text] = [self.api.hipGetErrorName, self.api.hipGetErrorString]
            // SAFETY: both return a static string for any code.
            .map(|describe| unsafe { CStr::from_ptr(describe(status)) }.to_string_lossy());
        format!("{text} ({name})")
    }
}
