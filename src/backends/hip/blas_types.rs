//! What hipBLAS and hipBLASLt share: their codes for types, arithmetic and errors.

use super::abi::bindings;
use crate::backends::gpu::blas::{Code, Dialect};
use crate::backends::gpu::ffi::Status;
use crate::primitive::Compute;
use crate::tensor::DType;

bindings! {
    file "blas_types" includes ["hipblas/hipblas.h", "hip/library_types.h", "hipblaslt/hipblaslt.h"];
    constants Code {
        HIP_R_32F = 0,
        HIP_R_64F = 1,
        HIP_R_16F = 2,
        HIP_R_8I = 3,
        HIP_R_32I = 10,
        HIP_R_16BF = 14,
        HIP_R_8F_E4M3 = 28,
        HIP_R_8F_E5M2 = 29,
        HIP_R_4F_E2M1_EXT = 33,
        HIP_R_8F_E4M3_FNUZ = 1000,
        HIP_R_8F_E5M2_FNUZ = 1001,
        HIPBLAS_COMPUTE_32F = 2,
        HIPBLAS_COMPUTE_32F_FAST_16F = 4,
        HIPBLAS_COMPUTE_32F_FAST_16BF = 5,
        HIPBLAS_COMPUTE_32F_FAST_TF32 = 6,
        HIPBLAS_COMPUTE_64F = 7,
        HIPBLAS_COMPUTE_32I = 9,
        HIPBLAS_OP_N = 111,
        HIPBLAS_OP_T = 112,
    }
    constants Status {
        HIPBLAS_STATUS_SUCCESS = 0,
        HIPBLAS_STATUS_ALLOC_FAILED = 2,
        HIPBLAS_STATUS_INVALID_VALUE = 3,
        HIPBLAS_STATUS_NOT_SUPPORTED = 7,
        HIPBLAS_STATUS_ARCH_MISMATCH = 8,
    }
}

pub const fn dialect(title: &'static str) -> Dialect {
    Dialect {
        title,
        types: &[
            (DType::F64, HIP_R_64F),
            (DType::F32, HIP_R_32F),
            (DType::F16, HIP_R_16F),
            (DType::Bf16, HIP_R_16BF),
            (DType::F8E4M3, HIP_R_8F_E4M3),
            (DType::F8E5M2, HIP_R_8F_E5M2),
            (DType::F8E4M3Fnuz, HIP_R_8F_E4M3_FNUZ),
            (DType::F8E5M2Fnuz, HIP_R_8F_E5M2_FNUZ),
            (DType::F4E2M1, HIP_R_4F_E2M1_EXT),
            (DType::I8, HIP_R_8I),
            (DType::I32, HIP_R_32I),
        ],
        compute_type,
        as_stored: HIPBLAS_OP_N,
        transposed: HIPBLAS_OP_T,
        declined: [HIPBLAS_STATUS_NOT_SUPPORTED, HIPBLAS_STATUS_INVALID_VALUE],
        wrong_gpu: HIPBLAS_STATUS_ARCH_MISMATCH,
        out_of_memory: HIPBLAS_STATUS_ALLOC_FAILED,
    }
}

fn compute_type(compute: Compute) -> Code {
    match compute {
        Compute::F64 => HIPBLAS_COMPUTE_64F,
        Compute::F32 | Compute::F32Fast => HIPBLAS_COMPUTE_32F,
        Compute::Tf32 => HIPBLAS_COMPUTE_32F_FAST_TF32,
        Compute::F32F16 => HIPBLAS_COMPUTE_32F_FAST_16F,
        Compute::F32Bf16 => HIPBLAS_COMPUTE_32F_FAST_16BF,
        Compute::I32 => HIPBLAS_COMPUTE_32I,
    }
}
