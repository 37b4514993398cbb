//! cuDNN 9: convolutions, attention, norms, pooling and maps. It has two interfaces: one call for
//! each op, in [`fixed`], and engines that run a graph of ops, in [`graph`].

mod api;
mod clipped;
mod conv;
mod fixed;
mod graph;
mod releases;
mod session;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::driver::Context;
use crate::backends::discovery::library_info;
use crate::backends::gpu::Workspace;
use crate::backends::gpu::dnn::conv::bias_gradient;
use crate::backends::gpu::dnn::{batch_norm, or_else};
use crate::backends::{Error, Library, Prepared, Request, Result};
use crate::primitive::{Activation, MapFunction, Operand, Primitive};
use crate::record::LibraryInfo;
use api::Loaded;
use graph::Engines;
use session::Session;

const NAME: &str = "cudnn";
/// How many problems keep their engines, which may have taken seconds to compile.
const REMEMBERED: usize = 64;

pub fn info() -> LibraryInfo {
    library_info(NAME, Loaded::get().map(|loaded| (loaded.library.path(), loaded.version())))
}

pub struct Cudnn {
    context: Rc<Context>,
    workspace: Rc<Workspace>,
    session: OnceCell<Result<Rc<Session>>>,
    /// By the text of the primitive.
    engines: RefCell<HashMap<String, Result<Rc<Engines>>>>,
}

impl Cudnn {
    pub fn new(context: Rc<Context>, workspace: Rc<Workspace>) -> Self {
        Self { context, workspace, session: OnceCell::new(), engines: RefCell::default() }
    }

    fn session(&self) -> Result<&Rc<Session>> {
        let start = || session::start(self.context.clone(), self.workspace.clone()).map(Rc::new);
        self.session.get_or_init(start).as_ref().map_err(Error::clone)
    }

    fn engines(&self, primitive: &Primitive) -> Result<Rc<Engines>> {
        let session = self.session()?;
        let mut known = self.engines.borrow_mut();
        if known.len() > REMEMBERED {
            known.clear();
        }
        let find = || Engines::new(session, graph::describe(session.api, primitive)?).map(Rc::new);
        known.entry(format!("{primitive:?}")).or_insert_with(find).clone()
    }
}

impl Library for Cudnn {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> Option<String> {
        info().version
    }

    fn implements(&self, primitive: &Primitive) -> bool {
        use MapFunction::*;
        use Primitive::*;
        match primitive {
            Map(map) => match map.function {
                Add | Sub | Mul | Div | Min | Max | Sqrt | Not | Masked { .. } => true,
                function => matches!(function, Activation(_) | ActivationGradient { .. }),
            },
            Conv(_) | ConvBackwardBias(_) | Pool(_) | PoolBackward(_) | Lrn(_) => true,
            BatchNorm(_) | BatchNormBackward(_) | Softmax(_) | SoftmaxBackward(_) => true,
            Norm(_) | NormWithMoments(_) | NormBackward(_) | Dropout(_) => true,
            Attention(_) | ExtendedAttention(_) | AttentionBackward(_) => true,
            _ => false,
        }
    }

    fn is_slower_than_builtin(&self, primitive: &Primitive) -> bool {
        use Primitive::*;
        let is_large = |out: &Operand| out.desc.elements() >= 1 << 20;
        let is_huge = |out: &Operand| out.desc.elements() >= 1 << 24;
        match primitive {
            // `builtin` divides for each element where a broadcast leaves it no vectors.
            Map(map) => {
                let is_alike = |input: &Operand| input.desc.strides == map.out.desc.strides;
                let mut axes = map.out.desc.shape.iter().zip(&map.out.desc.strides);
                let has_vectors = axes.any(|(size, &stride)| stride == 1 && size.is_multiple_of(8));
                is_large(&map.out) && (has_vectors || map.inputs.iter().all(is_alike))
            }
            Softmax(_) | SoftmaxBackward(_) => true,
            Norm(norm) => is_huge(&norm.out),
            NormWithMoments(both) => is_huge(&both.0.out),
            // As in MLA, whose heads are too wide for its fast kernels.
            ExtendedAttention(attention) => {
                attention.extras.page_table.is_some()
                    && attention.q.desc.shape[3] > 256
                    && attention.k.desc.dtype.size() == 2
                    && self.context.capability() >= 80
            }
            Conv(conv) if conv.is_depthwise_layer() => {
                let is_fused = conv.bias.is_some() || conv.activation != Activation::IDENTITY;
                is_fused || conv.window.iter().all(|axis| axis.size <= 3)
            }
            _ => false,
        }
    }

    fn prepare(&self, request: &Request) -> Result<Prepared> {
        let session = self.session()?;
        if let Some(sizes) = releases::Sizes::of(request.primitive) {
            let version = api::Loaded::get()?.number();
            releases::attention_refusal(sizes, version, self.context.capability())
                .map_or(Ok(()), crate::backends::decline)?;
        }
        let call = || fixed::Call::new(session, request.workspace);
        if let Some((conv, clip)) = clipped::split(request.primitive) {
            let conv = self.prepare(&Request { primitive: &conv, ..*request })?;
            return Ok(clipped::join(conv, fixed::maps::prepare(call(), &clip)?));
        }
        let engines = || self.engines(request.primitive);
        let norm_calls = || fixed::batch_norm_calls(session.api);
        match request.primitive {
            Primitive::Conv(conv) => conv::prepare(session, conv, request, engines),
            Primitive::ConvBackwardBias(sum) => {
                bias_gradient(call(), session.api.cudnnConvolutionBackwardBias, sum)
            }
            Primitive::Pool(pool) => fixed::pool::forward(call(), pool),
            Primitive::PoolBackward(pool) => fixed::pool::backward(call(), pool),
            Primitive::BatchNorm(norm) => batch_norm::forward(call(), norm_calls(), norm),
            Primitive::BatchNormBackward(norm) => batch_norm::backward(call(), norm_calls(), norm),
            Primitive::Lrn(lrn) => fixed::lrn::forward(call(), lrn),
            Primitive::Softmax(softmax) => fixed::softmax::forward(call(), softmax),
            Primitive::SoftmaxBackward(softmax) => fixed::softmax::backward(call(), softmax),
            Primitive::Dropout(dropout) => fixed::dropout::forward(call(), dropout),
            Primitive::Map(map) => {
                or_else(fixed::maps::prepare(call(), map), || engines()?.prepare(request))
            }
            _ => engines()?.prepare(request),
        }
    }

    fn algorithms(&self, request: &Request) -> Result<Vec<String>> {
        if let Some((conv, _)) = clipped::split(request.primitive) {
            return self.algorithms(&Request { primitive: &conv, ..*request });
        }
        let named = match request.primitive {
            Primitive::Conv(conv) => fixed::conv::names(conv.pass),
            Primitive::Attention(_)
            | Primitive::ExtendedAttention(_)
            | Primitive::AttentionBackward(_)
            | Primitive::Norm(_)
            | Primitive::NormWithMoments(_)
            | Primitive::NormBackward(_) => &[],
            _ => return Ok(Vec::new()),
        };
        let first = match self.prepare(&Request { algo: None, ..*request }) {
            Err(Error::Unsupported(_)) if !named.is_empty() => None,
            prepared => prepared?.algo,
        };
        let engines = self.engines(request.primitive).map(|engines| engines.names());
        let mut names: Vec<String> = named.iter().map(|&name| name.into()).collect();
        names.extend(engines.unwrap_or_default());
        names.retain(|name| Some(name) != first.as_ref());
        Ok(first.into_iter().chain(names).collect())
    }
}
