//! Asks oneDNN for an implementation of each kind of problem.

use std::ffi::c_int;
use std::ptr::null_mut;

use super::api::{Api, Handle, INFERENCE, TRAINING, check};
use super::objects::{Chosen, Dims, Format, Owned, dims};
use super::quantised::Quantisation;
use crate::backends::Result;
use crate::primitive::{Compute, ConvPass, WindowAxis};

/// One of oneDNN's functions of an element, with its alpha and beta.
#[derive(Clone, Copy)]
pub struct Unary(pub c_int, pub f32, pub f32);

/// What follows a primitive's own work.
pub enum PostOp {
    Unary(Unary),
    Binary(c_int, Format),
}

pub struct Window {
    taps: Dims,
    strides: Dims,
    /// oneDNN counts the gaps between taps, where others count the distance.
    gaps: Dims,
    before: Dims,
    after: Dims,
}

impl Window {
    pub fn new(axes: &[WindowAxis]) -> Self {
        let each =
            |field: fn(&WindowAxis) -> usize| dims(&axes.iter().map(field).collect::<Vec<_>>());
        Self {
            taps: each(|axis| axis.size),
            strides: each(|axis| axis.stride),
            gaps: each(|axis| axis.dilation - 1),
            before: each(|axis| axis.padding[0]),
            after: each(|axis| axis.padding[1]),
        }
    }
}

/// Formats are listed with the inputs first. The numbers are oneDNN's algorithms and flags.
pub enum Problem<'a> {
    Reorder([&'a Format; 2]),
    Matmul([&'a Format; 3], Option<&'a Format>, &'a Quantisation),
    Unary(Unary, [&'a Format; 2]),
    Binary(c_int, [&'a Format; 3]),
    Softmax {
        log: bool,
        axis: usize,
        formats: [&'a Format; 2],
    },
    LayerNorm {
        eps: f64,
        flags: u32,
        formats: [&'a Format; 2],
    },
    BatchNorm {
        training: bool,
        eps: f64,
        flags: u32,
        formats: [&'a Format; 2],
    },
    Lrn {
        algorithm: c_int,
        size: usize,
        constants: [f64; 3],
        formats: [&'a Format; 2],
    },
    Pool(c_int, &'a Window, [&'a Format; 2]),
    /// x, w and y, whichever is computed, and a bias for the forward pass.
    Conv(ConvPass, &'a Window, [&'a Format; 3], Option<&'a Format>),
    Deconvolution(&'a Window, [&'a Format; 3], Option<&'a Format>),
}

impl Api {
    pub fn choose(
        &self,
        problem: Problem,
        compute: Compute,
        post_ops: &[PostOp],
    ) -> Result<Chosen> {
        const DIRECT: c_int = 1;
        const DIRECT_DECONVOLUTION: c_int = 10;
        const SOFTMAX: c_int = 0x30000;
        // A gradient is chosen with the forward pass as its hint.
        let hint = match problem {
            Problem::Conv(pass, window, formats, _) if pass != ConvPass::Forward => {
                let forward = Problem::Conv(ConvPass::Forward, window, formats, None);
                Some(self.choose(forward, compute, &[])?)
            }
            _ => None,
        };
        let hint = hint.as_ref().map_or(null_mut(), |hint| hint.0.handle);
        let attributes = self.attributes(compute, post_ops)?;
        if let Problem::Matmul(_, _, quantisation) = problem
            && quantisation.is_needed()
        {
            quantisation.set(self, attributes.handle, math_mode(compute))?;
        }
        let c = &self.calls;
        let engine = self.engine;
        let with = attributes.handle;
        let none = null_mut();
        let optional = |format: Option<&Format>| format.map_or(none, |format| format.0.handle);
        let arrays =
            |w: &Window| [&w.strides, &w.gaps, &w.before, &w.after].map(|dims| dims.as_ptr());

        // SAFETY: every format, array, hint and attribute is alive for the call, which copies them.
        let create = |out| unsafe {
            match problem {
                Problem::Reorder(formats) => {
                    let [from, to] = handles(formats);
                    (c.dnnl_reorder_primitive_desc_create)(out, from, engine, to, engine, with)
                }
                Problem::Matmul(formats, bias, _) => {
                    let [a, b, y] = handles(formats);
                    let create = c.dnnl_matmul_primitive_desc_create;
                    create(out, engine, a, b, optional(bias), y, with)
                }
                Problem::Unary(Unary(kind, alpha, beta), formats) => {
                    let [x, y] = handles(formats);
                    let create = c.dnnl_eltwise_forward_primitive_desc_create;
                    create(out, engine, INFERENCE, kind, x, y, alpha, beta, with)
                }
                Problem::Binary(kind, formats) => {
                    let [a, b, y] = handles(formats);
                    (c.dnnl_binary_primitive_desc_create)(out, engine, kind, a, b, y, with)
                }
                Problem::Softmax { log, axis, formats } => {
                    let [x, y] = handles(formats);
                    let kind = SOFTMAX + c_int::from(log);
                    let create = c.dnnl_softmax_forward_primitive_desc_create;
                    create(out, engine, INFERENCE, kind, x, y, axis as c_int, with)
                }
                Problem::LayerNorm { eps, flags, formats } => {
                    let [x, y] = handles(formats);
                    let create = c.dnnl_layer_normalization_forward_primitive_desc_create;
                    create(out, engine, INFERENCE, x, y, none, eps as f32, flags, with)
                }
                Problem::BatchNorm { training, eps, flags, formats } => {
                    let [x, y] = handles(formats);
                    let pass = if training { TRAINING } else { INFERENCE };
                    let create = c.dnnl_batch_normalization_forward_primitive_desc_create;
                    create(out, engine, pass, x, y, eps as f32, flags, with)
                }
                Problem::Lrn { algorithm, size, constants, formats } => {
                    let [x, y] = handles(formats);
                    let [alpha, beta, bias] = constants.map(|c| c as f32);
                    let size = size as i64;
                    let create = c.dnnl_lrn_forward_primitive_desc_create;
                    create(out, engine, INFERENCE, algorithm, x, y, size, alpha, beta, bias, with)
                }
                Problem::Pool(kind, window, formats) => {
                    let [x, y] = handles(formats);
                    let [by, gaps, before, after] = arrays(window);
                    let create = c.dnnl_pooling_forward_primitive_desc_create;
                    let taps = window.taps.as_ptr();
                    create(out, engine, INFERENCE, kind, x, y, by, taps, gaps, before, after, with)
                }
                Problem::Deconvolution(window, formats, bias) => {
                    let [x, w, y] = handles(formats);
                    let [by, gaps, before, after] = arrays(window);
                    let kind = DIRECT_DECONVOLUTION;
                    let bias = optional(bias);
                    let create = c.dnnl_deconvolution_forward_primitive_desc_create;
                    create(
                        out, engine, INFERENCE, kind, x, w, bias, y, by, gaps, before, after, with,
                    )
                }
                Problem::Conv(pass, window, formats, bias) => {
                    let [x, w, y] = handles(formats);
                    let [by, gaps, before, after] = arrays(window);
                    let forward = c.dnnl_convolution_forward_primitive_desc_create;
                    let of_data = c.dnnl_convolution_backward_data_primitive_desc_create;
                    let of_filter = c.dnnl_convolution_backward_weights_primitive_desc_create;
                    let bias = optional(bias);
                    match pass {
                        ConvPass::Forward => forward(
                            out, engine, INFERENCE, DIRECT, x, w, bias, y, by, gaps, before, after,
                            with,
                        ),
                        ConvPass::BackwardData => of_data(
                            out, engine, DIRECT, x, w, y, by, gaps, before, after, hint, with,
                        ),
                        ConvPass::BackwardFilter => of_filter(
                            out, engine, DIRECT, x, w, none, y, by, gaps, before, after, hint, with,
                        ),
                    }
                }
            }
        };
        Owned::new(c.dnnl_primitive_desc_destroy, create).map(Chosen)
    }

    fn attributes(&self, compute: Compute, post_ops: &[PostOp]) -> Result<Owned> {
        const CALLERS_SCRATCHPAD: c_int = 1;
        // Always set, since a variable of the environment could otherwise lower the precision.
        let precision = math_mode(compute);
        let c = &self.calls;
        // SAFETY: each call gets live objects of its kinds, and copies what it keeps.
        unsafe {
            let attributes = Owned::new(c.dnnl_primitive_attr_destroy, |out| {
                (c.dnnl_primitive_attr_create)(out)
            })?;
            let list = Owned::new(c.dnnl_post_ops_destroy, |out| (c.dnnl_post_ops_create)(out))?;
            for post_op in post_ops {
                check(match post_op {
                    PostOp::Unary(Unary(kind, alpha, beta)) => {
                        (c.dnnl_post_ops_append_eltwise)(list.handle, *kind, *alpha, *beta)
                    }
                    PostOp::Binary(kind, other) => {
                        (c.dnnl_post_ops_append_binary)(list.handle, *kind, other.0.handle)
                    }
                })?;
            }
            check((c.dnnl_primitive_attr_set_post_ops)(attributes.handle, list.handle))?;
            check((c.dnnl_primitive_attr_set_fpmath_mode)(attributes.handle, precision))?;
            check((c.dnnl_primitive_attr_set_scratchpad_mode)(
                attributes.handle,
                CALLERS_SCRATCHPAD,
            ))?;
            Ok(attributes)
        }
    }
}

fn math_mode(compute: Compute) -> c_int {
    match compute {
        Compute::F32Bf16 => 1,
        Compute::F32F16 => 2,
        Compute::Tf32 => 4,
        _ => 0,
    }
}

fn handles<const N: usize>(formats: [&Format; N]) -> [Handle; N] {
    formats.map(|format| format.0.handle)
}
