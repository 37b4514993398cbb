//! ONNX's elementwise ops and reductions.

use serde_json::json;

use super::node::Conversion;
use super::{Converter, file, movement};
use crate::import::net::{self, FAR, pair};
use crate::tensor::DType;

pub fn converter(op_type: &str) -> Option<Converter> {
    Some(match op_type {
        "Add" | "Sum" => |c| chain(c, "add"),
        "Sub" => |c| chain(c, "sub"),
        "Mul" => |c| chain(c, "mul"),
        "Div" => |c| chain(c, "div"),
        "Min" | "And" => |c| chain(c, "min"),
        "Max" | "Or" => |c| chain(c, "max"),
        "Neg" => |c| c.finish("mul", pair(c.input(0), -1)),
        "Exp" => |c| c.finish("exp", json!({"x": c.input(0)})),
        "Log" => |c| c.finish("log", json!({"x": c.input(0)})),
        "Sqrt" => |c| c.finish("sqrt", json!({"x": c.input(0)})),
        "Not" => |c| c.finish("not", json!({"x": c.input(0)})),
        "Less" => |c| compare(c, "less"),
        "LessOrEqual" => |c| compare(c, "less_or_equal"),
        "Greater" => |c| compare(c, "greater"),
        "GreaterOrEqual" => |c| compare(c, "greater_or_equal"),
        "Equal" => |c| compare(c, "equal"),
        "Xor" => |c| compare(c, "not_equal"),
        "IsNaN" => {
            |c| c.finish("compare", json!({"a": c.input(0), "b": c.input(0), "mode": "not_equal"}))
        }
        "IsInf" => is_infinite,
        "Erf" | "Sin" | "Cos" | "Tan" | "Asin" | "Acos" | "Atan" | "Sinh" | "Cosh" | "Asinh"
        | "Acosh" | "Atanh" | "Floor" | "Ceil" | "Round" => {
            |c| c.finish("math", json!({"x": c.input(0), "kind": c.op_type().to_lowercase()}))
        }
        "Reciprocal" => |c| c.finish("div", pair(1, c.input(0))),
        "Pow" => pow,
        "Mod" => remainder,
        "Sign" => sign,
        "Mean" => mean,
        "Where" => |c| {
            c.finish("select", json!({"a": c.input(1), "b": c.input(2), "condition": c.input(0)}))
        },
        "Clip" => clip,
        "Cast" | "CastLike" => cast,
        "CumSum" => cumsum,
        "ArgMax" | "ArgMin" => argmax,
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
        result = c.step(op, pair(result, next))?;
    }
    c.finish(op, pair(result, last))
}

fn compare(c: &mut Conversion, mode: &str) -> Result<(), String> {
    c.finish("compare", json!({"a": c.input(0), "b": c.input(1), "mode": mode}))
}

fn is_infinite(c: &mut Conversion) -> Result<(), String> {
    let dtype = c.desc(0)?.dtype;
    let mut matches = |attribute, infinity| {
        // Nothing equals NaN.
        let sought = if c.integer(attribute)? == Some(0) { f64::NAN } else { infinity };
        let sought = c.scalar(dtype, sought)?;
        c.compare(c.input(0), "equal", sought)
    };
    let high = matches("detect_positive", f64::INFINITY)?;
    let low = matches("detect_negative", f64::NEG_INFINITY)?;
    c.finish("max", pair(high, low))
}

fn pow(c: &mut Conversion) -> Result<(), String> {
    let x = c.input(0);
    let base = c.desc(0)?;
    let exponent = c.desc(1)?;
    // Runtimes multiply these two out.
    match c.net.number(c.input(1)).filter(|_| exponent.rank() <= base.rank()) {
        Some(2.0) => c.finish("mul", pair(x, x)),
        Some(3.0) => c.step("mul", pair(x, x)).and_then(|square| c.finish("mul", pair(square, x))),
        _ if base.dtype.is_float() => {
            let exponent = c.cast(c.input(1), base.dtype)?;
            c.finish("pow", pair(x, exponent))
        }
        _ => {
            let reals = pair(c.cast(x, DType::F64)?, c.cast(c.input(1), DType::F64)?);
            let mut power = c.step("pow", reals)?;
            // A power that fell just short of its whole number would be cut to the one below.
            if !exponent.dtype.is_float() {
                power = c.step("mul", pair(power, 1.0 + 16.0 * f64::EPSILON))?;
            }
            c.finish("cast", json!({"x": power, "out_dtype": base.dtype}))
        }
    }
}

/// With `fmod` the result has the dividend's sign, and else the divisor's.
fn remainder(c: &mut Conversion) -> Result<(), String> {
    if c.desc(0)?.dtype.is_float() {
        return Err("only integers are supported".into());
    }
    let divisor = c.input(1);
    let quotient = c.step("div", pair(c.input(0), divisor))?;
    let whole = c.step("mul", pair(quotient, divisor))?;
    if c.switch("fmod")?.is_some() {
        return c.finish("sub", pair(c.input(0), whole));
    }
    let rest = c.step("sub", pair(c.input(0), whole))?;
    let is_negative = c.compare(divisor, "less", 0)?;
    let signs = json!({"a": c.compare(&rest, "greater", 0)?, "b": c.compare(&rest, "less", 0)?, "condition": is_negative});
    let is_opposed = c.step("select", signs)?;
    let moved = c.step("add", pair(&rest, divisor))?;
    c.finish("select", json!({"a": moved, "b": rest, "condition": is_opposed}))
}

fn sign(c: &mut Conversion) -> Result<(), String> {
    let x = c.input(0);
    if !c.desc(0)?.dtype.is_float() {
        let lowest = c.desc(0)?.dtype.range().0.max(-1.0);
        return c.finish("clip", json!({"x": x, "min": lowest, "max": 1}));
    }
    let is_positive = c.compare(x, "greater", 0)?;
    let is_negative = c.compare(x, "less", 0)?;
    let raised = c.step("select", json!({"a": 1, "b": x, "condition": is_positive}))?;
    c.finish("select", json!({"a": -1, "b": raised, "condition": is_negative}))
}

fn mean(c: &mut Conversion) -> Result<(), String> {
    let mut sum = c.input(0).to_owned();
    for next in c.node.inputs.iter().skip(1) {
        sum = c.step("add", pair(sum, next))?;
    }
    c.finish("div", pair(sum, c.node.inputs.len()))
}

fn cumsum(c: &mut Conversion) -> Result<(), String> {
    let axis = c.value(1)?.ok_or("it has no axis")? as i64;
    let is_reversed = c.switch("reverse")?.is_some();
    let reversed =
        |x: &str| json!({"x": x, "starts": [-1], "ends": [-FAR], "axes": [axis], "steps": [-1]});
    let mut x = c.input(0).to_owned();
    if is_reversed {
        x = c.step("slice", reversed(&x))?;
    }
    if c.switch("exclusive")?.is_some() {
        x = c.step("pad", json!({"x": x, "pads": [1, -1], "axes": [axis]}))?;
    }
    let keys = json!({"x": x, "axis": axis});
    if !is_reversed {
        return c.finish("cumsum", keys);
    }
    let sums = c.step("cumsum", keys)?;
    c.finish("slice", reversed(&sums))
}

fn clip(c: &mut Conversion) -> Result<(), String> {
    let min = c.operand("min", 1)?;
    let max = c.operand("max", 2)?;
    if min.is_null() && max.is_null() {
        return movement::identity(c);
    }
    c.finish("clip", json!({"x": c.input(0), "min": min, "max": max}))
}

fn cast(c: &mut Conversion) -> Result<(), String> {
    let dtype = match c.integer("to")? {
        Some(code) => file::dtype(code)?,
        None => c.desc(1)?.dtype,
    };
    // It concerns only casts to float8e8m0.
    c.attribute("round_mode");
    if c.integer("saturate")? == Some(0) && dtype.is_f8() {
        return Err("opseq's casts to 8-bit floats always saturate".into());
    } else if dtype == c.desc(0)?.dtype {
        return movement::identity(c);
    }
    c.finish("cast", json!({"x": c.input(0), "out_dtype": dtype}))
}

fn argmax(c: &mut Conversion) -> Result<(), String> {
    let mut x = c.input(0).to_owned();
    if c.op_type() == "ArgMin" {
        // Taken from this, no integer overflows.
        let dtype = c.desc(0)?.dtype;
        let top = match dtype {
            _ if dtype.is_float() => 0.0,
            DType::U8 => 255.0,
            _ => -1.0,
        };
        let top = c.scalar(dtype, top)?;
        x = c.step("sub", pair(top, x))?;
    }
    let keys = json!({
        "x": x,
        "axis": c.integer("axis")?,
        "keepdims": c.integer("keepdims")? != Some(0),
        "select_last_index": c.switch("select_last_index")?,
    });
    c.finish("argmax", keys)
}

/// The results are always sorted, which is one of the orders that `sorted: 0` allows.
fn topk(c: &mut Conversion) -> Result<(), String> {
    c.attribute("sorted");
    let k = c.list("k", 1)?.and_then(|mut k| k.pop());
    let axis = c.integer("axis")?;
    let largest = c.integer("largest")? != Some(0);
    c.finish_all("topk", json!({"x": c.input(0), "k": k, "axis": axis, "largest": largest}))
}

fn reduce(c: &mut Conversion) -> Result<(), String> {
    let x = c.input(0);
    let keepdims = c.integer("keepdims")? != Some(0);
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
            let squares = c.step("mul", pair(x, x))?;
            c.finish("reduce", over(&squares, "sum"))
        }
        "L2" => {
            let squares = c.step("mul", pair(x, x))?;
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
            let shifted = c.step("sub", pair(x, &largest))?;
            let powers = c.step("exp", json!({"x": shifted}))?;
            let sum = c.step("reduce", json!({"x": powers, "kind": "sum", "axes": axes}))?;
            let log = c.step("log", json!({"x": sum}))?;
            let result = c.step("add", pair(log, largest))?;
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
    let mut x = c.input(0).to_owned();
    let shape = c.shape(0)?;
    for axis in axes.unwrap_or((0..shape.len() as i64).collect()) {
        let mut size = shape[net::axis(axis, shape.len())?];
        while size != 1 {
            let half = size.div_ceil(2).max(1);
            if 2 * half > size {
                let pads = [0, 2 * half - size];
                x = c.step("pad", json!({"x": x, "pads": pads, "axes": [axis], "value": 1}))?;
            }
            let part =
                |start| json!({"x": x, "starts": [start], "ends": [start + half], "axes": [axis]});
            let first = c.step("slice", part(0))?;
            let second = c.step("slice", part(half))?;
            x = c.step("mul", pair(first, second))?;
            size = half;
        }
    }
    Ok(x)
}
