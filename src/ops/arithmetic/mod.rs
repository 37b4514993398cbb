//! out = a + b, a − b, a·b, a / b, aᵇ, min(a, b) or max(a, b), broadcasting as NumPy does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::portable::source;
use super::{Data, Expected, Input, Op, OpError, Port, Role, Sink, elementwise};
use crate::kernel::{Kernel, Kernels, Limits};
use crate::ops::{HardSet, Pattern, hard};
use crate::primitive::{Map, MapFunction, Operand, Primitive};
use crate::tensor::{DType, Fill, Hard, TensorDesc};

/// The ops differ in one function, but each needs a struct to carry its documentation.
macro_rules! arithmetic {
    ($(#[$doc:meta])* $op:ident) => {
        $(#[$doc])*
        #[derive(Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $op {
            /// A tensor or a number.
            a: Input,
            /// A number, or a tensor of the same type. The shapes broadcast as in NumPy.
            b: Input,
        }

        impl $op {
            fn pair(&self) -> Pair<'_> {
                Pair { function: MapFunction::$op, a: &self.a, b: &self.b }
            }
        }

        impl Op for $op {
            fn ports(&mut self) -> Vec<Port<'_>> {
                let role = Role::Elementwise;
                vec![Port::new("a", role, &mut self.a), Port::new("b", role, &mut self.b)]
            }

            fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
                Ok(vec![self.pair().output()?])
            }

            fn flops(&self) -> u64 {
                self.pair().output().map_or(0, |out| out.elements() as u64)
            }

            fn fill(&self, port: &str) -> Option<Fill> {
                self.pair().fill(port)
            }

            fn hard_data(&self) -> Vec<HardSet> {
                self.pair().hard_data()
            }

            fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
                self.pair().reference(data, &out[0], sink);
            }

            fn whole_reference(&self, data: &Data, out: &Operand) -> Option<Vec<i64>> {
                self.pair().whole_reference(data, out)
            }

            fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
                kernel(&self.pair().lowered(&out[0]), limits).into()
            }

            fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
                Some(Primitive::Map(self.pair().lowered(&out[0])))
            }
        }
    };
}

arithmetic! {
    /// The sum of each pair of elements: a + b. Integers wrap.
    Add
}
arithmetic! {
    /// The difference of each pair of elements: a − b. Integers wrap.
    Sub
}
arithmetic! {
    /// The product of each pair of elements: a·b. Integers wrap.
    Mul
}
arithmetic! {
    /// The quotient of each pair of elements: a / b.
    ///
    /// Integers round toward zero, and give 0 when divided by 0.
    Div
}
arithmetic! {
    /// Each element of `a` to the power `b`, for floating types.
    ///
    /// As in C, a negative number has only whole powers, and the others are NaN.
    Pow
}
arithmetic! {
    /// The smaller of each pair of elements, or NaN if either is NaN.
    Min
}
arithmetic! {
    /// The larger of each pair of elements, or NaN if either is NaN.
    Max
}

struct Pair<'a> {
    function: MapFunction,
    a: &'a Input,
    b: &'a Input,
}

impl Pair<'_> {
    fn output(&self) -> Result<TensorDesc, OpError> {
        let out = elementwise::output(&[("a", self.a), ("b", self.b)])?;
        if out.dtype == DType::Bool && !matches!(self.function, MapFunction::Min | MapFunction::Max)
        {
            let remedy = "use an integer type, or min for `and` and max for `or`";
            return Err(OpError::new("a", "there is no arithmetic on bool", remedy));
        }
        if self.function == MapFunction::Pow && !out.dtype.is_float() {
            return Err(OpError::new("a", format!("a is {}", out.dtype), "use a floating type"));
        }
        Ok(out)
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        if self.function == MapFunction::Pow {
            return (port == "a").then_some(Fill::Uniform([0.1, 4.0]));
        }
        let divisors = match self.b.dtype.is_float() {
            true => Fill::Uniform([0.5, 1.5]),
            false => Fill::Integers([1, 4]),
        };
        (self.function == MapFunction::Div && port == "b").then_some(divisors)
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let [a, b] = [self.a, self.b].map(Input::operand);
        let mut sets = hard::all_wide([a, b]);
        match self.function {
            MapFunction::Min | MapFunction::Max => sets.extend(hard::nans(a, 1)),
            // C has no answer for a division by 0, or of the lowest integer by −1.
            MapFunction::Div if !b.desc.dtype.is_float() => sets = vec![hard::wide(a)],
            MapFunction::Pow => {
                let bases = Pattern::Decades { powers: [-2.0, 2.5], is_signed: false };
                sets = vec![HardSet::new(Hard::Wide, a, bases, "does it hold only near 1?")];
            }
            _ => {}
        }
        sets
    }

    fn whole_reference(&self, data: &Data, out: &Operand) -> Option<Vec<i64>> {
        let chooses = matches!(self.function, MapFunction::Min | MapFunction::Max);
        (out.desc.dtype == DType::I64 && !chooses).then(|| {
            let [a, b] = [self.a, self.b].map(|input| {
                data.of(input).wholes(&elementwise::spread(input.operand(), out).desc)
            });
            a.into_iter().zip(b).map(|(a, b)| self.of_integers(a, b)).collect()
        })
    }

    fn lowered(&self, out: &Operand) -> Map {
        let inputs = [self.a, self.b].map(|input| elementwise::spread(input.operand(), out));
        Map { function: self.function, inputs: inputs.into(), out: out.clone() }
    }

    fn reference(&self, data: &Data, out: &Operand, sink: &dyn Sink) {
        let dtype = out.desc.dtype;
        elementwise::reference(data, [self.a.operand(), self.b.operand()], out, sink, |[a, b]| {
            match self.function {
                MapFunction::Min | MapFunction::Max if a.is_nan() || b.is_nan() => {
                    Expected::exact(f64::NAN)
                }
                MapFunction::Min => Expected::exact(a.min(b)),
                MapFunction::Max => Expected::exact(a.max(b)),
                _ if dtype.is_float() => self.of_reals(a, b, dtype.working().roundoff()),
                _ => elementwise::wrapped(dtype, self.of_integers(a as i64, b as i64)),
            }
        });
    }

    fn of_reals(&self, a: f64, b: f64, roundoff: f64) -> Expected {
        let (value, roundings) = match self.function {
            MapFunction::Add => (a + b, 1.0),
            MapFunction::Sub => (a - b, 1.0),
            MapFunction::Mul => (a * b, 1.0),
            // A fast power is exp(b·log a), which rounds that product.
            MapFunction::Pow => (a.powf(b), 4.0 + 2.0 * (b * a.abs().ln()).abs().min(750.0)),
            // A quotient may be a product with a reciprocal.
            _ => (a / b, 3.0),
        };
        Expected { value, noise: roundings * roundoff * value.abs() }
    }

    fn of_integers(&self, a: i64, b: i64) -> i64 {
        match self.function {
            MapFunction::Add => a.wrapping_add(b),
            MapFunction::Sub => a.wrapping_sub(b),
            MapFunction::Mul => a.wrapping_mul(b),
            _ if b == 0 => 0,
            _ => a.wrapping_div(b),
        }
    }
}

/// For a map whose function is that of one of these ops.
pub fn kernel(map: &Map, limits: &Limits) -> Kernel {
    let builder = elementwise::builder(&[source!("arithmetic.c")], map.working())
        .define("OPERATION", format_args!("{:?}", map.function));
    elementwise::kernel(builder, &[&map.inputs[0], &map.inputs[1]], &map.out, &[], limits)
}
