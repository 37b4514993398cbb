//! The portable kernel for the depthwise convolutions of mobile networks.

use crate::kernel::{Kernel, Limits};
use crate::ops::portable::{ACTIVATIONS, Builder, NUMBERING, fits_vectors, source};
use crate::ops::window::kernel::{has_channels_last, padded};
use crate::primitive::Conv;
use crate::tensor::DType;

/// The outputs of one thread.
const RUN: usize = 4;

/// `None` for any other convolution.
pub fn kernel(conv: &Conv, limits: &Limits) -> Option<Kernel> {
    let Conv { x, w, y, bias, .. } = Some(conv).filter(|conv| conv.is_depthwise_layer())?;
    let [down, across] = *conv.window.last_chunk()?;
    let [images, channels, height, width] = *y.desc.shape.last_chunk()?;
    let is_last = has_channels_last(&y.desc);
    let in_vectors = is_last && [x, y].iter().all(|image| fits_vectors(&image.desc, 1, 4));
    let vector = if in_vectors { 4 } else { 1 };
    let runs = match is_last {
        true => [images, height.div_ceil(RUN), width, channels / vector],
        false => [images, channels, height.div_ceil(RUN), width],
    };
    let files = [ACTIVATIONS, NUMBERING, source!("depthwise.c")];
    let mut builder = Builder::new("convolve_depthwise", &files, DType::F32)
        .indices_for([&x.desc, &w.desc, &y.desc, &padded(&x.desc, &conv.window)])
        .activation(conv.activation.kind)
        .define("RUN", RUN)
        .define("VECTOR", vector)
        .flag("CHANNELS_LAST", is_last)
        .numbering(&runs)
        .fields([x.desc.shape[2], x.desc.shape[3], height, down.padding[0], across.padding[0]]);
    for (name, axis) in [("DOWN", down), ("ACROSS", across)] {
        builder = builder
            .define(&format!("TAPS_{name}"), axis.size)
            .define(&format!("STRIDE_{name}"), axis.stride)
            .define(&format!("DILATION_{name}"), axis.dilation);
    }
    let kernel = builder
        .tensor("X", x)
        .fields(x.desc.strides.clone())
        .tensor("W", w)
        .fields(w.desc.strides.clone())
        .optional("BIAS", bias.as_ref())
        .size(bias.as_ref().map_or(0, |bias| bias.desc.strides[0]))
        .tensor("OUT", y)
        .fields(y.desc.strides.clone())
        .number(conv.activation.alpha)
        .one_thread_each(runs.iter().product(), limits);
    Some(kernel)
}
