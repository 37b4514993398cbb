//! The bias, residual and activation that follow a solution, each by a call in place (FFI).

use super::activation::Function;
use super::api::*;
use super::session::{Call, in_turn};
use super::{channels_first, check_f16_or_f32};
use crate::backends::Result;
use crate::backends::gpu::dnn::conv::check_epilogue_apart;
use crate::backends::gpu::dnn::{Object, Places, Tensor, one_and_zero};
use crate::backends::gpu::ffi::{Factor, Status};
use crate::primitive::{ActivationKind, Conv, Operand};
use crate::tensor::{Layout, TensorDesc};

pub struct Epilogue {
    out: Tensor,
    addends: Vec<Tensor>,
    activation: Option<Object>,
    factors: [Factor; 2],
}

impl Epilogue {
    pub fn new(call: &mut Call, conv: &Conv, layout: Layout) -> Result<Self> {
        check_epilogue_apart(conv)?;
        let activation = (conv.activation.kind != ActivationKind::Identity).then(|| {
            check_f16_or_f32(conv.out())?;
            Function::new(conv.activation)?.described(call.api)
        });
        let activation = activation.transpose()?;
        let mut tensor = |operand| call.tensor(&as_rows(operand, layout));
        Ok(Self {
            out: tensor(conv.out())?,
            addends: conv.bias.iter().chain(&conv.residual).map(tensor).collect::<Result<_>>()?,
            activation,
            factors: one_and_zero(conv.out()),
        })
    }

    pub fn follow(&self, api: &Api, at: &Places) -> Status {
        let [one, zero] = self.factors;
        let y = self.out.raw();
        let address = at.of(&self.out);
        // SAFETY: the descriptors are alive, and each buffer holds the tensor described.
        let sums = self.addends.iter().map(|addend| unsafe {
            (api.miopenOpTensor)(
                at.handle,
                miopenTensorOpAdd,
                one,
                y,
                address,
                one,
                addend.raw(),
                at.of(addend),
                zero,
                y,
                address,
            )
        });
        let activate = api.miopenActivationForward;
        // SAFETY: likewise.
        let activated = self.activation.iter().map(|function| unsafe {
            activate(at.handle, function.raw(), one, y, address, zero, y, address)
        });
        in_turn(sums.chain(activated))
    }
}

/// NHWC becomes one matrix with a row for each place, since only in that form does the library add
/// a bias along the last axis with more than one element a block.
fn as_rows(operand: &Operand, layout: Layout) -> Operand {
    let image = channels_first(operand, layout);
    let TensorDesc { dtype, shape, .. } = &image.desc;
    match layout {
        Layout::Nhwc => image.viewed_as(TensorDesc::packed(*dtype, &[1, shape[0], shape[1]])),
        _ => image,
    }
}
