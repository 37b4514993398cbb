//! Loads cuBLAS and owns its handle (FFI).

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::LazyLock;

use cudarc::cublas::sys::cublasMath_t::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
use cudarc::cublaslt::sys::{cublasComputeType_t, cudaDataType_t};

use crate::backends::cuda::blas_types::{Status, check};
use crate::backends::cuda::driver::Context;
use crate::backends::cuda::toolkit::Component;
use crate::backends::discovery::{SharedLibrary, functions};
use crate::backends::gpu::Handle;
use crate::backends::{Error, Result};

pub const TITLE: &str = "cuBLAS";

type Scalar = *const c_void;

// Device addresses are passed as `usize`.
functions! {
    pub struct Api {
        fn cublasGetProperty(u32, *mut c_int) -> Status;
        fn cublasCreate_v2(*mut Handle) -> Status;
        fn cublasDestroy_v2(Handle) -> Status;
        fn cublasSetStream_v2(Handle, Handle) -> Status;
        fn cublasSetMathMode(Handle, u32) -> Status;
        fn cublasSetWorkspace_v2(Handle, usize, usize) -> Status;
        fn cublasSgemv_v2(
            Handle, u32, c_int, c_int, Scalar, usize, c_int, usize, c_int, Scalar, usize, c_int,
        ) -> Status;
        fn cublasDgemv_v2(
            Handle, u32, c_int, c_int, Scalar, usize, c_int, usize, c_int, Scalar, usize, c_int,
        ) -> Status;
        fn cublasGemmStridedBatchedEx(
            Handle, u32, u32, c_int, c_int, c_int, Scalar,
            usize, cudaDataType_t, c_int, i64,
            usize, cudaDataType_t, c_int, i64, Scalar,
            usize, cudaDataType_t, c_int, i64,
            c_int, cublasComputeType_t, c_int,
        ) -> Status;
    }
}

type Numbers = *const c_int;

functions! {
    pub struct GroupedApi {
        fn cublasGemmGroupedBatchedEx(
            Handle, *const u32, *const u32, Numbers, Numbers, Numbers, Scalar,
            usize, cudaDataType_t, Numbers,
            usize, cudaDataType_t, Numbers, Scalar,
            usize, cudaDataType_t, Numbers,
            c_int, Numbers, cublasComputeType_t,
        ) -> Status;
    }
}

pub struct Loaded {
    pub library: SharedLibrary,
    api: Api,
    grouped: Option<GroupedApi>,
}

impl Loaded {
    pub fn get() -> Result<&'static Self> {
        static LOADED: LazyLock<Result<Loaded>> = LazyLock::new(|| {
            let component = Component { title: TITLE, stem: "cublas", wheel: "cublas" };
            component.load(|library| {
                Ok(Loaded {
                    api: Api::of(&library)?,
                    grouped: GroupedApi::of(&library).ok(),
                    library,
                })
            })
        });
        LOADED.as_ref().map_err(Error::clone)
    }

    pub fn grouped(&self) -> Result<&GroupedApi> {
        let reason = || Error::Unsupported("its grouped product came with version 12.5".into());
        self.grouped.as_ref().ok_or_else(reason)
    }

    pub fn version(&self) -> String {
        let [major, minor, patch] = [0, 1, 2].map(|property| {
            let mut number = 0;
            // SAFETY: it writes one int and needs no GPU.
            unsafe { (self.api.cublasGetProperty)(property, &mut number) };
            number
        });
        format!("{major}.{minor}.{patch}")
    }
}

/// A handle that queues on the context's stream.
pub struct Session {
    pub api: &'static Api,
    pub handle: Handle,
    pub context: Rc<Context>,
}

impl Session {
    pub fn new(context: Rc<Context>) -> Result<Self> {
        let (api, mut handle) = (&Loaded::get()?.api, null_mut());
        // Otherwise a split k may keep its partial sums in 16 bits.
        let mode = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION as u32;
        // SAFETY: the first call writes one handle, which the others take with a live stream.
        unsafe {
            check(TITLE, (api.cublasCreate_v2)(&mut handle))?;
            let session = Self { api, handle, context };
            check(TITLE, (api.cublasSetStream_v2)(handle, session.context.stream))?;
            check(TITLE, (api.cublasSetMathMode)(handle, mode))?;
            Ok(session)
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the handle is alive, and the library waits for its own work.
        unsafe { (self.api.cublasDestroy_v2)(self.handle) };
    }
}
