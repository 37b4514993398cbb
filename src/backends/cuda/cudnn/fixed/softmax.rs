//! Softmax and its gradient (FFI).

use cudarc::cudnn::sys::cudnnSoftmaxAlgorithm_t::{self, *};
use cudarc::cudnn::sys::cudnnSoftmaxMode_t::CUDNN_SOFTMAX_MODE_CHANNEL;

use super::{Call, Tensor, factors};
use crate::backends::cuda::cudnn::views;
use crate::backends::{Prepared, Result};
use crate::primitive::{Operand, Softmax, SoftmaxBackward};
use crate::tensor::Layout;

pub fn forward(mut call: Call, softmax: &Softmax) -> Result<Prepared> {
    let Softmax { x, out, axis, log } = softmax;
    let [one, zero] = factors(out, [1.0, 0.0]);
    let (x, y) = (tensor(&mut call, x, out, *axis)?, tensor(&mut call, out, out, *axis)?);
    let (api, algorithm) = (call.api, algorithm(*log));
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
    call.finish(move |at| unsafe {
        (api.cudnnSoftmaxForward)(
            at.handle,
            algorithm,
            CUDNN_SOFTMAX_MODE_CHANNEL,
            one.pointer(),
            x.raw(),
            at.of(&x),
            zero.pointer(),
            y.raw(),
            at.of(&y),
        )
    })
}

pub fn backward(mut call: Call, softmax: &SoftmaxBackward) -> Result<Prepared> {
    let SoftmaxBackward { y, dy, out, axis, log } = softmax;
    let [one, zero] = factors(out, [1.0, 0.0]);
    let mut tensor = |operand| tensor(&mut call, operand, out, *axis);
    let (y, dy, dx) = (tensor(y)?, tensor(dy)?, tensor(out)?);
    let (api, algorithm) = (call.api, algorithm(*log));
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
    call.finish(move |at| unsafe {
        (api.cudnnSoftmaxBackward)(
            at.handle,
            algorithm,
            CUDNN_SOFTMAX_MODE_CHANNEL,
            one.pointer(),
            y.raw(),
            at.of(&y),
            dy.raw(),
            at.of(&dy),
            zero.pointer(),
            dx.raw(),
            at.of(&dx),
        )
    })
}

fn algorithm(log: bool) -> cudnnSoftmaxAlgorithm_t {
    if log { CUDNN_SOFTMAX_LOG } else { CUDNN_SOFTMAX_ACCURATE }
}

/// An image whose channels are the `axis`, with the other axes in the output's order.
fn tensor(call: &mut Call, operand: &Operand, out: &Operand, axis: usize) -> Result<Tensor> {
    views::check_alike(&[out, operand])?;
    let order = views::memory_order(&out.desc);
    let outside = order.iter().take_while(|&&other| other != axis);
    let outer: usize = outside.map(|&other| out.desc.shape[other]).product();
    let size = out.desc.shape[axis];
    let shape = [outer, size, out.desc.elements() / outer / size, 1];
    let ordered = operand.viewed_as(operand.desc.permuted(&order));
    call.tensor(&views::reshaped(&ordered, &shape, Layout::Nchw)?)
}
