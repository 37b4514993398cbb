//! Activation functions, alone or fused into a product.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ActivationKind {
    /// max(x, 0)
    Relu,
    /// x if x > 0, else alpha·x; alpha is 0.01 by default
    LeakyRelu,
    /// min(max(x, 0), alpha); alpha is 6 by default
    ClippedRelu,
    /// x if x > 0, else alpha·(exp(x) − 1); alpha is 1 by default
    Elu,
    /// x·(1 + erf(x / √2)) / 2
    Gelu,
    /// x·(1 + tanh(√(2/π)·(x + 0.044715·x³))) / 2
    GeluTanh,
    /// x / (1 + exp(−x))
    Silu,
    /// 1 / (1 + exp(−x))
    Sigmoid,
    /// tanh(x)
    Tanh,
    /// log(1 + exp(x))
    Softplus,
    /// |x|
    Abs,
    /// x
    #[default]
    Identity,
}

impl ActivationKind {
    /// Whether whole numbers give whole numbers.
    pub fn suits_integers(self) -> bool {
        matches!(self, Self::Relu | Self::Abs | Self::Identity)
    }
}

/// Every kind passes NaN on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Activation {
    pub kind: ActivationKind,
    pub alpha: f64,
}

impl Activation {
    pub const IDENTITY: Self = Self { kind: ActivationKind::Identity, alpha: 1.0 };

    pub fn new(kind: ActivationKind, alpha: Option<f64>) -> Self {
        let usual = match kind {
            ActivationKind::LeakyRelu => 0.01,
            ActivationKind::ClippedRelu => 6.0,
            _ => 1.0,
        };
        Self { kind, alpha: alpha.unwrap_or(usual) }
    }
}
