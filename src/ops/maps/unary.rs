//! out = exp(x), log(x), √x or 1 − x for each element.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{Kernels, Limits};
use crate::ops::hard::{self, HardSet, Pattern};
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, elementwise};
use crate::primitive::{MapFunction, Operand, Primitive};
use crate::tensor::Hard;
use crate::tensor::{DType, Fill, TensorDesc};

/// The ops differ in one function, but each needs a struct to carry its documentation.
macro_rules! unary {
    ($(#[$doc:meta])* $op:ident, $(#[$input_doc:meta])* x) => {
        $(#[$doc])*
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $op {
            $(#[$input_doc])*
            x: Input,
        }

        impl Op for $op {
            fn ports(&mut self) -> Vec<Port<'_>> {
                vec![Port::new("x", Role::Elementwise, &mut self.x)]
            }

            fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
                Ok(vec![output(MapFunction::$op, &self.x)?])
            }

            fn flops(&self) -> u64 {
                self.x.elements() as u64
            }

            fn fill(&self, _port: &str) -> Option<Fill> {
                fill(MapFunction::$op)
            }

            fn hard_data(&self) -> Vec<HardSet> {
                hard_sets(MapFunction::$op, self.x.operand())
            }

            fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
                let roundoff = self.x.dtype.working().roundoff();
                elementwise::reference(data, [self.x.operand()], &out[0], sink, |[x]| {
                    expected(MapFunction::$op, x, roundoff)
                });
            }

            fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
                super::kernels(&super::lowered(MapFunction::$op, &[&self.x], out), limits)
            }

            fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
                Some(Primitive::Map(super::lowered(MapFunction::$op, &[&self.x], out)))
            }
        }
    };
}

unary! {
    /// The exponential of each element.
    Exp,
    /// Of a floating type.
    x
}
unary! {
    /// The natural logarithm of each element.
    Log,
    /// Of a floating type. It is filled with positive values by default.
    x
}
unary! {
    /// The square root of each element.
    Sqrt,
    /// Of a floating type. It is filled with positive values by default.
    x
}
unary! {
    /// The negation of each truth value, or 1 − x.
    Not,
    /// Of bool or, as in cuDNN, of a floating type.
    x
}

fn output(function: MapFunction, x: &Input) -> Result<TensorDesc, OpError> {
    if function != MapFunction::Not || x.dtype != DType::Bool {
        checks::floating("x", x)?;
    }
    elementwise::output(&[("x", x)])
}

fn fill(function: MapFunction) -> Option<Fill> {
    matches!(function, MapFunction::Log | MapFunction::Sqrt).then_some(Fill::Uniform([0.1, 4.0]))
}

fn hard_sets(function: MapFunction, x: &Operand) -> Vec<HardSet> {
    let pattern = match function {
        // Sound exponentials differ in the first and last binade of f32.
        MapFunction::Exp => Pattern::Plain(Fill::Uniform([-85.0, 85.0])),
        MapFunction::Log | MapFunction::Sqrt => {
            let decades = x.desc.dtype.range().1.log10().floor().min(30.0);
            Pattern::Decades { powers: [-decades, decades], is_signed: false }
        }
        _ => return vec![hard::wide(x)],
    };
    let wide = HardSet::new(Hard::Wide, x, pattern, "does an approximation hold only near 1?");
    let zeros = (function == MapFunction::Sqrt).then(|| hard::zeros(x, "is it x·rsqrt(x)?"));
    [wide].into_iter().chain(zeros).collect()
}

fn expected(function: MapFunction, x: f64, roundoff: f64) -> Expected {
    let (value, roundings) = match function {
        // A fast exponential rounds its argument, so its error grows with that.
        MapFunction::Exp => (x.exp(), 4.0 + 2.0 * x.abs()),
        MapFunction::Log => (x.ln(), 4.0),
        MapFunction::Sqrt => (x.sqrt(), 3.0),
        _ => (1.0 - x, 1.0),
    };
    // Near 1, a fast logarithm's error does not shrink with the result.
    let size = if function == MapFunction::Log { value.abs() + 0.25 } else { value.abs() };
    Expected { value, noise: roundings * roundoff * size }
}
