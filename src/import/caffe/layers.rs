//! Caffe's layers as steps, with Caffe's defaults.

use serde_json::{Value, json};

use super::text::Block;
use super::{Layer, detection};
use crate::import::net::Net;

pub struct Conversion<'a> {
    pub net: &'a mut Net,
    pub parameters: Block,
    name: &'a str,
    bottoms: &'a [String],
    tops: &'a [String],
}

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
        "slice" => ("slice_param", slice),
        "crop" => ("crop_param", crop),
        "dropout" => ("dropout_param", pass_on),
        "split" => ("", pass_on),
        "flatten" => ("flatten_param", flatten),
        "reshape" => ("reshape_param", reshape),
        "permute" => ("permute_param", permute),
        "normalize" => ("norm_param", detection::normalize),
        "priorbox" => ("prior_box_param", detection::prior_box),
        "detectionoutput" => ("detection_output_param", detection::detection_output),
        _ => return None,
    })
}

pub fn convert(
    layer: &Layer,
    (key, add): Converter,
    bottoms: &[String],
    tops: &[String],
    net: &mut Net,
) -> Result<(), String> {
    let mut rest = layer.rest.clone();
    net.kind.clone_from(&layer.kind);
    let mut conversion =
        Conversion { net, parameters: rest.block(key), name: &layer.name, bottoms, tops };
    add(&mut conversion)?;
    conversion.parameters.finish().and(rest.finish())
}

impl<'a> Conversion<'a> {
    /// An absent bottom has the empty name, which no tensor has.
    pub fn bottom(&self, index: usize) -> &'a str {
        self.bottoms.get(index).map_or("", String::as_str)
    }

    pub fn x(&self) -> &'a str {
        self.bottom(0)
    }

    /// The first bottom's shape, which has a batch and channels.
    pub fn shape(&self) -> Result<Vec<usize>, String> {
        let shape = &self.net.desc(self.x())?.shape;
        if shape.len() < 2 { Err("its bottom has no channels".into()) } else { Ok(shape.clone()) }
    }

    pub fn weight(&mut self, role: &str, shape: &[usize]) -> Result<String, String> {
        self.net.seeded(&format!("{}/{role}", self.name), shape)
    }

    fn bias(&mut self, usual: bool, length: usize) -> Result<Option<String>, String> {
        self.parameters
            .switch("bias_term", usual)?
            .then(|| self.weight("bias", &[length]))
            .transpose()
    }

    pub fn step(&mut self, op: &'static str, keys: Value) -> Result<String, String> {
        self.net.add_towards(self.name, op, keys)
    }

    pub fn finish(&mut self, op: &'static str, keys: Value) -> Result<(), String> {
        if self.tops.is_empty() {
            return Err("it has no top".into());
        }
        self.net.add(op, keys, &Vec::from_iter(self.tops.iter().map(String::as_str)))
    }

    fn activation(&mut self, kind: &str, alpha: Option<f64>) -> Result<(), String> {
        self.finish("activation", json!({"x": self.x(), "kind": kind, "alpha": alpha}))
    }

    fn along_axis(&mut self, op: &'static str, mut keys: Value) -> Result<(), String> {
        let old = self.parameters.one::<i64>("concat_dim")?;
        keys["axis"] = self.parameters.one("axis")?.or(old).unwrap_or(1).into();
        self.finish(op, keys)
    }

    /// One value for each of `axes`, from `kernel_size`, say, or from `kernel_h` and `kernel_w`.
    fn per_axis(&mut self, key: &str, axes: usize, default: usize) -> Result<Vec<usize>, String> {
        let stem = key.trim_end_matches("_size");
        let mut side = |letter| self.parameters.one(&format!("{stem}_{letter}"));
        match (side('h')?, side('w')?, &self.parameters.all(key)?[..]) {
            (None, None, []) => Ok(vec![default; axes]),
            (None, None, [all]) => Ok(vec![*all; axes]),
            (None, None, each) => Ok(each.to_vec()),
            (h, w, _) => Ok(vec![h.unwrap_or(default), w.unwrap_or(default)]),
        }
    }

    /// The same as a key: a scalar where the axes agree, and nothing where that is the default.
    fn window_key(&mut self, key: &str, default: usize) -> Result<Value, String> {
        Ok(match self.per_axis(key, 1, default)?[..] {
            [all] if all == default => Value::Null,
            [all] => all.into(),
            ref each => each.into(),
        })
    }
}

fn convolution(c: &mut Conversion, op: &'static str) -> Result<(), String> {
    let (shape, filters) = (c.shape()?, c.parameters.required::<usize>("num_output")?);
    let groups = c.parameters.one::<usize>("group")?.unwrap_or(1).max(1);
    let leading =
        if op == "conv" { [filters, shape[1] / groups] } else { [shape[1], filters / groups] };
    let kernel = c.per_axis("kernel_size", shape.len() - 2, 0)?;
    let keys = json!({
        "x": c.x(),
        "w": c.weight("w", &[&leading, &kernel[..]].concat())?,
        "bias": c.bias(true, filters)?,
        "stride": c.window_key("stride", 1)?,
        "padding": c.window_key("pad", 0)?,
        "dilation": c.window_key("dilation", 1)?,
        "groups": (groups > 1).then_some(groups),
    });
    c.finish(op, keys)
}

/// Caffe rounds the output's size up, and an average counts the padding.
fn pooling(c: &mut Conversion) -> Result<(), String> {
    let kind = match c.parameters.one::<String>("pool")?.as_deref() {
        None | Some("MAX") => "max",
        Some("AVE") => "average",
        Some(_) => return Err("only MAX and AVE pooling are supported".into()),
    };
    let rounds_down = c.parameters.one::<String>("round_mode")?.is_some_and(|mode| mode == "FLOOR");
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
    } else {
        keys["ceil_mode"] = json!(rounds_up.then_some(true));
        keys["count_include_pad"] = json!((kind == "average").then_some(true));
    }
    c.finish("pool", keys)
}

fn inner_product(c: &mut Conversion) -> Result<(), String> {
    let (shape, outputs) = (c.shape()?, c.parameters.required::<usize>("num_output")?);
    let axis = c.parameters.one::<usize>("axis")?.unwrap_or(1);
    let features = shape.get(axis..).ok_or("its axis is past the bottom's")?;
    let w = c.weight("w", &[&[outputs], features].concat())?;
    let bias = c.bias(true, outputs)?;
    c.finish("fully_connected", json!({"x": c.x(), "w": w, "bias": bias, "axis": axis}))
}

fn batch_norm(c: &mut Conversion) -> Result<(), String> {
    let mut keys = json!({"x": c.x(), "eps": c.parameters.one::<f64>("eps")?.unwrap_or(1e-5)});
    if c.parameters.switch("use_global_stats", true)? {
        for port in ["mean", "variance"] {
            keys[port] = c.weight(port, &[c.shape()?[1]])?.into();
        }
    } else {
        keys["training"] = true.into();
    }
    c.finish("batch_norm", keys)
}

fn scale(c: &mut Conversion) -> Result<(), String> {
    let channels = c.shape()?[1];
    if c.bottoms.len() > 1 || c.parameters.one::<i64>("axis")?.is_some_and(|axis| axis != 1) {
        return Err("only a learned scale for each channel is supported".into());
    }
    let (scale, bias) = (c.weight("scale", &[channels])?, c.bias(false, channels)?);
    c.finish("scale", json!({"x": c.x(), "scale": scale, "bias": bias}))
}

fn lrn(c: &mut Conversion) -> Result<(), String> {
    let is_within =
        c.parameters.one::<String>("norm_region")?.is_some_and(|region| region == "WITHIN_CHANNEL");
    let keys = json!({
        "x": c.x(),
        "size": c.parameters.one::<usize>("local_size")?.unwrap_or(5),
        "alpha": c.parameters.one::<f64>("alpha")?.unwrap_or(1.0),
        "beta": c.parameters.one::<f64>("beta")?,
        "bias": c.parameters.one::<f64>("k")?,
        "region": is_within.then_some("within_channel"),
    });
    c.finish("lrn", keys)
}

fn relu(c: &mut Conversion) -> Result<(), String> {
    let slope = c.parameters.one::<f64>("negative_slope")?.filter(|slope| *slope != 0.0);
    c.activation(if slope.is_some() { "leaky_relu" } else { "relu" }, slope)
}

fn eltwise(c: &mut Conversion) -> Result<(), String> {
    let op = match c.parameters.one::<String>("operation")?.as_deref() {
        None | Some("SUM") => "add",
        Some("PROD") => "mul",
        Some("MAX") => "max",
        Some(_) => return Err("the operation is SUM, PROD or MAX".into()),
    };
    let mut terms = c.bottoms.to_vec();
    for (term, factor) in terms.iter_mut().zip(c.parameters.all::<f64>("coeff")?) {
        if factor != 1.0 {
            *term = c.step("mul", json!({"a": term, "b": factor}))?;
        }
    }
    let [first, middle @ .., last] = &terms[..] else { return Err("it needs two bottoms".into()) };
    let mut result = first.clone();
    for next in middle {
        result = c.step(op, json!({"a": result, "b": next}))?;
    }
    c.finish(op, json!({"a": result, "b": last}))
}

fn slice(c: &mut Conversion) -> Result<(), String> {
    let old = c.parameters.one::<usize>("slice_dim")?;
    let axis = c.parameters.one("axis")?.or(old).unwrap_or(1);
    let size = *c.shape()?.get(axis).ok_or("its axis is past the bottom's")?;
    let points = [vec![0], c.parameters.all("slice_point")?, vec![size]].concat();
    let sizes = Vec::from_iter(points.windows(2).map(|pair| pair[1].saturating_sub(pair[0])));
    match sizes.len() {
        1 => c.finish("split", json!({"x": c.x(), "axis": axis, "parts": c.tops.len()})),
        parts if parts == c.tops.len() => {
            c.finish("split", json!({"x": c.x(), "axis": axis, "sizes": sizes}))
        }
        _ => Err("it needs one slice_point fewer than it has tops".into()),
    }
}

fn crop(c: &mut Conversion) -> Result<(), String> {
    let (axis, offset) = (c.parameters.one::<i64>("axis")?, c.window_key("offset", 0)?);
    c.finish("crop", json!({"x": c.x(), "like": c.bottom(1), "axis": axis, "offset": offset}))
}

/// In a reshape, 0 keeps a size.
fn pass_on(c: &mut Conversion) -> Result<(), String> {
    let keys = json!({"x": c.x(), "shape": vec![0; c.shape()?.len()]});
    c.tops.iter().try_for_each(|top| c.net.add("reshape", keys.clone(), &[top]))
}

fn flatten(c: &mut Conversion) -> Result<(), String> {
    let axis = c.parameters.one::<u8>("axis")?.unwrap_or(1);
    c.finish("reshape", json!({"x": c.x(), "shape": ([vec![0; axis.into()], vec![-1]].concat())}))
}

fn reshape(c: &mut Conversion) -> Result<(), String> {
    let shape = c.parameters.block("shape").all::<i64>("dim")?;
    c.finish("reshape", json!({"x": c.x(), "shape": shape}))
}

/// The axes that `order` leaves out follow in their own order.
fn permute(c: &mut Conversion) -> Result<(), String> {
    let order = c.parameters.all::<usize>("order")?;
    let others = (0..c.shape()?.len()).filter(|axis| !order.contains(axis));
    c.finish(
        "permute",
        json!({"x": c.x(), "axes": Vec::from_iter(order.iter().copied().chain(others))}),
    )
}
