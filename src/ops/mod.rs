//! The catalogue. An op is one file here and one line in the list below.

mod activation;
mod activation_backward;
mod arithmetic;
mod attention;
mod batch_norm;
mod block_scales;
mod calculator;
mod catalogue;
mod channel_sums;
mod checks;
mod conv;
mod copy;
mod cumsum;
mod defaults;
mod detection;
mod dropout;
mod elementwise;
mod expected;
#[cfg(test)]
mod fixtures;
mod fully_connected;
mod gather;
mod gemm;
mod grouped_gemm;
mod hard;
mod image;
mod lrn;
mod maps;
mod matrix_transform;
mod moe;
mod movement;
mod norm;
mod op;
mod per_axis;
mod permute;
mod pool;
mod port;
mod portable;
mod product;
mod quantize;
mod reduce;
mod remap;
mod roi_pool;
mod rope;
mod rows;
mod scale;
mod softmax;
mod softmax_backward;
mod summation;
mod tensor_cores;
#[cfg(test)]
mod tests;
mod topk;
mod window;

pub use calculator::{Calculator, HostOnly, Round};
pub use catalogue::{AnyOp, Entry, find, output_operands, rebuild};
pub use expected::{Expected, Settings, Sink, stream};
pub use hard::{HardSet, Pattern, for_unknown as hard_data_for_unknown};
pub use op::{Definition, Forward, Op, OpError, Table};
use per_axis::PerAxis;
pub use port::{Data, Input, Port, Role, Written};

pub static CATALOGUE: &[Entry] = &[
    Entry::of::<gemm::Gemm>(),
    Entry::of::<grouped_gemm::GroupedGemm>(),
    Entry::of::<moe::Moe>(),
    Entry::of::<fully_connected::FullyConnected>(),
    Entry::of::<matrix_transform::MatrixTransform>(),
    Entry::of::<conv::Conv>(),
    Entry::of::<conv::ConvTranspose>(),
    Entry::of::<conv::ConvBackwardData>(),
    Entry::of::<conv::ConvBackwardFilter>(),
    Entry::of::<conv::ConvBackwardBias>(),
    Entry::of::<pool::Pool>(),
    Entry::of::<pool::PoolBackward>(),
    Entry::of::<roi_pool::RoiPool>(),
    Entry::of::<batch_norm::BatchNorm>(),
    Entry::of::<batch_norm::BatchNormBackward>(),
    Entry::of::<lrn::Lrn>(),
    Entry::of::<scale::Scale>(),
    Entry::of::<arithmetic::Add>(),
    Entry::of::<arithmetic::Sub>(),
    Entry::of::<arithmetic::Mul>(),
    Entry::of::<arithmetic::Div>(),
    Entry::of::<arithmetic::Pow>(),
    Entry::of::<arithmetic::Min>(),
    Entry::of::<arithmetic::Max>(),
    Entry::of::<activation::Activation>(),
    Entry::of::<activation_backward::ActivationBackward>(),
    Entry::of::<softmax::Softmax>(),
    Entry::of::<softmax_backward::SoftmaxBackward>(),
    Entry::of::<norm::LayerNorm>(),
    Entry::of::<norm::RmsNorm>(),
    Entry::of::<norm::LayerNormBackward>(),
    Entry::of::<norm::RmsNormBackward>(),
    Entry::of::<attention::Attention>(),
    Entry::of::<attention::PagedAttention>(),
    Entry::of::<attention::AttentionBackward>(),
    Entry::of::<rope::Rope>(),
    Entry::of::<maps::Exp>(),
    Entry::of::<maps::Log>(),
    Entry::of::<maps::Sqrt>(),
    Entry::of::<maps::Math>(),
    Entry::of::<maps::Not>(),
    Entry::of::<maps::Clip>(),
    Entry::of::<maps::Compare>(),
    Entry::of::<maps::Select>(),
    Entry::of::<maps::Cast>(),
    Entry::of::<quantize::Quantize>(),
    Entry::of::<dropout::Dropout>(),
    Entry::of::<dropout::DropoutBackward>(),
    Entry::of::<reduce::Reduce>(),
    Entry::of::<reduce::Amax>(),
    Entry::of::<reduce::Argmax>(),
    Entry::of::<cumsum::Cumsum>(),
    Entry::of::<permute::Permute>(),
    Entry::of::<movement::Reshape>(),
    Entry::of::<movement::Concat>(),
    Entry::of::<movement::Split>(),
    Entry::of::<movement::Slice>(),
    Entry::of::<movement::Crop>(),
    Entry::of::<movement::Pad>(),
    Entry::of::<movement::Tile>(),
    Entry::of::<movement::Upsample>(),
    Entry::of::<gather::Gather>(),
    Entry::of::<gather::TableLookup>(),
    Entry::of::<image::CropAndResize>(),
    Entry::of::<image::ImageToTensor>(),
    Entry::of::<image::TensorToImage>(),
    Entry::of::<topk::Topk>(),
    Entry::of::<detection::PriorBox>(),
    Entry::of::<detection::Nms>(),
    Entry::of::<detection::DetectionOutput>(),
];
