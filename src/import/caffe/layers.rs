//! Caffe's layers as steps, with Caffe's defaults.

use serde_json::json;

use super::conversion::Conversion;
use super::{detection, shapes};
use crate::import::net::pair;

/// The key of a layer's parameters, and what reads them.
pub type Converter = (&'static str, fn(&mut Conversion) -> Result<(), String>);

/// Caffe's first format writes the types in capitals, as in `INNER_PRODUCT`.
pub fn converter(kind: &str) -> Option<Converter> {
    Some(match kind.replace('_', "").to_lowercase().as_str() {
        "convolution" | "convolutiondepthwise" => ("convolution_param", |c| convolution(c, "conv")),
        "deconvolution" => ("convolution_param", |c| convolution(c, "conv_transpose")),
        "pooling" => ("pooling_param", pooling),
        "innerproduct" => ("inner_product_param", inner_product),
        "batchnorm" => ("batch_norm_param", batch_norm),
        "scale" => ("scale_param", scale),
        "lrn" => ("lrn_param", lrn),
        "relu" => ("relu_param", relu),
        "relu6" => ("relu6_param", |c| c.activation("clipped_relu", None)),
        "elu" => ("elu_param", |c| {
            c.parameters.one("alpha").and_then(|alpha| c.activation("elu", alpha))
        }),
        "sigmoid" => ("sigmoid_param", |c| c.activation("sigmoid", None)),
        "tanh" => ("tanh_param", |c| c.activation("tanh", None)),
        "absval" => ("", |c| c.activation("abs", None)),
        "bnll" => ("", |c| c.activation("softplus", None)),
        "softmax" => ("softmax_param", |c| c.along_axis("softmax", json!({"x": c.x()}))),
        "concat" => ("concat_param", |c| c.along_axis("concat", json!({"inputs": c.bottoms}))),
        "eltwise" => ("eltwise_param", eltwise),
        "slice" => ("slice_param", shapes::slice),
        "crop" => ("crop_param", shapes::crop),
        "dropout" => ("dropout_param", shapes::pass_on),
        "split" => ("", shapes::pass_on),
        "flatten" => ("flatten_param", shapes::flatten),
        "reshape" => ("reshape_param", shapes::reshape),
        "permute" => ("permute_param", shapes::permute),
        "normalize" => ("norm_param", detection::normalize),
        "priorbox" => ("prior_box_param", detection::prior_box),
        "detectionoutput" => ("detection_output_param", detection::detection_output),
        _ => return None,
    })
}

fn convolution(c: &mut Conversion, op: &'static str) -> Result<(), String> {
    let shape = c.shape()?;
    let filters = c.parameters.required::<usize>("num_output")?;
    if c.axis("axis", 1)? != 1 {
        return Err("only channels in `axis` 1 are supported".into());
    }
    let groups = c.parameters.one::<usize>("group")?.unwrap_or(1).max(1);
    let leading =
        if op == "conv" { [filters, shape[1] / groups] } else { [shape[1], filters / groups] };
    let kernel = c.per_axis("kernel_size", shape.len() - 2, 0)?;
    let keys = json!({
        "x": c.x(),
        "w": c.weight("w", &[&leading, &kernel[..]].concat())?,
        "bias": c.bias(true, &[filters])?,
        "stride": c.window_key("stride", 1)?,
        "padding": c.window_key("pad", 0)?,
        "dilation": c.window_key("dilation", 1)?,
        "groups": (groups > 1).then_some(groups),
    });
    c.finish(op, keys)
}

/// Caffe rounds the output's size up, and an average counts the padding.
fn pooling(c: &mut Conversion) -> Result<(), String> {
    let kind = match c.parameters.choice("pool", &["MAX", "AVE", "STOCHASTIC"])? {
        None | Some("MAX") => "max",
        Some("AVE") => "average",
        Some(_) => return Err("only MAX and AVE pooling are supported".into()),
    };
    let rounds_down = c.parameters.choice("round_mode", &["CEIL", "FLOOR"])? == Some("FLOOR");
    let rounds_up = c.parameters.switch("ceil_mode", !rounds_down)?;
    let mut keys = json!({
        "x": c.x(),
        "kind": kind,
        "window": c.window_key("kernel_size", 0)?,
        "stride": c.window_key("stride", 1)?,
        "padding": c.window_key("pad", 0)?,
    });
    if c.parameters.switch("global_pooling", false)? {
        keys["global"] = true.into();
        return c.finish("pool", keys);
    }
    keys["ceil_mode"] = json!(rounds_up.then_some(true));
    keys["count_include_pad"] = json!((kind == "average").then_some(true));

    // Without padding, Caffe keeps a last window that starts past the image, and so holds nothing.
    let shape = c.shape()?;
    let along = |key: &str, axis: usize| {
        keys[key].get(axis - 2).unwrap_or(&keys[key]).as_u64().unwrap_or(1).max(1) as usize
    };
    let is_unpadded = keys["padding"].is_null() || keys["padding"] == json!([0, 0]);
    let ends_empty = |axis: usize| {
        let stride = along("stride", axis);
        let last = shape[axis].saturating_sub(along("window", axis)).div_ceil(stride);
        rounds_up && is_unpadded && last.saturating_mul(stride) >= shape[axis]
    };
    let added = Vec::from_iter((0..shape.len()).map(|axis| u8::from(axis > 1 && ends_empty(axis))));
    if !added.contains(&1) {
        return c.finish("pool", keys);
    }
    let pooled = c.step("pool", keys)?;
    let value = if kind == "max" { f32::MIN } else { 0.0 };
    let pads = [vec![0; shape.len()], added].concat();
    c.finish("pad", json!({"x": pooled, "pads": pads, "value": value}))
}

fn inner_product(c: &mut Conversion) -> Result<(), String> {
    let outputs = c.parameters.required::<usize>("num_output")?;
    let axis = c.axis("axis", 1)?;
    let features = c.shape()?.split_off(axis);
    let inputs = features.iter().product();
    let w = if c.parameters.switch("transpose", false)? {
        let shape = [&features[..], &[outputs]].concat();
        let stored = c.weight_stored_as("w", &shape, &[inputs, outputs])?;
        let axes = Vec::from_iter([features.len()].into_iter().chain(0..features.len()));
        // Seeded weights are as good in either order.
        match c.net.given(&stored).is_some() {
            true => c.step("permute", json!({"x": stored, "axes": axes}))?,
            false => c.weight("w/transposed", &[&[outputs], &features[..]].concat())?,
        }
    } else {
        c.weight_stored_as("w", &[&[outputs], &features[..]].concat(), &[outputs, inputs])?
    };
    let bias = c.bias(true, &[outputs])?;
    c.finish("fully_connected", json!({"x": c.x(), "w": w, "bias": bias, "axis": axis}))
}

fn batch_norm(c: &mut Conversion) -> Result<(), String> {
    let mut keys = json!({"x": c.x(), "eps": c.parameters.one::<f64>("eps")?.unwrap_or(1e-5)});
    if !c.parameters.switch("use_global_stats", true)? {
        keys["training"] = true.into();
        c.blobs = None;
        return c.finish("batch_norm", keys);
    }
    // The first two blobs are running sums, and the third is the sum of their terms' weights.
    let count = c.blobs.as_mut().filter(|blobs| blobs.len() == 3).and_then(Vec::pop);
    let count = count.map(|count| count.values()).transpose()?.and_then(|mut values| values.pop());
    for port in ["mean", "variance"] {
        let mut statistic = c.weight(port, &[c.shape()?[1]])?;
        if let Some(count) = count {
            let factor = Some(count.recip()).filter(|factor| factor.is_finite()).unwrap_or(0.0);
            statistic = c.step("mul", pair(statistic, factor))?;
        }
        keys[port] = statistic.into();
    }
    c.finish("batch_norm", keys)
}

/// The factor is learned or is a second bottom, and covers the axes from `axis` on.
fn scale(c: &mut Conversion) -> Result<(), String> {
    let shape = c.shape()?;
    let start = c.axis("axis", 1)?;
    let end = c.end_of_axes(start, 1)?;
    let scale = match c.bottoms.get(1) {
        Some(second) => second.clone(),
        None => c.weight("scale", &shape[start..end])?,
    };
    let covered = c.net.desc(&scale)?.shape.clone();
    if !shape[start..].starts_with(&covered) {
        return Err(format!(
            "its factor is {covered:?}, which {shape:?} is not from axis {start} on"
        ));
    }
    let bias = c.bias(false, &covered)?;
    if start == 1 && covered.len() == 1 {
        return c.finish("scale", json!({"x": c.x(), "scale": scale, "bias": bias}));
    }
    let spread = [covered.clone(), vec![1; shape.len() - start - covered.len()]].concat();
    let scale = c.step("reshape", json!({"x": scale, "shape": spread}))?;
    let Some(bias) = bias else { return c.finish("mul", pair(c.x(), scale)) };
    let scaled = c.step("mul", pair(c.x(), scale))?;
    let bias = c.step("reshape", json!({"x": bias, "shape": spread}))?;
    c.finish("add", pair(scaled, bias))
}

fn lrn(c: &mut Conversion) -> Result<(), String> {
    let region = c.parameters.choice("norm_region", &["ACROSS_CHANNELS", "WITHIN_CHANNEL"])?;
    let is_within = region == Some("WITHIN_CHANNEL");
    let keys = json!({
        "x": c.x(),
        "size": c.parameters.one::<usize>("local_size")?.unwrap_or(5),
        "alpha": c.parameters.one::<f64>("alpha")?.unwrap_or(1.0),
        "beta": c.parameters.one::<f64>("beta")?,
        // Within a channel Caffe adds 1, whatever `k` says.
        "bias": c.parameters.one::<f64>("k")?.filter(|_| !is_within),
        "region": is_within.then_some("within_channel"),
    });
    c.finish("lrn", keys)
}

fn relu(c: &mut Conversion) -> Result<(), String> {
    let slope = c.parameters.one::<f64>("negative_slope")?.filter(|slope| *slope != 0.0);
    c.activation(if slope.is_some() { "leaky_relu" } else { "relu" }, slope)
}

fn eltwise(c: &mut Conversion) -> Result<(), String> {
    let op = match c.parameters.choice("operation", &["PROD", "SUM", "MAX"])? {
        Some("PROD") => "mul",
        Some("MAX") => "max",
        _ => "add",
    };
    let mut terms = c.bottoms.to_vec();
    for (term, factor) in terms.iter_mut().zip(c.parameters.all::<f64>("coeff")?) {
        if factor != 1.0 {
            *term = c.step("mul", pair(&term, factor))?;
        }
    }
    let [first, middle @ .., last] = &terms[..] else { return Err("it needs two bottoms".into()) };
    let mut result = first.clone();
    for next in middle {
        result = c.step(op, pair(result, next))?;
    }
    c.finish(op, pair(result, last))
}
