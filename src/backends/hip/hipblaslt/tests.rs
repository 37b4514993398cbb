//! What is asked of which release, and what is declined before the library sees it.

use super::block_scales;
use super::descriptors::{HIPBLASLT_EPILOGUE_CLAMP_BIAS_EXT, epilogue};
use super::limits::{arithmetics, transform_scale};
use super::release::Version;
use crate::backends::gpu::blas::lt::Form;
use crate::backends::gpu::column_major::Matrix;
use crate::primitive::{Activation, ActivationKind, Compute, Gemm, Operand, ScaledFactor};
use crate::tensor::{DType, TensorDesc};

const OF_ROCM_6_4: Version = Version(1201);
const OF_ROCM_7_1: Version = Version(100_100);

#[test]
fn a_newer_epilogue_is_never_named_to_an_older_release() {
    let activation = Activation::new(ActivationKind::ClippedRelu, None);
    let form = Form::Forward { activation, has_bias: true, keeps_input: false };
    assert_eq!(epilogue(form, OF_ROCM_6_4).unwrap_err(), "clipped_relu needs ROCm 7.1 or later");
    assert_eq!(epilogue(form, OF_ROCM_7_1), Ok(HIPBLASLT_EPILOGUE_CLAMP_BIAS_EXT));
}

#[test]
fn a_transform_has_one_type_and_one_batch_stride() {
    let rows = 4;
    let columns = 4;
    let leading = 4;
    let is_transposed = false;
    let matrix = |dtype, batch_stride| Matrix {
        buffer: 0,
        dtype,
        rows,
        columns,
        leading,
        batch_stride,
        is_transposed,
    };
    let out = matrix(DType::F16, 16);
    assert_eq!(transform_scale(&[out, out], out, OF_ROCM_6_4), Ok(DType::F32));
    assert!(transform_scale(&[out, matrix(DType::F16, 0)], out, OF_ROCM_6_4).is_err());
    assert!(transform_scale(&[matrix(DType::F32, 16)], out, OF_ROCM_6_4).is_err());
}

#[test]
fn block_scales_are_taken_only_where_their_order_is_known() {
    let packed =
        |dtype, shape: &[usize]| Operand { buffer: 0, desc: TensorDesc::packed(dtype, shape) };
    let factor = |lines| ScaledFactor {
        values: packed(DType::F4E2M1, &[lines, 256]),
        block: [1, 32],
        scale: Some(packed(DType::F8E8M0, &[lines, 8])),
        zero: None,
    };
    let gemm = Gemm {
        a: packed(DType::F4E2M1, &[32, 256]),
        b: packed(DType::F4E2M1, &[256, 64]),
        c: None,
        bias: None,
        scale_a: None,
        scale_b: None,
        out: packed(DType::Bf16, &[32, 64]),
        alpha: 1.0,
        beta: 0.0,
        activation: Activation::new(ActivationKind::Identity, None),
        compute: Compute::F32,
    };
    let usual = [factor(32), factor(64)];
    let scales = block_scales::admit(&gemm, &usual, OF_ROCM_7_1, "gfx950").unwrap();
    assert!(scales.iter().all(|scales| scales.are_in_place()));
    assert!(arithmetics(&gemm).is_ok());

    let assert_declined = |gemm: &Gemm, factors, version, architecture, reason: &str| {
        let refusal = block_scales::admit(gemm, factors, version, architecture).err().unwrap();
        assert!(refusal.contains(reason), "{refusal}");
    };
    assert_declined(&gemm, &usual, OF_ROCM_6_4, "gfx950", "ROCm 7.0");
    assert_declined(&gemm, &usual, OF_ROCM_7_1, "gfx942", "only on gfx950");
    let mut turned = usual.clone();
    turned[1].scale.as_mut().unwrap().desc.strides = vec![1, 64];
    assert_declined(&gemm, &turned, OF_ROCM_7_1, "gfx950", "scales packed");
    let few_rows = [factor(4), factor(64)];
    assert_declined(&gemm, &few_rows, OF_ROCM_7_1, "gfx950", "multiples of 16");
    let fused = Gemm { activation: Activation::new(ActivationKind::Relu, None), ..gemm.clone() };
    assert_declined(&fused, &usual, OF_ROCM_7_1, "gfx950", "activation");
    let mut padded = gemm.clone();
    padded.out.desc.strides = vec![80, 1];
    assert_declined(&padded, &usual, OF_ROCM_7_1, "gfx950", "the output packed");
}
