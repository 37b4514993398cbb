//! out[rows of g] = activation(alpha·a[rows of g]·b[g] + bias[g]) for each group g, or likewise for
//! groups of columns.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gemm::shapes::{check_factors, check_inner_sizes, transposed_if};
use super::{Data, Input, Op, OpError, Port, Role, Sink, checks, defaults, gemm};
use crate::kernel::{Kernels, Limits};
use crate::ops::{Calculator, HostOnly};
use crate::ops::{HardSet, hard};
use crate::primitive::{
    self, Activation, ActivationKind, Compute, Operand, Primitive, ScaledFactors,
};
use crate::tensor::{DType, Fill, TensorDesc};

/// Products of different sizes in one step, as in a mixture of experts.
///
/// One factor has a matrix for each group. The other has the groups' columns, or their rows, side by
/// side, and so has the output `[m, n]`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GroupedGemm {
    /// `[groups, m, k]`, or `[m, k]` with each group's rows in turn.
    a: Input,
    /// `[k, n]` with each group's columns in turn, or `[groups, k, n]`.
    b: Input,
    /// How many columns of `b`, or rows of `a`, each group has. A group may have none.
    sizes: Vec<usize>,
    /// One value for each output of each group's matrix: `[groups, m]`, or `[groups, n]`.
    bias: Option<Input>,
    /// The factor of the products.
    #[serde(default = "defaults::one")]
    alpha: f64,
    /// Whether the last two axes of `a` are swapped.
    #[serde(default)]
    trans_a: bool,
    /// Whether the last two axes of `b` are swapped.
    #[serde(default)]
    trans_b: bool,
    /// Applied last.
    #[serde(default)]
    activation: ActivationKind,
    /// The least precision of the products and sums, as in gemm.
    compute: Option<Compute>,
    /// The output's type, by default as in gemm.
    out_dtype: Option<DType>,
    /// Multiplies `a`: one number, or up to `[groups, m, 1]`. With `block_a`, one for each block.
    scale_a: Option<Input>,
    /// Multiplies `b`: one number, or up to `[groups, 1, n]`. With `block_b`, one for each block.
    scale_b: Option<Input>,
    /// The `[rows, columns]` of `a` that share a scale, as in gemm. Blocks take no notice of groups.
    block_a: Option<[usize; 2]>,
    /// The `[rows, columns]` of `b` that share a scale.
    block_b: Option<[usize; 2]>,
    /// Subtracted from an integer `b` before it is scaled: one number, or shaped as `scale_b`.
    zero_b: Option<Input>,
}

impl GroupedGemm {
    fn splits_rows(&self) -> bool {
        self.a.rank() == 2
    }

    fn scaling(&self) -> gemm::Scaling<'_> {
        gemm::Scaling {
            factors: [&self.a, &self.b],
            transposed: [self.trans_a, self.trans_b],
            blocks: [self.block_a, self.block_b],
            scales: [self.scale_a.as_ref(), self.scale_b.as_ref()],
            zero: self.zero_b.as_ref(),
        }
    }

    fn scaled(&self) -> Option<ScaledFactors> {
        self.scaling().lowered(&[self.sizes.len()])
    }

    fn factors(&self) -> [TensorDesc; 2] {
        [transposed_if(self.trans_a, &self.a), transposed_if(self.trans_b, &self.b)]
    }

    fn mnk(&self) -> [usize; 3] {
        let [a, b] = self.factors();
        [a.shape[a.rank() - 2], b.shape[b.rank() - 1], a.shape[a.rank() - 1]]
    }

    fn check_groups(&self) -> Result<(), OpError> {
        let [m, n, _] = self.mnk();
        let (stack, lines, what) = match (self.a.rank(), self.b.rank()) {
            (2, 3) => (&self.b, m, "rows in a"),
            (3, 2) => (&self.a, n, "columns in b"),
            _ => {
                let cause = format!("a is {:?} and b is {:?}", self.a.shape, self.b.shape);
                return Err(OpError::new(
                    "b",
                    cause,
                    "give exactly one of them a leading axis of groups",
                ));
            }
        };
        if self.sizes.len() != stack.shape[0] {
            let cause =
                format!("there are {} sizes for {} groups", self.sizes.len(), stack.shape[0]);
            return Err(OpError::new("sizes", cause, "give one for each group"));
        }
        let total = self.sizes.iter().copied().fold(0, usize::saturating_add);
        if total != lines {
            let cause = format!("the sizes add up to {total}, but there are {lines} {what}");
            return Err(OpError::new("sizes", cause, "make the two agree"));
        }
        Ok(())
    }

    fn bias_shape(&self) -> [usize; 2] {
        [self.sizes.len(), self.mnk()[usize::from(self.splits_rows())]]
    }

    fn lowered(&self, out: &Operand) -> primitive::GroupedGemm {
        let [m, n, k] = self.mnk();
        let [a, b] = self.factors();
        let spread = |operand: &Operand, view: &TensorDesc, [rows, columns]: [usize; 2]| {
            let view = view.broadcast_to(&[self.sizes.len(), rows, columns]);
            operand.viewed_as(view.expect("the shapes were checked"))
        };
        let bias = self.bias.as_ref().map(|bias| {
            let mut view = bias.broadcast_to(&self.bias_shape()).expect("the shapes were checked");
            let split_axis = if self.splits_rows() { 1 } else { 2 };
            view.shape.insert(split_axis, 1);
            view.strides.insert(split_axis, 0);
            spread(bias.operand(), &view, [m, n])
        });
        let gemm = primitive::Gemm {
            a: spread(self.a.operand(), &a, [m, k]),
            b: spread(self.b.operand(), &b, [k, n]),
            out: spread(out, &out.desc, [m, n]),
            bias,
            c: None,
            scale_a: None,
            scale_b: None,
            alpha: self.alpha,
            beta: 0.0,
            activation: Activation::new(self.activation, None),
            compute: self.scaling().compute(self.compute),
        };
        primitive::GroupedGemm { gemm, splits_rows: self.splits_rows(), sizes: self.sizes.clone() }
    }
}

impl Op for GroupedGemm {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("a", Role::Data, &mut self.a)),
            Some(Port::new("b", Role::Data, &mut self.b)),
            Port::optional("bias", Role::Data, &mut self.bias),
            Port::optional("scale_a", Role::Fixed(DType::F32), &mut self.scale_a),
            Port::optional("scale_b", Role::Fixed(DType::F32), &mut self.scale_b),
            Port::optional("zero_b", Role::Fixed(DType::F32), &mut self.zero_b),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        check_factors([("a", &self.a), ("b", &self.b)], self.compute)?;
        check_inner_sizes([(&self.a, self.trans_a), (&self.b, self.trans_b)])?;
        self.check_groups()?;
        checks::finite("alpha", self.alpha)?;
        checks::not_bool(self.out_dtype, "a product")?;
        if let Some(bias) = &self.bias {
            checks::broadcasts("bias", bias, &self.bias_shape(), "the groups and their outputs")?;
        }
        let [m, n, _] = self.mnk();
        self.scaling().check(&[self.sizes.len()], [m, n])?;
        let dtype = self.out_dtype.unwrap_or(self.scaling().usual_dtype());
        Ok(vec![TensorDesc::packed(dtype, &[m, n])])
    }

    fn takes_storage_types(&self, port: &str) -> bool {
        self.scaling().takes_storage_types(port)
    }

    fn flops(&self) -> u64 {
        self.mnk().into_iter().fold(2, |flops, size| flops.saturating_mul(size as u64))
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        let (key, weights) = if self.splits_rows() { ("b", &self.b) } else { ("a", &self.a) };
        let terms = self.mnk()[2];
        let of_scales = self.scaling().fill(port, self.splits_rows().into(), terms);
        of_scales.or((port == key).then(|| Fill::weights(weights.dtype, terms)))
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let [m, n, k] = self.mnk();
        vec![("m", m), ("n", n), ("k", k), ("groups", self.sizes.len())]
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let [a, b] = [self.a.operand(), self.b.operand()];
        let (factors, terms_axis) = match self.splits_rows() {
            true => ([a, b], usize::from(!self.trans_a)),
            false => ([b, a], usize::from(self.trans_b)),
        };
        let heavy = hard::outliers(factors[0], [terms_axis]);
        let sets = hard::for_product(factors, heavy, self.activation);
        sets.into_iter().chain(self.scaling().hard_set()).collect()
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
        gemm::grouped_reference(
            &self.lowered(&out[0]),
            self.scaled().as_ref(),
            calculator,
            data,
            sink,
        );
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        gemm::grouped_kernels(&self.lowered(&out[0]), self.scaled().as_ref(), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        let grouped = self.lowered(&out[0]);
        Some(match self.scaled() {
            Some(factors) => Primitive::ScaledGroupedGemm(Box::new((grouped, factors))),
            None => Primitive::GroupedGemm(Box::new(grouped)),
        })
    }
}
