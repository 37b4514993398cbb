//! oneDNN's attributes: the post-ops, scales, zero points and math mode of a product or convolution.

use super::{Request, descriptor, memory};
use crate::import::fields::{number, size};
use crate::primitive::{ActivationKind, Compute};
use crate::tensor::DType;

/// A tensor that is added before the activation.
pub struct Addend {
    pub factor: f64,
    /// The destination's type when absent.
    pub dtype: Option<DType>,
    pub extent: Extent,
    /// The layout, if it has one of its own.
    pub tag: Option<String>,
}

/// The axes along which a tensor has more than one value.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// One bit an axis, the first the lowest.
    Mask(u64),
    Channels,
    /// The last two.
    Matrix,
    All,
}

/// The scales or the zero points of one tensor.
#[derive(Clone, Copy)]
pub struct Numbers {
    pub extent: Extent,
    pub dtype: Option<DType>,
    /// The rows and columns that share one.
    pub groups: Option<[u64; 2]>,
}

impl Numbers {
    pub fn of(extent: Extent) -> Self {
        Self { extent, dtype: None, groups: None }
    }
}

#[derive(Default)]
pub struct PostOps {
    pub addend: Option<Addend>,
    pub activation: Option<(ActivationKind, Option<f64>)>,
}

impl Extent {
    fn named(policy: &str) -> Result<Self, String> {
        match policy {
            "common" | "host_scalar" => Ok(Self::Mask(0)),
            "per_oc" => Ok(Self::Channels),
            "per_dim_0" => Ok(Self::Mask(1)),
            "per_dim_1" => Ok(Self::Channels),
            "per_dim_01" => Ok(Self::Mask(3)),
            "per_dim_2" => Ok(Self::Mask(4)),
            "per_dim_3" => Ok(Self::Mask(8)),
            "per_tensor" => Ok(Self::All),
            _ => size(policy).map(Self::Mask).map_err(|_| "this policy is not imported".into()),
        }
    }

    /// `channels` is the axis of the output's channels.
    pub fn mask(self, rank: usize, channels: usize) -> u64 {
        let all = (1 << rank) - 1;
        match self {
            Self::Mask(mask) => mask & all,
            Self::Channels => 1 << channels,
            Self::Matrix => all & !(all >> 2),
            Self::All => all,
        }
    }
}

/// An eltwise algorithm with its two parameters, as one of opseq's activations.
pub fn activation(
    name: &str,
    alpha: f64,
    beta: f64,
) -> Result<(ActivationKind, Option<f64>), String> {
    use ActivationKind::*;
    Ok(match (name.trim_start_matches("eltwise_"), alpha) {
        ("relu", 0.0) => (Relu, None),
        ("relu", _) => (LeakyRelu, Some(alpha)),
        ("clip" | "clip_v2", 0.0) => (ClippedRelu, Some(beta)),
        ("elu", _) => (Elu, Some(alpha)),
        ("gelu_erf", _) => (Gelu, None),
        ("gelu_tanh", _) => (GeluTanh, None),
        ("swish", 1.0) => (Silu, None),
        ("logistic", _) => (Sigmoid, None),
        ("tanh", _) => (Tanh, None),
        ("soft_relu", 1.0) => (Softplus, None),
        ("abs", _) => (Abs, None),
        _ => return Err("opseq has no such activation".into()),
    })
}

fn post_ops(chain: &str) -> Result<PostOps, String> {
    const FUSED: &str = "only one added tensor, then one activation, can be fused";
    let mut fused = PostOps::default();
    for post_op in chain.split('+') {
        let parts: Vec<&str> = post_op.split(':').collect();
        let real =
            |index: usize, default| parts.get(index).map_or(Ok(default), |text| number(text));
        let is_first = fused.addend.is_none() && fused.activation.is_none();
        match parts[..] {
            ["sum"] | ["sum", _] if is_first => {
                let factor = real(1, 1.0)?;
                fused.addend = Some(Addend { factor, dtype: None, extent: Extent::All, tag: None });
            }
            ["add" | "binary_add", dtype, ..] if is_first && parts.len() <= 4 => {
                let tag = parts.get(3).map(|tag| tag.to_string());
                let extent = Extent::named(parts.get(2).unwrap_or(&"common"))?;
                fused.addend =
                    Some(Addend { factor: 1.0, dtype: Some(memory::dtype(dtype)?), extent, tag });
            }
            [name, ..] if fused.activation.is_none() && parts.len() <= 3 => {
                let parameters = real(1, 0.0).and_then(|alpha| Ok((alpha, real(2, 0.0)?)));
                let (alpha, beta) = parameters.map_err(|_| FUSED)?;
                fused.activation = Some(activation(name, alpha, beta)?);
            }
            _ => return Err(FUSED.into()),
        }
    }
    Ok(fused)
}

/// The scales or zero points of the source, the weights and the destination.
fn per_argument(list: &str) -> Result<[Option<Numbers>; 3], String> {
    let mut all = [None; 3];
    for entry in list.split('+') {
        let mut parts = entry.split(':');
        let argument = match parts.next() {
            Some("src" | "src0") => 0,
            Some("wei") => 1,
            Some("dst") => 2,
            _ => return Err("expected src, wei or dst".into()),
        };
        let mut numbers = Numbers::of(match parts.next().unwrap_or("common") {
            "per_ocic" => Extent::Matrix,
            policy => Extent::named(policy)?,
        });
        for part in parts {
            if let Ok(&[rows, columns]) = descriptor::shape(part).as_deref() {
                numbers.groups = Some([rows, columns]);
            } else if part.starts_with("dynamic") {
                return Err("gemm does not compute its own scales".into());
            } else if part.starts_with(char::is_alphabetic) && part != "host_scalar" {
                numbers.dtype = Some(memory::dtype(part)?);
            } else if part.contains('x') {
                return Err("groups have two sizes, as in 32x1".into());
            }
        }
        all[argument] = Some(numbers);
    }
    Ok(all)
}

impl Request<'_> {
    pub(super) fn post_ops(&mut self) -> Result<PostOps, String> {
        Ok(self.options.take("attr-post-ops", post_ops)?.unwrap_or_default())
    }

    /// The post-ops of an op that can fuse only an activation.
    pub(super) fn post_op_activation(
        &mut self,
    ) -> Result<Option<(ActivationKind, Option<f64>)>, String> {
        match self.post_ops()? {
            PostOps { addend: None, activation } => Ok(activation),
            _ => Err("this op cannot add a tensor".into()),
        }
    }

    /// Reads `attr-scales` or `attr-zero-points`.
    pub(super) fn per_argument(&mut self, name: &str) -> Result<[Option<Numbers>; 3], String> {
        Ok(self.options.take(name, per_argument)?.unwrap_or_default())
    }

    /// How far f32 inputs may be rounded, if at all.
    pub(super) fn math_mode(&mut self) -> Result<Option<Compute>, String> {
        let compute = self.options.take("attr-fpmath", |mode| match mode.split(':').next() {
            Some("strict") => Ok(None),
            Some("tf32") => Ok(Some(Compute::Tf32)),
            Some("f16") => Ok(Some(Compute::F32F16)),
            Some("bf16" | "any") => Ok(Some(Compute::F32Bf16)),
            _ => Err("unknown math mode".into()),
        })?;
        Ok(compute.flatten())
    }
}
