//! A convolution in the libraries' terms, and the gradient of its bias (FFI).

use super::views;
use super::{Call, Vendor, one_and_zero};
use crate::backends::gpu::Handle;
use crate::backends::gpu::ffi::{Address, Factor, Status};
use crate::backends::{Prepared, Result, decline};
use crate::primitive::{ActivationKind, Compute, Conv, ConvBackwardBias};
use crate::tensor::{DType, Layout};

/// The same convolution between [`views::image`]s, with the bias as one too, and their layout.
pub fn restated(conv: &Conv) -> Result<(Conv, Layout)> {
    let images = [&conv.x, &conv.w, &conv.y].into_iter().chain(&conv.residual);
    let layout = views::shared_layout(&Vec::from_iter(images))?;
    if conv.compute == Compute::F64 && conv.x.desc.dtype != DType::F64 {
        return decline("it sums in f64 only for tensors of f64");
    }
    let [x, w, y] = [&conv.x, &conv.w, &conv.y].map(|operand| views::image(operand, layout));
    let bias = conv.bias.as_ref().map(|bias| views::per_channel(bias, x.desc.rank(), layout));
    let restated = Conv {
        window: views::window(&conv.window, &x, &y)?,
        bias: bias.transpose()?,
        residual: conv.residual.as_ref().map(|residual| views::image(residual, layout)),
        x,
        w,
        y,
        ..*conv
    };
    Ok((restated, layout))
}

/// Declines a bias, residual or activation that calls after the convolution's cannot apply exactly.
pub fn check_epilogue_apart(conv: &Conv) -> Result<()> {
    let dtype = conv.out().desc.dtype;
    let is_exact = matches!(conv.activation.kind, ActivationKind::Relu | ActivationKind::Identity);
    let rounds_twice = conv.bias.is_some() || conv.residual.is_some() || !is_exact;
    if rounds_twice && dtype != dtype.working() {
        return decline(format!("it would round the sums to {dtype} before this epilogue"));
    }
    Ok(())
}

pub fn bias_gradient(
    mut call: Call<impl Vendor>,
    run: unsafe extern "C" fn(Handle, Factor, Handle, Address, Factor, Handle, Address) -> Status,
    sum: &ConvBackwardBias,
) -> Result<Prepared> {
    views::check_alike(&[&sum.dy, &sum.out])?;
    let layout = views::shared_layout(&[&sum.dy])?;
    let dy = views::image(&sum.dy, layout);
    let out = call.tensor(&views::per_channel(&sum.out, dy.desc.rank(), layout)?)?;
    let [one, zero] = one_and_zero(&dy);
    let dy = call.tensor(&dy)?;
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
    call.finish(move |at| unsafe {
        run(at.handle, one, dy.raw(), at.of(&dy), zero, out.raw(), at.of(&out))
    })
}
