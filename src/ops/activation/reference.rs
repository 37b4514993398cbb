//! The activations in f64, for the op and for the epilogues of products.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use crate::ops::Expected;
use crate::primitive::{Activation, ActivationKind as Kind};
use crate::tensor::DType;

/// What a GPU's one-instruction tanh may lose. It is the usual choice for results of 16 bits or fewer.
pub const HARDWARE_TANH: f64 = 1.0 / 32768.0;

/// The activation of `x`, computed in `working` for an output of type `out`.
pub fn activated(x: Expected, function: Activation, working: DType, out: DType) -> Expected {
    let value = value(x.value, function);
    let alpha = function.alpha.abs();
    // The usual formulas add or subtract 1, so their error follows `size` even where the result is tiny.
    let (slope, size) = match function.kind {
        Kind::Relu | Kind::Abs | Kind::Identity => return Expected { value, noise: x.noise },
        Kind::LeakyRelu | Kind::ClippedRelu => (steepest_ramp(function), 0.0),
        Kind::Elu => (alpha.max(1.0), alpha / 4.0),
        Kind::Gelu | Kind::GeluTanh | Kind::Silu => (1.13, x.value.abs()),
        Kind::Sigmoid => (0.25, 0.25),
        Kind::Tanh | Kind::Softplus => (1.0, 0.25),
    };
    let mut noise = slope * x.noise + working.roundoff() * (4.0 * value.abs() + 8.0 * size);
    if out.size() <= 2 && !matches!(function.kind, Kind::Elu | Kind::Softplus) {
        noise += HARDWARE_TANH * size;
    }
    Expected { value, noise }
}

fn steepest_ramp(Activation { kind, alpha }: Activation) -> f64 {
    if kind == Kind::LeakyRelu { alpha.abs().max(1.0) } else { 1.0 }
}

fn value(x: f64, Activation { kind, alpha }: Activation) -> f64 {
    match kind {
        _ if x.is_nan() => x,
        Kind::Relu => x.max(0.0),
        Kind::LeakyRelu | Kind::Elu if x > 0.0 => x,
        Kind::LeakyRelu => alpha * x,
        Kind::ClippedRelu => x.max(0.0).min(alpha),
        Kind::Elu => alpha * x.exp_m1(),
        Kind::Gelu => x * libm::erfc(-x * FRAC_1_SQRT_2) / 2.0,
        Kind::GeluTanh => x * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x * x * x)).tanh()) / 2.0,
        Kind::Silu => x / (1.0 + (-x).exp()),
        Kind::Sigmoid => 1.0 / (1.0 + (-x).exp()),
        Kind::Tanh => x.tanh(),
        Kind::Softplus => x.max(0.0) + (-x.abs()).exp().ln_1p(),
        Kind::Abs => x.abs(),
        Kind::Identity => x,
    }
}
