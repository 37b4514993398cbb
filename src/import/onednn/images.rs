//! oneDNN's problems on images: convolutions, pooling, batch norm and LRN.

use super::descriptor::Keyed;
use super::{Direction, Request};
use crate::import::call::{Call, Term, joined};
use crate::import::convolution::{Convolution, Pass};
use crate::import::window::INPUT;

pub fn convolution(request: &mut Request, transposed: bool) -> Result<Call, String> {
    let mut keys = Keyed::parse(request.sizes)?;
    let axes = keys.windows(transposed)?;
    let (rank, groups) = (2 + axes.len(), keys.take::<u32>("g")?);
    let layout = request.layout(&["stag", "dtag"], rank)?;
    let weights_are_free = request.options.text("wtag")?.is_none_or(|tag| tag == "any");
    if !weights_are_free {
        request.notes.push("the weights have the image's layout, not the one named".into());
    }
    let mut conv = Convolution {
        batch: request.batch(keys.take("mb")?)?,
        channels: keys.required("ic")?,
        filters: keys.required("oc")?,
        groups: groups.map_or(1, u64::from).max(1),
        axes,
        types: request.types()?,
        layout,
        static_weights: weights_are_free,
    };
    keys.finish()?;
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
    let bias = request.bias_type(bias, conv.types[0])?.filter(|_| pass != Pass::Data);
    if transposed {
        (conv.channels, conv.filters) = (conv.filters, conv.channels);
        conv.types.reverse();
    }
    let mut call = conv.call(if transposed { pass.transposed() } else { pass })?;
    request.math_mode(&mut call)?;
    if bias.is_some() && (transposed || pass == Pass::Weights) {
        return Err("this convolution takes no bias".into());
    }
    if transposed || pass != Pass::Forward {
        return Ok(call);
    }

    if let Some(dtype) = bias {
        call.input("bias", "bias", vec![Term::Field("k")], dtype);
        call.qualify("bias");
    }
    let post_ops = request.post_ops()?;
    if let Some(addend) = post_ops.addend {
        if addend.factor != 1.0 || addend.extent.mask(rank, 1) != (1 << rank) - 1 {
            return Err("conv adds only a whole, unscaled tensor".into());
        }
        let shape = conv.y_shape(&mut call);
        call.input("residual", "residual", shape, addend.dtype.unwrap_or(conv.types[2]));
        call.qualify("sum");
    }
    if let Some((kind, alpha)) = post_ops.activation {
        call.activation(kind, alpha);
    }
    Ok(call)
}

/// Starts a call whose step reads the image `x`.
fn on_image(
    request: &mut Request,
    keys: &mut Keyed,
    op: &'static str,
    image: &[u64],
) -> Result<Call, String> {
    let (batch, channels) = (request.batch(keys.take("mb")?)?, keys.required("ic")?);
    let dtype = request.one_type()?;
    let mut call = Call::new(op, joined(&[&[channels], image].concat()), dtype);
    call.problem.layout = request.layout(&["tag", "stag", "dtag"], 2 + image.len())?;
    call.step(op, &["y"]);
    let leading = [call.field("batch", batch), call.field("c", channels)];
    let shape = call.image_shape(leading, INPUT, image);
    call.input("x", "x", shape, dtype);
    Ok(call)
}

pub fn pool(request: &mut Request) -> Result<Call, String> {
    let mut keys = Keyed::parse(request.sizes)?;
    let axes = keys.windows(false)?;
    let image: Vec<u64> = axes.iter().map(|axis| axis.input).collect();
    request.direction(Direction::Inference)?;
    let mut call = on_image(request, &mut keys, "pool", &image)?;
    request.options.text("alg")?;
    call.window_keys(&axes);
    keys.finish().map(|()| call)
}

pub fn batch_norm(request: &mut Request) -> Result<Call, String> {
    let mut keys = Keyed::parse(request.sizes)?;
    let image = keys.image()?;
    let call = on_image(request, &mut keys, "batch_norm", &image)?;
    keys.finish().map(|()| call)
}

pub fn lrn(request: &mut Request) -> Result<Call, String> {
    let mut keys = Keyed::parse(request.sizes)?;
    let image = keys.image()?;
    let call = on_image(request, &mut keys, "lrn", &image)?;
    keys.finish().map(|()| call)
}
