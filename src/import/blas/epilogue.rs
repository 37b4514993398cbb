//! What hipBLASLt and cuBLASLt do to a product before they store it.

use crate::primitive::ActivationKind::{self, GeluTanh, Identity, Relu, Silu};

#[derive(Clone, Copy, Default)]
pub struct Epilogue {
    pub bias: bool,
    pub activation: ActivationKind,
    /// The upper bound of a clipped ReLU.
    pub ceiling: Option<f64>,
    /// Whether the value before the activation is stored too.
    pub aux: bool,
    /// Whether the product is multiplied by the activation's derivative, in place of the activation.
    pub derivative: bool,
    pub bias_gradient: Option<Summed>,
}

/// The matrix whose sums are a bias's gradient.
#[derive(Clone, Copy, PartialEq)]
pub enum Summed {
    A,
    B,
    D,
}

/// The names that follow `EPILOGUE_`.
pub const NAMES: [&str; 22] = [
    "DEFAULT",
    "BIAS",
    "RELU",
    "RELU_BIAS",
    "RELU_AUX",
    "RELU_AUX_BIAS",
    "GELU",
    "GELU_BIAS",
    "GELU_AUX",
    "GELU_AUX_BIAS",
    "DRELU",
    "DRELU_BGRAD",
    "DGELU",
    "DGELU_BGRAD",
    "BGRADA",
    "BGRADB",
    "SWISH_EXT",
    "SWISH_BIAS_EXT",
    "CLAMP_EXT",
    "CLAMP_BIAS_EXT",
    "CLAMP_AUX_EXT",
    "CLAMP_AUX_BIAS_EXT",
];

impl Epilogue {
    /// One of [`NAMES`].
    pub fn named(name: &str) -> Result<Self, String> {
        if !NAMES.contains(&name) {
            return Err("unknown epilogue".into());
        }
        let has = |part| name.split('_').any(|word| word == part);
        if has("CLAMP") {
            return Err("the bounds of its clamp are not recorded".into());
        }
        // Both libraries define GELU by its tanh approximation.
        let activations = [("RELU", Relu), ("GELU", GeluTanh), ("SWISH", Silu)];
        let activation = activations.into_iter().find(|(word, _)| name.contains(word));
        let sums = [("BGRADA", Summed::A), ("BGRADB", Summed::B), ("BGRAD", Summed::D)];
        let epilogue = Self {
            bias: has("BIAS"),
            activation: activation.map_or(Identity, |(_, kind)| kind),
            ceiling: None,
            aux: has("AUX"),
            derivative: has("DRELU") || has("DGELU"),
            bias_gradient: sums.into_iter().find(|(word, _)| has(word)).map(|(_, summed)| summed),
        };
        epilogue.check().map(|()| epilogue)
    }

    pub fn check(&self) -> Result<(), String> {
        if self.derivative || self.bias_gradient.is_some() {
            Err("gemm has no gradient epilogue".into())
        } else if self.aux {
            Err("gemm has no output before its activation".into())
        } else {
            Ok(())
        }
    }
}
