//! A convolution with its bias and activation in one kernel, through a fusion plan (FFI).

use std::ptr::null_mut;

use super::activation::Function;
use super::api::*;
use super::session::{Call, in_turn};
use super::window::described;
use crate::backends::gpu::Handle;
use crate::backends::gpu::dnn::conv::check_epilogue_apart;
use crate::backends::gpu::dnn::{Object, Places, Tensor, Vendor, one_and_zero};
use crate::backends::gpu::ffi::{Factor, Status};
use crate::backends::{Error, Method, Prepared, Result, decline};
use crate::primitive::{ActivationKind, Conv, ConvPass};
use crate::tensor::Layout;

pub const NAME: &str = "fused";

/// Each `Handle` is an operator, which belongs to the plan.
struct Plan {
    api: &'static Api,
    plan: Object,
    arguments: Object,
    x: Tensor,
    y: Tensor,
    conv: (Handle, Tensor),
    bias: Option<(Handle, Tensor)>,
    activation: Option<(Handle, Function)>,
    factors: [Factor; 2],
    _window: Object,
}

/// Whether there is something to fuse, in a problem that a plan can state.
pub fn suits(conv: &Conv) -> bool {
    let is_plain = conv.pass == ConvPass::Forward && conv.window.len() == 2 && conv.groups == 1;
    let has_more = conv.bias.is_some() || conv.activation.kind != ActivationKind::Identity;
    is_plain && has_more && conv.residual.is_none()
}

pub fn prepare(mut call: Call, conv: &Conv, layout: Layout) -> Result<Prepared> {
    if !suits(conv) {
        return decline("it fuses a bias and an activation only into a plain 2-D convolution");
    }
    // Its kernels for NHWC store the sums in the output's type before they add the bias.
    if layout == Layout::Nhwc {
        check_epilogue_apart(conv)?;
    }
    let plan = Plan::new(&mut call, conv)?;
    // SAFETY: the plan and the descriptors that it was made of are alive.
    let status = unsafe { (call.api.miopenCompileFusionPlan)(call.session.raw(), plan.plan.raw()) };
    call.api.check(status).map_err(|error| match error {
        Error::Unsupported(_) => {
            Error::Unsupported("it has no fused kernel for this problem".into())
        }
        other => other,
    })?;
    // It does not say which kernel it took, and most of those for NCHW are Winograd's.
    if layout == Layout::Nchw {
        call.method = Method::Winograd { tile: 4 };
    }
    Ok(Prepared { algo: Some(NAME.into()), ..call.finish(move |at| plan.execute(at))? })
}

impl Plan {
    fn new(call: &mut Call, conv: &Conv) -> Result<Self> {
        let api = call.api;
        let window = described(call.api, conv)?;
        let x = call.tensor(&conv.x)?;
        let w = call.tensor(&conv.w)?;
        let y = call.tensor(&conv.y)?;
        let bias = conv.bias.as_ref().map(|bias| call.tensor(bias)).transpose()?;
        let function = Function::new(conv.activation)?;
        let function = (function.mode != miopenActivationPASTHRU).then_some(function);
        let operator = |create: &dyn Fn(*mut Handle) -> Status| {
            let mut operator = null_mut();
            api.check(create(&mut operator)).map(|()| operator)
        };
        // SAFETY: each object has its own functions, and the descriptors are kept with the plan.
        unsafe {
            let create = |out| (api.miopenCreateFusionPlan)(out, miopenVerticalFusion, x.raw());
            let plan = Object::new(api, create, api.miopenDestroyFusionPlan)?;
            let create = |out| (api.miopenCreateOperatorArgs)(out);
            let arguments = Object::new(api, create, api.miopenDestroyOperatorArgs)?;
            let raw = plan.raw();
            let convolve =
                operator(&|out| (api.miopenCreateOpConvForward)(raw, out, window.raw(), w.raw()))?;
            let add = |bias: Tensor| {
                operator(&|out| (api.miopenCreateOpBiasForward)(raw, out, bias.raw()))
                    .map(|operator| (operator, bias))
            };
            let bias = bias.map(add).transpose()?;
            let activate = |function: Function| {
                operator(&|out| (api.miopenCreateOpActivationForward)(raw, out, function.mode))
                    .map(|operator| (operator, function))
            };
            let activation = function.map(activate).transpose()?;
            let factors = one_and_zero(&conv.x);
            let conv = (convolve, w);
            Ok(Self {
                api,
                plan,
                arguments,
                x,
                y,
                conv,
                bias,
                activation,
                factors,
                _window: window,
            })
        }
    }

    fn execute(&self, at: &Places) -> Status {
        let Self { api, plan, x, y, conv: (convolve, w), .. } = self;
        let [one, zero] = self.factors;
        let arguments = self.arguments.raw();
        // SAFETY: the plan is compiled, the operators are its own, and each buffer holds its tensor.
        unsafe {
            let filter =
                (api.miopenSetOpArgsConvForward)(arguments, *convolve, one, zero, at.of(w));
            let bias = self.bias.iter().map(|(add, bias)| {
                (api.miopenSetOpArgsBiasForward)(arguments, *add, one, zero, at.of(bias))
            });
            let activation = self.activation.iter().map(|(activate, function)| {
                let [alpha, beta, gamma] = function.parameters;
                (api.miopenSetOpArgsActivForward)(
                    arguments, *activate, one, zero, alpha, beta, gamma,
                )
            });
            let run = api.miopenExecuteFusionPlan;
            match in_turn([filter].into_iter().chain(bias).chain(activation)) {
                0 => run(at.handle, plan.raw(), x.raw(), at.of(x), y.raw(), at.of(y), arguments),
                failure => failure,
            }
        }
    }
}
