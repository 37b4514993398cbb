// hipBLASLt's matrix transform and its extension ops, with the limits of AMD's kernels.

#include <hipblaslt/hipblaslt-ext-op.h>

#include "objects.hpp"

hipblasStatus_t hipblasLtMatrixTransform(hipblasLtHandle_t handle, hipblasLtMatrixTransformDesc_t described, const void* alpha,
                                         const void* a, hipblasLtMatrixLayout_t a_layout, const void* beta, const void* b,
                                         hipblasLtMatrixLayout_t b_layout, void* c, hipblasLtMatrixLayout_t c_layout, hipStream_t stream) {
    if (!handle || !described || !alpha || !beta || !a || !a_layout || !b != !b_layout || !c || !c_layout)
        return refuse("the transform lacks an argument");
    const Transform& transform = *reinterpret_cast<Transform*>(described);
    const Layout &first = *reinterpret_cast<Layout*>(a_layout), &out = *reinterpret_cast<Layout*>(c_layout);
    const Layout* second = reinterpret_cast<Layout*>(b_layout);
    if (transform.scale_type != HIP_R_32F || (out.type != HIP_R_32F && out.type != HIP_R_16F && out.type != HIP_R_16BF))
        return refuse("no transform has these types", HIPBLAS_STATUS_INTERNAL_ERROR);
    for (const Layout* input : {&first, second})
        if (input && (input->type != out.type || input->batch != out.batch || input->batch_stride != out.batch_stride))
            return refuse("AMD's transform takes the type and the batch stride of A for all its matrices");

    const Operands operands{alpha, a, b, beta, nullptr, c, nullptr, 0, stream};
    if (out.type != HIP_R_16BF) {
        const auto status = transform_directly(static_cast<nvidia::cublasLtHandle_t>(handle), transform, first, second, out, operands);
        if (status != HIPBLAS_STATUS_NOT_SUPPORTED && status != HIPBLAS_STATUS_INVALID_VALUE) return status;
    }
    Blend job{{out.rows, out.columns, out.batch}, view_of(a, first, transform.trans_a),
              second ? view_of(b, *second, transform.trans_b) : View{}, view_of(c, out),
              *static_cast<const float*>(alpha), *static_cast<const float*>(beta)};
    return launch("blend", out.rows * out.columns * out.batch, &job, stream);
}

hipblasStatus_t hipblasltExtSoftmax(hipDataType type, uint32_t m, uint32_t n, uint32_t axis, void* output, void* input, hipStream_t stream) {
    if (type != HIP_R_32F || axis != 1) return refuse("softmax is for the rows of an f32 matrix", HIPBLAS_STATUS_NOT_SUPPORTED);
    if (n > 256 || !m || !n || !output || !input) return refuse("softmax lacks an argument, or its rows are too long");
    Rows job{m, n, static_cast<float*>(input), nullptr, nullptr, static_cast<float*>(output), nullptr, nullptr, 0};
    return launch("softmax", m, &job, stream);
}

hipblasStatus_t hipblasltExtLayerNorm(hipDataType type, void* output, void* mean, void* inverse_deviation, void* input,
                                      uint32_t m, uint32_t n, float eps, void* gamma, void* beta, hipStream_t stream) {
    if (type != HIP_R_32F) return refuse("the layer norm is for f32", HIPBLAS_STATUS_NOT_SUPPORTED);
    if (!output || !mean || !inverse_deviation || !input || !m || !n) return refuse("the layer norm lacks an argument");
    const auto floats = [](void* data) { return static_cast<float*>(data); };
    Rows job{m, n, floats(input), floats(gamma), floats(beta), floats(output), floats(mean), floats(inverse_deviation), eps};
    return launch("layer_norm", m, &job, stream);
}

hipblasStatus_t hipblasltExtAMax(const hipDataType type, const hipDataType out_type, void* output, void* input, uint32_t m,
                                 uint32_t n, hipStream_t stream) {
    for (hipDataType each : {type, out_type})
        if (each != HIP_R_32F && each != HIP_R_16F) return refuse("amax is for f32 and f16", HIPBLAS_STATUS_NOT_SUPPORTED);
    if (!output || !input || !m || !n) return refuse("amax lacks an argument");
    Reduction job{{m * n, 1, 1}, {input, *number_of(type), 1, 0, 0}, {output, *number_of(out_type), 0, 0, 0}};
    return launch("amax", 1, &job, stream);
}
