// AMD's BLAS enums in NVIDIA's terms, by name. Include it after one of AMD's BLAS headers.

#pragma once

#include <optional>

#include "beside_hip.hpp"

namespace nvidia {
#include <cublasLt.h>
#include <cublas_v2.h>
}

// A call that AMD's library would refuse, or carry out wrongly, is a fault of the caller's: say so.
inline hipblasStatus_t refuse(const char* reason, hipblasStatus_t status = HIPBLAS_STATUS_INVALID_VALUE) {
    std::fprintf(stderr, "forwarder: refused: %s\n", reason);
    return status;
}

inline std::optional<nvidia::cudaDataType_t> to_cuda(hipDataType type) {
    switch (type) {
    case HIP_R_64F: return nvidia::CUDA_R_64F;
    case HIP_R_32F: return nvidia::CUDA_R_32F;
    case HIP_R_16F: return nvidia::CUDA_R_16F;
    case HIP_R_16BF: return nvidia::CUDA_R_16BF;
    case HIP_R_8F_E4M3: return nvidia::CUDA_R_8F_E4M3;
    case HIP_R_8F_E5M2: return nvidia::CUDA_R_8F_E5M2;
    case HIP_R_8I: return nvidia::CUDA_R_8I;
    case HIP_R_32I: return nvidia::CUDA_R_32I;
    default: return {};
    }
}

inline std::optional<nvidia::cublasComputeType_t> to_cuda(hipblasComputeType_t type) {
    switch (type) {
    case HIPBLAS_COMPUTE_64F: return nvidia::CUBLAS_COMPUTE_64F;
    case HIPBLAS_COMPUTE_32F: return nvidia::CUBLAS_COMPUTE_32F;
    case HIPBLAS_COMPUTE_32F_FAST_TF32: return nvidia::CUBLAS_COMPUTE_32F_FAST_TF32;
    case HIPBLAS_COMPUTE_32F_FAST_16F: return nvidia::CUBLAS_COMPUTE_32F_FAST_16F;
    case HIPBLAS_COMPUTE_32F_FAST_16BF: return nvidia::CUBLAS_COMPUTE_32F_FAST_16BF;
    case HIPBLAS_COMPUTE_32I: return nvidia::CUBLAS_COMPUTE_32I;
    default: return {};
    }
}

inline std::optional<nvidia::cublasOperation_t> to_cuda(hipblasOperation_t operation) {
    switch (operation) {
    case HIPBLAS_OP_N: return nvidia::CUBLAS_OP_N;
    case HIPBLAS_OP_T: return nvidia::CUBLAS_OP_T;
    default: return {};
    }
}

inline hipblasStatus_t from_cuda(nvidia::cublasStatus_t status) {
    switch (status) {
    case nvidia::CUBLAS_STATUS_SUCCESS: return HIPBLAS_STATUS_SUCCESS;
    case nvidia::CUBLAS_STATUS_NOT_INITIALIZED: return HIPBLAS_STATUS_NOT_INITIALIZED;
    case nvidia::CUBLAS_STATUS_ALLOC_FAILED: return HIPBLAS_STATUS_ALLOC_FAILED;
    case nvidia::CUBLAS_STATUS_INVALID_VALUE: return HIPBLAS_STATUS_INVALID_VALUE;
    case nvidia::CUBLAS_STATUS_ARCH_MISMATCH: return HIPBLAS_STATUS_ARCH_MISMATCH;
    case nvidia::CUBLAS_STATUS_NOT_SUPPORTED: return HIPBLAS_STATUS_NOT_SUPPORTED;
    case nvidia::CUBLAS_STATUS_EXECUTION_FAILED: return HIPBLAS_STATUS_EXECUTION_FAILED;
    default: return HIPBLAS_STATUS_INTERNAL_ERROR;
    }
}
