// Products and transforms that cuBLASLt takes as they are.

#include <algorithm>
#include <map>

#include "objects.hpp"

using namespace nvidia;

namespace {

constexpr int most_algorithms = 8;

struct CudaLayout {
    cublasLtMatrixLayoutOpaque_t opaque;

    explicit CudaLayout(const Layout& layout) {
        cublasLtMatrixLayoutInit(&opaque, *to_cuda(layout.type), layout.rows, layout.columns, layout.leading);
        if (layout.batch == 1) return;
        cublasLtMatrixLayoutSetAttribute(&opaque, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &layout.batch, sizeof layout.batch);
        cublasLtMatrixLayoutSetAttribute(&opaque, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &layout.batch_stride, sizeof layout.batch_stride);
    }
};

struct CudaProduct {
    cublasLtMatmulDescOpaque_t opaque;
    CudaLayout a, b, c, d;

    explicit CudaProduct(const Product& product) : a(product.a), b(product.b), c(product.c), d(product.d) {
        const Operation& operation = product.operation;
        cublasLtMatmulDescInit(&opaque, *to_cuda(operation.compute), *to_cuda(operation.scale_type));
        set(CUBLASLT_MATMUL_DESC_TRANSA, *to_cuda(operation.trans_a));
        set(CUBLASLT_MATMUL_DESC_TRANSB, *to_cuda(operation.trans_b));
        set(CUBLASLT_MATMUL_DESC_EPILOGUE, *product.parts.in_cuda);
        if (product.parts.vector) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, operation.bias);
        if (product.parts.has_aux) {
            set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, operation.aux);
            set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, operation.aux_leading);
            set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, product.d.batch > 1 ? operation.aux_batch_stride : 0);
        }
        if (operation.scale_a) set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, operation.scale_a);
        if (operation.scale_b) set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, operation.scale_b);
        if (operation.mode_a == HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F) {
            set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
            set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
        }
    }

    template <class Value> void set(cublasLtMatmulDescAttributes_t attribute, Value value) {
        cublasLtMatmulDescSetAttribute(&opaque, attribute, &value, sizeof value);
    }
};

// cuBLASLt's heuristic does not check the types of the epilogue's tensors.
bool can_be_stated(const Product& product) {
    const auto& [handle, operation, parts, a, b, c, d] = product;
    if (!parts.in_cuda || !to_cuda(a.type) || !to_cuda(b.type) || is_f8(a.type) != is_f8(b.type) || is_f8(d.type)) return false;
    const hipDataType bias_type = is_f8(a.type) && d.type == HIP_R_32F ? HIP_R_16BF : d.type;
    const bool aux_fits = operation.aux_type == d.type && operation.aux_leading % 8 == 0 && (d.batch == 1 || operation.aux_batch_stride % 8 == 0);
    return (!parts.vector || operation.bias_type == bias_type) && (!parts.has_aux || aux_fits);
}

uint32_t alignment(const void* data, const Layout& layout) {
    static const std::map<hipDataType, size_t> wide = {{HIP_R_64F, 8}, {HIP_R_32F, 4}, {HIP_R_32I, 4}, {HIP_R_16F, 2}, {HIP_R_16BF, 2}};
    const size_t bytes = wide.count(layout.type) ? wide.at(layout.type) : 1;
    const size_t offsets = 256 | reinterpret_cast<size_t>(data) | layout.batch_stride * bytes;
    return offsets & -offsets;
}

// Two of its algorithms round to 16 bits before their epilogue.
bool rounds_early(const Product& product, const Algorithm& algorithm) {
    int id = 0;
    size_t written;
    cublasLtMatmulAlgoConfigGetAttribute(&algorithm.algo, CUBLASLT_ALGO_CONFIG_ID, &id, sizeof id, &written);
    const bool is_narrow = product.d.type == HIP_R_16F || product.d.type == HIP_R_16BF;
    return (id == 23 || id == 24) && is_narrow && product.operation.epilogue != HIPBLASLT_EPILOGUE_DEFAULT;
}

} // namespace

std::vector<Algorithm> direct_algorithms(const Product& product, const Operands& operands, size_t workspace_limit) {
    if (!can_be_stated(product)) return {};
    cublasLtMatmulPreferenceOpaque_t preference;
    cublasLtMatmulPreferenceInit(&preference);
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
        cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value);
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_limit);
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(operands.a, product.a));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(operands.b, product.b));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment(operands.c, product.c));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(operands.d, product.d));

    CudaProduct cuda(product);
    std::vector<Algorithm> found(most_algorithms);
    int count = 0;
    if (cublasLtMatmulAlgoGetHeuristic(product.handle, &cuda.opaque, &cuda.a.opaque, &cuda.b.opaque, &cuda.c.opaque,
                                       &cuda.d.opaque, &preference, most_algorithms, found.data(), &count))
        return {};
    const auto is_unfit = [&](const Algorithm& algorithm) { return algorithm.state || rounds_early(product, algorithm); };
    found.erase(std::remove_if(found.begin(), found.begin() + count, is_unfit), found.end());
    return found;
}

hipblasStatus_t run_direct(const Product& product, const Operands& operands, const Algorithm& algorithm) {
    CudaProduct cuda(product);
    return from_cuda(cublasLtMatmul(product.handle, &cuda.opaque, operands.alpha, operands.a, &cuda.a.opaque, operands.b,
                                    &cuda.b.opaque, operands.beta, operands.c, &cuda.c.opaque, operands.d, &cuda.d.opaque,
                                    &algorithm.algo, operands.workspace, algorithm.workspaceSize,
                                    reinterpret_cast<cudaStream_t>(operands.stream)));
}

hipblasStatus_t transform_directly(cublasLtHandle_t handle, const Transform& transform, const Layout& a, const Layout* b,
                                   const Layout& out, const Operands& operands) {
    cublasLtMatrixTransformDescOpaque_t opaque;
    cublasLtMatrixTransformDescInit(&opaque, *to_cuda(transform.scale_type));
    const cublasOperation_t trans_a = *to_cuda(transform.trans_a), trans_b = *to_cuda(transform.trans_b);
    cublasLtMatrixTransformDescSetAttribute(&opaque, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, &trans_a, sizeof trans_a);
    cublasLtMatrixTransformDescSetAttribute(&opaque, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB, &trans_b, sizeof trans_b);
    CudaLayout first(a), second(b ? *b : a), result(out);
    return from_cuda(cublasLtMatrixTransform(handle, &opaque, operands.alpha, operands.a, &first.opaque, operands.beta,
                                             operands.b, b ? &second.opaque : nullptr, operands.d, &result.opaque,
                                             reinterpret_cast<cudaStream_t>(operands.stream)));
}
