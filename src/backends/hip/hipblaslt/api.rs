//! Loads hipBLASLt.

use std::ffi::{c_int, c_void};
use std::sync::LazyLock;

use crate::backends::discovery::SharedLibrary;
use crate::backends::gpu::Handle;
use crate::backends::gpu::blas::lt::{Calls, Choice, Kind};
use crate::backends::gpu::blas::{Code, Dialect};
use crate::backends::gpu::ffi::{Address, Factor, Status};
use crate::backends::hip::abi::bindings;
use crate::backends::hip::blas_types::{HIPBLAS_STATUS_SUCCESS, dialect};
use crate::backends::hip::rocm::Component;
use crate::backends::{Error, Result};

pub const DIALECT: Dialect = dialect("hipBLASLt");

pub type Heuristic = hipblasLtMatmulHeuristicResult_t;

bindings! {
    file "hipblaslt" includes ["hipblaslt/hipblaslt.h", "hipblaslt/hipblaslt-ext-op.h"];
    struct hipblasLtMatmulAlgo_t { data: [u8; 16], max_workspace_bytes: usize }
    struct hipblasLtMatmulHeuristicResult_t {
        algo: hipblasLtMatmulAlgo_t,
        workspaceSize: usize,
        state: Status,
        _waves_and_reserved: [u32; 5],
    }
    functions Api {
        fn hipblasLtCreate(*mut Handle) -> Status;
        fn hipblasLtDestroy(Handle) -> Status;
        fn hipblasLtGetVersion(Handle, *mut c_int) -> Status;
        fn hipblasLtMatrixLayoutCreate(*mut Handle, Code, u64, u64, i64) -> Status;
        fn hipblasLtMatrixLayoutSetAttribute(Handle, Code, *const c_void, usize) -> Status;
        fn hipblasLtMatrixLayoutDestroy(Handle) -> Status;
        fn hipblasLtMatmulDescCreate(*mut Handle, Code, Code) -> Status;
        fn hipblasLtMatmulDescSetAttribute(Handle, Code, *const c_void, usize) -> Status;
        fn hipblasLtMatmulDescDestroy(Handle) -> Status;
        fn hipblasLtMatmulPreferenceCreate(*mut Handle) -> Status;
        fn hipblasLtMatmulPreferenceSetAttribute(Handle, Code, *const c_void, usize) -> Status;
        fn hipblasLtMatmulPreferenceDestroy(Handle) -> Status;
        fn hipblasLtMatmulAlgoGetHeuristic(
            Handle, Handle, Handle, Handle, Handle, Handle, Handle, c_int, *mut Heuristic, *mut c_int,
        ) -> Status;
        fn hipblasLtMatmul(
            Handle, Handle, Factor, Address, Handle, Address, Handle, Factor, Address, Handle,
            Address, Handle, *const hipblasLtMatmulAlgo_t, Address, usize, Handle,
        ) -> Status;
        fn hipblasLtMatrixTransformDescCreate(*mut Handle, Code) -> Status;
        fn hipblasLtMatrixTransformDescSetAttribute(Handle, Code, *const c_void, usize) -> Status;
        fn hipblasLtMatrixTransformDescDestroy(Handle) -> Status;
        fn hipblasLtMatrixTransform(
            Handle, Handle, Factor, Address, Handle, Factor, Address, Handle, Address, Handle, Handle,
        ) -> Status;
        fn hipblasltExtSoftmax(Code, u32, u32, u32, Address, Address, Handle) -> Status;
        fn hipblasltExtLayerNorm(
            Code, Address, Address, Address, Address, u32, u32, f32, Address, Address, Handle,
        ) -> Status;
        fn hipblasltExtAMax(Code, Code, Address, Address, u32, u32, Handle) -> Status;
    }
}

impl Heuristic {
    /// What AMD's tools call the solution index. The function that reads it is C++, and takes the
    /// same four bytes.
    pub fn index(&self) -> i32 {
        bytemuck::pod_read_unaligned(&self.algo.data[..size_of::<i32>()])
    }
}

impl Choice for Heuristic {
    type Algorithm = hipblasLtMatmulAlgo_t;

    const BLANK: Self = Self {
        algo: hipblasLtMatmulAlgo_t { data: [0; 16], max_workspace_bytes: 0 },
        workspaceSize: 0,
        state: HIPBLAS_STATUS_SUCCESS,
        _waves_and_reserved: [0; 5],
    };

    fn algorithm(&self) -> &hipblasLtMatmulAlgo_t {
        &self.algo
    }

    fn workspace(&self) -> usize {
        self.workspaceSize
    }

    fn is_usable(&self) -> bool {
        self.state == HIPBLAS_STATUS_SUCCESS
    }

    fn is_same(&self, other: &Self) -> bool {
        self.index() == other.index()
    }
}

pub struct Loaded {
    pub library: SharedLibrary,
    pub api: Api,
}

impl Loaded {
    pub fn get() -> Result<&'static Self> {
        static LOADED: LazyLock<Result<Loaded>> = LazyLock::new(|| {
            let component = Component {
                title: DIALECT.title,
                stem: "hipblaslt",
                sonames: [0, 1],
                package: "hipblaslt",
            };
            component.load(|library| Ok(Loaded { api: Api::of(&library)?, library }))
        });
        LOADED.as_ref().map_err(Error::clone)
    }
}

impl Api {
    pub fn calls(&self) -> Calls<Heuristic> {
        Calls {
            create: self.hipblasLtCreate,
            destroy: self.hipblasLtDestroy,
            create_layout: self.hipblasLtMatrixLayoutCreate,
            layout: Kind {
                set: self.hipblasLtMatrixLayoutSetAttribute,
                destroy: self.hipblasLtMatrixLayoutDestroy,
            },
            create_operation: self.hipblasLtMatmulDescCreate,
            operation: Kind {
                set: self.hipblasLtMatmulDescSetAttribute,
                destroy: self.hipblasLtMatmulDescDestroy,
            },
            create_preference: self.hipblasLtMatmulPreferenceCreate,
            preference: Kind {
                set: self.hipblasLtMatmulPreferenceSetAttribute,
                destroy: self.hipblasLtMatmulPreferenceDestroy,
            },
            create_transform: self.hipblasLtMatrixTransformDescCreate,
            transform: Kind {
                set: self.hipblasLtMatrixTransformDescSetAttribute,
                destroy: self.hipblasLtMatrixTransformDescDestroy,
            },
            heuristic: self.hipblasLtMatmulAlgoGetHeuristic,
            run_matmul: self.hipblasLtMatmul,
            run_transform: self.hipblasLtMatrixTransform,
        }
    }
}
