// What hipBLASLt's handles point to here, and the two ways in which a product runs.

#pragma once

#include <hipblaslt/hipblaslt.h>

#include <vector>

#include "arguments.h"
#include "blas_codes.hpp"

// AMD's library takes a type that was never set to be D's.
constexpr auto unset_type = HIPBLASLT_DATATYPE_INVALID;

struct Layout {
    hipDataType type;
    int64_t rows, columns, leading;
    int32_t batch = 1;
    int64_t batch_stride = 0;
};

struct Operation {
    hipblasComputeType_t compute;
    hipDataType scale_type;
    hipblasOperation_t trans_a = HIPBLAS_OP_N, trans_b = HIPBLAS_OP_N;
    hipblasLtEpilogue_t epilogue = HIPBLASLT_EPILOGUE_DEFAULT;
    void *bias = nullptr, *aux = nullptr, *scale_a = nullptr, *scale_b = nullptr, *scale_d = nullptr, *amax = nullptr;
    hipDataType bias_type = unset_type, aux_type = unset_type;
    int64_t aux_leading = 0, aux_batch_stride = 0;
    hipblasLtMatmulMatrixScale_t mode_a = HIPBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F, mode_b = mode_a;
    float lowest = 0, highest = 0;
};

struct Preference {
    uint64_t workspace = 0;
};

struct Transform {
    hipDataType scale_type;
    hipblasOperation_t trans_a = HIPBLAS_OP_N, trans_b = HIPBLAS_OP_N;
};

// What an epilogue is made of.
struct Parts {
    enum Vector { no_vector, bias, sums_of_d, sums_of_a, sums_of_b };

    Activation activation;
    Vector vector;
    bool has_aux;
    std::optional<nvidia::cublasLtEpilogue_t> in_cuda;
};

struct Product {
    nvidia::cublasLtHandle_t handle;
    Operation operation;
    Parts parts;
    Layout a, b, c, d;

    int64_t k() const { return operation.trans_a == HIPBLAS_OP_N ? a.columns : a.rows; }
};

// The heuristic has none of these.
struct Operands {
    const void *alpha, *a, *b, *beta, *c;
    void *d, *workspace;
    size_t workspace_bytes;
    hipStream_t stream;
};

inline bool is_fnuz(hipDataType type) { return type == HIP_R_8F_E4M3_FNUZ || type == HIP_R_8F_E5M2_FNUZ; }
inline bool is_f8(hipDataType type) { return is_fnuz(type) || type == HIP_R_8F_E4M3 || type == HIP_R_8F_E5M2; }

// descriptors.cpp
std::optional<Parts> parts_of(hipblasLtEpilogue_t epilogue);

// direct.cpp: the product as it is, on cuBLASLt.
using Algorithm = nvidia::cublasLtMatmulHeuristicResult_t;
std::vector<Algorithm> direct_algorithms(const Product& product, const Operands& operands, size_t workspace_limit);
hipblasStatus_t run_direct(const Product& product, const Operands& operands, const Algorithm& algorithm);
hipblasStatus_t transform_directly(nvidia::cublasLtHandle_t handle, const Transform& transform, const Layout& a,
                                   const Layout* b, const Layout& out, const Operands& operands);

// staged.cpp: widens the inputs to f64 in the workspace, multiplies on cuBLASLt, and finishes by a kernel.
size_t staged_workspace(const Product& product);
hipblasStatus_t run_staged(const Product& product, const Operands& operands);

// launch.cpp
bool load_kernels();
hipblasStatus_t launch(const char* kernel, long long threads, void* job, hipStream_t stream);
std::optional<Number> number_of(hipDataType type);
View view_of(const void* data, const Layout& layout, hipblasOperation_t operation = HIPBLAS_OP_N);
