//! oneDNN's problems on one tensor of any rank: layer norm, softmax and activations.

use super::memory::{self, INPUTS_LAYOUT};
use super::{Direction, Request, attributes, descriptor};
use crate::import::call::{Call, joined, name_of};
use crate::tensor::DType;

/// Starts a call whose step reads the tensor `x`, and gives that tensor's shape.
fn on_tensor(request: &mut Request, op: &'static str) -> Result<(Call, Vec<u64>), String> {
    let mut shape = descriptor::shape(request.sizes)?;
    shape[0] = request.options.size("mb")?.filter(|batch| *batch > 0).unwrap_or(shape[0]);
    let name = if request.options.has("tag") { "tag" } else { "stag" };
    let tag = request.tag(name, shape.len())?;
    let output = request.tag("dtag", shape.len())?;
    if !output.is_free && output.order != tag.order {
        request.notes.push(INPUTS_LAYOUT.into());
    }
    let mut call = Call::new(op, joined(&shape), request.one_type()?);
    call.step(op, &["y"]);
    call.tagged_input("x", &shape, &tag);
    Ok((call, shape))
}

pub fn layer_norm(request: &mut Request) -> Result<Call, String> {
    request.forward_only()?;
    let flags = request.options.text("flags")?.unwrap_or_default();
    if flags.contains(|flag| !"CHM".contains(flag)) {
        return Err(
            "of a layer norm's flags, only C, H and M are imported: it computes its own statistics"
                .into(),
        );
    }
    let (mut call, shape) =
        on_tensor(request, if flags.contains('M') { "rms_norm" } else { "layer_norm" })?;
    let dtype = request.options.take("ss_dt", memory::dtype)?.unwrap_or(DType::F32);
    for (flag, port) in [('C', "scale"), ('H', "bias")] {
        if flags.contains(flag) {
            let length = call.field("cols", shape.last());
            call.input(port, port, vec![length], dtype);
            call.qualify(port);
        }
    }
    request.options.skip(&["stat_tag"]);
    Ok(call)
}

pub fn softmax(request: &mut Request) -> Result<Call, String> {
    let (mut call, _) = on_tensor(request, "softmax")?;
    let axis = request.options.size("axis")?.unwrap_or(1);
    let log = request.options.take("alg", |name| match name.to_lowercase().as_str() {
        "softmax" | "softmax_accurate" => Ok(false),
        "logsoftmax" | "softmax_log" => Ok(true),
        _ => Err("unknown kind of softmax".into()),
    })?;
    call.parameter("axis", axis);
    if log == Some(true) {
        call.parameter("log", true);
        call.qualify("log");
    }
    add_gradient(request, call, "softmax_backward", "y")
}

pub fn activation(request: &mut Request) -> Result<Call, String> {
    let (mut call, _) = on_tensor(request, "activation")?;
    let options = &mut request.options;
    let alpha = options.number("alpha")?.unwrap_or(0.0);
    let beta = options.number("beta")?.unwrap_or(0.0);
    let function = options.take("alg", |name| attributes::activation(name, alpha, beta))?;
    let (kind, alpha) = function.ok_or("it names no algorithm")?;
    call.form().name = name_of(kind);
    call.parameter("kind", kind);
    call.optional_parameter("alpha", alpha);
    add_gradient(request, call, "activation_backward", "x")
}

/// Adds `op` if the direction is backward. It reads `at`, and a `dy` that is laid out like `x`.
fn add_gradient(
    request: &mut Request,
    mut call: Call,
    op: &'static str,
    at: &'static str,
) -> Result<Call, String> {
    if !request.direction(Direction::Inference)?.is_forward() {
        let form = call.form();
        let x = form.tensors[0].clone();
        let parameters = form.steps[0].keys[1..].to_vec();
        call.backward_step(op, &["dx"], at, x.shape).strides = x.strides;
        parameters.into_iter().for_each(|(key, term)| call.key(key, term));
    }
    Ok(call)
}
