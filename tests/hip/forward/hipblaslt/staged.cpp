// Products that cuBLASLt cannot state: the fnuz types, mixed types, odd sizes and AMD's own epilogues.

#include "objects.hpp"

namespace {

Layout packed(int64_t rows, int64_t columns, int32_t batch) { return {HIP_R_64F, rows, columns, rows, batch, rows * columns}; }

size_t bytes_of(const Layout& layout) { return (layout.batch_stride * layout.batch * sizeof(double) + 255) / 256 * 256; }

Extent extent_of(const Layout& layout) { return {layout.rows, layout.columns, layout.batch}; }

// The same product in f64, with k along the rows of both inputs.
Product widened(const Product& product) {
    Operation operation{HIPBLAS_COMPUTE_64F, HIP_R_64F};
    operation.trans_b = HIPBLAS_OP_T;
    const Layout &d = product.d, sums = packed(d.rows, d.columns, d.batch);
    return {product.handle, operation, *parts_of(operation.epilogue),
            packed(d.rows, product.k(), d.batch), packed(d.columns, product.k(), d.batch), sums, sums};
}

hipblasStatus_t copy(View from, void* to, const Layout& layout, hipStream_t stream) {
    Blend job{extent_of(layout), from, {}, view_of(to, layout), 1, 0};
    return launch("blend", layout.batch_stride * layout.batch, &job, stream);
}

double scalar(const void* value, hipDataType type) {
    if (type == HIP_R_64F) return *static_cast<const double*>(value);
    if (type == HIP_R_32I) return *static_cast<const int32_t*>(value);
    return *static_cast<const float*>(value);
}

hipblasStatus_t finish(const Product& product, const Operands& operands, View sums) {
    const auto& [handle, operation, parts, a, b, c, d] = product;
    const auto is_vector = [](auto mode) { return mode == HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F; };
    Finish job{};
    job.extent = extent_of(d);
    job.sums = sums;
    job.scale_a = {operation.scale_a, Number::f32, is_vector(operation.mode_a), 0, 0};
    job.scale_b = {operation.scale_b, Number::f32, 0, is_vector(operation.mode_b), 0};
    job.scale_d = {operation.scale_d, Number::f32, 0, 0, 0};
    job.c = view_of(operands.c, c);
    job.d = view_of(operands.d, d);
    if (parts.vector == Parts::bias) job.bias = {operation.bias, *number_of(operation.bias_type), 1, 0, 0};
    if (parts.has_aux) job.aux = {operation.aux, *number_of(operation.aux_type), 1, operation.aux_leading, operation.aux_batch_stride};
    job.alpha = scalar(operands.alpha, operation.scale_type);
    job.beta = scalar(operands.beta, operation.scale_type);
    job.activation = parts.activation;
    job.lowest = operation.lowest;
    job.highest = operation.highest;
    job.amax = static_cast<float*>(operation.amax);
    if (job.amax && cuMemsetD32Async(cuda_pointer(job.amax), 0, 1, cuda_stream(operands.stream))) return HIPBLAS_STATUS_INTERNAL_ERROR;
    return launch("finish", d.rows * d.columns * d.batch, &job, operands.stream);
}

} // namespace

size_t staged_workspace(const Product& product) {
    const Product wide = widened(product);
    return bytes_of(wide.a) + bytes_of(wide.b) + bytes_of(wide.d);
}

hipblasStatus_t run_staged(const Product& product, const Operands& operands) {
    const Product wide = widened(product);
    const Operation& operation = product.operation;
    char *a = static_cast<char*>(operands.workspace), *b = a + bytes_of(wide.a), *sums = b + bytes_of(wide.b);
    const auto turned = operation.trans_b == HIPBLAS_OP_N ? HIPBLAS_OP_T : HIPBLAS_OP_N;
    if (auto status = copy(view_of(operands.a, product.a, operation.trans_a), a, wide.a, operands.stream)) return status;
    if (auto status = copy(view_of(operands.b, product.b, turned), b, wide.b, operands.stream)) return status;

    const double one = 1, zero = 0;
    const Operands inner{&one, a, b, &zero, sums, sums, nullptr, 0, operands.stream};
    const std::vector<Algorithm> algorithms = direct_algorithms(wide, inner, 0);
    if (algorithms.empty()) return HIPBLAS_STATUS_INTERNAL_ERROR;
    if (auto status = run_direct(wide, inner, algorithms[0])) return status;
    if (auto status = finish(product, operands, view_of(sums, wide.d))) return status;

    const auto add_rows = [&](void* data, const Layout& layout) {
        Reduction job{extent_of(layout), view_of(data, layout), {operation.bias, *number_of(operation.bias_type), 1, 0, 0}};
        return launch("row_sums", layout.rows, &job, operands.stream);
    };
    switch (product.parts.vector) {
    case Parts::sums_of_a: return add_rows(a, wide.a);
    case Parts::sums_of_b: return add_rows(b, wide.b);
    case Parts::sums_of_d: return add_rows(sums, wide.d);
    default: return HIPBLAS_STATUS_SUCCESS;
    }
}
