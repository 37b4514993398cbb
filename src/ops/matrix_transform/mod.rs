//! out = alpha·op(a) + beta·op(b), where op transposes or does nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gemm::shapes::{transposed_if, with_strides};
use super::portable::source;
use super::{
    Data, Expected, Input, Op, OpError, Port, Role, Sink, checks, copy, defaults, elementwise,
};
use crate::kernel::{Kernels, Limits};
use crate::ops::{HardSet, hard};
use crate::primitive::{Map, MapFunction, Operand, Primitive, StridedCopy};
use crate::tensor::{DType, TensorDesc};

/// alpha·a + beta·b for matrices, each optionally transposed, into any type and memory order.
///
/// Leading axes are batches. Integers are scaled as real numbers, then rounded and saturated.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MatrixTransform {
    /// `[…, m, n]`
    a: Input,
    /// Broadcasts to the output's shape, and may have another type.
    b: Option<Input>,
    /// The factor of `a`.
    #[serde(default = "defaults::one")]
    alpha: f64,
    /// The factor of `b`: 1 by default where there is a `b`. At 0, `b` is not read.
    beta: Option<f64>,
    /// Whether `a` is written `[…, n, m]`.
    #[serde(default)]
    trans_a: bool,
    /// Whether `b` is written `[…, n, m]`.
    #[serde(default)]
    trans_b: bool,
    /// The output's type, by default that of `a`.
    out_dtype: Option<DType>,
    /// The output's strides in elements: `[ld, 1]` pads the rows, `[1, ld]` is column-major.
    out_strides: Option<Vec<usize>>,
}

impl MatrixTransform {
    fn beta(&self) -> f64 {
        self.b.as_ref().map_or(0.0, |_| self.beta.unwrap_or(1.0))
    }

    fn lowered(&self, out: &Operand) -> Map {
        let b = self.b.iter().filter(|_| self.reads("b")).map(|b| (b, self.trans_b));
        let view = |(input, transposed): (&Input, bool)| {
            elementwise::spread(&input.operand().viewed_as(transposed_if(transposed, input)), out)
        };
        Map {
            function: MapFunction::WeightedSum { alpha: self.alpha, beta: self.beta() },
            inputs: [(&self.a, self.trans_a)].into_iter().chain(b).map(view).collect(),
            out: out.clone(),
        }
    }

    fn out_dtype(&self) -> DType {
        self.out_dtype.unwrap_or(self.a.dtype)
    }

    fn only_moves(&self) -> bool {
        self.alpha == 1.0 && !self.reads("b") && self.out_dtype() == self.a.dtype
    }

    /// The copy that does the same, when only the memory order changes.
    fn as_copy(&self, out: &Operand) -> Option<StridedCopy> {
        self.only_moves()
            .then(|| StridedCopy { from: self.lowered(out).inputs.remove(0), to: out.clone() })
    }
}

impl Op for MatrixTransform {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("a", Role::Data, &mut self.a)),
            Port::optional("b", Role::Data, &mut self.b),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        checks::matrix("a", &self.a)?;
        checks::finite("alpha", self.alpha)?;
        checks::finite("beta", self.beta.unwrap_or(0.0))?;
        let shape = transposed_if(self.trans_a, &self.a).shape;
        if let Some(b) = &self.b {
            checks::matrix("b", b)?;
            let fits = |transposed| transposed_if(transposed, b).broadcast_to(&shape).is_some();
            if !fits(self.trans_b) {
                let remedy = match fits(!self.trans_b) {
                    true => format!("did you mean trans_b: {}?", !self.trans_b),
                    false => "give it the output's shape".into(),
                };
                return Err(OpError::new(
                    "b",
                    format!("b is {:?}, but the output is {shape:?}", b.shape),
                    remedy,
                ));
            }
        } else if self.beta.is_some_and(|beta| beta != 0.0) {
            return Err(OpError::new("beta", "beta has no b to multiply", "add b, or remove beta"));
        }
        if !self.only_moves() {
            checks::not_bool(Some(self.out_dtype()), "a sum")?;
        }
        let out = TensorDesc::packed(self.out_dtype(), &shape);
        Ok(vec![with_strides(out, self.out_strides.as_deref())?])
    }

    fn flops(&self) -> u64 {
        (u64::from(self.alpha != 1.0) + 2 * u64::from(self.reads("b"))) * self.a.elements() as u64
    }

    fn reads(&self, port: &str) -> bool {
        port != "b" || self.beta() != 0.0
    }

    fn hard_data(&self) -> Vec<HardSet> {
        vec![hard::wide(self.a.operand())]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        let map = self.lowered(&out[0]);
        let exact = self.only_moves();
        // Libraries scale every type but f64 in f32.
        let working = if self.a.dtype == DType::F64 { DType::F64 } else { DType::F32 };
        let roundoff = working.roundoff();
        let inputs = [&map.inputs[0], &map.inputs[map.inputs.len() - 1]];
        elementwise::reference(data, inputs, &out[0], sink, |[a, b]| {
            let a = self.alpha * a;
            let b = if self.reads("b") { self.beta() * b } else { 0.0 };
            Expected {
                value: a + b,
                noise: if exact { 0.0 } else { 2.0 * roundoff * (a.abs() + b.abs()) },
            }
        });
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        if let Some(copy) = self.as_copy(&out[0]) {
            return copy::kernel(&copy, limits).into();
        }
        let map = self.lowered(&out[0]);
        let builder = elementwise::builder(&[source!("transform.c")], map.working());
        let inputs: Vec<&Operand> = map.inputs.iter().collect();
        elementwise::kernel(builder, &inputs, &map.out, &[self.alpha, self.beta()], limits).into()
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(
            self.as_copy(&out[0])
                .map_or_else(|| Primitive::Map(self.lowered(&out[0])), Primitive::Copy),
        )
    }
}
