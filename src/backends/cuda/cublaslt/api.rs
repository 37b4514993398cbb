//! Loads cuBLASLt and owns its handles (FFI).

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use cudarc::cublaslt::sys::{
    cublasComputeType_t, cublasLtMatmulAlgo_t, cublasLtMatmulAlgoConfigAttributes_t, cudaDataType_t,
};

use crate::backends::cuda::blas_types::{self, Status};
use crate::backends::cuda::toolkit::Component;
use crate::backends::discovery::{SharedLibrary, functions};
use crate::backends::gpu::Handle;
use crate::backends::{Error, Result};

pub const TITLE: &str = "cuBLASLt";

/// `cublasLtMatmulHeuristicResult_t`, with its status as a number.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Heuristic {
    pub algo: cublasLtMatmulAlgo_t,
    pub workspace: usize,
    pub status: Status,
    _waves_and_reserved: [u32; 5],
}

const _: () = assert!(
    size_of::<Heuristic>() == size_of::<cudarc::cublaslt::sys::cublasLtMatmulHeuristicResult_t>()
);

impl Heuristic {
    pub fn blank() -> Self {
        let algo = cublasLtMatmulAlgo_t { data: [0; 8] };
        Self { algo, workspace: 0, status: 0, _waves_and_reserved: [0; 5] }
    }
}

// Device addresses are passed as `usize`.
functions! {
    pub struct Api {
        fn cublasLtGetVersion() -> usize;
        fn cublasLtCreate(*mut Handle) -> Status;
        fn cublasLtDestroy(Handle) -> Status;
        fn cublasLtMatrixLayoutCreate(*mut Handle, cudaDataType_t, u64, u64, i64) -> Status;
        fn cublasLtMatrixLayoutSetAttribute(Handle, u32, *const c_void, usize) -> Status;
        fn cublasLtMatrixLayoutDestroy(Handle) -> Status;
        fn cublasLtMatmulDescCreate(*mut Handle, cublasComputeType_t, cudaDataType_t) -> Status;
        fn cublasLtMatmulDescSetAttribute(Handle, u32, *const c_void, usize) -> Status;
        fn cublasLtMatmulDescDestroy(Handle) -> Status;
        fn cublasLtMatmulPreferenceCreate(*mut Handle) -> Status;
        fn cublasLtMatmulPreferenceSetAttribute(Handle, u32, *const c_void, usize) -> Status;
        fn cublasLtMatmulPreferenceDestroy(Handle) -> Status;
        fn cublasLtMatmulAlgoGetHeuristic(
            Handle, Handle, Handle, Handle, Handle, Handle, Handle, c_int, *mut Heuristic, *mut c_int,
        ) -> Status;
        fn cublasLtMatmulAlgoConfigGetAttribute(
            *const cublasLtMatmulAlgo_t, cublasLtMatmulAlgoConfigAttributes_t, *mut c_void, usize,
            *mut usize,
        ) -> Status;
        fn cublasLtMatrixTransformDescCreate(*mut Handle, cudaDataType_t) -> Status;
        fn cublasLtMatrixTransformDescSetAttribute(Handle, u32, *const c_void, usize) -> Status;
        fn cublasLtMatrixTransformDescDestroy(Handle) -> Status;
        fn cublasLtMatrixTransform(
            Handle, Handle, *const c_void, usize, Handle, *const c_void, usize, Handle, usize, Handle,
            Handle,
        ) -> Status;
        fn cublasLtMatmul(
            Handle, Handle, *const c_void, usize, Handle, usize, Handle, *const c_void, usize, Handle,
            usize, Handle, *const cublasLtMatmulAlgo_t, usize, usize, Handle,
        ) -> Status;
    }
}

pub struct Loaded {
    pub library: SharedLibrary,
    pub api: Api,
}

impl Loaded {
    pub fn get() -> Result<&'static Self> {
        static LOADED: LazyLock<Result<Loaded>> = LazyLock::new(|| {
            let component = Component { title: TITLE, stem: "cublasLt", wheel: "cublas" };
            component.load(|library| Ok(Loaded { api: Api::of(&library)?, library }))
        });
        LOADED.as_ref().map_err(Error::clone)
    }

    pub fn version(&self) -> String {
        // SAFETY: it takes nothing and needs no GPU.
        let number = unsafe { (self.api.cublasLtGetVersion)() };
        format!("{}.{}.{}", number / 10000, number / 100 % 100, number % 100)
    }
}

pub fn check(status: Status) -> Result<()> {
    blas_types::check(TITLE, status)
}

type Destroy = unsafe extern "C" fn(Handle) -> Status;
type Set = unsafe extern "C" fn(Handle, u32, *const c_void, usize) -> Status;

/// One of the library's objects.
pub struct Object {
    pub handle: Handle,
    destroy: Destroy,
}

impl Object {
    /// # Safety
    /// `destroy` suits the handle that `create` stores.
    pub unsafe fn new(
        create: impl FnOnce(*mut Handle) -> Status,
        destroy: Destroy,
    ) -> Result<Self> {
        let mut handle = null_mut();
        check(create(&mut handle)).map(|()| Self { handle, destroy })
    }

    /// The library refuses a value whose size is not the attribute's.
    ///
    /// # Safety
    /// `set` suits this kind of object.
    pub unsafe fn set<T>(&self, set: Set, attribute: u32, value: T) -> Result<()> {
        // SAFETY: it reads the bytes of the value, and no more.
        check(unsafe { set(self.handle, attribute, (&raw const value).cast(), size_of::<T>()) })
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: `new` pairs the two, and queued work keeps nothing of a descriptor.
        unsafe { (self.destroy)(self.handle) };
    }
}
