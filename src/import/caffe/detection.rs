//! The layers that SSD adds to Caffe.

use serde_json::{Value, json};

use super::conversion::Conversion;
use crate::import::net::pair;

/// They are numbered from 1.
const CODE_TYPES: [&str; 4] = ["0", "CORNER", "CENTER_SIZE", "CORNER_SIZE"];

/// y = scale · x / sqrt(Σ x² + eps), over the channels or the whole image.
pub fn normalize(c: &mut Conversion) -> Result<(), String> {
    let x = c.x();
    let shape = c.shape()?;
    let end = if c.parameters.switch("across_spatial", true)? { shape.len() } else { 2 };
    let length = if c.parameters.switch("channel_shared", true)? { 1 } else { shape[1] };
    let eps = c.parameters.one::<f64>("eps")?.unwrap_or(1e-10);
    let squares = c.step("mul", pair(x, x))?;
    let sum =
        c.step("reduce", json!({"x": squares, "kind": "sum", "axes": Vec::from_iter(1..end)}))?;
    let sum = c.step("add", pair(sum, eps))?;
    let norm = c.step("sqrt", json!({"x": sum}))?;
    let unit = c.step("div", pair(x, norm))?;
    let scale = c.weight("scale", &[length])?;
    c.finish("scale", json!({"x": unit, "scale": scale}))
}

fn reals(c: &mut Conversion, key: &str) -> Result<Value, String> {
    Ok(match c.parameters.all::<f64>(key)?[..] {
        [] => Value::Null,
        [only] => only.into(),
        ref several => several.into(),
    })
}

pub fn prior_box(c: &mut Conversion) -> Result<(), String> {
    let mut keys = json!({"x": c.x(), "image": c.bottom(1)});
    for key in ["min_size", "max_size", "aspect_ratio", "variance", "step", "offset"] {
        keys[key] = reals(c, key)?;
    }
    if let [Some(h), Some(w)] = [c.parameters.one::<f64>("step_h")?, c.parameters.one("step_w")?] {
        keys["step"] = json!([h, w]);
    }
    let side = c.parameters.one::<usize>("img_size")?;
    if let [Some(h), Some(w)] =
        [c.parameters.one("img_h")?.or(side), c.parameters.one("img_w")?.or(side)]
    {
        (keys["img_size"], keys["image"]) = (json!([h, w]), Value::Null);
    }
    keys["flip"] = c.parameters.switch("flip", true)?.into();
    keys["clip"] = c.parameters.switch("clip", false)?.into();
    c.finish("prior_box", keys)
}

pub fn detection_output(c: &mut Conversion) -> Result<(), String> {
    let mut nms = c.parameters.block("nms_param");
    let parameters = &mut c.parameters;
    let limit = |count: Option<i64>| count.filter(|count| *count >= 0);
    let mut keys = json!({
        "num_classes": parameters.required::<usize>("num_classes")?,
        "share_location": parameters.switch("share_location", true)?,
        "background_label_id": parameters.one::<i64>("background_label_id")?,
        "nms_threshold": nms.one::<f64>("nms_threshold")?,
        "eta": nms.one::<f64>("eta")?,
        "top_k": limit(nms.one("top_k")?),
        "keep_top_k": limit(parameters.one("keep_top_k")?),
        "confidence_threshold": parameters.one::<f64>("confidence_threshold")?,
        "code_type": parameters.choice("code_type", &CODE_TYPES)?.map(str::to_lowercase),
        "variance_encoded_in_target": parameters.switch("variance_encoded_in_target", false)?,
    });
    nms.finish()?;
    for (index, port) in ["loc", "conf", "priors"].into_iter().enumerate() {
        keys[port] = c.bottom(index).into();
    }
    c.finish("detection_output", keys)
}
