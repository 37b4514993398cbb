//! ONNX's convolutions, pooling and products.

use serde_json::{Value, json};

use super::Converter;
use super::node::Conversion;
use crate::import::net::{Constant, pair};
use crate::tensor::DType;

pub fn converter(op_type: &str) -> Option<Converter> {
    Some(match op_type {
        "Conv" | "ConvTranspose" => conv,
        "MaxPool" | "AveragePool" => pool,
        "GlobalMaxPool" => {
            |c| c.finish("pool", json!({"x": c.input(0), "kind": "max", "global": true}))
        }
        "GlobalAveragePool" => {
            |c| c.finish("pool", json!({"x": c.input(0), "kind": "average", "global": true}))
        }
        "Gemm" => gemm,
        "MatMul" => matmul,
        "Softmax" | "LogSoftmax" => softmax,
        "Dropout" => dropout,
        "NonMaxSuppression" => nms,
        _ => return None,
    })
}

/// A scalar where the axes agree, and nothing where that is the default.
fn per_axis(values: Option<Vec<impl Into<Value>>>, default: i64) -> Value {
    let values = Vec::from_iter(values.into_iter().flatten().map(Into::into));
    match &values[..] {
        [] => Value::Null,
        [first, rest @ ..] if first.is_number() && rest.iter().all(|value| value == first) => {
            json!((*first != default).then_some(first))
        }
        _ => values.into(),
    }
}

/// From the paddings before each axis, followed by those after each.
fn padding(pads: &[i64]) -> Value {
    let (before, after) = pads.split_at(pads.len() / 2);
    let entry = |(before, after): (&i64, &i64)| {
        if before == after { json!(before) } else { json!([before, after]) }
    };
    per_axis(Some(before.iter().zip(after).map(entry).collect()), 0)
}

fn add_window(c: &mut Conversion, keys: &mut Value) -> Result<(), String> {
    keys["stride"] = per_axis(c.integers("strides")?, 1);
    keys["padding"] = padding(&c.integers("pads")?.unwrap_or_default());
    keys["dilation"] = per_axis(c.integers("dilations")?, 1);
    let automatic =
        c.text("auto_pad")?.filter(|mode| !matches!(mode.as_str(), "NOTSET" | "VALID" | ""));
    keys["auto_pad"] = json!(automatic.map(|mode| mode.to_lowercase()));
    Ok(())
}

fn conv(c: &mut Conversion) -> Result<(), String> {
    let mut keys = json!({"x": c.input(0), "w": c.input(1), "bias": c.optional(2)});
    add_window(c, &mut keys)?;
    keys["groups"] = json!(c.integer("group")?.filter(|groups| *groups != 1));
    c.attribute("kernel_shape");
    if c.op_type() == "Conv" {
        return c.finish("conv", keys);
    }
    keys["output_padding"] = per_axis(c.integers("output_padding")?, 0);
    if let Some(sizes) = c.integers("output_shape")? {
        pad_to_give(c, &sizes, &mut keys)?;
    } else if !keys["auto_pad"].is_null() {
        pad_only_where_windows_overlap(c, &mut keys)?;
    }
    c.finish("conv_transpose", keys)
}

/// Where a window is shorter than the stride, `auto_pad` would need a negative padding. ONNX's shape
/// inference and onnxruntime then take none, and so give less than input·stride.
fn pad_only_where_windows_overlap(c: &mut Conversion, keys: &mut Value) -> Result<(), String> {
    let mut unpadded = keys.clone();
    unpadded["auto_pad"] = Value::Null;
    let full = c.step("conv_transpose", unpadded)?;
    let same = c.step("conv_transpose", keys.clone())?;
    let same = c.net.desc(&same)?.shape.clone();
    let sizes = Vec::from_iter(c.net.desc(&full)?.shape.iter().zip(&same).map(|(a, b)| *a.min(b)));
    if sizes == same {
        return Ok(());
    }
    pad_to_give(c, &Vec::from_iter(sizes.into_iter().map(|size| size as i64)), keys)
}

/// `output_shape` takes the place of a transposed convolution's padding.
fn pad_to_give(c: &mut Conversion, sizes: &[i64], keys: &mut Value) -> Result<(), String> {
    let larger_part_last = keys["auto_pad"].take() == "same_upper";
    keys["padding"] = Value::Null;
    let unpadded = c.step("conv_transpose", keys.clone())?;
    let full = c.net.desc(&unpadded)?.shape[2..].to_vec();
    let mut before = Vec::new();
    let mut after = Vec::new();
    let mut extra = Vec::new();
    for (axis, (full, size)) in
        full.iter().zip(&sizes[sizes.len().saturating_sub(full.len())..]).enumerate()
    {
        let total = *full as i64 - size.max(&0);
        let given = keys["output_padding"].get(axis).unwrap_or(&keys["output_padding"]).as_i64();
        extra.push(given.unwrap_or(0).saturating_sub(total.min(0)));
        let first = if larger_part_last { total.max(0) / 2 } else { (total.max(0) + 1) / 2 };
        before.push(first);
        after.push(total.max(0) - first);
    }
    keys["padding"] = padding(&[before, after].concat());
    keys["output_padding"] = per_axis(Some(extra), 0);
    Ok(())
}

fn pool(c: &mut Conversion) -> Result<(), String> {
    let kind = if c.op_type() == "MaxPool" { "max" } else { "average" };
    let mut keys =
        json!({"x": c.input(0), "kind": kind, "window": per_axis(c.integers("kernel_shape")?, 0)});
    add_window(c, &mut keys)?;
    keys["ceil_mode"] = json!(c.switch("ceil_mode")?);
    keys["count_include_pad"] = json!(c.switch("count_include_pad")?);
    // It orders the output of indices alone.
    c.attribute("storage_order");
    c.finish("pool", keys)
}

fn gemm(c: &mut Conversion) -> Result<(), String> {
    let mut keys = json!({
        "a": c.input(0),
        "b": c.input(1),
        "trans_a": c.switch("transA")?,
        "trans_b": c.switch("transB")?,
    });
    keys["alpha"] = json!(c.real("alpha")?.filter(|alpha| *alpha != 1.0));
    let beta = c.real("beta")?.unwrap_or(1.0);
    match c.optional(2) {
        Some(bias) if beta == 1.0 && c.desc(2)?.rank() == 1 => keys["bias"] = bias.into(),
        Some(addend) => (keys["c"], keys["beta"]) = (addend.into(), beta.into()),
        None => {}
    }
    c.finish("gemm", keys)
}

/// As in NumPy, a vector stands for a matrix of one row or column, which the result then loses.
fn matmul(c: &mut Conversion) -> Result<(), String> {
    let mut a = c.input(0).to_owned();
    let mut b = c.input(1).to_owned();
    let a_shape = c.shape(0)?;
    let b_shape = c.shape(1)?;
    let is_wide_integer = matches!(c.desc(0)?.dtype, DType::I16 | DType::I32 | DType::I64);
    if a_shape.len() != 1 && b_shape.len() != 1 && !is_wide_integer {
        return c.finish("gemm", pair(a, b));
    }
    if let [k] = a_shape[..] {
        a = c.reshape(&a, &[1, k])?;
    }
    if let [k] = b_shape[..] {
        b = c.reshape(&b, &[k, 1])?;
    }
    let product = match is_wide_integer {
        true => sum_of_products(c, &a, &b)?,
        false => c.step("gemm", pair(a, b))?,
    };
    let mut shape = c.net.desc(&product)?.shape.clone();
    let matrix = shape.split_off(shape.len() - 2);
    shape.extend((a_shape.len() != 1).then_some(matrix[0]));
    shape.extend((b_shape.len() != 1).then_some(matrix[1]));
    c.finish_in_shape(&product, &shape)
}

/// A matrix product for the integers that `gemm` does not take.
fn sum_of_products(c: &mut Conversion, a: &str, b: &str) -> Result<String, String> {
    let mut left = c.net.desc(a)?.shape.clone();
    let mut right = c.net.desc(b)?.shape.clone();
    let matrix =
        right.len().checked_sub(2).filter(|at| left.len() > 1 && left.last() == right.get(*at));
    right.insert(matrix.ok_or(format!("{left:?} and {right:?} have no product"))?, 1);
    left.push(1);
    let terms = pair(c.reshape(a, &left)?, c.reshape(b, &right)?);
    let terms = c.step("mul", terms)?;
    c.step("reduce", json!({"x": terms, "kind": "sum", "axes": [-2], "keepdims": false}))
}

/// Before opset 13, the sum runs over all axes from `axis` on.
fn softmax(c: &mut Conversion) -> Result<(), String> {
    let shape = c.shape(0)?;
    let log = (c.op_type() == "LogSoftmax").then_some(true);
    let axis = c.axis(if c.opset < 13 { 1 } else { -1 })?;
    if c.opset >= 13 || shape[axis + 1..].iter().all(|size| *size == 1) {
        return c.finish("softmax", json!({"x": c.input(0), "axis": axis, "log": log}));
    }
    let rows = [&shape[..axis], &[shape[axis..].iter().product()]].concat();
    let rows = c.reshape(c.input(0), &rows)?;
    let result = c.step("softmax", json!({"x": rows, "log": log}))?;
    c.finish_in_shape(&result, &shape)
}

/// Outside training, dropout passes everything on.
fn dropout(c: &mut Conversion) -> Result<(), String> {
    let _ = (c.attribute("ratio"), c.attribute("seed"));
    if c.value(2)?.is_some_and(|training| training != 0.0) && c.value(1)? != Some(0.0) {
        return Err("in training mode it draws a mask, which no two programs draw alike".into());
    }
    let desc = c.desc(0)?;
    if let Some(mask) = c.node.outputs.get(1).filter(|name| !name.is_empty()) {
        let dtype = if c.opset < 10 { desc.dtype } else { DType::Bool };
        c.net.constant(mask, Constant::filled(dtype, desc.shape, 1.0)?)?;
    }
    super::movement::identity(c)
}

fn nms(c: &mut Conversion) -> Result<(), String> {
    let boxes = c.shape(0)?.get(1).copied().unwrap_or(0);
    let keys = json!({
        "boxes": c.input(0),
        "scores": c.input(1),
        "max_output_boxes_per_class": boxes.min(c.value(2)?.unwrap_or(0.0) as usize),
        "iou_threshold": c.value(3)?,
        "score_threshold": c.value(4)?,
        "center_point_box": c.switch("center_point_box")?,
    });
    c.finish("nms", keys)
}
