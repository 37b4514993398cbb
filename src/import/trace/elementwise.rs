//! ATen's elementwise ops, reductions and copies. The numbers are arguments' positions.

use super::arguments::{Arguments, Converter};
use crate::import::call::Term;
use crate::tensor::{DType, TensorDesc};

pub fn converter(name: &str) -> Option<Converter> {
    Some(match name {
        "add" => |a| binary(a, "add"),
        "sub" | "rsub" => |a| binary(a, "sub"),
        "mul" => |a| binary(a, "mul"),
        "div" => |a| binary(a, "div"),
        "minimum" | "clamp_max" => |a| binary(a, "min"),
        "maximum" | "clamp_min" => |a| binary(a, "max"),
        "eq" | "ne" | "lt" | "le" | "gt" | "ge" => compare,
        "pow" => pow,
        "neg" => |a| with_number(a, "mul", -1.0),
        "exp" => |a| a.start_on("exp", "x").map(drop),
        "log" => |a| a.start_on("log", "x").map(drop),
        "sqrt" => |a| a.start_on("sqrt", "x").map(drop),
        "rsqrt" | "erf" | "sin" | "cos" | "floor" | "ceil" => |a| of_kind(a, "math"),
        "relu" | "gelu" | "silu" | "sigmoid" | "tanh" | "abs" => |a| of_kind(a, "activation"),
        "threshold_backward" | "gelu_backward" | "silu_backward" => activation_backward,
        "where" => |a| select(a, 0, 1),
        "masked_fill" => |a| select(a, 1, 0),
        "sum" | "mean" | "amax" | "amin" => reduce,
        "argmax" => |a| along_axis(a, "argmax"),
        "cumsum" => |a| along_axis(a, "cumsum"),
        "copy" => copy,
        "cat" => concat,
        "embedding" => |a| gather(a, 0, 1),
        "index_select" => |a| gather(a, a.value(1)?, 2),
        _ => return None,
    })
}

/// An expanded tensor as the smaller one that it is a view of.
pub fn unexpanded(mut desc: TensorDesc) -> TensorDesc {
    for (size, _) in desc.shape.iter_mut().zip(&desc.strides).filter(|(_, stride)| **stride == 0) {
        *size = (*size).min(1);
    }
    desc
}

fn with_number(a: &mut Arguments, op: &'static str, number: f64) -> Result<(), String> {
    a.start_on(op, "a")?;
    a.fixed("b", number);
    Ok(())
}

/// A number's value is seldom recorded, and does not change the time.
fn binary(a: &mut Arguments, op: &'static str) -> Result<(), String> {
    if !a.has_tensor(1) {
        return with_number(a, op, 1.0);
    }
    let mut operands = [a.tensor(0)?, a.tensor(1)?];
    if operands[0].dtype != operands[1].dtype {
        let rank = |desc: &&TensorDesc| {
            (desc.rank() > 0, desc.dtype.is_float(), desc.dtype.range().1 as u128)
        };
        let wider = operands.iter().max_by_key(rank).map_or(DType::F32, |desc| desc.dtype);
        operands.iter_mut().for_each(|operand| operand.dtype = wider);
        a.call.notes.push("where an op's tensors differ in type, both get the wider one".into());
    }
    a.start(op, &[&operands[0], &operands[1]]);
    a.give("a", &operands[0]);
    a.give("b", &operands[1]);
    Ok(())
}

fn compare(a: &mut Arguments) -> Result<(), String> {
    binary(a, "compare")?;
    let mode = match a.name {
        "eq" => "equal",
        "ne" => "not_equal",
        "lt" => "less",
        "le" => "less_or_equal",
        "gt" => "greater",
        _ => "greater_or_equal",
    };
    a.fixed("mode", mode);
    Ok(())
}

fn pow(a: &mut Arguments) -> Result<(), String> {
    match a.optional(1) {
        // PyTorch multiplies a square out.
        Some(2.0) => {
            a.start_on("mul", "a")?;
            a.call.key("b", Term::Tensor("a"));
            Ok(())
        }
        Some(exponent) => with_number(a, "pow", exponent),
        None => binary(a, "pow"),
    }
}

fn of_kind(a: &mut Arguments, op: &'static str) -> Result<(), String> {
    a.start_on(op, "x")?;
    a.fixed("kind", a.name);
    Ok(())
}

fn activation_backward(a: &mut Arguments) -> Result<(), String> {
    a.start("activation_backward", &[&a.tensor(0)?]);
    a.give_all(&[("dy", 0), ("x", 1)])?;
    a.fixed("kind", a.name.trim_end_matches("_backward").replace("threshold", "relu"));
    Ok(())
}

fn select(a: &mut Arguments, condition: usize, first: usize) -> Result<(), String> {
    let x = a.tensor(if a.has_tensor(first) { first } else { 2 })?;
    let condition = a.tensor(condition)?;
    a.start("select", &[&x, &condition]);
    a.give("a", &x);
    match a.has_tensor(first) && a.has_tensor(2) {
        true => a.give("b", &a.tensor(2)?),
        false => a.fixed("b", 0),
    }
    a.give("condition", &condition);
    Ok(())
}

fn reduce(a: &mut Arguments) -> Result<(), String> {
    a.start_on("reduce", "x")?;
    a.fixed("kind", a.name.trim_start_matches('a'));
    let axes = a.optional::<Vec<i64>>(1).filter(|axes| !axes.is_empty());
    a.call.optional_parameter("axes", axes);
    Ok(())
}

pub fn along_axis(a: &mut Arguments, op: &'static str) -> Result<(), String> {
    a.start_on(op, "x")?;
    a.call.parameter("axis", a.value::<i64>(1)?);
    Ok(())
}

/// From the second argument into the first.
fn copy(a: &mut Arguments) -> Result<(), String> {
    let to = a.tensor(0)?;
    let from = a.tensor(1)?.broadcast_to(&to.shape).ok_or("its shapes do not broadcast")?;
    // In the order of the target's memory, the output is packed.
    let mut axes = Vec::from_iter(0..to.rank());
    axes.sort_by_key(|axis| std::cmp::Reverse(to.strides[*axis]));
    let whole = from.permuted(&axes);
    let from = unexpanded(whole.clone());
    if from.dtype != to.dtype {
        a.call.qualify(&format!("to {}", to.dtype));
        a.start("cast", &[&whole]);
        a.give("x", &whole);
        a.fixed("out_dtype", to.dtype);
    } else if from.shape == whole.shape {
        a.start("permute", &[&whole]);
        a.give("x", &from);
        a.call.parameter("axes", Vec::from_iter(0..to.rank()));
    } else {
        a.start("tile", &[&whole]);
        a.give("x", &from);
        let repeats = whole.shape.iter().zip(&from.shape).map(|(all, own)| all / own.max(&1));
        a.call.parameter("repeats", Vec::from_iter(repeats));
    }
    Ok(())
}

fn concat(a: &mut Arguments) -> Result<(), String> {
    let mut parts = a.tensors(0)?;
    // An empty vector may join tensors of any rank, as a new cache's does.
    parts.retain(|part| part.elements() > 0);
    if !(1..=64).contains(&parts.len()) {
        return Err("it joins no tensors, or more than 64".into());
    }
    a.start("concat", &Vec::from_iter(parts.iter().take(2)));
    for (part, number) in parts.iter().zip(1..) {
        a.give(format!("x{number}").leak(), part);
    }
    let names = a.call.form().steps[0].keys.drain(..).map(|(_, tensor)| tensor).collect();
    a.call.key("inputs", Term::List(names));
    a.call.parameter("axis", a.optional::<i64>(1).unwrap_or(0));
    Ok(())
}

fn gather(a: &mut Arguments, axis: i64, indices: usize) -> Result<(), String> {
    let x = a.tensor(0)?;
    let indices = a.tensor(indices)?;
    a.start("gather", &[&x, &indices]);
    a.give("x", &x);
    a.give("indices", &indices);
    a.call.parameter("axis", axis);
    Ok(())
}
