//! Functions of single elements, copies, and the primitives that work on rows.

use super::algorithm::{self, ADD, DIVIDE, MULTIPLY, SUBTRACT};
use super::api::role;
use super::choose::{Problem, Unary};
use super::recipe::{Calls, Recipe, unbroadcast};
use crate::backends::{Error, Result, decline};
use crate::primitive::{
    Activation, ActivationKind, Map, MapFunction, Norm, Operand, Softmax, StridedCopy,
};
use crate::tensor::TensorDesc;

pub fn scaling(factor: f64) -> Option<Unary> {
    (factor != 1.0).then_some(linear(factor, 0.0))
}

fn linear(factor: f64, addend: f64) -> Unary {
    Unary(algorithm::LINEAR, factor as f32, addend as f32)
}

/// `None` for the identity.
pub fn activation(Activation { kind, alpha }: Activation) -> Result<Option<Unary>> {
    let alpha = alpha as f32;
    Ok(Some(match kind {
        ActivationKind::Identity => return Ok(None),
        ActivationKind::Relu => Unary(algorithm::RELU, 0.0, 0.0),
        ActivationKind::LeakyRelu => Unary(algorithm::RELU, alpha, 0.0),
        ActivationKind::Tanh => Unary(algorithm::TANH, 0.0, 0.0),
        ActivationKind::Elu => Unary(algorithm::ELU, alpha, 0.0),
        ActivationKind::Abs => Unary(algorithm::ABS, 0.0, 0.0),
        ActivationKind::Softplus => return decline("its softplus is off by up to 2e-6 in f32"),
        ActivationKind::Sigmoid => Unary(algorithm::SIGMOID, 0.0, 0.0),
        ActivationKind::GeluTanh => Unary(algorithm::GELU_TANH, 0.0, 0.0),
        ActivationKind::Silu => Unary(algorithm::SWISH, 1.0, 0.0),
        ActivationKind::ClippedRelu => Unary(algorithm::CLIP, 0.0, alpha),
        ActivationKind::Gelu => Unary(algorithm::GELU, 0.0, 0.0),
    }))
}

pub enum Function {
    Activation(Activation),
    Unary(Unary),
    Binary(i32),
    Conversion,
}

/// Its logarithm is left out, since that is off by up to 2e-6 in f32.
pub fn function(map: &Map) -> Option<Function> {
    Some(match map.function {
        MapFunction::Add => Function::Binary(ADD),
        MapFunction::Mul => Function::Binary(MULTIPLY),
        MapFunction::Max => Function::Binary(algorithm::MAX),
        MapFunction::Min => Function::Binary(algorithm::MIN),
        MapFunction::Div => Function::Binary(DIVIDE),
        MapFunction::Sub => Function::Binary(SUBTRACT),
        MapFunction::Activation(kind) => Function::Activation(kind),
        MapFunction::Sqrt => Function::Unary(Unary(algorithm::SQRT, 0.0, 0.0)),
        MapFunction::Exp => Function::Unary(Unary(algorithm::EXP, 0.0, 0.0)),
        // It rounds to the nearest integer, where a cast rounds toward zero.
        MapFunction::Cast if [&map.inputs[0], &map.out].iter().all(|x| x.desc.dtype.is_float()) => {
            Function::Conversion
        }
        _ => return None,
    })
}

pub fn map(mut recipe: Recipe, map: &Map) -> Result<Calls> {
    if !map.out.desc.dtype.is_float() {
        return decline("its integers saturate, where these wrap");
    }
    let out = recipe.output(role::RESULT, &map.out)?;
    let apply = |mut recipe: Recipe, unary| {
        recipe.input(role::SOURCE, &map.inputs[0])?;
        recipe.finish(Problem::Unary(unary, [&out, &out]))
    };
    match function(map).ok_or_else(|| Error::Unsupported("it lacks this function".into()))? {
        Function::Activation(kind) => apply(recipe, activation(kind)?.unwrap_or(linear(1.0, 0.0))),
        Function::Unary(unary) => apply(recipe, unary),
        Function::Conversion => {
            let from = recipe.input(role::SOURCE, &map.inputs[0])?;
            recipe.finish(Problem::Reorder([&from, &out]))
        }
        Function::Binary(kind) => {
            let [mut a, mut b] = [&map.inputs[0], &map.inputs[1]].map(unbroadcast);
            // Its fast code broadcasts only the second operand.
            if a.desc.elements() < b.desc.elements() && ![DIVIDE, SUBTRACT].contains(&kind) {
                std::mem::swap(&mut a, &mut b);
            }
            if a.desc.shape != map.out.desc.shape {
                return decline("it broadcasts only the second operand");
            }
            let a = recipe.input(role::SOURCE, &a)?;
            let b = recipe.input(role::SECOND_SOURCE, &b)?;
            recipe.finish(Problem::Binary(kind, [&a, &b, &out]))
        }
    }
}

pub fn copy(mut recipe: Recipe, copy: &StridedCopy) -> Result<Calls> {
    let from = recipe.input(role::SOURCE, &copy.from)?;
    let to = recipe.output(role::RESULT, &copy.to)?;
    recipe.finish(Problem::Reorder([&from, &to]))
}

pub fn softmax(mut recipe: Recipe, softmax: &Softmax) -> Result<Calls> {
    recipe.input(role::SOURCE, &softmax.x)?;
    let out = recipe.output(role::RESULT, &softmax.out)?;
    recipe.finish(Problem::Softmax { log: softmax.log, axis: softmax.axis, formats: [&out, &out] })
}

pub fn norm(mut recipe: Recipe, norm: &Norm) -> Result<Calls> {
    const RMS: u32 = 32;
    let rows = |operand: &Operand| {
        let TensorDesc { dtype, shape, .. } = &operand.desc;
        let sizes = [&shape[..norm.axis], &shape[norm.axis..]].map(|sizes| sizes.iter().product());
        match operand.desc.is_packed() {
            true => Ok(operand.viewed_as(TensorDesc::packed(*dtype, &sizes))),
            false => decline("its norms need rows without gaps"),
        }
    };
    recipe.input(role::SOURCE, &rows(&norm.x)?)?;
    let out = recipe.output(role::RESULT, &rows(&norm.out)?)?;
    let flags =
        scale_and_shift(&mut recipe, &norm.scale, &norm.bias)? | if norm.centred { 0 } else { RMS };
    recipe.finish(Problem::LayerNorm { eps: norm.eps, flags, formats: [&out, &out] })
}

/// Gives the flags that announce them.
pub fn scale_and_shift(
    recipe: &mut Recipe,
    scale: &Option<Operand>,
    shift: &Option<Operand>,
) -> Result<u32> {
    let mut flags = 0;
    for (operand, role, flag) in [(scale, role::SCALE, 2), (shift, role::SHIFT, 4)] {
        let Some(operand) = operand else { continue };
        recipe.input(role, &operand.viewed_as(operand.desc.merged()))?;
        flags |= flag;
    }
    Ok(flags)
}
