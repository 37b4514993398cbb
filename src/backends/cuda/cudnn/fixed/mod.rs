//! The part of cuDNN that has one call for each op.

pub mod conv;
pub mod dropout;
mod epilogue;
pub mod lrn;
pub mod maps;
pub mod pool;
pub mod softmax;

use cudarc::cudnn::sys::cudnnBatchNormMode_t::*;

use super::api::Api;
use crate::backends::gpu::dnn::{self, batch_norm};

pub type Call<'a> = dnn::Call<'a, Api>;

pub fn batch_norm_calls(api: &Api) -> batch_norm::Calls {
    batch_norm::Calls {
        spatial: CUDNN_BATCHNORM_SPATIAL as u32,
        per_activation: CUDNN_BATCHNORM_PER_ACTIVATION as u32,
        infer: api.cudnnBatchNormalizationForwardInference,
        train: api.cudnnBatchNormalizationForwardTraining,
        backward: api.cudnnBatchNormalizationBackward,
    }
}
