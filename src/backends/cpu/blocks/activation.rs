//! Activation functions over a block.

use std::f64::consts::FRAC_2_PI;

use super::{Real, vectorised};
use crate::primitive::{Activation, ActivationKind};

/// Applies the function in place. The comparisons are written so that NaN takes the path of `x`.
pub fn activate<T: Real>(activation: Activation, values: &mut [T]) {
    let (alpha, zero, one) = (T::from_f64(activation.alpha), T::ZERO, T::ONE);
    // A closure for each formula would be too large for the compiler to inline by itself.
    macro_rules! each {
        (|$x:ident| $formula:expr) => {
            vectorised(
                #[inline(always)]
                move || {
                    for value in values {
                        let $x = *value;
                        *value = $formula;
                    }
                },
            )
        };
    }
    match activation.kind {
        ActivationKind::Identity => {}
        ActivationKind::Abs => each!(|x| x.magnitude()),
        ActivationKind::Relu => each!(|x| relu(x)),
        ActivationKind::LeakyRelu => each!(|x| if x > zero { x } else { alpha * x }),
        ActivationKind::ClippedRelu => each!(|x| if relu(x) > alpha { alpha } else { relu(x) }),
        ActivationKind::Elu => {
            each!(|x| if x > zero { x } else { alpha * x.exponential_minus_one() })
        }
        ActivationKind::Gelu => each!(|x| {
            let tail = x.magnitude().normal_tail();
            x * if x < zero { tail } else { one - tail }
        }),
        ActivationKind::GeluTanh => {
            // (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u.
            let (scale, cubic) = (T::from_f64(2.0 * FRAC_2_PI.sqrt()), T::from_f64(0.044715));
            each!(|x| x * sigmoid(scale * x * (one + cubic * x * x)))
        }
        ActivationKind::Silu => each!(|x| x * sigmoid(x)),
        ActivationKind::Sigmoid => each!(|x| sigmoid(x)),
        ActivationKind::Tanh => each!(|x| {
            let decay = (-(x + x).magnitude()).exponential_minus_one();
            (if x < zero { decay } else { -decay }) / (decay + (one + one))
        }),
        ActivationKind::Softplus => {
            each!(|x| relu(x) + (-x.magnitude()).exponential().log_one_plus())
        }
    }
}

#[inline(always)]
fn relu<T: Real>(x: T) -> T {
    // Without the sum, work in place becomes a masked store, which is slow on many processors.
    (if x < T::ZERO { T::ZERO } else { x }) + T::ZERO
}

#[inline(always)]
fn sigmoid<T: Real>(x: T) -> T {
    let decay = (-x.magnitude()).exponential();
    (if x < T::ZERO { decay } else { T::ONE }) / (T::ONE + decay)
}
