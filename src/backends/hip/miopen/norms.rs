//! Batch normalisation and local response normalisation (FFI).

use std::ptr::null_mut;

use super::api::*;
use super::session::{Call, Loaded};
use super::{channels_first, check_f16_or_f32, check_f32};
use crate::backends::gpu::dnn::batch_norm::{self, Calls};
use crate::backends::gpu::dnn::views;
use crate::backends::gpu::dnn::{Object, Vendor, ints, one_and_zero};
use crate::backends::{Prepared, Result, decline};
use crate::primitive::{BatchNorm, BatchNormBackward, BatchNormMode, Lrn, LrnRegion, Operand};
use crate::tensor::{DType, Layout, TensorDesc};

/// The first version whose spatial batch norm takes bf16: that of ROCm 6.4.
const WITH_BF16: [usize; 3] = [3, 4, 0];

pub fn batch_norm(call: Call, norm: &BatchNorm) -> Result<Prepared> {
    let calls = calls_for(call.api, norm.mode, &norm.x)?;
    let [x, out] = without_depth([&norm.x, &norm.out])?;
    batch_norm::forward(call, calls, &BatchNorm { x, out, ..norm.clone() })
}

pub fn batch_norm_backward(call: Call, norm: &BatchNormBackward) -> Result<Prepared> {
    let calls = calls_for(call.api, norm.mode, &norm.x)?;
    let [x, dy, dx] = without_depth([&norm.x, &norm.dy, &norm.dx])?;
    batch_norm::backward(call, calls, &BatchNormBackward { x, dy, dx, ..norm.clone() })
}

/// Volumes as taller images. Some releases would take the depth of an NHWC one for more channels.
fn without_depth<const N: usize>(images: [&Operand; N]) -> Result<[Operand; N]> {
    let layout = views::shared_layout(&images)?;
    Ok(images.map(|image| match image.desc.shape[..] {
        [batch, channels, depth, height, width] => {
            let shape = [batch, channels, depth * height, width];
            image.viewed_as(TensorDesc::with_layout(image.desc.dtype, &shape, layout))
        }
        _ => image.clone(),
    }))
}

fn calls_for(api: &Api, mode: BatchNormMode, x: &Operand) -> Result<Calls> {
    let has_bf16 = mode == BatchNormMode::Spatial && Loaded::get()?.version >= WITH_BF16;
    if !(has_bf16 && x.desc.dtype == DType::Bf16) {
        check_f16_or_f32(x)?;
    }
    Ok(Calls {
        spatial: miopenBNSpatial,
        per_activation: miopenBNPerActivation,
        infer: api.miopenBatchNormalizationForwardInference,
        train: api.miopenBatchNormalizationForwardTraining,
        backward: api.miopenBatchNormalizationBackward,
    })
}

pub fn lrn(mut call: Call, lrn: &Lrn) -> Result<Prepared> {
    let Lrn { region, size, alpha, beta, bias, .. } = *lrn;
    check_f32(&lrn.x)?;
    let layout = views::shared_layout(&[&lrn.x, &lrn.out])?;
    let mode = match region {
        _ if layout == Layout::Nhwc => {
            return decline("it has no lrn for nhwc, and would use one thread of each block");
        }
        LrnRegion::AcrossChannels => miopenLRNCrossChannel,
        _ if lrn.x.desc.rank() == 4 && size > 1 && size % 2 == 1 => miopenLRNWithinChannel,
        _ => return decline("within a channel it needs rank 4, and an odd size from 3"),
    };
    let x = call.tensor(&channels_first(&lrn.x, layout))?;
    let y = call.tensor(&channels_first(&lrn.out, layout))?;
    let api = call.api;
    let [one, zero] = one_and_zero(&lrn.x);
    let size = ints([size])?[0] as u32;
    // SAFETY: the three functions are those of a normalisation.
    let norm = unsafe {
        let create = |out| (api.miopenCreateLRNDescriptor)(out);
        let norm = Object::new(api, create, api.miopenDestroyLRNDescriptor)?;
        api.check((api.miopenSetLRNDescriptor)(norm.raw(), mode, size, alpha, beta, bias))?;
        norm
    };
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described. Only
    // keeping values for a backward pass takes a workspace.
    call.finish(move |at| unsafe {
        (api.miopenLRNForward)(
            at.handle,
            norm.raw(),
            one,
            x.raw(),
            at.of(&x),
            zero,
            y.raw(),
            at.of(&y),
            false,
            null_mut(),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_volume_keeps_its_channels_and_its_order_in_memory() {
        for (layout, strides) in [(Layout::Nchw, [420, 140, 7, 1]), (Layout::Nhwc, [420, 1, 21, 3])]
        {
            let desc = TensorDesc::with_layout(DType::F32, &[2, 3, 4, 5, 7], layout);
            let [image] = without_depth([&Operand { buffer: 0, desc }]).unwrap();
            assert_eq!(image.desc.shape, [2, 3, 20, 7]);
            assert_eq!(image.desc.strides, strides);
        }
    }
}
