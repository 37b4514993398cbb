//! ONNX's constants, and its ops that move elements or change shapes.

use serde_json::{Value, json};

use super::Converter;
use super::file::Attribute;
use super::node::Conversion;
use crate::import::net::{self, Constant, FAR};
use crate::tensor::{DType, broadcast_shapes};

pub fn converter(op_type: &str) -> Option<Converter> {
    Some(match op_type {
        "Constant" => constant,
        "ConstantOfShape" => constant_of_shape,
        "Shape" => shape,
        "Size" => {
            |c| c.finish_as_constant(Constant::of_integers(vec![], &[c.desc(0)?.elements() as i64]))
        }
        "Identity" => identity,
        "If" => super::graph::branch,
        "Reshape" => reshape,
        "Flatten" => flatten,
        "Squeeze" => squeeze,
        "Unsqueeze" => unsqueeze,
        "Expand" => expand,
        "Transpose" => transpose,
        "Concat" => concat,
        "Split" => split,
        "Slice" => slice,
        "DepthToSpace" | "SpaceToDepth" => rearrange_blocks,
        "Tile" => tile,
        "Pad" => pad,
        "Resize" | "Upsample" => resize,
        _ => return None,
    })
}

fn sizes(c: &mut Conversion, input: usize) -> Result<Vec<usize>, String> {
    let sizes = c.list("shape", input)?.ok_or("it has no shape")?.into_iter().map(usize::try_from);
    sizes.collect::<Result<_, _>>().map_err(|_| "a size is negative".into())
}

fn constant(c: &mut Conversion) -> Result<(), String> {
    let name = c.node.attributes.keys().next().ok_or("it has no value")?;
    let shape = |count: usize| Vec::from_iter((name.ends_with('s') || count != 1).then_some(count));
    let constant = match c.attribute(name) {
        Some(Attribute::Tensor(constant)) => constant,
        Some(Attribute::Reals(values)) => Constant::of_bytes(
            DType::F32,
            shape(values.len()),
            bytemuck::cast_slice(&values).into(),
        )?,
        Some(Attribute::Integers(values)) => Constant::of_integers(shape(values.len()), &values),
        _ => return Err("strings and sparse tensors are not supported".into()),
    };
    c.finish_as_constant(constant)
}

fn constant_of_shape(c: &mut Conversion) -> Result<(), String> {
    let (dtype, value) = match c.attribute("value") {
        Some(Attribute::Tensor(one)) => (one.dtype, one.values()?.pop().ok_or("it has no value")?),
        _ => (DType::F32, 0.0),
    };
    let shape = sizes(c, 0)?;
    c.finish_as_constant(Constant::filled(dtype, shape, value)?)
}

fn shape(c: &mut Conversion) -> Result<(), String> {
    let shape = c.shape(0)?;
    let rank = shape.len() as i64;
    let place = |at: i64| (if at < 0 { at + rank } else { at }).clamp(0, rank) as usize;
    let start = place(c.integer("start")?.unwrap_or(0));
    let end = place(c.integer("end")?.unwrap_or(rank));
    let values = Vec::from_iter(shape[start..end.max(start)].iter().map(|size| *size as f64));
    c.finish_as_constant(Constant::of_values(DType::I64, vec![values.len()], &values))
}

pub fn identity(c: &mut Conversion) -> Result<(), String> {
    c.net.rename(c.input(0), c.out())
}

fn reshape(c: &mut Conversion) -> Result<(), String> {
    let mut shape = c.list("shape", 1)?.ok_or("it has no shape")?;
    c.net.follow_batch(c.input(0), &mut shape);
    let allowzero = c.switch("allowzero")?;
    c.finish("reshape", json!({"x": c.input(0), "shape": shape, "allowzero": allowzero}))
}

fn flatten(c: &mut Conversion) -> Result<(), String> {
    let shape = c.shape(0)?;
    let axis = c.integer("axis")?.unwrap_or(1);
    let (outer, inner) = shape.split_at(net::axis(axis, shape.len() + usize::from(axis >= 0))?);
    match [outer.iter().product::<usize>(), inner.iter().product()] {
        empty if empty.contains(&0) => c.finish_in_shape(c.input(0), &empty),
        [rows, _] => c.finish("reshape", json!({"x": c.input(0), "shape": [rows, -1]})),
    }
}

fn axes(axes: Vec<i64>, rank: usize) -> Result<Vec<usize>, String> {
    axes.into_iter().map(|axis| net::axis(axis, rank)).collect()
}

fn squeeze(c: &mut Conversion) -> Result<(), String> {
    let shape = c.shape(0)?;
    let named = c.list("axes", 1)?.map(|named| axes(named, shape.len())).transpose()?;
    let goes =
        |axis: &usize| named.as_ref().map_or(shape[*axis] == 1, |named| named.contains(axis));
    let kept = Vec::from_iter((0..shape.len()).filter(|axis| !goes(axis)).map(|axis| shape[axis]));
    c.finish_in_shape(c.input(0), &kept)
}

fn unsqueeze(c: &mut Conversion) -> Result<(), String> {
    let shape = c.shape(0)?;
    let added = c.list("axes", 1)?.ok_or("it has no axes")?;
    let rank = shape.len() + added.len();
    let added = axes(added, rank)?;
    let mut old = shape.into_iter();
    let size = |axis| if added.contains(&axis) { Some(1) } else { old.next() };
    let shape: Vec<usize> =
        (0..rank).map(size).collect::<Option<_>>().ok_or("an axis is named twice")?;
    c.finish_in_shape(c.input(0), &shape)
}

fn expand(c: &mut Conversion) -> Result<(), String> {
    let own = c.shape(0)?;
    let shape = broadcast_shapes(&own, &sizes(c, 1)?).ok_or("the shapes do not broadcast")?;
    let own = [vec![1; shape.len() - own.len()], own].concat();
    let x = c.reshape(c.input(0), &own)?;
    let repeats =
        Vec::from_iter(own.iter().zip(shape).map(|(own, size)| if *own == 1 { size } else { 1 }));
    c.finish("tile", json!({"x": x, "repeats": repeats}))
}

fn transpose(c: &mut Conversion) -> Result<(), String> {
    let axes = c.integers("perm")?.unwrap_or((0..c.desc(0)?.rank() as i64).rev().collect());
    c.finish("permute", json!({"x": c.input(0), "axes": axes}))
}

fn concat(c: &mut Conversion) -> Result<(), String> {
    let axis = c.integer("axis")?;
    c.finish("concat", json!({"inputs": c.node.inputs, "axis": axis}))
}

fn split(c: &mut Conversion) -> Result<(), String> {
    c.attribute("num_outputs");
    let axis = c.integer("axis")?;
    let sizes = c.list("split", 1)?;
    let parts = sizes.is_none().then_some(c.node.outputs.len());
    if sizes.as_ref().is_some_and(|sizes| sizes.len() != c.node.outputs.len()) {
        return Err("it needs one size for each output".into());
    }
    c.finish_all("split", json!({"x": c.input(0), "axis": axis, "sizes": sizes, "parts": parts}))
}

fn slice(c: &mut Conversion) -> Result<(), String> {
    let mut keys = json!({"x": c.input(0)});
    for (name, input) in ["starts", "ends", "axes", "steps"].into_iter().zip(1..) {
        let within = |position: i64| position.clamp(-FAR, FAR);
        keys[name] =
            json!(c.list(name, input)?.map(|list| Vec::from_iter(list.into_iter().map(within))));
    }
    c.finish("slice", keys)
}

fn rearrange_blocks(c: &mut Conversion) -> Result<(), String> {
    let [n, channels, h, w] = c.shape(0)?[..] else { return Err("it needs four axes".into()) };
    let block = c.integer("blocksize")?.filter(|size| (1..1 << 16).contains(size));
    let b = block.ok_or("it has no `blocksize`")? as usize;
    let fewer = channels / (b * b);
    let spread = [n, fewer, h.saturating_mul(b), w.saturating_mul(b)];
    let blocks = [n, channels, h / b, b, w / b, b];
    let stacked = [n, channels.saturating_mul(b * b), h / b, w / b];
    let (parts, axes, shape) = match (c.op_type(), c.text("mode")?.as_deref()) {
        ("DepthToSpace", Some("CRD")) => ([n, fewer, b, b, h, w], [0, 1, 4, 2, 5, 3], spread),
        ("DepthToSpace", _) => ([n, b, b, fewer, h, w], [0, 3, 4, 1, 5, 2], spread),
        (_, Some("CRD")) => (blocks, [0, 1, 3, 5, 2, 4], stacked),
        _ => (blocks, [0, 3, 5, 1, 2, 4], stacked),
    };
    let parts = c.reshape(c.input(0), &parts)?;
    let moved = c.step("permute", json!({"x": parts, "axes": axes}))?;
    c.finish_in_shape(&moved, &shape)
}

fn tile(c: &mut Conversion) -> Result<(), String> {
    let repeats = sizes(c, 1)?;
    c.finish("tile", json!({"x": c.input(0), "repeats": repeats}))
}

fn pad(c: &mut Conversion) -> Result<(), String> {
    let mode = c.text("mode")?.filter(|mode| mode != "constant");
    let value = c.operand("value", 2)?;
    let value = if mode.is_none() { value } else { Value::Null };
    let pads = c.list("pads", 1)?;
    let axes = c.list("axes", 3)?;
    c.finish(
        "pad",
        json!({"x": c.input(0), "pads": pads, "axes": axes, "mode": mode, "value": value}),
    )
}

fn resize(c: &mut Conversion) -> Result<(), String> {
    if let Some(mode) = c.text("mode")?.filter(|mode| mode != "nearest") {
        return Err(format!("only the mode nearest is supported, not {mode}"));
    }
    for of_other_modes in ["antialias", "cubic_coeff_a", "exclude_outside", "extrapolation_value"] {
        c.attribute(of_other_modes);
    }
    let is_old = c.opset < 11 || c.op_type() == "Upsample";
    let mut choice =
        |name, old: &str| Ok::<_, String>(c.text(name)?.or(is_old.then(|| old.into())));
    let mut keys = json!({
        "coordinate_transformation_mode": choice("coordinate_transformation_mode", "asymmetric")?,
        "nearest_mode": choice("nearest_mode", "floor")?,
    });
    keys["x"] = c.input(0).into();
    keys["keep_aspect_ratio_policy"] = json!(c.text("keep_aspect_ratio_policy")?);
    keys["axes"] = json!(c.integers("axes")?);
    keys["sizes"] = json!(c.list("sizes", 3)?.filter(|sizes| !sizes.is_empty()));
    let scales = match c.attribute("scales") {
        Some(Attribute::Reals(scales)) => scales.into_iter().map(f64::from).collect(),
        _ => c.values(if is_old { 1 } else { 2 })?.unwrap_or_default(),
    };
    keys["scales"] = json!(Some(&scales).filter(|scales| !scales.is_empty()));
    // Opset 10 does not say how to round. onnxruntime rounds up along the axes that shrink.
    if is_old && scales.iter().any(|scale| *scale < 1.0) {
        if scales.iter().any(|scale| *scale > 1.0) {
            keys["scales"] = scales.iter().map(|scale| scale.max(1.0)).collect();
            keys["x"] = c.step("upsample", keys.clone())?.into();
        }
        keys["scales"] = scales.iter().map(|scale| scale.min(1.0)).collect();
        keys["nearest_mode"] = "ceil".into();
    }
    c.finish("upsample", keys)
}
