//! out = activation(alpha·(scale_a·a)·(scale_b·b) + beta·c + bias)

pub mod chain;
mod extras;
mod fused_reference;
mod kernel;
mod reference;
mod scaling;
pub mod shapes;
mod slices;
pub mod tensor_cores;
pub mod tiles;

pub use kernel::{EPILOGUE, grouped_kernels, kernels, strides};
pub use reference::{grouped_reference, reference};
pub use scaling::Scaling;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Data, Input, Op, OpError, Port, Role, Sink, defaults};
use crate::kernel::{Kernels, Limits};
use crate::ops::{Calculator, HostOnly};
use crate::ops::{HardSet, Pattern, hard};
use crate::primitive::{
    self, Activation, ActivationKind, Compute, Extra, Operand, Primitive, ScaledFactors,
};
use crate::tensor::{DType, Fill, Hard, TensorDesc};

/// The matrix product: activation(alpha·(scale_a·a)·(scale_b·b) + beta·c + bias).
///
/// Leading axes are batches and broadcast. The inputs may differ in type and have any strides.
///
/// Quantised factors may have 4-bit types and a scale for each block. A kernel may round a scaled
/// element to the other factor's type, if that has 16 bits or more.
///
/// `builtin` applies `scale_out`, `gradient_at` and `extras` in passes of their own.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Gemm {
    /// The left matrix, `[…, m, k]`.
    a: Input,
    /// The right matrix, `[…, k, n]`.
    b: Input,
    /// Added times `beta`; broadcasts to the output's shape.
    c: Option<Input>,
    /// Added as it is: `[n]` has one value a column, `[m, 1]` one a row.
    bias: Option<Input>,
    /// The factor of the product.
    #[serde(default = "defaults::one")]
    alpha: f64,
    /// The factor of `c`: 1 by default where there is a `c`. At 0, `c` is not read.
    beta: Option<f64>,
    /// Whether `a` is written `[…, k, m]`.
    #[serde(default)]
    trans_a: bool,
    /// Whether `b` is written `[…, n, k]`.
    #[serde(default)]
    trans_b: bool,
    /// Applied last.
    #[serde(default)]
    activation: ActivationKind,
    /// The parameter of `leaky_relu`, `clipped_relu` and `elu`.
    activation_alpha: Option<f64>,
    /// The least precision of the products and sums. By default, and where the choice has no
    /// meaning for the inputs: f64 for f64, i32 for integers and true f32 for all others.
    compute: Option<Compute>,
    /// The output's type. By default that of `a`, or of `b` if only `a` has 8 bits. Two 8-bit
    /// inputs give f32, or i32 for integers.
    out_dtype: Option<DType>,
    /// The output's strides in elements: `[ld, 1]` pads the rows, `[1, ld]` is column-major.
    out_strides: Option<Vec<usize>>,
    /// Multiplies `a`: one number, or one for each row of the output, `[m]` or `[…, m, 1]`.
    /// With `block_a`, one for each block: the shape of `a`, with its last two sizes divided by the
    /// block and rounded up.
    scale_a: Option<Input>,
    /// Multiplies `b`: one number, or one for each column of the output, `[n]` or `[…, 1, n]`.
    /// With `block_b`, one for each block.
    scale_b: Option<Input>,
    /// The `[rows, columns]` of `a`, as it is written, that share a scale.
    block_a: Option<[usize; 2]>,
    /// The `[rows, columns]` of `b`, as it is written, that share a scale.
    block_b: Option<[usize; 2]>,
    /// Subtracted from an integer `b` before it is scaled: one number, or shaped as `scale_b`.
    zero_b: Option<Input>,
    /// One number that multiplies the result after the activation, to fit an 8-bit type, say.
    scale_out: Option<Input>,
    /// Makes it a backward pass: in place of the activation, the sum is multiplied by the
    /// activation's slope at this tensor, which is the forward pass's `pre_activation`.
    gradient_at: Option<Input>,
    /// Further outputs, which `out` names in this order after the first.
    #[serde(default)]
    extras: Vec<Extra>,
    /// The type of the `extras` other than `amax`. By default the output's, or bf16 where that is an
    /// integer or has 8 bits.
    extra_dtype: Option<DType>,
}

impl Gemm {
    fn beta(&self) -> f64 {
        self.c.as_ref().map_or(0.0, |_| self.beta.unwrap_or(1.0))
    }

    fn compute(&self) -> Compute {
        self.scaling().compute(self.compute)
    }

    fn scaling(&self) -> Scaling<'_> {
        Scaling {
            factors: [&self.a, &self.b],
            transposed: [self.trans_a, self.trans_b],
            blocks: [self.block_a, self.block_b],
            scales: [
                self.block_a.and(self.scale_a.as_ref()),
                self.block_b.and(self.scale_b.as_ref()),
            ],
            zero: self.zero_b.as_ref(),
        }
    }

    /// The scales of whole rows and columns, which the epilogue applies.
    fn line_scales(&self) -> [Option<&Input>; 2] {
        [
            self.scale_a.as_ref().filter(|_| self.block_a.is_none()),
            self.scale_b.as_ref().filter(|_| self.block_b.is_none()),
        ]
    }

    fn scaled(&self, out: &Operand) -> Option<ScaledFactors> {
        self.scaling().lowered(&out.desc.shape[..out.desc.rank() - 2])
    }

    /// The problem with transposes and broadcasts turned into strides.
    fn lowered(&self, out: &Operand) -> primitive::Gemm {
        let shape = &out.desc.shape;
        let [m, n, k] = self.mnk();
        let spread = |input: &Input, view: &TensorDesc, last: [usize; 2]| {
            let shape = [&shape[..shape.len() - 2], &last].concat();
            input.operand().viewed_as(view.broadcast_to(&shape).expect("the shapes were checked"))
        };
        let like_out = |input: &Input| spread(input, input, [m, n]);
        let [scale_a, scale_b] = self.line_scales();
        primitive::Gemm {
            a: spread(&self.a, &self.left(), [m, k]),
            b: spread(&self.b, &self.right(), [k, n]),
            c: self.c.as_ref().filter(|_| self.beta() != 0.0).map(like_out),
            bias: self.bias.as_ref().map(like_out),
            scale_a: scale_a.map(|s| spread(s, &shapes::as_column(s), [m, n])),
            scale_b: scale_b.map(like_out),
            out: out.clone(),
            alpha: self.alpha,
            beta: self.beta(),
            activation: Activation::new(self.activation, self.activation_alpha),
            compute: self.compute(),
        }
    }
}

/// The type that the epilogue works in. Whole sums stay exact if all that they meet is whole.
fn epilogue_dtype(problem: &primitive::Gemm) -> DType {
    let primitive::Gemm { c, bias, scale_a, scale_b, .. } = problem;
    let mut operands = [c, bias, scale_a, scale_b].into_iter().flatten().chain([&problem.out]);
    let whole = operands.all(|operand| !operand.desc.dtype.is_float())
        && [problem.alpha, problem.beta].iter().all(|factor| factor.fract() == 0.0)
        && problem.activation.kind.suits_integers();
    match problem.compute {
        Compute::F64 => DType::F64,
        Compute::I32 if whole => DType::I64,
        _ => DType::F32,
    }
}

impl Op for Gemm {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("a", Role::Data, &mut self.a)),
            Some(Port::new("b", Role::Data, &mut self.b)),
            Port::optional("c", Role::Data, &mut self.c),
            Port::optional("bias", Role::Data, &mut self.bias),
            Port::optional("scale_a", Role::Fixed(DType::F32), &mut self.scale_a),
            Port::optional("scale_b", Role::Fixed(DType::F32), &mut self.scale_b),
            Port::optional("scale_out", Role::Fixed(DType::F32), &mut self.scale_out),
            Port::optional("gradient_at", Role::Data, &mut self.gradient_at),
            Port::optional("zero_b", Role::Fixed(DType::F32), &mut self.zero_b),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        let out = self.output()?;
        let extras = self.extra_outputs(&out)?;
        Ok([vec![out], extras].concat())
    }

    fn required_outputs(&self) -> usize {
        1 + self.extras.len()
    }

    fn takes_storage_types(&self, port: &str) -> bool {
        self.scaling().takes_storage_types(port)
    }

    fn flops(&self) -> u64 {
        let sizes = self.mnk().into_iter().chain([self.batches()]);
        sizes.fold(2, |flops, size| flops.saturating_mul(size as u64))
    }

    fn implied_keys(&self) -> Vec<(&'static str, serde_json::Value)> {
        vec![("beta", self.beta().into()), ("compute", serde_json::json!(self.compute()))]
    }

    fn reads(&self, port: &str) -> bool {
        port != "c" || self.beta() != 0.0
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        self.scaling().fill(port, 1, self.mnk()[2]).or(match port {
            "b" => Some(Fill::weights(self.b.dtype, self.mnk()[2])),
            "scale_a" | "scale_b" | "scale_out" => Some(Fill::Uniform([0.75, 1.25])),
            _ => None,
        })
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let [m, n, k] = self.mnk();
        vec![("m", m), ("n", n), ("k", k), ("batch", self.batches())]
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let factors = [self.a.operand(), self.b.operand()];
        let terms_axis = self.a.rank() - 1 - usize::from(self.trans_a);
        let heavy = hard::outliers(factors[0], [terms_axis]);
        let mut sets = hard::for_product(factors, heavy, self.activation);
        let out = self.outputs().ok().and_then(|outputs| Some(outputs.first()?.dtype));
        let has_room = matches!(out, Some(DType::F32 | DType::Bf16));
        if has_room && self.a.dtype.is_float() && self.a.dtype.size() == 1 {
            let [left, right] = [(); 2].map(|()| Pattern::Plain(Fill::Uniform([-240.0, 240.0])));
            let hint = "does a sum pass through f16 before it is scaled?";
            sets.push(HardSet::new(Hard::Extreme, factors[0], left, hint).and(factors[1], right));
        }
        sets.extend(self.scaling().hard_set());
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        self.reference_on(&HostOnly, data, out, sink);
    }

    fn reference_on(
        &self,
        calculator: &dyn Calculator,
        data: &Data,
        out: &[Operand],
        sink: &dyn Sink,
    ) {
        match self.fused(out) {
            Some(fused) => fused_reference::reference(&fused, calculator, data, sink),
            None => {
                let scaled = self.scaled(&out[0]);
                reference::scaled_reference(
                    &self.lowered(&out[0]),
                    scaled.as_ref(),
                    calculator,
                    data,
                    sink,
                );
            }
        }
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        match (self.fused(out), self.scaled(&out[0])) {
            (Some(fused), _) => chain::kernels(&fused.unfused(), limits),
            (_, Some(factors)) => kernel::scaled_kernels(&self.lowered(&out[0]), &factors, limits),
            _ => kernels(&self.lowered(&out[0]), limits),
        }
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(match (self.fused(out), self.scaled(&out[0])) {
            (Some(fused), _) => Primitive::FusedGemm(Box::new(fused)),
            (_, Some(factors)) => Primitive::ScaledGemm(Box::new((self.lowered(&out[0]), factors))),
            _ => Primitive::Gemm(Box::new(self.lowered(&out[0]))),
        })
    }
}
