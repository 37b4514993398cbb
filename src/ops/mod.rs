//! The catalogue. An op is a folder here and one line in the list below.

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
pub use op::{Forward, Op, OpError, Table};
use per_axis::PerAxis;
pub use port::{Data, Input, Port, Role, Written};

/// The struct of an op's keys, its name, and the specs of small, awkward cases that the conformance test runs.
macro_rules! op {
    ($keys:ty, $name:literal, $samples:literal) => {
        Entry::of::<$keys>($name, include_str!($samples))
    };
}

pub static CATALOGUE: &[Entry] = &[
    op!(gemm::Gemm, "gemm", "gemm/samples.yaml"),
    op!(grouped_gemm::GroupedGemm, "grouped_gemm", "grouped_gemm/samples.yaml"),
    op!(moe::Moe, "moe", "moe/samples.yaml"),
    op!(fully_connected::FullyConnected, "fully_connected", "fully_connected/samples.yaml"),
    op!(matrix_transform::MatrixTransform, "matrix_transform", "matrix_transform/samples.yaml"),
    op!(conv::Conv, "conv", "conv/forward.yaml"),
    op!(conv::ConvTranspose, "conv_transpose", "conv/transpose.yaml"),
    op!(conv::ConvBackwardData, "conv_backward_data", "conv/backward_data.yaml"),
    op!(conv::ConvBackwardFilter, "conv_backward_filter", "conv/backward_filter.yaml"),
    op!(conv::ConvBackwardBias, "conv_backward_bias", "conv/backward_bias.yaml"),
    op!(pool::Pool, "pool", "pool/forward.yaml"),
    op!(pool::PoolBackward, "pool_backward", "pool/backward.yaml"),
    op!(roi_pool::RoiPool, "roi_pool", "roi_pool/samples.yaml"),
    op!(batch_norm::BatchNorm, "batch_norm", "batch_norm/forward.yaml"),
    op!(batch_norm::BatchNormBackward, "batch_norm_backward", "batch_norm/backward.yaml"),
    op!(lrn::Lrn, "lrn", "lrn/samples.yaml"),
    op!(scale::Scale, "scale", "scale/samples.yaml"),
    op!(arithmetic::Add, "add", "arithmetic/add.yaml"),
    op!(arithmetic::Sub, "sub", "arithmetic/sub.yaml"),
    op!(arithmetic::Mul, "mul", "arithmetic/mul.yaml"),
    op!(arithmetic::Div, "div", "arithmetic/div.yaml"),
    op!(arithmetic::Pow, "pow", "arithmetic/pow.yaml"),
    op!(arithmetic::Min, "min", "arithmetic/min.yaml"),
    op!(arithmetic::Max, "max", "arithmetic/max.yaml"),
    op!(activation::Activation, "activation", "activation/samples.yaml"),
    op!(
        activation_backward::ActivationBackward,
        "activation_backward",
        "activation_backward/samples.yaml"
    ),
    op!(softmax::Softmax, "softmax", "softmax/samples.yaml"),
    op!(softmax_backward::SoftmaxBackward, "softmax_backward", "softmax_backward/samples.yaml"),
    op!(norm::LayerNorm, "layer_norm", "norm/layer_norm.yaml"),
    op!(norm::RmsNorm, "rms_norm", "norm/rms_norm.yaml"),
    op!(norm::LayerNormBackward, "layer_norm_backward", "norm/backward/layer_norm.yaml"),
    op!(norm::RmsNormBackward, "rms_norm_backward", "norm/backward/rms_norm.yaml"),
    op!(attention::Attention, "attention", "attention/samples.yaml"),
    op!(attention::PagedAttention, "paged_attention", "attention/paged.yaml"),
    op!(attention::AttentionBackward, "attention_backward", "attention/backward/samples.yaml"),
    op!(rope::Rope, "rope", "rope/samples.yaml"),
    op!(maps::Exp, "exp", "maps/exp.yaml"),
    op!(maps::Log, "log", "maps/log.yaml"),
    op!(maps::Sqrt, "sqrt", "maps/sqrt.yaml"),
    op!(maps::Math, "math", "maps/math.yaml"),
    op!(maps::Not, "not", "maps/not.yaml"),
    op!(maps::Clip, "clip", "maps/clip.yaml"),
    op!(maps::Compare, "compare", "maps/compare.yaml"),
    op!(maps::Select, "select", "maps/select.yaml"),
    op!(maps::Cast, "cast", "maps/cast.yaml"),
    op!(quantize::Quantize, "quantize", "quantize/samples.yaml"),
    op!(dropout::Dropout, "dropout", "dropout/dropout.yaml"),
    op!(dropout::DropoutBackward, "dropout_backward", "dropout/dropout_backward.yaml"),
    op!(reduce::Reduce, "reduce", "reduce/reduce.yaml"),
    op!(reduce::Amax, "amax", "reduce/amax.yaml"),
    op!(reduce::Argmax, "argmax", "reduce/argmax.yaml"),
    op!(cumsum::Cumsum, "cumsum", "cumsum/samples.yaml"),
    op!(permute::Permute, "permute", "permute/samples.yaml"),
    op!(movement::Reshape, "reshape", "movement/reshape.yaml"),
    op!(movement::Concat, "concat", "movement/concat.yaml"),
    op!(movement::Split, "split", "movement/split.yaml"),
    op!(movement::Slice, "slice", "movement/slice.yaml"),
    op!(movement::Crop, "crop", "movement/crop.yaml"),
    op!(movement::Pad, "pad", "movement/pad.yaml"),
    op!(movement::Tile, "tile", "movement/tile.yaml"),
    op!(movement::Upsample, "upsample", "movement/upsample/samples.yaml"),
    op!(gather::Gather, "gather", "gather/gather.yaml"),
    op!(gather::TableLookup, "table_lookup", "gather/table_lookup.yaml"),
    op!(image::CropAndResize, "crop_and_resize", "image/crop_and_resize.yaml"),
    op!(image::ImageToTensor, "image_to_tensor", "image/image_to_tensor.yaml"),
    op!(image::TensorToImage, "tensor_to_image", "image/tensor_to_image.yaml"),
    op!(topk::Topk, "topk", "topk/samples.yaml"),
    op!(detection::PriorBox, "prior_box", "detection/prior_box/samples.yaml"),
    op!(detection::Nms, "nms", "detection/nms.yaml"),
    op!(detection::DetectionOutput, "detection_output", "detection/detection_output/samples.yaml"),
];
