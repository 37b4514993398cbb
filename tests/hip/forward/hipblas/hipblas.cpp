// hipBLAS on cuBLAS. It has the functions of the headers that it is built with, ROCm 6's or 7's.

#include <hipblas/hipblas.h>

#include "blas_codes.hpp"

#if hipblasVersionMajor == 2
#define TYPED_PRODUCT hipblasGemmStridedBatchedEx_v2
#else
#define TYPED_PRODUCT hipblasGemmStridedBatchedEx
#endif

namespace {

nvidia::cublasHandle_t cuda(hipblasHandle_t handle) { return static_cast<nvidia::cublasHandle_t>(handle); }

bool has_kernels(hipDataType input, hipDataType output, hipblasComputeType_t compute) {
    switch (input) {
    case HIP_R_64F: return output == HIP_R_64F && compute == HIPBLAS_COMPUTE_64F;
    case HIP_R_8I: return output == HIP_R_32I && compute == HIPBLAS_COMPUTE_32I;
    case HIP_R_32F:
    case HIP_R_16F:
    case HIP_R_16BF: return (output == input || output == HIP_R_32F) && compute == HIPBLAS_COMPUTE_32F;
    default: return false;
    }
}

} // namespace

hipblasStatus_t hipblasCreate(hipblasHandle_t* handle) {
    nvidia::cublasHandle_t made;
    if (auto status = nvidia::cublasCreate(&made)) return from_cuda(status);
    *handle = made;
    // rocBLAS keeps the partial sums of a split k in f32.
    return from_cuda(nvidia::cublasSetMathMode(made, nvidia::CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
}

hipblasStatus_t hipblasDestroy(hipblasHandle_t handle) { return from_cuda(nvidia::cublasDestroy(cuda(handle))); }

hipblasStatus_t hipblasSetStream(hipblasHandle_t handle, hipStream_t stream) {
    return from_cuda(nvidia::cublasSetStream(cuda(handle), reinterpret_cast<nvidia::cudaStream_t>(stream)));
}

#if hipblasVersionMajor >= 3
hipblasStatus_t hipblasSetWorkspace(hipblasHandle_t handle, void* workspace, size_t bytes) {
    return from_cuda(nvidia::cublasSetWorkspace(cuda(handle), workspace, bytes));
}
#endif

hipblasStatus_t hipblasSgemv(hipblasHandle_t handle, hipblasOperation_t trans, int m, int n, const float* alpha,
                             const float* a, int lda, const float* x, int incx, const float* beta, float* y, int incy) {
    if (!to_cuda(trans)) return refuse("unknown operation", HIPBLAS_STATUS_INVALID_ENUM);
    return from_cuda(nvidia::cublasSgemv(cuda(handle), *to_cuda(trans), m, n, alpha, a, lda, x, incx, beta, y, incy));
}

hipblasStatus_t hipblasDgemv(hipblasHandle_t handle, hipblasOperation_t trans, int m, int n, const double* alpha,
                             const double* a, int lda, const double* x, int incx, const double* beta, double* y, int incy) {
    if (!to_cuda(trans)) return refuse("unknown operation", HIPBLAS_STATUS_INVALID_ENUM);
    return from_cuda(nvidia::cublasDgemv(cuda(handle), *to_cuda(trans), m, n, alpha, a, lda, x, incx, beta, y, incy));
}

hipblasStatus_t TYPED_PRODUCT(hipblasHandle_t handle, hipblasOperation_t trans_a, hipblasOperation_t trans_b,
                              int m, int n, int k, const void* alpha,
                              const void* a, hipDataType a_type, int lda, hipblasStride stride_a,
                              const void* b, hipDataType b_type, int ldb, hipblasStride stride_b, const void* beta,
                              void* c, hipDataType c_type, int ldc, hipblasStride stride_c,
                              int batch, hipblasComputeType_t compute, hipblasGemmAlgo_t algorithm) {
    if (!to_cuda(trans_a) || !to_cuda(trans_b) || algorithm != HIPBLAS_GEMM_DEFAULT)
        return refuse("unknown operation or algorithm", HIPBLAS_STATUS_INVALID_ENUM);
    if (a_type != b_type || !has_kernels(a_type, c_type, compute))
        return refuse("hipBLAS has no product of these types", HIPBLAS_STATUS_NOT_SUPPORTED);
    return from_cuda(nvidia::cublasGemmStridedBatchedEx(
        cuda(handle), *to_cuda(trans_a), *to_cuda(trans_b), m, n, k, alpha, a, *to_cuda(a_type), lda, stride_a, b,
        *to_cuda(b_type), ldb, stride_b, beta, c, *to_cuda(c_type), ldc, stride_c, batch, *to_cuda(compute),
        nvidia::CUBLAS_GEMM_DEFAULT));
}
