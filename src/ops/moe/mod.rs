//! out = Σ weight·down(activation(gate)·up), over the experts that a router chooses for each token.

mod kernel;
mod reference;
mod routing;

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::block_scales::{self, Written};
use super::hard::{self, HardSet, Pattern};
use super::{Data, Input, Op, OpError, Port, Role, Sink, checks, defaults};
use crate::kernel::{Kernels, Limits};
use crate::primitive::{self, Activation, ActivationKind, Operand, Primitive, Scoring};
use crate::tensor::{DType, Fill, Hard, TensorDesc};

/// A mixture of gated MLPs: each token gets Σ weight·down(activation(gate)·up) over its `top_k` experts.
///
/// They are those with its largest logits, and ties go to the lower expert. Where two logits differ but
/// their weights are within f32's rounding of each other, either will do.
///
/// Fresh data leaves `router` as it is, so every timed pass does the same work, and only the experts that
/// it chooses count as bytes. If a step computes it, as many count as could be chosen.
///
/// A kernel may round the scaled weights, the routing weights and each value between the two products
/// and after them to the type of `x`. It may not quantise them further.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Moe {
    /// `[tokens, hidden]`: f64, f32, f16 or bf16.
    x: Input,
    /// `[tokens, experts]`: the logits.
    router: Input,
    /// `[experts, 2·inner, hidden]`, with the gate's rows first. It may be quantised, as in gemm.
    w_up: Input,
    /// `[experts, hidden, inner]`
    w_down: Input,
    /// How many experts each token uses.
    top_k: usize,
    /// How the logits become weights.
    #[serde(default)]
    scoring: Scoring,
    /// Whether the chosen weights are divided by their sum.
    #[serde(default = "defaults::yes")]
    normalize: bool,
    /// Applied to the gate.
    #[serde(default = "silu")]
    activation: ActivationKind,
    /// Multiplies `w_up`: one number, up to `[experts, 2·inner, 1]`, or with `block` one for each block.
    scale_up: Option<Input>,
    /// Multiplies `w_down`, likewise.
    scale_down: Option<Input>,
    /// The `[rows, columns]` of either weight that share a scale.
    block: Option<[usize; 2]>,
    /// How many experts the given logits choose.
    #[serde(skip)]
    experts_in_use: Option<usize>,
}

fn silu() -> ActivationKind {
    ActivationKind::Silu
}

impl Moe {
    fn weights(&self) -> [(&'static str, &Input, &'static str, Option<&Input>); 2] {
        [
            ("w_up", &self.w_up, "scale_up", self.scale_up.as_ref()),
            ("w_down", &self.w_down, "scale_down", self.scale_down.as_ref()),
        ]
    }

    fn lowered(&self, out: &Operand) -> primitive::Moe {
        let [up, down] = self.weights().map(|(_, values, _, scale)| {
            let scale = scale.map(|scale| scale.operand().clone());
            let written =
                Written { values, is_by_terms: false, block: self.block, scale, zero: None };
            written.lowered(&values.shape[..1])
        });
        primitive::Moe {
            x: self.x.operand().clone(),
            router: self.router.operand().clone(),
            up,
            down,
            out: out.clone(),
            top_k: self.top_k,
            scoring: self.scoring,
            normalize: self.normalize,
            activation: Activation::new(self.activation, None),
        }
    }

    fn check_shapes(&self) -> Result<(), OpError> {
        let refuse = |key, input: &Input, wanted: String| {
            Err(OpError::new(key, format!("{key} is {:?}", input.shape), format!("write {wanted}")))
        };
        let [tokens, hidden] = self.x.shape[..] else {
            return refuse("x", &self.x, "[tokens, hidden]".into());
        };
        let experts = match self.router.shape[..] {
            [rows, experts] if rows == tokens => experts,
            _ => return refuse("router", &self.router, format!("[{tokens}, experts]")),
        };
        let inner = match self.w_up.shape[..] {
            [count, rows, size]
                if [count, size] == [experts, hidden] && rows > 0 && rows.is_multiple_of(2) =>
            {
                rows / 2
            }
            _ => return refuse("w_up", &self.w_up, format!("[{experts}, 2·inner, {hidden}]")),
        };
        if self.w_down.shape != [experts, hidden, inner] {
            return refuse("w_down", &self.w_down, format!("[{experts}, {hidden}, {inner}]"));
        }
        if !(1..=experts).contains(&self.top_k) {
            let cause = format!("top_k is {}, and there are {experts} experts", self.top_k);
            return Err(OpError::new("top_k", cause, "choose from one of them to all"));
        }
        if tokens.max(1).saturating_mul(experts) > i32::MAX as usize {
            return Err(OpError::new(
                "router",
                "it has more logits than an i32 counts",
                "use fewer tokens",
            ));
        }
        Ok(())
    }

    fn check_types(&self) -> Result<(), OpError> {
        checks::floating("x", &self.x)?;
        checks::floating("router", &self.router)?;
        if self.x.dtype.is_f8() {
            let cause = format!(
                "x is {}, in which the values between the products would vanish",
                self.x.dtype
            );
            return Err(OpError::new(
                "x",
                cause,
                "use f16 or bf16, and give only the weights 8 bits",
            ));
        }
        for (key, weights, ..) in self.weights() {
            if weights.dtype != self.x.dtype
                && (weights.dtype.size() > 1 || weights.dtype == DType::Bool)
            {
                let cause =
                    format!("types differ: x is {}, {key} is {}", self.x.dtype, weights.dtype);
                return Err(OpError::new(
                    key,
                    cause,
                    "give it the type of x, or one of 8 or 4 bits",
                ));
            }
        }
        Ok(())
    }
}

impl Op for Moe {
    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("x", Role::Data, &mut self.x)),
            Some(Port::new("router", Role::Data, &mut self.router)),
            Some(Port::new("w_up", Role::Data, &mut self.w_up)),
            Some(Port::new("w_down", Role::Data, &mut self.w_down)),
            Port::optional("scale_up", Role::Fixed(DType::F32), &mut self.scale_up),
            Port::optional("scale_down", Role::Fixed(DType::F32), &mut self.scale_down),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        self.check_types()?;
        self.check_shapes()?;
        for (name, weights, key, scale) in self.weights() {
            match (self.block, scale) {
                (Some(block), _) => {
                    block_scales::check((name, weights), ("block", block), (key, scale))?
                }
                (None, Some(scale)) => {
                    let shape = [weights.shape[0], weights.shape[1], 1];
                    checks::broadcasts(key, scale, &shape, "the experts' rows").map_err(
                        |error| OpError {
                            remedy: "give it that shape, or add `block`".into(),
                            ..error
                        },
                    )?;
                }
                (None, None) => {}
            }
        }
        Ok(vec![TensorDesc::packed(self.x.dtype, &self.x.shape)])
    }

    fn takes_storage_types(&self, port: &str) -> bool {
        self.weights().into_iter().any(|(name, weights, key, scale)| {
            port == name && weights.dtype.is_4_bit()
                || port == key && scale.is_some_and(|scale| scale.dtype == DType::F8E8M0)
        })
    }

    fn steering_input(&self) -> Option<usize> {
        Some(self.router.operand().buffer)
    }

    fn steer(&mut self, logits: &[f64]) -> Result<(), OpError> {
        let chosen = |row| routing::ranking(row).into_iter().take(self.top_k);
        let in_use: HashSet<usize> = logits.chunks(self.router.shape[1]).flat_map(chosen).collect();
        self.experts_in_use = Some(in_use.len());
        Ok(())
    }

    /// Three products for each token and expert that it uses.
    fn flops(&self) -> u64 {
        let sizes = [self.x.elements(), self.top_k, self.w_down.shape[2]];
        sizes.into_iter().fold(6, |flops, size| flops.saturating_mul(size as u64))
    }

    fn bytes_read(&self, port: &str) -> Option<usize> {
        let inputs =
            self.weights().map(|(name, weights, key, scale)| [(name, Some(weights)), (key, scale)]);
        let input = inputs.into_iter().flatten().find(|(name, _)| *name == port)?.1?;
        let [tokens, experts] = [0, 1].map(|axis| self.router.shape[axis]);
        let in_use = self.experts_in_use.unwrap_or(experts.min(tokens * self.top_k));
        (input.rank() == 3 && input.shape[0] == experts)
            .then(|| input.data_bytes() / experts * in_use)
    }

    fn fill(&self, port: &str) -> Option<Fill> {
        if port == "router" {
            return Some(Fill::Uniform([-3.0, 3.0]));
        }
        self.weights().into_iter().find_map(|(name, weights, key, scale)| match scale {
            Some(scale) if port == key => {
                Some(block_scales::fill(scale.dtype, weights.dtype, weights.shape[2]))
            }
            _ => (port == name).then(|| Fill::weights(weights.dtype, weights.shape[2])),
        })
    }

    fn sizes(&self) -> Vec<(&'static str, usize)> {
        let sizes = self.lowered(self.x.operand()).sizes();
        ["tokens", "experts", "hidden", "inner"].into_iter().zip(sizes).collect()
    }

    fn hard_data(&self) -> Vec<HardSet> {
        let router = self.router.operand();
        let crowded = Pattern::Outliers(hard::Rows::along(&router.desc, [1]));
        let crowded =
            Pattern::Scaled(Box::new(crowded), 1.0 / (router.desc.shape[1] as f64).sqrt());
        let mut sets = vec![
            hard::tied_scores(router).asking("do ties go to the lower expert?"),
            HardSet::new(
                Hard::Outlier,
                router,
                crowded,
                "are tokens dropped where most choose the same experts?",
            ),
        ];
        if self.scoring == Scoring::Softmax {
            sets.push(hard::far(router, false, "is each token's largest logit subtracted?"));
        }
        sets.extend(block_scales::hard_set(self.scale_up.iter().chain(&self.scale_down)));
        sets
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference::reference(&self.lowered(&out[0]), data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernel::kernels(&self.lowered(&out[0]), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::Moe(Box::new(self.lowered(&out[0]))))
    }
}
