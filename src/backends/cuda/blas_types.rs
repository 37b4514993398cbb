//! What cuBLAS and cuBLASLt share: their codes for types, arithmetic and errors.

use cudarc::cublas::sys::cublasOperation_t::{CUBLAS_OP_N, CUBLAS_OP_T};
use cudarc::cublaslt::sys::cublasComputeType_t::*;
use cudarc::cublaslt::sys::cublasStatus_t::*;
use cudarc::cublaslt::sys::cudaDataType_t::*;

use crate::backends::gpu::blas::{Code, Dialect};
use crate::backends::gpu::ffi::Status;
use crate::primitive::Compute;
use crate::tensor::DType;

pub const fn dialect(title: &'static str) -> Dialect {
    Dialect {
        title,
        types: &[
            (DType::F64, CUDA_R_64F as Code),
            (DType::F32, CUDA_R_32F as Code),
            (DType::F16, CUDA_R_16F as Code),
            (DType::Bf16, CUDA_R_16BF as Code),
            (DType::F8E4M3, CUDA_R_8F_E4M3 as Code),
            (DType::F8E5M2, CUDA_R_8F_E5M2 as Code),
            (DType::I8, CUDA_R_8I as Code),
            (DType::I32, CUDA_R_32I as Code),
        ],
        compute_type,
        as_stored: CUBLAS_OP_N as Code,
        transposed: CUBLAS_OP_T as Code,
        declined: [CUBLAS_STATUS_NOT_SUPPORTED as Status, CUBLAS_STATUS_INVALID_VALUE as Status],
        wrong_gpu: CUBLAS_STATUS_ARCH_MISMATCH as Status,
        out_of_memory: CUBLAS_STATUS_ALLOC_FAILED as Status,
    }
}

fn compute_type(compute: Compute) -> Code {
    let code = match compute {
        Compute::F64 => CUBLAS_COMPUTE_64F,
        Compute::F32 | Compute::F32Fast => CUBLAS_COMPUTE_32F,
        Compute::Tf32 => CUBLAS_COMPUTE_32F_FAST_TF32,
        Compute::F32F16 => CUBLAS_COMPUTE_32F_FAST_16F,
        Compute::F32Bf16 => CUBLAS_COMPUTE_32F_FAST_16BF,
        Compute::I32 => CUBLAS_COMPUTE_32I,
    };
    code as Code
}
