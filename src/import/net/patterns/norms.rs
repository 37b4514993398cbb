//! RMS and layer norms, found a piece at a time: the division, the centring, the scale and the bias.

use serde_json::{Value, json};

use super::{Finder, Layer, Step};
use crate::import::net::axis;

/// The x of which a tensor is the mean over the last axes, and the first of those, from the end.
fn mean<'a>(finder: &'a Finder, name: &str) -> Option<(&'a str, i64)> {
    let reduce = finder.made_by(name, "reduce").filter(|layer| layer.keys["kind"] == "mean")?;
    let x = reduce.input("x")?;
    let rank = finder.shape(x).len();
    let axes = reduce.keys.get("axes")?.as_array()?;
    let is_last = |named: &Value| {
        named
            .as_i64()
            .and_then(|named| axis(named, rank).ok())
            .is_some_and(|at| at + axes.len() >= rank)
    };
    let fits = !axes.is_empty() && axes.iter().all(is_last) && finder.shape(name).len() == rank;
    fits.then_some((x, -(axes.len() as i64)))
}

/// The v of which a tensor is 1 / √v.
fn under_inverse_root<'a>(finder: &'a Finder, name: &str) -> Option<&'a str> {
    finder.argument(name, "rsqrt").or_else(|| {
        let layer = finder.maker(name)?;
        match layer.op {
            "div" if finder.net.number_at(layer, "a")? == 1.0 => {
                finder.argument(layer.input("b")?, "sqrt")
            }
            "pow" if finder.net.number_at(layer, "b")? == -0.5 => layer.input("a"),
            _ => None,
        }
    })
}

pub fn rms_norm(finder: &mut Finder, layer: &Layer) -> Option<Step> {
    let (x, variance) = match layer.op {
        "div" => (layer.input("a")?, finder.argument(layer.input("b")?, "sqrt")?),
        _ => (layer.either_way("mul").into_iter())
            .find_map(|[x, factor]| Some((x, under_inverse_root(finder, factor)?)))?,
    };
    let (mean_square, eps) = finder.shifted(variance)?;
    let (squares, axis) = mean(finder, mean_square)?;
    // The shortest decimal that gives the same f32 is what the model's author wrote.
    let eps: f64 = (eps as f32).to_string().parse().ok()?;
    let is_square = finder.maker(squares)?.either_way("mul").contains(&[x, x]);
    is_square.then(|| ("rms_norm", json!({"x": x, "eps": eps, "axis": axis})))
}

pub fn layer_norm(finder: &mut Finder, layer: &Layer) -> Option<Step> {
    let centring = finder.made_by(layer.input("x").filter(|_| layer.op == "rms_norm")?, "sub")?;
    let (x, axis) = mean(finder, centring.input("b")?)?;
    let mut keys = Value::Object(layer.keys.clone());
    keys["x"] = x.into();
    (centring.input("a") == Some(x) && keys["axis"] == axis).then_some(("layer_norm", keys))
}

/// The op and keys of the norm that gives a tensor to one reader alone.
fn norm(finder: &Finder, name: &str) -> Option<Step> {
    let layer = finder.maker(name).filter(|layer| matches!(layer.op, "rms_norm" | "layer_norm"))?;
    (finder.is_read_once(name) && layer.out.len() == 1)
        .then(|| (layer.op, layer.keys.clone().into()))
}

/// A model in 16 bits casts to f32 and back round its norms. The ops add in f32 by themselves.
pub fn without_widening(finder: &mut Finder, layer: &Layer) -> Option<Step> {
    let (op, mut keys) = norm(finder, layer.input("x").filter(|_| layer.op == "cast")?)?;
    keys["x"] = finder.argument(keys["x"].as_str()?, "cast")?.into();
    Some((op, keys))
}

pub fn with_weight(finder: &mut Finder, layer: &Layer) -> Option<Step> {
    let port = if layer.op == "mul" { "scale" } else { "bias" };
    let operands = [layer.either_way("mul"), layer.either_way("add")].concat();
    operands.into_iter().find_map(|[normal, weight]| {
        let (op, mut keys) = norm(finder, normal).filter(|_| finder.net.is_weight(weight))?;
        let is_free = keys.get(port).is_none() && keys.get("bias").is_none();
        keys[port] = weight.into();
        is_free.then_some((op, keys))
    })
}
