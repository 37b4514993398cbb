// hipBLASLt's heuristic and its product, with the rules of AMD's library.

#include <algorithm>
#include <string_view>

#include "objects.hpp"

namespace {

// As in AMD's library, an index is no position in the heuristic's list. cuBLASLt's choices count up
// from the second of these.
constexpr int32_t staged_index = 60, first_direct_index = 35020;

// What an algorithm's 16 bytes hold. AMD's library also begins them with the index.
struct Solution {
    int32_t index;
    uint64_t workspace;
};
static_assert(sizeof(Solution) == sizeof(hipblasLtMatmulAlgo_t::data));

// Each GPU has one encoding of the 8-bit floats.
bool is_on_this_gpu(hipDataType type) {
    const char* architecture = std::getenv("OPSEQ_TEST_GFX");
    const bool has_fnuz = architecture && std::string_view(architecture).substr(0, 5) == "gfx94";
    return !is_f8(type) || is_fnuz(type) == has_fnuz;
}

bool has_kernels(const Product& product) {
    const hipDataType a = product.a.type, b = product.b.type, d = product.d.type;
    const bool is_half = d == HIP_R_16F || d == HIP_R_16BF;
    if (!is_on_this_gpu(a) || !is_on_this_gpu(b) || !is_on_this_gpu(d)) return false;
    switch (product.operation.compute) {
    case HIPBLAS_COMPUTE_64F: return a == HIP_R_64F && b == a && d == a;
    case HIPBLAS_COMPUTE_32I: return a == HIP_R_8I && b == a && d == HIP_R_32I;
    case HIPBLAS_COMPUTE_32F_FAST_TF32:
    case HIPBLAS_COMPUTE_32F_FAST_16BF: return a == HIP_R_32F && b == a && d == a;
    case HIPBLAS_COMPUTE_32F_FAST_16F:
        return ((is_f8(a) && b == HIP_R_16F) || (a == HIP_R_16F && is_f8(b))) && (d == HIP_R_16F || d == HIP_R_32F);
    default:
        if (is_f8(a) && is_f8(b)) return is_f8(d) || is_half || d == HIP_R_32F;
        return a == b && (a == HIP_R_32F || a == HIP_R_16F || a == HIP_R_16BF) && (d == a || d == HIP_R_32F);
    }
}

// Why a product is ill-formed, or null.
const char* fault_of(const Product& product) {
    const auto& [handle, operation, parts, a, b, c, d] = product;
    const bool turns_a = operation.trans_a == HIPBLAS_OP_T, turns_b = operation.trans_b == HIPBLAS_OP_T;
    const bool has_f8 = is_f8(a.type) || is_f8(b.type);
    if (!handle) return "no handle";
    if ((turns_a ? a.columns : a.rows) != d.rows || (turns_b ? b.rows : b.columns) != d.columns ||
        (turns_b ? b.columns : b.rows) != product.k() || c.rows != d.rows || c.columns != d.columns)
        return "the sizes do not match";
    if (a.batch != d.batch || b.batch != d.batch || c.batch != d.batch || d.batch < 1) return "the batches differ";
    if (c.type != d.type) return "C must have D's type";
    if (operation.scale_type != HIP_R_32F && operation.epilogue != HIPBLASLT_EPILOGUE_DEFAULT) return "only f32 sums have epilogues";
    if (parts.vector && !operation.bias) return "the epilogue lacks its bias";
    if (parts.vector && (is_f8(operation.bias_type) || (!has_f8 && operation.bias_type != d.type && operation.bias_type != HIP_R_32F)))
        return "the bias has neither D's type nor the scale type";
    if (parts.has_aux && (!operation.aux || operation.aux_leading < d.rows || operation.aux_batch_stride < d.rows * d.columns))
        return "the auxiliary matrix is missing, or overlaps itself";
    if ((operation.scale_a || operation.scale_b) && !has_f8) return "scales are for 8-bit inputs";
    if ((operation.scale_d || operation.amax) && !is_f8(d.type)) return "the output's scale and amax are for an 8-bit output";
    if (operation.mode_a != operation.mode_b) return "the scales of A and B differ in their mode";
    return nullptr;
}

Product product_of(hipblasLtHandle_t handle, hipblasLtMatmulDesc_t described, hipblasLtMatrixLayout_t a,
                   hipblasLtMatrixLayout_t b, hipblasLtMatrixLayout_t c, hipblasLtMatrixLayout_t d) {
    const auto layout = [](hipblasLtMatrixLayout_t of) { return *reinterpret_cast<Layout*>(of); };
    Operation operation = *reinterpret_cast<Operation*>(described);
    if (operation.bias_type == unset_type) operation.bias_type = layout(d).type;
    if (operation.aux_type == unset_type) operation.aux_type = layout(d).type;
    if (!operation.aux_batch_stride) operation.aux_batch_stride = operation.aux_leading * layout(d).columns;
    return {static_cast<nvidia::cublasLtHandle_t>(handle), operation, *parts_of(operation.epilogue),
            layout(a), layout(b), layout(c), layout(d)};
}

// AMD's kernels take any address. So each solution asks for room to be staged, should cuBLASLt decline one.
std::vector<Solution> solutions(const Product& product, size_t limit) {
    if (!has_kernels(product)) return {};
    const size_t staged = staged_workspace(product), spare = staged <= limit ? staged : 0;
    std::vector<Solution> found;
    for (const Algorithm& algorithm : direct_algorithms(product, Operands{}, limit))
        found.push_back({first_direct_index + int32_t(found.size()), std::max(algorithm.workspaceSize, spare)});
    if (spare) found.push_back({staged_index, staged});
    return found;
}

} // namespace

hipblasStatus_t hipblasLtMatmulAlgoGetHeuristic(hipblasLtHandle_t handle, hipblasLtMatmulDesc_t operation,
                                                hipblasLtMatrixLayout_t a, hipblasLtMatrixLayout_t b,
                                                hipblasLtMatrixLayout_t c, hipblasLtMatrixLayout_t d,
                                                hipblasLtMatmulPreference_t preference, int requested,
                                                hipblasLtMatmulHeuristicResult_t results[], int* returned) {
    if (!operation || !a || !b || !c || !d || !preference || requested < 1) return refuse("the heuristic lacks an argument");
    const Product product = product_of(handle, operation, a, b, c, d);
    if (const char* fault = fault_of(product)) return refuse(fault);
    const size_t limit = reinterpret_cast<Preference*>(preference)->workspace;
    const std::vector<Solution> found = solutions(product, limit);
    *returned = std::min<int>(requested, found.size());
    for (int place = 0; place < *returned; ++place) {
        std::memcpy(results[place].algo.data, &found[place], sizeof(Solution));
        results[place].algo.max_workspace_bytes = limit;
        results[place].workspaceSize = found[place].workspace;
        results[place].state = HIPBLAS_STATUS_SUCCESS;
    }
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatmul(hipblasLtHandle_t handle, hipblasLtMatmulDesc_t operation, const void* alpha,
                                const void* a, hipblasLtMatrixLayout_t a_layout, const void* b, hipblasLtMatrixLayout_t b_layout,
                                const void* beta, const void* c, hipblasLtMatrixLayout_t c_layout, void* d,
                                hipblasLtMatrixLayout_t d_layout, const hipblasLtMatmulAlgo_t* algorithm, void* workspace,
                                size_t workspace_bytes, hipStream_t stream) {
    // C too, even where beta is 0.
    if (!operation || !alpha || !beta || !a || !b || !c || !d || !a_layout || !b_layout || !c_layout || !d_layout || !algorithm)
        return refuse("the product lacks an argument");
    const Product product = product_of(handle, operation, a_layout, b_layout, c_layout, d_layout);
    if (const char* fault = fault_of(product)) return refuse(fault);
    Solution solution;
    std::memcpy(&solution, algorithm->data, sizeof solution);
    if (!has_kernels(product) || (solution.index != staged_index && solution.index < first_direct_index))
        return refuse("the algorithm is not one for this product");
    if (workspace_bytes < solution.workspace || (workspace_bytes && !workspace)) return refuse("the workspace is too small");

    const Operands operands{alpha, a, b, beta, c, d, workspace, workspace_bytes, stream};
    if (solution.index != staged_index) {
        const std::vector<Algorithm> direct = direct_algorithms(product, operands, algorithm->max_workspace_bytes);
        const size_t place = solution.index - first_direct_index;
        if (place < direct.size() && direct[place].workspaceSize <= workspace_bytes) return run_direct(product, operands, direct[place]);
    }
    return staged_workspace(product) <= workspace_bytes ? run_staged(product, operands) : HIPBLAS_STATUS_INTERNAL_ERROR;
}
