//! oneDNN's problems on images: convolutions, pooling, batch norm and LRN.

use super::descriptor::Keyed;
use super::{Direction, Request};
use crate::import::call::{Call, Term, joined};
use crate::import::convolution::{Convolution, Pass};
use crate::import::window::{self, Axis, INPUT, OUTPUT};
use crate::primitive::ActivationKind;
use crate::tensor::DType;

pub fn convolution(request: &mut Request, transposed: bool) -> Result<Call, String> {
    let mut keys = Keyed::parse(request.sizes)?;
    let axes = keys.windows(transposed)?;
    let rank = 2 + axes.len();
    let groups = keys.take::<u32>("g")?;
    let layout = request.layout(&["stag", "dtag"], rank)?;
    let weights_are_free = request.options.text("wtag")?.is_none_or(|tag| tag == "any");
    if !weights_are_free {
        request.notes.push("the weights have the image's layout, not the one named".into());
    }
    if request.options.text("alg")?.is_some_and(|name| name.to_lowercase().contains("wino")) {
        request
            .notes
            .push("the library chooses the algorithm, which need not be Winograd's".into());
    }
    let (pass, bias) = match request.direction(Direction::Training { bias: true })? {
        Direction::Training { bias } => (Pass::Forward, bias),
        Direction::Inference => (Pass::Forward, false),
        Direction::Data => (Pass::Data, false),
        Direction::Weights { bias } => (Pass::Weights, bias),
        Direction::Both => return Err("a convolution has no direction BWD_DW".into()),
    };
    let types = request.types()?;
    let conv = Convolution {
        batch: request.batch(keys.take("mb")?)?,
        channels: [keys.required("ic")?, keys.required("oc")?],
        groups: groups.map_or(1, u64::from).max(1),
        axes,
        transposed,
        types,
        bias: request.bias_type(bias, types[0])?,
        compute: request.math_mode()?,
        layout,
        static_weights: weights_are_free,
    };
    keys.finish()?;
    let mut call = conv.call(pass)?;
    if pass != Pass::Forward {
        return Ok(call);
    }

    let post_ops = request.post_ops()?;
    if let Some(addend) = post_ops.addend {
        if transposed || addend.factor != 1.0 || addend.extent.mask(rank, 1) != (1 << rank) - 1 {
            return Err("only conv adds a tensor, and only a whole, unscaled one".into());
        }
        let tag = request.read_tag(addend.tag.as_deref(), rank)?;
        if !tag.is_free && tag.layout() != Some(layout) {
            request
                .notes
                .push("the added tensor has the output's layout, not the one named".into());
        }
        let shape = conv.y_shape(&mut call);
        call.input("residual", "residual", shape, addend.dtype.unwrap_or(types[2]));
        call.qualify("sum");
    }
    if let Some((kind, alpha)) = post_ops.activation {
        call.activation(kind, alpha);
    }
    Ok(call)
}

/// Starts a call whose first step reads the image `x`, and gives that image's shape.
fn on_image(
    request: &mut Request,
    keys: &mut Keyed,
    (op, out): (&'static str, &[&'static str]),
    image: &[u64],
) -> Result<(Call, Vec<Term>), String> {
    let batch = request.batch(keys.take("mb")?)?;
    let channels = keys.required("ic")?;
    let dtype = request.one_type()?;
    let mut call = Call::new(op, joined(&[&[channels], image].concat()), dtype);
    call.problem.layout = request.layout(&["tag", "stag", "dtag"], 2 + image.len())?;
    call.step(op, out);
    let leading = [call.field("batch", batch), call.field("c", channels)];
    let shape = call.image_shape(leading, INPUT, image);
    call.input("x", "x", shape.clone(), dtype);
    Ok((call, shape))
}

pub fn pool(request: &mut Request) -> Result<Call, String> {
    let mut keys = Keyed::parse(request.sizes)?;
    let axes = keys.windows(false)?;
    let each = |size: fn(&Axis) -> u64| Vec::from_iter(axes.iter().map(size));
    let algorithm = request.options.take("alg", |name| match name.to_lowercase().as_str() {
        "max" | "pooling_max" => Ok(("max", false)),
        "avg_np" | "pooling_avg_exclude_padding" => Ok(("average", false)),
        "avg_p" | "pooling_avg_include_padding" => Ok(("average", true)),
        _ => Err("unknown kind of pooling".into()),
    })?;
    let (kind, counts_padding) = algorithm.unwrap_or(("max", false));
    let add_keys = |call: &mut Call| {
        call.parameter("kind", kind);
        call.per_axis("window", axes.iter().map(|axis| axis.kernel));
        call.window_keys(&axes);
        if counts_padding {
            call.parameter("count_include_pad", true);
        }
    };
    let (mut call, x) = on_image(request, &mut keys, ("pool", &["y"]), &each(|axis| axis.input))?;
    call.form().name = format!("{kind} pool{}", if counts_padding { " with padding" } else { "" });
    call.problem.sizes += &format!(" {}", window::label(&axes));
    add_keys(&mut call);
    if !request.direction(Direction::Inference)?.is_forward() {
        let y = call.image_shape([x[0].clone(), x[1].clone()], OUTPUT, &each(|axis| axis.output));
        call.backward_step("pool_backward", &["dx"], "x", y);
        call.key("y", Term::Tensor("y"));
        add_keys(&mut call);
    }
    keys.finish().map(|()| call)
}

pub fn batch_norm(request: &mut Request) -> Result<Call, String> {
    let mut keys = Keyed::parse(request.sizes)?;
    let image = keys.image()?;
    let direction = request.direction(Direction::Training { bias: false })?;
    let flags = request.options.text("flags")?.unwrap_or_default();
    let known = if direction.is_forward() { "GCHR" } else { "CH" };
    if let Some(flag) = flags.chars().find(|flag| !known.contains(*flag)) {
        return Err(format!("the flag {flag} of this batch norm is not imported"));
    }
    let is_training = !flags.contains('G');
    let statistics = ["y", "batch_mean", "inverse_deviation"];
    let keeps_statistics = is_training && direction != Direction::Inference;
    let out = &statistics[..if keeps_statistics { 3 } else { 1 }];
    let (mut call, x) = on_image(request, &mut keys, ("batch_norm", out), &image)?;
    for (flag, port) in [('C', "scale"), ('H', "bias"), ('G', "mean"), ('G', "variance")] {
        if flags.contains(flag) {
            call.input(port, port, vec![Term::Field("c")], DType::F32);
        }
    }
    if !flags.is_empty() {
        call.qualify(flags);
    }
    let eps = keys.real("eps", 1.0 / 16.0)?;
    call.parameter("eps", eps);
    if is_training {
        call.parameter("training", true);
    }
    if flags.contains('R') {
        call.parameter("activation", ActivationKind::Relu);
    } else if let Some((kind, alpha)) = request.post_op_activation()? {
        call.activation(kind, alpha);
    }
    if !direction.is_forward() {
        let gradients = ["dx", "dscale", "dbias"];
        let of_parameters = direction == Direction::Both && !flags.is_empty();
        let out = &gradients[..if of_parameters { 3 } else { 1 }];
        call.backward_step("batch_norm_backward", out, "x", x);
        if flags.contains('C') {
            call.key("scale", Term::Tensor("scale"));
        }
        call.key("mean", Term::Tensor("batch_mean"));
        call.key("inverse_deviation", Term::Tensor("inverse_deviation"));
        call.parameter("eps", eps);
    }
    keys.finish().map(|()| call)
}

pub fn lrn(request: &mut Request) -> Result<Call, String> {
    request.forward_only()?;
    let mut keys = Keyed::parse(request.sizes)?;
    let image = keys.image()?;
    let (mut call, _) = on_image(request, &mut keys, ("lrn", &["y"]), &image)?;
    call.parameter("size", keys.take::<u32>("ls")?.unwrap_or(5));
    call.parameter("alpha", keys.real("alpha", 1.0 / 8192.0)?);
    call.parameter("beta", keys.real("beta", 0.75)?);
    call.parameter("bias", keys.real("k", 1.0)?);
    if request.options.text("alg")? == Some("lrn_within_channel") {
        call.parameter("region", "within_channel");
    }
    keys.finish().map(|()| call)
}
