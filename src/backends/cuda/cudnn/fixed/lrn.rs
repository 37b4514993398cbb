//! Local response normalisation across channels (FFI).

use cudarc::cudnn::sys::cudnnLRNMode_t::CUDNN_LRN_CROSS_CHANNEL_DIM1;

use super::Call;
use crate::backends::gpu::dnn::views;
use crate::backends::gpu::dnn::{Object, one_and_zero};
use crate::backends::{Prepared, Result, decline};
use crate::primitive::{Lrn, LrnRegion};

pub fn forward(mut call: Call, lrn: &Lrn) -> Result<Prepared> {
    let Lrn { region, size, alpha, beta, bias, .. } = *lrn;
    if region != LrnRegion::AcrossChannels {
        return decline("it normalises only across channels");
    }
    if size > 16 || beta < 0.01 || bias < 1e-5 {
        return decline("it needs a size up to 16, a beta from 0.01 and a bias from 1e-5");
    }
    let layout = views::shared_layout(&[&lrn.x, &lrn.out])?;
    let x = call.tensor(&views::image(&lrn.x, layout))?;
    let y = call.tensor(&views::image(&lrn.out, layout))?;
    let (api, [one, zero]) = (call.api, one_and_zero(&lrn.x));
    // SAFETY: the three functions are those of a normalisation.
    let norm = unsafe {
        let create = |out| (api.cudnnCreateLRNDescriptor)(out);
        let norm = Object::new(api, create, api.cudnnDestroyLRNDescriptor)?;
        api.check((api.cudnnSetLRNDescriptor)(norm.raw(), size as u32, alpha, beta, bias))?;
        norm
    };
    // SAFETY: the closure owns the descriptors, and each buffer holds the tensor described.
    call.finish(move |at| unsafe {
        (api.cudnnLRNCrossChannelForward)(
            at.handle,
            norm.raw(),
            CUDNN_LRN_CROSS_CHANNEL_DIM1,
            one,
            x.raw(),
            at.of(&x),
            zero,
            y.raw(),
            at.of(&y),
        )
    })
}
