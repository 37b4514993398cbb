//! Loads hipBLAS. ROCm 6 and 7 give its typed product different names.

use std::ffi::c_int;
use std::sync::LazyLock;

use crate::backends::discovery::SharedLibrary;
use crate::backends::gpu::Handle;
use crate::backends::gpu::blas::plain::Calls;
use crate::backends::gpu::blas::{Code, Dialect};
use crate::backends::gpu::ffi::{Address, Factor, Status};
use crate::backends::hip::abi::bindings;
use crate::backends::hip::blas_types::dialect;
use crate::backends::hip::rocm::Component;
use crate::backends::{Error, Result};

pub const DIALECT: Dialect = dialect("hipBLAS");

bindings! {
    file "hipblas" includes ["hipblas/hipblas.h"];
    constants Code { HIPBLAS_GEMM_DEFAULT = 160 }
    functions Api {
        fn hipblasCreate(*mut Handle) -> Status;
        fn hipblasDestroy(Handle) -> Status;
        fn hipblasSetStream(Handle, Handle) -> Status;
        fn hipblasSgemv(
            Handle, Code, c_int, c_int, Factor, Address, c_int, Address, c_int, Factor, Address, c_int,
        ) -> Status;
        fn hipblasDgemv(
            Handle, Code, c_int, c_int, Factor, Address, c_int, Address, c_int, Factor, Address, c_int,
        ) -> Status;
    }
}

mod rocm6 {
    use super::*;

    // The name without `_v2` takes older codes for its types.
    bindings! {
        file "hipblas_rocm6" includes ["hipblas/hipblas.h"] when "hipblasVersionMajor == 2";
        functions Api {
            fn hipblasGemmStridedBatchedEx_v2(
                Handle, Code, Code, c_int, c_int, c_int, Factor,
                Address, Code, c_int, i64,
                Address, Code, c_int, i64, Factor,
                Address, Code, c_int, i64,
                c_int, Code, Code,
            ) -> Status;
        }
    }
}

mod rocm7 {
    use super::*;

    bindings! {
        file "hipblas_rocm7" includes ["hipblas/hipblas.h"] when "hipblasVersionMajor >= 3";
        functions Api {
            fn hipblasSetWorkspace(Handle, Address, usize) -> Status;
            fn hipblasGemmStridedBatchedEx(
                Handle, Code, Code, c_int, c_int, c_int, Factor,
                Address, Code, c_int, i64,
                Address, Code, c_int, i64, Factor,
                Address, Code, c_int, i64,
                c_int, Code, Code,
            ) -> Status;
        }
    }
}

pub struct Loaded {
    pub library: SharedLibrary,
    pub calls: Calls,
}

impl Loaded {
    pub fn get() -> Result<&'static Self> {
        static LOADED: LazyLock<Result<Loaded>> = LazyLock::new(|| {
            let component = Component {
                title: DIALECT.title,
                stem: "hipblas",
                sonames: [2, 3],
                package: "hipblas",
            };
            component.load(|library| Ok(Loaded { calls: calls(&library)?, library }))
        });
        LOADED.as_ref().map_err(Error::clone)
    }
}

fn calls(library: &SharedLibrary) -> Result<Calls, String> {
    let api = Api::of(library)?;
    let (gemm, set_workspace) = match rocm6::Api::of(library) {
        Ok(older) => (older.hipblasGemmStridedBatchedEx_v2, None),
        Err(_) => {
            let newer = rocm7::Api::of(library)?;
            (newer.hipblasGemmStridedBatchedEx, Some(newer.hipblasSetWorkspace))
        }
    };
    Ok(Calls {
        create: api.hipblasCreate,
        destroy: api.hipblasDestroy,
        set_stream: api.hipblasSetStream,
        set_workspace,
        gemv_f32: api.hipblasSgemv,
        gemv_f64: api.hipblasDgemv,
        gemm,
        default_algorithm: HIPBLAS_GEMM_DEFAULT,
    })
}
