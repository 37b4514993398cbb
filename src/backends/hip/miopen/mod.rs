//! MIOpen: convolutions, pooling, batch norm, LRN, activations and softmax.

mod activation;
mod api;
mod conv;
mod epilogue;
mod fusion;
mod norms;
mod pool;
mod session;
mod softmax;
mod solutions;
mod window;

use std::cell::OnceCell;
use std::rc::Rc;

use super::runtime::Context;
use crate::backends::discovery::library_info;
use crate::backends::gpu::Workspace;
use crate::backends::gpu::dnn::views;
use crate::backends::{Error, Library, Prepared, Request, Result, decline};
use crate::primitive::{MapFunction, Operand, Primitive};
use crate::record::LibraryInfo;
use crate::tensor::{DType, Layout, TensorDesc};
use session::{Call, Loaded, Session};

const NAME: &str = "miopen";

pub fn info() -> LibraryInfo {
    let version = |loaded: &Loaded| loaded.version.map(|part| part.to_string()).join(".");
    library_info(NAME, Loaded::get().map(|loaded| (loaded.library.path(), version(loaded))))
}

pub struct Miopen {
    context: Rc<Context>,
    workspace: Rc<Workspace>,
    session: OnceCell<Result<Rc<Session>>>,
}

impl Miopen {
    pub fn new(context: Rc<Context>, workspace: Rc<Workspace>) -> Self {
        Self { context, workspace, session: OnceCell::new() }
    }

    fn session(&self) -> Result<&Rc<Session>> {
        let start = || session::start(self.context.clone(), self.workspace.clone()).map(Rc::new);
        self.session.get_or_init(start).as_ref().map_err(Error::clone)
    }
}

impl Library for Miopen {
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
            Map(map) => matches!(map.function, Activation(_) | ActivationGradient { .. }),
            Conv(_) | ConvBackwardBias(_) | Pool(_) | PoolBackward(_) | Lrn(_) => true,
            BatchNorm(_) | BatchNormBackward(_) | Softmax(_) | SoftmaxBackward(_) => true,
            _ => false,
        }
    }

    fn prepare(&self, request: &Request) -> Result<Prepared> {
        let session = self.session()?;
        let call = Call::new(session, request.workspace);
        match request.primitive {
            Primitive::Conv(conv) => conv::prepare(session, conv, request),
            Primitive::ConvBackwardBias(sum) => conv::bias_gradient(call, sum),
            Primitive::Pool(pool) => pool::forward(call, pool),
            Primitive::PoolBackward(pool) => pool::backward(call, pool),
            Primitive::BatchNorm(norm) => norms::batch_norm(call, norm),
            Primitive::BatchNormBackward(norm) => norms::batch_norm_backward(call, norm),
            Primitive::Lrn(lrn) => norms::lrn(call, lrn),
            Primitive::Softmax(softmax) => softmax::forward(call, softmax),
            Primitive::SoftmaxBackward(softmax) => softmax::backward(call, softmax),
            Primitive::Map(map) => activation::prepare(call, map),
            _ => decline("it has no call for this op"),
        }
    }

    fn algorithms(&self, request: &Request) -> Result<Vec<String>> {
        match request.primitive {
            Primitive::Conv(conv) => conv::algorithms(self.session()?, conv, request),
            _ => Ok(Vec::new()),
        }
    }
}

/// Only these two types are in all of its calls. Some take another for one of them, and do not fail.
fn check_f16_or_f32(operand: &Operand) -> Result<()> {
    match operand.desc.dtype {
        DType::F16 | DType::F32 => Ok(()),
        other => decline(format!("it takes f16 and f32 here, not {other}")),
    }
}

/// For kernels that compute in their tensors' type, which in f16 loses more than the checker allows.
fn check_f32(operand: &Operand) -> Result<()> {
    match operand.desc.dtype {
        DType::F32 => Ok(()),
        DType::F16 => decline("it would round each step of this op to f16"),
        other => decline(format!("it takes only f32 here, not {other}")),
    }
}

/// The same elements with the same channels in NCHW of rank 4, for calls that ignore the layout and
/// treat all places alike. Each place of an NHWC image becomes an image of its own.
fn channels_first(operand: &Operand, layout: Layout) -> Operand {
    let TensorDesc { dtype, shape, .. } = views::image(operand, layout).desc;
    let places = shape[2..].iter().product::<usize>();
    let width = shape[shape.len() - 1];
    let shape = match layout {
        Layout::Nhwc => [shape[0] * places, shape[1], 1, 1],
        _ => [shape[0], shape[1], places / width, width],
    };
    operand.viewed_as(TensorDesc::packed(dtype, &shape))
}
