//! What cuBLASLt can do to a product's sums before it stores them.

use cudarc::cublaslt::sys::cublasLtEpilogue_t::{self, *};

use crate::backends::gpu::column_major::{Matrix, Product, View};
use crate::primitive::{ActivationKind, Extra, FusedGemm, Operand};
use crate::tensor::DType;

#[derive(Clone, Copy)]
pub struct Epilogue {
    pub kind: cublasLtEpilogue_t,
    /// The bias that it reads, or the bias gradient that it writes.
    pub vector: Option<Vector>,
    /// GELU's input, which the forward pass writes and the backward pass reads.
    pub aux: Option<Matrix>,
    /// Buffers of one f32 each.
    pub scale_out: Option<usize>,
    pub amax: Option<usize>,
}

#[derive(Clone, Copy)]
pub struct Vector {
    pub buffer: usize,
    pub dtype: DType,
    pub batch_stride: usize,
}

impl Epilogue {
    pub fn new(fused: &FusedGemm, product: &Product) -> Result<Self, String> {
        let (amax, before) = (fused.extra(Extra::Amax), fused.extra(Extra::PreActivation));
        let scalars = [fused.scale_out.as_ref(), amax];
        let suits = |scalar: &Operand| scalar.desc.dtype == DType::F32 && product.d.dtype.is_f8();
        if !scalars.into_iter().flatten().all(suits) {
            return Err("it has scale_out and amax only for an f8 output".into());
        }
        let gradient = bias_gradient(fused, product)?;
        let backward = fused.gradient_at.as_ref();
        let kind = match (fused.gemm.activation.kind, before, backward, gradient, product.bias) {
            (activation, None, None, None, bias) => forward(activation, bias.is_some())?,
            (ActivationKind::GeluTanh, Some(_), None, None, None) => CUBLASLT_EPILOGUE_GELU_AUX,
            (ActivationKind::GeluTanh, Some(_), None, None, _) => CUBLASLT_EPILOGUE_GELU_AUX_BIAS,
            (_, _, Some(_), ..) if product.c.is_some() => return Err(NO_SUCH_EPILOGUE.into()),
            (ActivationKind::GeluTanh, None, Some(_), None, None) => CUBLASLT_EPILOGUE_DGELU,
            (
                ActivationKind::GeluTanh,
                None,
                Some(_),
                Some((kind @ CUBLASLT_EPILOGUE_DGELU_BGRAD, _)),
                None,
            )
            | (
                ActivationKind::Identity,
                None,
                None,
                Some((kind @ (CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB), _)),
                None,
            ) => kind,
            _ => return Err(NO_SUCH_EPILOGUE.into()),
        };
        let [scale_out, amax] = scalars.map(|scalar| scalar.map(|scalar| scalar.buffer));
        Ok(Self {
            kind,
            vector: product.bias.map(bias).transpose()?.or(gradient.map(|(_, vector)| vector)),
            aux: before.or(backward).map(|operand| aux(operand, product)).transpose()?,
            scale_out,
            amax,
        })
    }
}

const NO_SUCH_EPILOGUE: &str = "it fuses only gelu_tanh with pre_activation, gelu_tanh's gradient \
    with the bias gradient along the contiguous axis, or one of bias_gradient_a and _b alone";

fn forward(activation: ActivationKind, has_bias: bool) -> Result<cublasLtEpilogue_t, String> {
    Ok(match (activation, has_bias) {
        (ActivationKind::Identity, false) => CUBLASLT_EPILOGUE_DEFAULT,
        (ActivationKind::Identity, true) => CUBLASLT_EPILOGUE_BIAS,
        (ActivationKind::Relu, false) => CUBLASLT_EPILOGUE_RELU,
        (ActivationKind::Relu, true) => CUBLASLT_EPILOGUE_RELU_BIAS,
        (ActivationKind::GeluTanh, false) => CUBLASLT_EPILOGUE_GELU,
        (ActivationKind::GeluTanh, true) => CUBLASLT_EPILOGUE_GELU_BIAS,
        _ => return Err("it fuses only the activations relu and gelu_tanh".into()),
    })
}

fn bias(view: View) -> Result<Vector, String> {
    let View { buffer, dtype, batch_stride, .. } = view;
    if !view.is_one_a_row() {
        return Err("its bias must run along the output's contiguous axis".into());
    }
    if !(batch_stride * dtype.size()).is_multiple_of(16) {
        return Err("each batch's bias must start at a multiple of 16 bytes".into());
    }
    Ok(Vector { buffer, dtype, batch_stride })
}

/// The one sum that the product also gives, with the epilogue that makes it.
fn bias_gradient(
    fused: &FusedGemm,
    product: &Product,
) -> Result<Option<(cublasLtEpilogue_t, Vector)>, String> {
    let is_sum =
        |(extra, _): &&(Extra, Operand)| !matches!(extra, Extra::Amax | Extra::PreActivation);
    let mut sums = fused.extras.iter().filter(is_sum);
    let Some((extra, operand)) = sums.next() else { return Ok(None) };
    if fused.gemm.batch_shape().iter().any(|&size| size > 1) {
        return Err("it has no bias gradients for a batch".into());
    }
    let kind = match (extra, product.is_swapped) {
        _ if sums.next().is_some() => return Err(NO_SUCH_EPILOGUE.into()),
        (Extra::BiasGradient, true) | (Extra::RowBiasGradient, false) => {
            CUBLASLT_EPILOGUE_DGELU_BGRAD
        }
        (Extra::BiasGradientB, true) | (Extra::BiasGradientA, false) => CUBLASLT_EPILOGUE_BGRADA,
        (Extra::BiasGradientA, true) | (Extra::BiasGradientB, false) => CUBLASLT_EPILOGUE_BGRADB,
        _ => return Err(NO_SUCH_EPILOGUE.into()),
    };
    Ok(Some((kind, Vector { buffer: operand.buffer, dtype: operand.desc.dtype, batch_stride: 0 })))
}

fn aux(operand: &Operand, product: &Product) -> Result<Matrix, String> {
    let is_aligned = |m: &Matrix| m.leading.is_multiple_of(8) && m.batch_stride.is_multiple_of(8);
    product.like_output(operand).and_then(View::as_stored).filter(is_aligned).ok_or_else(|| {
        "the pre-activation needs the output's order, with strides that are multiples of 8".into()
    })
}
