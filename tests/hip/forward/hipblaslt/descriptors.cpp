// hipBLASLt's handle and descriptors. An unknown attribute, code or size is an error.

#include "objects.hpp"

namespace {

template <class Object, class Opaque> hipblasStatus_t create(Opaque** handle, Object object) {
    *handle = reinterpret_cast<Opaque*>(new Object(object));
    return HIPBLAS_STATUS_SUCCESS;
}

template <class Object> hipblasStatus_t destroy(void* handle) {
    delete static_cast<Object*>(handle);
    return HIPBLAS_STATUS_SUCCESS;
}

struct Value {
    const void* data;
    size_t bytes;

    template <class Field> hipblasStatus_t into(Field& field) const {
        if (!data || bytes != sizeof field) return refuse("an attribute's value has the wrong size");
        std::memcpy(&field, data, bytes);
        return HIPBLAS_STATUS_SUCCESS;
    }

    template <class Field, class Test> hipblasStatus_t into(Field& field, Test is_known) const {
        if (auto status = into(field)) return status;
        return is_known(field) ? HIPBLAS_STATUS_SUCCESS : refuse("an attribute's value is unknown");
    }
};

bool is_operation(hipblasOperation_t operation) { return to_cuda(operation).has_value(); }

bool is_scale_mode(hipblasLtMatmulMatrixScale_t mode) {
    return mode == HIPBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F || mode == HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
}

} // namespace

std::optional<Parts> parts_of(hipblasLtEpilogue_t epilogue) {
#define SHARED(name, activation, vector, has_aux) \
    case HIPBLASLT_EPILOGUE_##name: return Parts{Activation::activation, Parts::vector, has_aux, nvidia::CUBLASLT_EPILOGUE_##name}
#define AMD_ONLY(name, activation, vector, has_aux) \
    case HIPBLASLT_EPILOGUE_##name: return Parts{Activation::activation, Parts::vector, has_aux, {}}
    switch (epilogue) {
        SHARED(DEFAULT, none, no_vector, false);
        SHARED(BIAS, none, bias, false);
        SHARED(RELU, relu, no_vector, false);
        SHARED(RELU_BIAS, relu, bias, false);
        SHARED(GELU, gelu, no_vector, false);
        SHARED(GELU_BIAS, gelu, bias, false);
        SHARED(GELU_AUX, gelu, no_vector, true);
        SHARED(GELU_AUX_BIAS, gelu, bias, true);
        SHARED(DGELU, gelu_gradient, no_vector, true);
        SHARED(DGELU_BGRAD, gelu_gradient, sums_of_d, true);
        SHARED(BGRADA, none, sums_of_a, false);
        SHARED(BGRADB, none, sums_of_b, false);
        // cuBLASLt's epilogues of these two names write a mask of bits.
        AMD_ONLY(RELU_AUX, relu, no_vector, true);
        AMD_ONLY(RELU_AUX_BIAS, relu, bias, true);
        AMD_ONLY(SWISH_EXT, swish, no_vector, false);
        AMD_ONLY(SWISH_BIAS_EXT, swish, bias, false);
        AMD_ONLY(CLAMP_EXT, clamp, no_vector, false);
        AMD_ONLY(CLAMP_BIAS_EXT, clamp, bias, false);
        AMD_ONLY(CLAMP_AUX_EXT, clamp, no_vector, true);
        AMD_ONLY(CLAMP_AUX_BIAS_EXT, clamp, bias, true);
    default: return {};
    }
}

hipblasStatus_t hipblasLtCreate(hipblasLtHandle_t* handle) {
    if (!load_kernels()) return HIPBLAS_STATUS_INTERNAL_ERROR;
    return from_cuda(nvidia::cublasLtCreate(reinterpret_cast<nvidia::cublasLtHandle_t*>(handle)));
}

hipblasStatus_t hipblasLtDestroy(const hipblasLtHandle_t handle) {
    return from_cuda(nvidia::cublasLtDestroy(static_cast<nvidia::cublasLtHandle_t>(handle)));
}

hipblasStatus_t hipblasLtGetVersion(hipblasLtHandle_t handle, int* version) {
    if (!handle) return refuse("no handle", HIPBLAS_STATUS_NOT_INITIALIZED);
    *version = HIPBLASLT_VERSION_MAJOR * 100000 + HIPBLASLT_VERSION_MINOR * 100 + HIPBLASLT_VERSION_PATCH;
    return HIPBLAS_STATUS_SUCCESS;
}

hipblasStatus_t hipblasLtMatrixLayoutCreate(hipblasLtMatrixLayout_t* layout, hipDataType type, uint64_t rows,
                                            uint64_t columns, int64_t leading) {
    if (!number_of(type)) return refuse("a layout has an unknown type");
    if (leading < int64_t(rows)) return refuse("a layout's columns overlap");
    return create(layout, Layout{type, int64_t(rows), int64_t(columns), leading});
}

hipblasStatus_t hipblasLtMatrixLayoutSetAttribute(hipblasLtMatrixLayout_t handle, hipblasLtMatrixLayoutAttribute_t attribute,
                                                  const void* data, size_t bytes) {
    Layout& layout = *reinterpret_cast<Layout*>(handle);
    switch (const Value value{data, bytes}; attribute) {
    case HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT: return value.into(layout.batch);
    case HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET: return value.into(layout.batch_stride);
    default: return refuse("unknown attribute of a layout");
    }
}

hipblasStatus_t hipblasLtMatrixLayoutDestroy(const hipblasLtMatrixLayout_t layout) { return destroy<Layout>(layout); }

hipblasStatus_t hipblasLtMatmulDescCreate(hipblasLtMatmulDesc_t* operation, hipblasComputeType_t compute, hipDataType scale_type) {
    const hipDataType wanted = compute == HIPBLAS_COMPUTE_64F ? HIP_R_64F : compute == HIPBLAS_COMPUTE_32I ? HIP_R_32I : HIP_R_32F;
    if (!to_cuda(compute) || scale_type != wanted) return refuse("unknown compute type, or a scale type that does not suit it");
    return create(operation, Operation{compute, scale_type});
}

hipblasStatus_t hipblasLtMatmulDescSetAttribute(hipblasLtMatmulDesc_t handle, hipblasLtMatmulDescAttributes_t attribute,
                                                const void* data, size_t bytes) {
    Operation& operation = *reinterpret_cast<Operation*>(handle);
    switch (const Value value{data, bytes}; attribute) {
    case HIPBLASLT_MATMUL_DESC_TRANSA: return value.into(operation.trans_a, is_operation);
    case HIPBLASLT_MATMUL_DESC_TRANSB: return value.into(operation.trans_b, is_operation);
    case HIPBLASLT_MATMUL_DESC_EPILOGUE: return value.into(operation.epilogue, parts_of);
    case HIPBLASLT_MATMUL_DESC_BIAS_POINTER: return value.into(operation.bias);
    case HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE: return value.into(operation.bias_type, number_of);
    case HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER: return value.into(operation.scale_a);
    case HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER: return value.into(operation.scale_b);
    case HIPBLASLT_MATMUL_DESC_D_SCALE_POINTER: return value.into(operation.scale_d);
    case HIPBLASLT_MATMUL_DESC_A_SCALE_MODE: return value.into(operation.mode_a, is_scale_mode);
    case HIPBLASLT_MATMUL_DESC_B_SCALE_MODE: return value.into(operation.mode_b, is_scale_mode);
    case HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER: return value.into(operation.amax);
    case HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER: return value.into(operation.aux);
    case HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD: return value.into(operation.aux_leading);
    case HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE: return value.into(operation.aux_batch_stride);
    case HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE: return value.into(operation.aux_type, number_of);
    case HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT: return value.into(operation.lowest);
    case HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG1_EXT: return value.into(operation.highest);
    default: return refuse("unknown attribute of a product");
    }
}

hipblasStatus_t hipblasLtMatmulDescDestroy(const hipblasLtMatmulDesc_t operation) { return destroy<Operation>(operation); }

hipblasStatus_t hipblasLtMatmulPreferenceCreate(hipblasLtMatmulPreference_t* preference) { return create(preference, Preference{}); }

hipblasStatus_t hipblasLtMatmulPreferenceSetAttribute(hipblasLtMatmulPreference_t handle, hipblasLtMatmulPreferenceAttributes_t attribute,
                                                      const void* data, size_t bytes) {
    if (attribute != HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES) return refuse("unknown attribute of a preference");
    return Value{data, bytes}.into(reinterpret_cast<Preference*>(handle)->workspace);
}

hipblasStatus_t hipblasLtMatmulPreferenceDestroy(const hipblasLtMatmulPreference_t preference) { return destroy<Preference>(preference); }

hipblasStatus_t hipblasLtMatrixTransformDescCreate(hipblasLtMatrixTransformDesc_t* transform, hipDataType scale_type) {
    return create(transform, Transform{scale_type});
}

hipblasStatus_t hipblasLtMatrixTransformDescSetAttribute(hipblasLtMatrixTransformDesc_t handle,
                                                         hipblasLtMatrixTransformDescAttributes_t attribute, const void* data, size_t bytes) {
    Transform& transform = *reinterpret_cast<Transform*>(handle);
    switch (const Value value{data, bytes}; attribute) {
    case HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSA: return value.into(transform.trans_a, is_operation);
    case HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSB: return value.into(transform.trans_b, is_operation);
    default: return refuse("unknown attribute of a transform");
    }
}

hipblasStatus_t hipblasLtMatrixTransformDescDestroy(hipblasLtMatrixTransformDesc_t transform) { return destroy<Transform>(transform); }
