//! Activations, their gradients and the tensor ops (FFI).

use cudarc::cudnn::sys::cudnnActivationMode_t::*;
use cudarc::cudnn::sys::cudnnNanPropagation_t::CUDNN_PROPAGATE_NAN;
use cudarc::cudnn::sys::cudnnOpTensorOp_t::*;

use super::Call;
use crate::backends::cuda::cudnn::api::Api;
use crate::backends::cuda::cudnn::session::data_type;
use crate::backends::gpu::blas::Scalar;
use crate::backends::gpu::dnn::Object;
use crate::backends::gpu::dnn::activation::{backward, forward};
use crate::backends::gpu::dnn::views;
use crate::backends::{Prepared, Result, decline};
use crate::primitive::{Activation, ActivationKind as Kind, Map, MapFunction, Operand};

const NO_CALL: &str = "it has no call for this function";

pub fn prepare(call: Call, map: &Map) -> Result<Prepared> {
    let api = call.api;
    let operands = views::elementwise(map, 4)?;
    views::check_alike(&Vec::from_iter(&operands))?;
    let is_whole = |operand: &Operand| operand.desc.elements() == map.out.desc.elements();
    match (map.function, &operands[..]) {
        (MapFunction::Activation(function), [x, y]) if is_whole(x) => match function.kind {
            Kind::Identity => decline(NO_CALL),
            _ => forward(call, api.cudnnActivationForward, activation(api, function)?, [x, y]),
        },
        (MapFunction::ActivationGradient { activation: function, from_output }, [dy, at, dx]) => {
            // The call takes the input and the output, and these kinds are content with one of them.
            let is_enough = match function.kind {
                Kind::Sigmoid | Kind::Tanh | Kind::Elu => from_output,
                Kind::Silu => !from_output,
                // At the ceiling itself its slope is 1, where the op has 0.
                Kind::ClippedRelu => false,
                kind => kind == Kind::Relu,
            };
            match is_enough && is_whole(dy) && is_whole(at) {
                true => backward(
                    call,
                    api.cudnnActivationBackward,
                    activation(api, function)?,
                    [dy, at, dx],
                ),
                false => decline(NO_CALL),
            }
        }
        (function, [x, y]) if is_whole(x) => tensor_op(call, function, [x, x, y], false),
        (function, [a, b, y]) if is_whole(a) => tensor_op(call, function, [a, b, y], false),
        (function, [a, b, y]) if is_whole(b) => tensor_op(call, function, [b, a, y], true),
        _ => decline("it repeats only one of the inputs"),
    }
}

pub fn activation(api: &Api, function: Activation) -> Result<Object> {
    let mode = match function.kind {
        Kind::Relu => CUDNN_ACTIVATION_RELU,
        Kind::ClippedRelu => CUDNN_ACTIVATION_CLIPPED_RELU,
        Kind::Elu => CUDNN_ACTIVATION_ELU,
        Kind::Silu => CUDNN_ACTIVATION_SWISH,
        Kind::Sigmoid => CUDNN_ACTIVATION_SIGMOID,
        Kind::Tanh => CUDNN_ACTIVATION_TANH,
        Kind::Identity => CUDNN_ACTIVATION_IDENTITY,
        _ => return decline("it has this activation only in its graph engines"),
    };
    // SAFETY: the four functions are those of an activation.
    unsafe {
        let create = |out| (api.cudnnCreateActivationDescriptor)(out);
        let object = Object::new(api, create, api.cudnnDestroyActivationDescriptor)?;
        let set = api.cudnnSetActivationDescriptor;
        api.check(set(object.raw(), mode, CUDNN_PROPAGATE_NAN, function.alpha))?;
        api.check((api.cudnnSetActivationDescriptorSwishBeta)(object.raw(), 1.0))?;
        Ok(object)
    }
}

/// Only `b` may repeat. A function of one input ignores it.
fn tensor_op(
    mut call: Call,
    function: MapFunction,
    [a, b, y]: [&Operand; 3],
    is_swapped: bool,
) -> Result<Prepared> {
    let (kind, of_a, of_b) = match function {
        MapFunction::Add => (CUDNN_OP_TENSOR_ADD, 1.0, 1.0),
        MapFunction::Sub if is_swapped => (CUDNN_OP_TENSOR_ADD, -1.0, 1.0),
        MapFunction::Sub => (CUDNN_OP_TENSOR_ADD, 1.0, -1.0),
        MapFunction::Mul => (CUDNN_OP_TENSOR_MUL, 1.0, 1.0),
        MapFunction::Min => (CUDNN_OP_TENSOR_MIN, 1.0, 1.0),
        MapFunction::Max => (CUDNN_OP_TENSOR_MAX, 1.0, 1.0),
        MapFunction::Sqrt => (CUDNN_OP_TENSOR_SQRT, 1.0, 0.0),
        MapFunction::Not => (CUDNN_OP_TENSOR_NOT, 1.0, 0.0),
        _ => return decline(NO_CALL),
    };
    let api = call.api;
    let [of_a, of_b, zero] = [of_a, of_b, 0.0].map(|value| Scalar::of(y.desc.dtype, value));
    let working = data_type(y.desc.dtype.working())?;
    // SAFETY: the three functions are those of a tensor op.
    let op = unsafe {
        let create = |out| (api.cudnnCreateOpTensorDescriptor)(out);
        let op = Object::new(api, create, api.cudnnDestroyOpTensorDescriptor)?;
        api.check((api.cudnnSetOpTensorDescriptor)(op.raw(), kind, working, CUDNN_PROPAGATE_NAN))?;
        op
    };
    let a = call.tensor(a)?;
    let b = call.tensor(b)?;
    let y = call.tensor(y)?;
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
    call.finish(move |at| unsafe {
        (api.cudnnOpTensor)(
            at.handle,
            op.raw(),
            of_a.pointer(),
            a.raw(),
            at.of(&a),
            of_b.pointer(),
            b.raw(),
            at.of(&b),
            zero.pointer(),
            y.raw(),
            at.of(&y),
        )
    })
}
