//! What hipBLASLt declines. It checks few of its arguments, and would read the wrong bytes.

use super::descriptors::epilogue;
use super::release::{ROCM_6_2, ROCM_6_3, ROCM_7_0, Version};
use crate::backends::gpu::blas::Arithmetic;
use crate::backends::gpu::blas::lt::{Epilogue, Form, Problem};
use crate::backends::gpu::column_major::Matrix;
use crate::primitive::{ActivationKind, Compute, Gemm};
use crate::tensor::DType::{self, Bf16, F8E4M3Fnuz, F8E5M2Fnuz, F16, F32, I8};

pub fn arithmetics(gemm: &Gemm) -> Result<Vec<Arithmetic>, String> {
    let [a, b, out] = [&gemm.a, &gemm.b, &gemm.out].map(|operand| operand.desc.dtype);
    let mut narrow = [a, b, out].into_iter().filter(|dtype| dtype.is_f8()).map(is_fnuz);
    if narrow.next().is_some_and(|first| narrow.any(|other| other != first)) {
        return Err("it does not mix the fnuz types with the other 8-bit floats".into());
    }
    let is_mixed = (a.is_f8() && b == F16) || (a == F16 && b.is_f8());
    if is_mixed && matches!(out, F16 | F32) && gemm.compute != Compute::F64 {
        // The 8-bit side becomes f16, which holds it exactly.
        return Ok(vec![Arithmetic { compute: Compute::F32F16, sums: F32 }]);
    }
    if [a, b] == [DType::F4E2M1; 2] && gemm.compute != Compute::F64 {
        return Ok(vec![Arithmetic { compute: Compute::F32, sums: F32 }]);
    }
    if [a, b, out] == [I8; 3] && gemm.compute == Compute::I32 {
        return Ok(vec![Arithmetic { compute: Compute::I32, sums: DType::I32 }]);
    }
    let asked = Arithmetic::of(gemm)?;
    match asked.compute {
        Compute::F32 if a == I8 => Err("it has no product of i8 that gives f32".into()),
        // Few GPUs have kernels for a shortcut, and full precision meets it too.
        Compute::Tf32 | Compute::F32F16 | Compute::F32Bf16 => {
            Ok(vec![asked, Arithmetic { compute: Compute::F32, ..asked }])
        }
        _ => Ok(vec![asked]),
    }
}

fn is_fnuz(dtype: DType) -> bool {
    matches!(dtype, F8E4M3Fnuz | F8E5M2Fnuz)
}

pub fn admit(problem: &Problem, version: Version) -> Result<(), String> {
    let Problem { a, b, c, d, epilogue: Epilogue { form, amax, .. }, .. } = *problem;
    epilogue(form, version)?;
    if [a, b].iter().any(|input| input.dtype.is_f8() && !is_fnuz(input.dtype)) {
        version.needs(ROCM_6_3, "a product of f8e4m3 or f8e5m2")?;
    }
    if amax.is_some() {
        version.needs(ROCM_6_2, "amax")?;
    }
    let scales_f8 = a.dtype.is_f8() && b.dtype.is_f8() && amax.is_none();
    if problem.epilogue.has_f8_scalars() && !d.dtype.is_f8() && !scales_f8 {
        return Err("it has amax only for an f8 output, and scale_out only with f8".into());
    }
    if problem.has_vector_scales {
        version.needs(ROCM_7_0, "a vector of scales")?;
    }
    match (problem.arithmetic.sums, form.lone_activation()) {
        (F32, _) | (_, Some(ActivationKind::Identity)) => {}
        (DType::I32, Some(ActivationKind::Relu)) => {}
        _ => return Err(format!("its products of {} do not have this epilogue", a.dtype)),
    }
    if matches!(form, Form::Forward { activation, .. }
        if activation.kind == ActivationKind::ClippedRelu && activation.alpha < 0.0)
    {
        return Err("its clipped_relu needs an alpha of at least 0".into());
    }
    match c {
        Some(c) if c.dtype != d.dtype => {
            Err(format!("it does not add {} to an output of {}", c.dtype, d.dtype))
        }
        Some(c) if c.leading == 0 => Err("it does not broadcast c within a matrix".into()),
        _ => admit_epilogue_tensors(problem, version),
    }
}

fn admit_epilogue_tensors(problem: &Problem, version: Version) -> Result<(), String> {
    let (Epilogue { vector, aux, .. }, out) = (problem.epilogue, problem.d.dtype);
    let is_f8_product = problem.a.dtype.is_f8() && problem.b.dtype.is_f8();
    let is_usual = |dtype: DType| {
        (dtype == out && !out.is_f8()) || (is_f8_product && matches!(dtype, F16 | Bf16))
    };
    if let Some(bias) = vector {
        if bias.batch_stride != 0 {
            return Err("a batch must share one bias".into());
        }
        if !is_usual(bias.dtype) && bias.dtype != F32 {
            return Err(format!("it has no bias in {} for an output of {out}", bias.dtype));
        }
    }
    let Some(aux) = aux else { return Ok(()) };
    if !is_usual(aux.dtype) {
        return Err(format!("it has no pre-activation in {} for an output of {out}", aux.dtype));
    }
    if problem.batch > 1 && aux.batch_stride < aux.rows * aux.columns {
        return Err(
            "each product of a batch needs its own pre-activation, one after another".into()
        );
    }
    match aux.dtype == out {
        true => Ok(()),
        false => version.needs(ROCM_7_0, "a pre-activation in another type than the output"),
    }
}

pub fn hint(Problem { a, b, .. }: &Problem, architecture: &str) -> &'static str {
    let Some(narrow) = [a.dtype, b.dtype].into_iter().find(|dtype| dtype.is_f8()) else {
        return "";
    };
    match (is_fnuz(narrow), architecture.starts_with("gfx94")) {
        (false, true) => "; the 8-bit floats of this GPU are f8e4m3fnuz and f8e5m2fnuz",
        (true, false) => "; only gfx942 has the fnuz types",
        _ => "",
    }
}

/// Its kernels take one type and one batch stride, those of a, for all three matrices.
pub fn transform_scale(inputs: &[Matrix], out: Matrix, version: Version) -> Result<DType, String> {
    let input = inputs[0].dtype;
    if input != out.dtype || !matches!(input, F32 | F16 | Bf16) {
        return Err(format!("it does not transform {input} to {}", out.dtype));
    }
    if inputs.iter().any(|input| input.batch_stride != out.batch_stride) {
        return Err("it needs one batch stride for a, b and the output".into());
    }
    if inputs.len() == 1 {
        version.needs(ROCM_6_3, "a transform without b")?;
    }
    Ok(F32)
}
