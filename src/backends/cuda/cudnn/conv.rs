//! Offers a convolution to the graph engines and to the named algorithms.

use std::rc::Rc;

use super::fixed;
use super::graph::Engines;
use super::session::Session;
use crate::backends::gpu::dnn::or_else;
use crate::backends::{Prepared, Request, Result};
use crate::primitive::{Conv, ConvPass};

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
