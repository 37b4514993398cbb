//! An activation and its gradient, given the library's descriptor of the function (FFI).

use super::{Call, Object, Vendor, one_and_zero};
use crate::backends::gpu::Handle;
use crate::backends::gpu::ffi::{Address, Factor, Status};
use crate::backends::{Prepared, Result};
use crate::primitive::Operand;

type Forward = unsafe extern "C" fn(
    Handle,
    Handle,
    Factor,
    Handle,
    Address,
    Factor,
    Handle,
    Address,
) -> Status;
type Backward = unsafe extern "C" fn(
    Handle,
    Handle,
    Factor,
    Handle,
    Address,
    Handle,
    Address,
    Handle,
    Address,
    Factor,
    Handle,
    Address,
) -> Status;

pub fn forward(
    mut call: Call<impl Vendor>,
    run: Forward,
    function: Object,
    [x, y]: [&Operand; 2],
) -> Result<Prepared> {
    let [one, zero] = one_and_zero(x);
    let x = call.tensor(x)?;
    let y = call.tensor(y)?;
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
    call.finish(move |at| unsafe {
        run(at.handle, function.raw(), one, x.raw(), at.of(&x), zero, y.raw(), at.of(&y))
    })
}

/// The call takes the function's output and its input. `known` is passed as both.
pub fn backward(
    mut call: Call<impl Vendor>,
    run: Backward,
    function: Object,
    [dy, known, dx]: [&Operand; 3],
) -> Result<Prepared> {
    let [one, zero] = one_and_zero(dy);
    let dy = call.tensor(dy)?;
    let known = call.tensor(known)?;
    let dx = call.tensor(dx)?;
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
    call.finish(move |at| unsafe {
        run(
            at.handle,
            function.raw(),
            one,
            known.raw(),
            at.of(&known),
            dy.raw(),
            at.of(&dy),
            known.raw(),
            at.of(&known),
            zero,
            dx.raw(),
            at.of(&dx),
        )
    })
}
