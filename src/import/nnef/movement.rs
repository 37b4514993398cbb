//! NNEF's constants, and its operations that move elements or change shapes.

use serde_json::json;

use super::conversion::Conversion;
use super::syntax::Argument;
use super::{Converter, item_type};
use crate::import::net::{Constant, FAR, reshaped};
use crate::spec::head;

pub fn converter(operation: &str) -> Option<Converter> {
    Some(match operation {
        "constant" => ("shape value", constant),
        "copy" => ("x", copy),
        "cast" => ("input", cast),
        "reshape" => ("input shape axis_start axis_count", reshape),
        "squeeze" | "unsqueeze" => ("input axes", squeeze),
        "transpose" => ("input axes", transpose),
        "concat" => ("values axis", concat),
        "split" => ("value axis ratios", split),
        "slice" => ("input axes begin end stride", slice),
        "tile" => ("input repeats", tile),
        "pad" => ("input padding border value", pad),
        "gather" => ("input indices axis", gather),
        _ => return None,
    })
}

fn constant(c: &mut Conversion) -> Result<(), String> {
    let dtype = item_type(c.assignment);
    let shape = c.arguments.sizes("shape")?;
    let elements = shape.iter().copied().fold(1, usize::saturating_mul);
    let constant = match c.arguments.numbers("value")?[..] {
        [same] => Constant::filled(dtype, shape, same)?,
        ref values if values.len() == elements => Constant::of_values(dtype, shape, values),
        _ => return Err("it needs one value, or one for each element".into()),
    };
    c.net.constant(&c.assignment.results.concat(), constant)
}

fn copy(c: &mut Conversion) -> Result<(), String> {
    let x = c.tensor("x")?;
    c.finish("reshape", json!({"x": x, "shape": vec![0; c.shape(&x)?.len()]}))
}

fn cast(c: &mut Conversion) -> Result<(), String> {
    let keys = json!({"x": c.tensor("input")?, "out_dtype": item_type(c.assignment)});
    c.finish("cast", keys)
}

fn reshape(c: &mut Conversion) -> Result<(), String> {
    let x = c.tensor("input")?;
    let old = c.shape(&x)?;
    let start = c.arguments.size("axis_start", 0)?;
    let end = match c.arguments.number("axis_count", -1.0)? {
        -1.0 => old.len(),
        _ => start + c.arguments.size("axis_count", 0)?,
    };
    let rest = old.get(end..).filter(|_| start <= end).ok_or("its axes are past the input's")?;
    let mut shape = [vec![0; start], c.arguments.integers("shape")?].concat();
    shape.extend(rest.iter().map(|size| *size as i64));
    c.net.follow_batch(&x, &mut shape);
    c.finish("reshape", json!({"x": x, "shape": shape}))
}

fn squeeze(c: &mut Conversion) -> Result<(), String> {
    let x = c.tensor("input")?;
    let mut shape = c.shape(&x)?;
    let mut axes = c.arguments.sizes("axes")?;
    axes.sort();
    for (done, axis) in axes.into_iter().enumerate() {
        match (c.operation(), axis.checked_sub(done)) {
            ("unsqueeze", _) if axis <= shape.len() => shape.insert(axis, 1),
            ("squeeze", Some(at)) if shape.get(at) == Some(&1) => drop(shape.remove(at)),
            _ => return Err(format!("axis {axis} does not fit the input")),
        }
    }
    c.finish("reshape", reshaped(&x, &shape))
}

/// The axes after those listed keep their places.
fn transpose(c: &mut Conversion) -> Result<(), String> {
    let x = c.tensor("input")?;
    let mut axes = c.arguments.sizes("axes")?;
    axes.extend(axes.len()..c.shape(&x)?.len());
    c.finish("permute", json!({"x": x, "axes": axes}))
}

fn concat(c: &mut Conversion) -> Result<(), String> {
    let name =
        |item: &Argument| if let Argument::Tensor(name) = item { Some(name.clone()) } else { None };
    let values = c.arguments.get("values").into_iter().flat_map(Argument::items);
    let inputs: Vec<String> =
        values.map(name).collect::<Option<_>>().ok_or("`values` takes tensors")?;
    c.finish("concat", json!({"inputs": inputs, "axis": c.arguments.size("axis", 0)?}))
}

fn split(c: &mut Conversion) -> Result<(), String> {
    let x = c.tensor("value")?;
    let axis = c.arguments.size("axis", 0)?;
    let ratios = c.arguments.sizes("ratios")?;
    let unit = c.shape(&x)?.get(axis).and_then(|size| size.checked_div(ratios.iter().sum()));
    let unit = unit.filter(|_| ratios.len() == c.assignment.results.len());
    let unit = unit.ok_or("its axis or its ratios do not fit")?;
    let sizes = Vec::from_iter(ratios.iter().map(|ratio| ratio * unit));
    c.finish("split", json!({"x": x, "axis": axis, "sizes": sizes}))
}

fn slice(c: &mut Conversion) -> Result<(), String> {
    let steps = c.arguments.integers("stride")?;
    let is_dense = steps.iter().all(|step| *step == 1);
    let starts = c.arguments.integers("begin")?.into_iter().map(|start| start.clamp(-FAR, FAR));
    let end = |end: i64| if end == 0 && is_dense { FAR } else { end.clamp(-FAR, FAR) };
    let keys = json!({
        "x": c.tensor("input")?,
        "axes": c.arguments.sizes("axes")?,
        "starts": Vec::from_iter(starts),
        "ends": Vec::from_iter(c.arguments.integers("end")?.into_iter().map(end)),
        "steps": (!is_dense).then_some(steps),
    });
    c.finish("slice", keys)
}

fn tile(c: &mut Conversion) -> Result<(), String> {
    let keys = json!({"x": c.tensor("input")?, "repeats": c.arguments.sizes("repeats")?});
    c.finish("tile", keys)
}

pub fn pad_mode(border: &str) -> Result<&'static str, String> {
    match border {
        "constant" => Ok("constant"),
        "replicate" => Ok("edge"),
        "reflect" => Ok("reflect"),
        _ => Err(format!("the border `{}` is not supported", head(border, 60))),
    }
}

fn pad(c: &mut Conversion) -> Result<(), String> {
    let pairs = c.arguments.integers("padding")?;
    let pads = Vec::from_iter(pairs.iter().step_by(2).chain(pairs.iter().skip(1).step_by(2)));
    let mode = pad_mode(c.arguments.text("border", "constant"))?;
    let value = c.arguments.numbers("value")?.pop().filter(|_| mode == "constant");
    let keys = json!({"x": c.tensor("input")?, "pads": pads, "mode": mode, "value": value});
    c.finish("pad", keys)
}

fn gather(c: &mut Conversion) -> Result<(), String> {
    let keys = json!({"x": c.tensor("input")?, "indices": c.tensor("indices")?, "axis": c.arguments.size("axis", 0)?});
    c.finish("gather", keys)
}
