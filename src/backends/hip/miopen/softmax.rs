//! Softmax and its gradient (FFI).

use super::api::*;
use super::check_f32;
use super::session::Call;
use crate::backends::gpu::dnn::{one_and_zero, views};
use crate::backends::{Prepared, Result};
use crate::primitive::{Softmax, SoftmaxBackward};

pub fn forward(mut call: Call, softmax: &Softmax) -> Result<Prepared> {
    let Softmax { x, out, axis, log } = softmax;
    check_f32(out)?;
    let mut tensor = |operand| call.tensor(&views::along(*axis, operand, out)?);
    let x = tensor(x)?;
    let y = tensor(out)?;
    let [one, zero] = one_and_zero(out);
    let run = call.api.miopenSoftmaxForward_V2;
    let algorithm = algorithm(*log);
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
    call.finish(move |at| unsafe {
        let mode = MIOPEN_SOFTMAX_MODE_CHANNEL;
        run(at.handle, one, x.raw(), at.of(&x), zero, y.raw(), at.of(&y), algorithm, mode)
    })
}

pub fn backward(mut call: Call, softmax: &SoftmaxBackward) -> Result<Prepared> {
    let SoftmaxBackward { y, dy, out, axis, log } = softmax;
    check_f32(out)?;
    let mut tensor = |operand| call.tensor(&views::along(*axis, operand, out)?);
    let y = tensor(y)?;
    let dy = tensor(dy)?;
    let dx = tensor(out)?;
    let [one, zero] = one_and_zero(out);
    let run = call.api.miopenSoftmaxBackward_V2;
    let algorithm = algorithm(*log);
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
    call.finish(move |at| unsafe {
        run(
            at.handle,
            one,
            y.raw(),
            at.of(&y),
            dy.raw(),
            at.of(&dy),
            zero,
            dx.raw(),
            at.of(&dx),
            algorithm,
            MIOPEN_SOFTMAX_MODE_CHANNEL,
        )
    })
}

fn algorithm(log: bool) -> miopenSoftmaxAlgorithm_t {
    if log { MIOPEN_SOFTMAX_LOG } else { MIOPEN_SOFTMAX_ACCURATE }
}
