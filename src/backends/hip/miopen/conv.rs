//! Offers a convolution to a fusion plan and to the library's solutions (FFI).

use std::rc::Rc;

use super::session::{Call, Session, data_type};
use super::{channels_first, check_f16_or_f32, fusion, solutions};
use crate::backends::gpu::dnn::views;
use crate::backends::gpu::dnn::{self, or_else};
use crate::backends::{Error, Prepared, Request, Result, decline};
use crate::primitive::{Conv, ConvBackwardBias};
use crate::tensor::Layout;

pub fn prepare(session: &Rc<Session>, conv: &Conv, request: &Request) -> Result<Prepared> {
    let (conv, layout) = restated(conv)?;
    let call = || Call::new(session, request.workspace);
    let fused = || fusion::prepare(call(), &conv, layout);
    let by_solution = || {
        let mut outcome = decline("it has no solution for this problem");
        let mut passed_over = None;
        for solution in solutions::list(call(), &conv)? {
            let name = solution.name();
            if request.algo.is_none_or(|wanted| wanted == name) {
                let is_runnable =
                    if solution.calls_rocblas() { session.blas.clone() } else { Ok(()) };
                outcome = is_runnable.and_then(|()| solution.prepare(call(), &conv, layout));
                let Err(Error::Unsupported(reason)) = &outcome else { break };
                passed_over.get_or_insert(format!(
                    "a slower solution ran in place of MIOpen's first choice, {name}: {reason}"
                ));
            }
        }
        outcome.map(|prepared| Prepared { passed_over, ..prepared })
    };
    match request.algo {
        Some(fusion::NAME) => fused(),
        Some(_) => by_solution(),
        None => or_else(fused(), by_solution),
    }
}

pub fn algorithms(session: &Rc<Session>, conv: &Conv, request: &Request) -> Result<Vec<String>> {
    let first = match prepare(session, conv, &Request { algo: None, ..*request }) {
        Err(Error::Unsupported(_)) => None,
        prepared => prepared?.algo,
    };
    let (conv, _) = restated(conv)?;
    let solutions = solutions::list(Call::new(session, request.workspace), &conv)?;
    let fused = fusion::suits(&conv).then(|| fusion::NAME.to_owned());
    let names = solutions.iter().map(solutions::Solution::name).chain(fused);
    let others: Vec<String> = names.filter(|name| Some(name) != first.as_ref()).collect();
    Ok(first.into_iter().chain(others).collect())
}

fn restated(conv: &Conv) -> Result<(Conv, Layout)> {
    data_type(conv.x.desc.dtype)?;
    let (conv, layout) = dnn::conv::restated(conv)?;
    views::check_alike(&Vec::from_iter([&conv.x].into_iter().chain(&conv.bias)))?;
    if conv.window.iter().any(|axis| axis.padding[0] != axis.padding[1]) {
        return decline("it needs the same padding at both ends");
    }
    Ok((conv, layout))
}

pub fn bias_gradient(call: Call, sum: &ConvBackwardBias) -> Result<Prepared> {
    check_f16_or_f32(&sum.dy)?;
    let dy = channels_first(&sum.dy, views::shared_layout(&[&sum.dy])?);
    let run = call.api.miopenConvolutionBackwardBias;
    dnn::conv::bias_gradient(call, run, &ConvBackwardBias { dy, out: sum.out.clone() })
}
