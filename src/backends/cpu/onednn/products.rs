//! Matrix products and convolutions, with their epilogues as post-ops.

use super::algorithm::{ADD, MULTIPLY};
use super::api::role;
use super::choose::{Problem, Window};
use super::functions::{activation, scaling};
use super::quantised::Quantisation;
use super::recipe::{Calls, Recipe, unbroadcast};
use super::releases;
use crate::backends::{Result, decline};
use crate::primitive::{Compute, Conv, ConvPass, Gemm, Operand, ScaledFactors};
use crate::tensor::{DType, Layout};

pub fn gemm(mut recipe: Recipe, gemm: &Gemm, factors: Option<&ScaledFactors>) -> Result<Calls> {
    let [left, right] = [&gemm.a, &gemm.b].map(|factor| factor.desc.dtype);
    let mut quantisation = Quantisation::default();
    quantisation.decompresses = left.is_float() && !right.is_float();
    if factors.is_some() || quantisation.decompresses {
        releases::check_quantised(recipe.api.version)?;
    }
    factors.iter().try_for_each(|factors| quantisation.add(&mut recipe, factors))?;
    // Its math mode names the type to which weights are rounded, as the op allows them to be.
    recipe.set_compute(match (left, gemm.compute) {
        (DType::Bf16, Compute::F32) if quantisation.decompresses => Compute::F32Bf16,
        (DType::F16, Compute::F32) if quantisation.decompresses => Compute::F32F16,
        (_, compute) => compute,
    })?;
    let scales: Vec<&Operand> = gemm.scale_a.iter().chain(&gemm.scale_b).collect();
    let beta = if gemm.c.is_some() { gemm.beta } else { 1.0 };
    let is_scaled = gemm.alpha != 1.0 || beta != 1.0 || !scales.is_empty();
    let has_epilogue = is_scaled || gemm.c.is_some() || gemm.bias.is_some();
    if gemm.compute == Compute::I32 && !gemm.out.desc.dtype.is_float() && has_epilogue {
        return decline("its epilogue is in f32, which is not exact for integers");
    }
    let batch_only = |operand: &Operand| {
        let mut matrices = unbroadcast(operand);
        let first = operand.desc.rank() - 2;
        matrices.desc.shape[first..].copy_from_slice(&operand.desc.shape[first..]);
        matrices
    };
    let a = recipe.input(role::SOURCE, &batch_only(&gemm.a))?;
    let weights = batch_only(&gemm.b);
    let mut b = recipe.input(role::WEIGHTS, &weights)?;
    // It has no reorder for 4-bit weights that are packed along k.
    if recipe.is_static(&weights) && (!right.is_4_bit() || weights.desc.is_packed()) {
        b = recipe.api.any_format(&weights.desc)?;
    }
    let out = recipe.output(role::RESULT, &gemm.out)?;

    // A post-op adds its operand as it is, so beta is taken out round that.
    recipe.then(scaling(gemm.alpha / beta));
    scales.into_iter().try_for_each(|scale| recipe.then_with(MULTIPLY, scale))?;
    gemm.c.iter().try_for_each(|c| recipe.then_with(ADD, c))?;
    recipe.then(scaling(beta));
    let mut bias = None;
    match &gemm.bias {
        Some(late) if is_scaled => recipe.then_with(ADD, late)?,
        Some(early) => bias = Some(recipe.input(role::BIAS, &unbroadcast(early))?),
        None => {}
    }
    recipe.then(activation(gemm.activation)?);
    recipe.finish(Problem::Matmul([&a, &b, &out], bias.as_ref(), &quantisation))
}

pub fn conv(mut recipe: Recipe, conv: &Conv) -> Result<Calls> {
    recipe.set_compute(conv.compute)?;
    if conv.compute == Compute::I32 && !has_exact_byte_products() {
        return decline("without VNNI its integer convolutions are not exact");
    }
    let is_fused = conv.bias.is_some() || activation(conv.activation)?.is_some();
    // Only as a deconvolution can the gradient of the data have an epilogue.
    let transposed = conv.pass == ConvPass::BackwardData && is_fused;
    let x = &conv.x;
    let weights = grouped_weights(conv, transposed);
    let y = &conv.y;
    let (first, second, result) = match conv.pass {
        _ if transposed => ((role::SOURCE, y), (role::WEIGHTS, &weights), (role::RESULT, x)),
        ConvPass::Forward => ((role::SOURCE, x), (role::WEIGHTS, &weights), (role::RESULT, y)),
        ConvPass::BackwardData => {
            ((role::RESULT_GRADIENT, y), (role::WEIGHTS, &weights), (role::SOURCE_GRADIENT, x))
        }
        ConvPass::BackwardFilter => {
            ((role::SOURCE, x), (role::RESULT_GRADIENT, y), (role::WEIGHTS_GRADIENT, &weights))
        }
    };
    recipe.input(first.0, first.1)?;
    recipe.input(second.0, second.1)?;
    recipe.output(result.0, result.1)?;
    let bias = conv.bias.as_ref().map(|bias| recipe.input(role::BIAS, bias)).transpose()?;
    conv.residual.iter().try_for_each(|residual| recipe.then_with(ADD, residual))?;
    recipe.then(activation(conv.activation)?);

    // It is fast on channels-last images as they are. Others repay being reordered, within the time,
    // unless a residual would then be in another format than the result.
    let stays =
        conv.residual.is_some() || [x, y].iter().all(|image| image.desc.has_layout(Layout::Nhwc));
    let api = recipe.api;
    let image =
        |image: &Operand| if stays { api.format(&image.desc) } else { api.any_format(&image.desc) };
    let x = image(x)?;
    let w = api.any_format(&weights.desc)?;
    let y = image(y)?;
    let window = Window::new(&conv.window);
    recipe.finish(match transposed {
        true => Problem::Deconvolution(&window, [&y, &w, &x], bias.as_ref()),
        false => Problem::Conv(conv.pass, &window, [&x, &w, &y], bias.as_ref()),
    })
}

fn has_exact_byte_products() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512vnni") || is_x86_feature_detected!("avxvnni");
    #[cfg(not(target_arch = "x86_64"))]
    true
}

/// oneDNN gives groups an axis of their own, and lists a deconvolution's channels the other way round.
fn grouped_weights(conv: &Conv, transposed: bool) -> Operand {
    let mut desc = conv.w.desc.clone();
    desc.shape[0] /= conv.groups;
    let group_stride = desc.shape[0] * desc.strides[0];
    if transposed {
        desc.shape.swap(0, 1);
        desc.strides.swap(0, 1);
    }
    if conv.groups > 1 {
        desc.shape.insert(0, conv.groups);
        desc.strides.insert(0, group_stride);
    }
    conv.w.viewed_as(desc)
}
