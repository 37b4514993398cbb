//! out = x in another type.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::is_integer;
use crate::kernel::{Kernels, Limits};
use crate::ops::hard::{self, HardSet, Pattern};
use crate::ops::{Data, Expected, Input, Op, OpError, Port, Role, Sink, elementwise};
use crate::primitive::{MapFunction, Operand, Primitive};
use crate::tensor::Hard;
use crate::tensor::{DType, Fill, TensorDesc};

/// Each element in another type.
///
/// To a floating type it rounds to nearest, and 8-bit floats saturate. From a floating type to an
/// integer it rounds toward zero and saturates, and NaN gives 0. Between integers it wraps. To bool,
/// all but zero is true.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cast {
    /// Of any type.
    x: Input,
    /// The output's type.
    out_dtype: DType,
}

impl Op for Cast {
    fn ports(&mut self) -> Vec<Port<'_>> {
        vec![Port::new("x", Role::Elementwise, &mut self.x)]
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        Ok(vec![TensorDesc::with_layout(self.out_dtype, &self.x.shape, self.x.layout())])
    }

    fn flops(&self) -> u64 {
        0
    }

    /// The usual values would all become 0.
    fn fill(&self, _port: &str) -> Option<Fill> {
        let truncates = self.x.dtype.is_float() && is_integer(self.out_dtype);
        truncates.then_some(Fill::Uniform([self.out_dtype.range().0.max(-100.0), 100.0]))
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let x = self.x.operand();
        let to = self.out_dtype;
        if !x.desc.dtype.is_float() {
            return vec![hard::wide(x)];
        }
        let highest = if to == DType::I32 { 11.0 } else { 5.5 };
        let wide = Pattern::Decades { powers: [-8.0, highest], is_signed: true };
        let hint = "are subnormals kept, and do integers and 8-bit floats saturate?";
        let mut sets = vec![HardSet::new(Hard::Wide, x, wide, hint)];
        if to.roundoff() > x.desc.dtype.roundoff() {
            sets.push(HardSet::new(Hard::Halfway, x, Pattern::Halfway(to), "do ties go to even?"));
        }
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let from = self.x.dtype;
        let to = self.out_dtype;
        elementwise::reference(data, [self.x.operand()], &out[0], sink, |[x]| match to {
            DType::Bool => Expected::exact((x != 0.0).into()),
            // What f32 cannot hold may be rounded to that first, or not.
            _ if to.is_float() && to.size() == 2 && DType::F32.round(x) != x => {
                nearest(x, 2.0 * DType::F32.roundoff() * x.abs(), |x| to.round(x))
            }
            _ if to.is_float() => Expected::exact(to.round(x)),
            _ if from.is_float() => Expected::exact(to.round(x.trunc())),
            _ => elementwise::wrapped(to, x as i64),
        });
    }

    fn whole_reference(&self, data: &Data, _: &Operand) -> Option<Vec<i64>> {
        (self.x.dtype == DType::I64 && is_integer(self.out_dtype))
            .then(|| data.of(&self.x).wholes(&self.x))
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        super::kernels(&super::lowered(MapFunction::Cast, &[&self.x], out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Map(super::lowered(MapFunction::Cast, &[&self.x], out)))
    }
}

/// For a type so coarse that the usual bounds would admit the wrong neighbour. Demands what `stored`
/// makes of the value, unless a change of up to `error` would alter that.
pub fn nearest(value: f64, error: f64, stored: impl Fn(f64) -> f64) -> Expected {
    let doubt = (stored(value + error) - stored(value - error)).abs();
    // Rounding is allowed half a step anyway. With the other half, all that are in doubt may go the
    // other way together, as the many equal values of a narrow input do.
    Expected { value: stored(value), noise: if doubt > 0.0 { doubt / 2.0 } else { 0.0 } }
}
