//! The attributes and epilogues by which a problem is described to hipBLASLt.

use super::api::DIALECT;
use super::release::{ROCM_7_0, ROCM_7_1, Version};
use crate::backends::gpu::blas::Code;
use crate::backends::gpu::blas::lt::{Attributes, Descriptor, Epilogue, Form, Problem};
use crate::backends::hip::abi::bindings;
use crate::backends::{Error, Result};
use crate::primitive::ActivationKind::{ClippedRelu, GeluTanh, Identity, Relu, Silu};

bindings! {
    file "hipblaslt_attributes" includes ["hipblaslt/hipblaslt.h"];
    constants Code {
        HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 0,
        HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET = 1,
        HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSA = 2,
        HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSB = 3,
        HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES = 1,
        HIPBLASLT_MATMUL_DESC_TRANSA = 0,
        HIPBLASLT_MATMUL_DESC_TRANSB = 1,
        HIPBLASLT_MATMUL_DESC_EPILOGUE = 2,
        HIPBLASLT_MATMUL_DESC_BIAS_POINTER = 3,
        HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE = 4,
        HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER = 5,
        HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER = 6,
        HIPBLASLT_MATMUL_DESC_D_SCALE_POINTER = 8,
        HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER = 10,
        HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD = 11,
        HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE = 12,
        HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER = 14,
        HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE = 22,
        HIPBLASLT_MATMUL_DESC_A_SCALE_MODE = 31,
        HIPBLASLT_MATMUL_DESC_B_SCALE_MODE = 32,
        HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT = 102,
        HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG1_EXT = 103,
        HIPBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0 = 2,
        HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F = 3,
        HIPBLASLT_EPILOGUE_DEFAULT = 1,
        HIPBLASLT_EPILOGUE_RELU = 2,
        HIPBLASLT_EPILOGUE_BIAS = 4,
        HIPBLASLT_EPILOGUE_RELU_BIAS = 6,
        HIPBLASLT_EPILOGUE_GELU = 32,
        HIPBLASLT_EPILOGUE_GELU_BIAS = 36,
        HIPBLASLT_EPILOGUE_RELU_AUX = 130,
        HIPBLASLT_EPILOGUE_RELU_AUX_BIAS = 134,
        HIPBLASLT_EPILOGUE_GELU_AUX = 160,
        HIPBLASLT_EPILOGUE_GELU_AUX_BIAS = 164,
        HIPBLASLT_EPILOGUE_DGELU = 192,
        HIPBLASLT_EPILOGUE_DGELU_BGRAD = 208,
        HIPBLASLT_EPILOGUE_BGRADA = 256,
        HIPBLASLT_EPILOGUE_BGRADB = 512,
        HIPBLASLT_EPILOGUE_SWISH_EXT = 65536,
        HIPBLASLT_EPILOGUE_SWISH_BIAS_EXT = 65540,
        HIPBLASLT_EPILOGUE_CLAMP_EXT = 131072,
        HIPBLASLT_EPILOGUE_CLAMP_BIAS_EXT = 131076,
        HIPBLASLT_EPILOGUE_CLAMP_AUX_EXT = 131200,
        HIPBLASLT_EPILOGUE_CLAMP_AUX_BIAS_EXT = 131204,
    }
}

pub const ATTRIBUTES: Attributes = Attributes {
    batch_count: HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
    batch_stride: HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
    matmul_transposes: [HIPBLASLT_MATMUL_DESC_TRANSA, HIPBLASLT_MATMUL_DESC_TRANSB],
    transform_transposes: [
        HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSA,
        HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSB,
    ],
    bias: HIPBLASLT_MATMUL_DESC_BIAS_POINTER,
    aux: HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER,
    aux_leading: HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD,
    aux_batch_stride: HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE,
    scales: [HIPBLASLT_MATMUL_DESC_A_SCALE_POINTER, HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER],
    scale_out: HIPBLASLT_MATMUL_DESC_D_SCALE_POINTER,
    amax: HIPBLASLT_MATMUL_DESC_AMAX_D_POINTER,
    workspace_limit: HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
};

/// Sigmoid is left out: its code has changed from one release to the next.
pub fn epilogue(form: Form, version: Version) -> Result<Code, String> {
    let Form::Forward { activation, has_bias, keeps_input } = form else {
        return Ok(match form {
            Form::SumsOfA => HIPBLASLT_EPILOGUE_BGRADA,
            Form::SumsOfB => HIPBLASLT_EPILOGUE_BGRADB,
            Form::GeluAndBiasGradient => HIPBLASLT_EPILOGUE_DGELU_BGRAD,
            _ => HIPBLASLT_EPILOGUE_DGELU,
        });
    };
    match (activation.kind, keeps_input) {
        (Silu, false) => version.needs(ROCM_7_0, "silu")?,
        (ClippedRelu, _) => version.needs(ROCM_7_1, "clipped_relu")?,
        (Relu, true) => version.needs(ROCM_7_1, "relu with pre_activation")?,
        _ => {}
    }
    let codes = match (activation.kind, keeps_input) {
        (Identity, false) => [HIPBLASLT_EPILOGUE_DEFAULT, HIPBLASLT_EPILOGUE_BIAS],
        (Relu, false) => [HIPBLASLT_EPILOGUE_RELU, HIPBLASLT_EPILOGUE_RELU_BIAS],
        (Relu, true) => [HIPBLASLT_EPILOGUE_RELU_AUX, HIPBLASLT_EPILOGUE_RELU_AUX_BIAS],
        (GeluTanh, false) => [HIPBLASLT_EPILOGUE_GELU, HIPBLASLT_EPILOGUE_GELU_BIAS],
        (GeluTanh, true) => [HIPBLASLT_EPILOGUE_GELU_AUX, HIPBLASLT_EPILOGUE_GELU_AUX_BIAS],
        (Silu, false) => [HIPBLASLT_EPILOGUE_SWISH_EXT, HIPBLASLT_EPILOGUE_SWISH_BIAS_EXT],
        (ClippedRelu, false) => [HIPBLASLT_EPILOGUE_CLAMP_EXT, HIPBLASLT_EPILOGUE_CLAMP_BIAS_EXT],
        (ClippedRelu, true) => {
            [HIPBLASLT_EPILOGUE_CLAMP_AUX_EXT, HIPBLASLT_EPILOGUE_CLAMP_AUX_BIAS_EXT]
        }
        (_, false) => return Err("it fuses only relu, clipped_relu, gelu_tanh and silu".into()),
        (_, true) => {
            return Err("it gives pre_activation only with relu, clipped_relu or gelu_tanh".into());
        }
    };
    Ok(codes[usize::from(has_bias)])
}

pub fn describe(problem: &Problem, operation: &Descriptor, version: Version) -> Result<()> {
    let Epilogue { form, vector, aux, .. } = problem.epilogue;
    let data_type = |dtype| DIALECT.data_type(dtype).map_err(Error::Unsupported);
    let code = epilogue(form, version).map_err(Error::Unsupported)?;
    operation.set(HIPBLASLT_MATMUL_DESC_EPILOGUE, code)?;
    if let Some(vector) = vector {
        operation.set(HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, data_type(vector.dtype)?)?;
    }
    if let Some(aux) = aux.filter(|aux| aux.dtype != problem.d.dtype) {
        operation.set(HIPBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, data_type(aux.dtype)?)?;
    }
    for mode in [HIPBLASLT_MATMUL_DESC_A_SCALE_MODE, HIPBLASLT_MATMUL_DESC_B_SCALE_MODE] {
        if problem.block_scales.is_some() {
            operation.set(mode, HIPBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0)?;
        } else if problem.has_vector_scales {
            operation.set(mode, HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F)?;
        }
    }
    match form {
        Form::Forward { activation, .. } if activation.kind == ClippedRelu => {
            operation.set(HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG0_EXT, 0f32)?;
            operation.set(HIPBLASLT_MATMUL_DESC_EPILOGUE_ACT_ARG1_EXT, activation.alpha as f32)
        }
        _ => Ok(()),
    }
}
