//! ONNX's elementwise ops and reductions.

use serde_json::{Value, json};

use super::node::{self, Conversion};
use super::{Converter, file, movement};

pub fn converter(op_type: &str) -> Option<Converter> {
    Some(match op_type {
        "Add" | "Sum" => |c| chain(c, "add"),
        "Sub" => |c| chain(c, "sub"),
        "Mul" => |c| chain(c, "mul"),
        "Div" => |c| chain(c, "div"),
        "Min" => |c| chain(c, "min"),
        "Max" => |c| chain(c, "max"),
        "Neg" => |c| c.finish("mul", json!({"a": c.input(0), "b": -1})),
        "Exp" => |c| c.finish("exp", json!({"x": c.input(0)})),
        "Log" => |c| c.finish("log", json!({"x": c.input(0)})),
        "Sqrt" => |c| c.finish("sqrt", json!({"x": c.input(0)})),
        "Not" => |c| c.finish("not", json!({"x": c.input(0)})),
        "Less" => |c| compare(c, "less"),
        "LessOrEqual" => |c| compare(c, "less_or_equal"),
        "Greater" => |c| compare(c, "greater"),
        "GreaterOrEqual" => |c| compare(c, "greater_or_equal"),
        "Equal" => |c| compare(c, "equal"),
        "Relu" => |c| activation(c, "relu"),
        "LeakyRelu" => |c| activation(c, "leaky_relu"),
        "Elu" => |c| activation(c, "elu"),
        "Sigmoid" => |c| activation(c, "sigmoid"),
        "Tanh" => |c| activation(c, "tanh"),
        "Softplus" => |c| activation(c, "softplus"),
        "Abs" => |c| activation(c, "abs"),
        "Gelu" => gelu,
        "Clip" => clip,
        "Cast" => cast,
        "ArgMax" => argmax,
        "TopK" => topk,
        "ReduceMin" | "ReduceMax" | "ReduceSum" | "ReduceMean" | "ReduceProd" | "ReduceL1"
        | "ReduceL2" | "ReduceSumSquare" | "ReduceLogSum" | "ReduceLogSumExp" => reduce,
        _ => return None,
    })
}

/// Applies a binary op to any number of inputs, from the left.
fn chain(c: &mut Conversion, op: &'static str) -> Result<(), String> {
    let [first, middle @ .., last] = &c.node.inputs[..] else { return movement::identity(c) };
    let mut result = first.clone();
    for next in middle {
        result = c.step(op, json!({"a": result, "b": next}))?;
    }
    c.finish(op, json!({"a": result, "b": last}))
}

fn compare(c: &mut Conversion, mode: &str) -> Result<(), String> {
    c.finish("compare", json!({"a": c.input(0), "b": c.input(1), "mode": mode}))
}

fn activation(c: &mut Conversion, kind: &str) -> Result<(), String> {
    let alpha = c.real("alpha")?;
    c.finish("activation", json!({"x": c.input(0), "kind": kind, "alpha": alpha}))
}

fn gelu(c: &mut Conversion) -> Result<(), String> {
    let is_approximate = c.text("approximate")?.is_some_and(|how| how == "tanh");
    activation(c, if is_approximate { "gelu_tanh" } else { "gelu" })
}

fn clip(c: &mut Conversion) -> Result<(), String> {
    let mut bound =
        |name, input| Ok::<_, String>(c.real(name)?.map_or(json!(c.optional(input)), Value::from));
    let (min, max) = (bound("min", 1)?, bound("max", 2)?);
    if min.is_null() && max.is_null() {
        return movement::identity(c);
    }
    c.finish("clip", json!({"x": c.input(0), "min": min, "max": max}))
}

fn cast(c: &mut Conversion) -> Result<(), String> {
    let dtype = file::dtype(c.integer("to")?.unwrap_or(0))?;
    if c.integer("saturate")? == Some(0) && dtype.is_f8() {
        return Err("opseq's casts to 8-bit floats always saturate".into());
    }
    c.finish("cast", json!({"x": c.input(0), "out_dtype": dtype}))
}

fn argmax(c: &mut Conversion) -> Result<(), String> {
    let (axis, keepdims) = (c.integer("axis")?, c.integer("keepdims")? != Some(0));
    let last = c.switch("select_last_index")?;
    c.finish(
        "argmax",
        json!({"x": c.input(0), "axis": axis, "keepdims": keepdims, "select_last_index": last}),
    )
}

/// The results are always sorted, which is one of the orders that `sorted: 0` allows.
fn topk(c: &mut Conversion) -> Result<(), String> {
    c.attribute("sorted");
    let k = c.list("k", 1)?.and_then(|mut k| k.pop());
    let (axis, largest) = (c.integer("axis")?, c.integer("largest")? != Some(0));
    c.finish_all("topk", json!({"x": c.input(0), "k": k, "axis": axis, "largest": largest}))
}

fn reduce(c: &mut Conversion) -> Result<(), String> {
    let (x, keepdims) = (c.input(0), c.integer("keepdims")? != Some(0));
    let none = c.switch("noop_with_empty_axes")?.map(|_| Vec::new());
    let axes = c.list("axes", 1)?.filter(|axes| !axes.is_empty()).or(none);
    let over =
        |x: &str, kind: &str| json!({"x": x, "kind": kind, "axes": axes, "keepdims": keepdims});
    match &c.op_type()["Reduce".len()..] {
        "L1" => {
            let sizes = c.step("activation", json!({"x": x, "kind": "abs"}))?;
            c.finish("reduce", over(&sizes, "sum"))
        }
        "SumSquare" => {
            let squares = c.step("mul", json!({"a": x, "b": x}))?;
            c.finish("reduce", over(&squares, "sum"))
        }
        "L2" => {
            let squares = c.step("mul", json!({"a": x, "b": x}))?;
            let sum = c.step("reduce", over(&squares, "sum"))?;
            c.finish("sqrt", json!({"x": sum}))
        }
        "LogSum" => {
            let sum = c.step("reduce", over(x, "sum"))?;
            c.finish("log", json!({"x": sum}))
        }
        "LogSumExp" => {
            // The largest term is taken out, so that no power overflows. It is kept finite, since
            // infinity less itself is NaN.
            let (lowest, highest) = c.desc(0)?.dtype.range();
            let largest = c.step("reduce", json!({"x": x, "kind": "max", "axes": axes}))?;
            let largest = c.step("clip", json!({"x": largest, "min": lowest, "max": highest}))?;
            let shifted = c.step("sub", json!({"a": x, "b": largest}))?;
            let powers = c.step("exp", json!({"x": shifted}))?;
            let sum = c.step("reduce", json!({"x": powers, "kind": "sum", "axes": axes}))?;
            let log = c.step("log", json!({"x": sum}))?;
            let result = c.step("add", json!({"a": log, "b": largest}))?;
            c.finish("reduce", over(&result, "sum"))
        }
        "Prod" => {
            let product = product(c, axes.clone())?;
            c.finish("reduce", over(&product, "sum"))
        }
        kind => c.finish("reduce", over(x, &kind.to_lowercase())),
    }
}

/// Multiplies the two halves of each axis until one element is left.
fn product(c: &mut Conversion, axes: Option<Vec<i64>>) -> Result<String, String> {
    let (mut x, shape) = (c.input(0).to_owned(), c.shape(0)?);
    for axis in axes.unwrap_or((0..shape.len() as i64).collect()) {
        let mut size = shape[node::axis(axis, shape.len())?];
        while size != 1 {
            let half = size.div_ceil(2).max(1);
            if 2 * half > size {
                x = c.step(
                    "pad",
                    json!({"x": x, "pads": [0, 2 * half - size], "axes": [axis], "value": 1}),
                )?;
            }
            let part =
                |start| json!({"x": x, "starts": [start], "ends": [start + half], "axes": [axis]});
            let (first, second) = (c.step("slice", part(0))?, c.step("slice", part(half))?);
            (x, size) = (c.step("mul", json!({"a": first, "b": second}))?, half);
        }
    }
    Ok(x)
}
