//! Offers a convolution to the graph engines and to the named algorithms.

use std::rc::Rc;

use super::graph::Engines;
use super::session::Session;
use super::views::{self, decline};
use super::{fixed, or_else};
use crate::backends::{Prepared, Request, Result};
use crate::primitive::{Compute, Conv, ConvPass};
use crate::tensor::{DType, Layout};

/// The same convolution between [`views::image`]s, with the bias as one too, and their layout.
pub fn restated(conv: &Conv) -> Result<(Conv, Layout)> {
    let images = [&conv.x, &conv.w, &conv.y].into_iter().chain(&conv.residual);
    let layout = views::shared_layout(&Vec::from_iter(images))?;
    if conv.compute == Compute::F64 && conv.x.desc.dtype != DType::F64 {
        return decline("it sums in f64 only for tensors of f64");
    }
    let [x, w, y] = [&conv.x, &conv.w, &conv.y].map(|operand| views::image(operand, layout));
    let bias = conv.bias.as_ref().map(|bias| views::per_channel(bias, x.desc.rank(), layout));
    let restated = Conv {
        window: views::window(&conv.window, &x, &y)?,
        bias: bias.transpose()?,
        residual: conv.residual.as_ref().map(|residual| views::image(residual, layout)),
        x,
        w,
        y,
        ..*conv
    };
    Ok((restated, layout))
}

pub fn prepare(
    session: &Rc<Session>,
    conv: &Conv,
    request: &Request,
    engines: impl FnOnce() -> Result<Rc<Engines>>,
) -> Result<Prepared> {
    let named = |name| fixed::conv::prepare(session, conv, name, request.workspace);
    match request.algo {
        Some(name) if fixed::conv::names(conv.pass).contains(&name) => named(name),
        Some(_) => engines()?.prepare(request),
        None => {
            let [usual, general] = match conv.pass {
                ConvPass::Forward => ["implicit_precomp_gemm", "implicit_gemm"],
                _ => ["algo_1", "algo_0"],
            };
            let by_engine = engines().and_then(|engines| engines.prepare(request));
            or_else(by_engine, || or_else(named(usual), || named(general)))
        }
    }
}
