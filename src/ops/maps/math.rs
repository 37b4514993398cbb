//! out = one of C's mathematical functions of each element.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kernel::{Kernels, Limits};
use crate::ops::hard::{self, HardSet, Pattern};
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, elementwise};
use crate::primitive::{Map, MapFunction, MathKind as Kind, Operand, Primitive};
use crate::tensor::{Fill, Hard, TensorDesc};

/// A mathematical function of each element. Outside its domain it gives NaN.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Math {
    /// Of a floating type. By default it is filled with values from the function's domain.
    x: Input,
    /// The function.
    kind: Kind,
}

impl Math {
    fn lowered(&self, out: &[Operand]) -> Map {
        super::lowered(MapFunction::Math(self.kind), &[&self.x], out)
    }

    fn expected(&self, x: f64) -> Expected {
        let value = match self.kind {
            Kind::Floor => return Expected::exact(x.floor()),
            Kind::Ceil => return Expected::exact(x.ceil()),
            Kind::Round => return Expected::exact(x.round_ties_even()),
            Kind::Erf => libm::erf(x),
            Kind::Rsqrt => x.sqrt().recip(),
            Kind::Sin => x.sin(),
            Kind::Cos => x.cos(),
            Kind::Tan => x.tan(),
            Kind::Asin => x.asin(),
            Kind::Acos => x.acos(),
            Kind::Atan => x.atan(),
            Kind::Sinh => x.sinh(),
            Kind::Cosh => x.cosh(),
            Kind::Asinh => x.asinh(),
            Kind::Acosh if (1.0..2.0).contains(&x) => ((x - 1.0) * (x + 1.0)).sqrt().asinh(),
            Kind::Acosh => x.acosh(),
            Kind::Atanh => x.abs().atanh().copysign(x),
        };
        // Fast forms of these round their argument on the way.
        let of_argument = match self.kind {
            Kind::Sin | Kind::Cos => 1.0 + x.abs(),
            Kind::Sinh | Kind::Cosh => 2.0 * (x * value).abs(),
            _ => 0.0,
        };
        let roundoff = self.x.dtype.working().roundoff();
        Expected { value, noise: roundoff * (4.0 * value.abs() + of_argument) }
    }
}

impl Op for Math {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Elementwise, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::floating("x", &self.x)?;
        Ok(vec![elementwise::output(&[("x", &self.x)])?])
    }

    fn flops(&self) -> u64 {
        self.x.elements() as u64
    }

    fn fill(&self, _port: &str) -> Option<Fill> {
        Some(Fill::Uniform(match self.kind {
            Kind::Rsqrt => [0.1, 4.0],
            Kind::Acosh => [1.0, 4.0],
            Kind::Asin | Kind::Acos | Kind::Atanh => [-0.9, 0.9],
            _ => [-4.0, 4.0],
        }))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let x = self.x.operand();
        let pattern = match self.kind {
            Kind::Rsqrt => Pattern::Decades { powers: [-2.0, 2.5], is_signed: false },
            Kind::Acosh => Pattern::Decades { powers: [0.0, 2.5], is_signed: false },
            Kind::Asin | Kind::Acos | Kind::Atanh => {
                Pattern::Decades { powers: [-4.0, -0.05], is_signed: true }
            }
            Kind::Sinh | Kind::Cosh => Pattern::Decades { powers: [-4.0, 1.9], is_signed: true },
            Kind::Floor | Kind::Ceil | Kind::Round => {
                let halves =
                    Pattern::Scaled(Box::new(Pattern::Plain(Fill::Integers([-8, 8]))), 0.5);
                let hint = "do ties or negative numbers go the other way?";
                return vec![HardSet::new(Hard::Tied, x, halves, hint), hard::wide(x)];
            }
            Kind::Erf | Kind::Sin | Kind::Cos | Kind::Tan | Kind::Atan | Kind::Asinh => {
                return vec![hard::wide(x)];
            }
        };
        vec![HardSet::new(Hard::Wide, x, pattern, "does an approximation hold only near 1?")]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        elementwise::reference(data, [self.x.operand()], &out[0], sink, |[x]| self.expected(x));
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        super::kernels(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Map(self.lowered(out)))
    }
}
