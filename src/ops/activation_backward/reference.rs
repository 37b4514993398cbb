//! The activations' gradients in f64, for the op and for the epilogues of products.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, TAU};

use crate::ops::Expected;
use crate::ops::activation::HARDWARE_TANH;
use crate::primitive::{Activation, ActivationKind as Kind};
use crate::tensor::DType;

#[derive(Clone, Copy)]
pub struct Gradient {
    pub activation: Activation,
    pub from_output: bool,
    pub working: DType,
    pub out: DType,
}

impl Gradient {
    /// `at` is the activation's input, or its output.
    pub fn of(self, dy: Expected, at: f64) -> Expected {
        let slope = if self.from_output { self.slope_at_output(at) } else { self.slope(at) };
        // As in the activations, the usual formulas subtract from 1, and may multiply that by x.
        let size = match self.activation.kind {
            Kind::Relu | Kind::LeakyRelu | Kind::ClippedRelu | Kind::Abs | Kind::Identity => 0.0,
            Kind::Elu => self.activation.alpha.abs() / 4.0,
            Kind::Sigmoid | Kind::Tanh | Kind::Softplus => 0.5,
            Kind::Gelu | Kind::GeluTanh | Kind::Silu => 1.0 + at.abs().min(20.0),
        };
        let mut slope_noise = self.working.roundoff() * (2.0 * slope.abs() + 8.0 * size);
        if self.out.size() <= 2 && !self.from_output {
            slope_noise += HARDWARE_TANH * size;
        }
        Expected {
            value: dy.value * slope,
            noise: dy.noise * slope.abs() + slope_noise * dy.value.abs(),
        }
    }

    fn slope_at_output(self, y: f64) -> f64 {
        match self.activation.kind {
            Kind::Elu if y > 0.0 => 1.0,
            Kind::Elu => y + self.activation.alpha,
            Kind::Sigmoid => y * (1.0 - y),
            Kind::Tanh => 1.0 - y * y,
            _ => self.slope(y),
        }
    }

    fn slope(self, x: f64) -> f64 {
        let Activation { kind, alpha } = self.activation;
        let sigmoid = |x: f64| 1.0 / (1.0 + (-x).exp());
        match kind {
            Kind::Identity => 1.0,
            Kind::Relu => f64::from(x > 0.0),
            Kind::Abs => f64::from(x > 0.0) - f64::from(x < 0.0),
            Kind::ClippedRelu => f64::from(x > 0.0 && x < alpha),
            Kind::LeakyRelu | Kind::Elu if x > 0.0 => 1.0,
            Kind::LeakyRelu => alpha,
            Kind::Elu => alpha * x.exp(),
            Kind::Gelu => {
                libm::erfc(-x * FRAC_1_SQRT_2) / 2.0 + x * (-x * x / 2.0).exp() / TAU.sqrt()
            }
            Kind::GeluTanh => {
                let inner = FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3));
                let inner_slope = FRAC_2_PI.sqrt() * (1.0 + 3.0 * 0.044715 * x * x);
                (1.0 + inner.tanh() + x * inner_slope / inner.cosh().powi(2)) / 2.0
            }
            Kind::Silu => sigmoid(x) * (1.0 + x * sigmoid(-x)),
            Kind::Sigmoid => sigmoid(x) * sigmoid(-x),
            Kind::Tanh => x.cosh().powi(-2),
            Kind::Softplus => sigmoid(x),
        }
    }
}
