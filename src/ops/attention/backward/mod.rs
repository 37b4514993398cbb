//! The gradients of attention's q, k and v.

mod kernel;
mod reference;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Attention, Form, SequenceOrder, methods_of_form};
use crate::kernel::{Kernels, Limits};
use crate::ops::hard::{self, HardSet};
use crate::ops::{Data, Forward, Input, Op, OpError, Port, Role, Sink, checks};
use crate::primitive::{self, Causal, Operand, Primitive};
use crate::tensor::{DType, TensorDesc};

/// The gradients of attention's `q`, `k` and `v`, as three outputs.
///
/// With p = exp(score − lse), a score's gradient is p·(dy·v − dy·y). Where `y` or `lse` is left out, a
/// setup step computes it outside the time, and a kernel can take it all the same. A kernel may round
/// the scaled q, the probabilities and the scores' gradients to the inputs' type.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttentionBackward {
    /// The queries: f64, f32, f16 or bf16.
    q: Input,
    /// The keys, of the type of `q`. Those that are not in use get a gradient of zero.
    k: Input,
    /// The values, of the type of `q`.
    v: Input,
    /// The gradient of attention's output.
    dy: Input,
    /// Attention's first output.
    y: Option<Input>,
    /// Attention's second output.
    lse: Option<Input>,
    /// As in attention.
    #[serde(default)]
    causal: Causal,
    /// As in attention.
    scale: Option<f64>,
    /// As in attention.
    #[serde(default)]
    order: SequenceOrder,
    /// As in attention.
    window: Option<usize>,
    /// As in attention.
    softcap: Option<f64>,
    /// As in attention.
    mask: Option<Input>,
    /// As in attention. They count only through `y` and `lse`.
    sinks: Option<Input>,
    /// As in attention.
    q_lengths: Option<Vec<usize>>,
    /// As in attention.
    kv_lengths: Option<Vec<usize>>,
}

impl AttentionBackward {
    fn form(&self) -> Form<'_> {
        Form {
            q: &self.q,
            k: &self.k,
            v: Some(&self.v),
            v_size: None,
            causal: self.causal,
            scale: self.scale,
            order: self.order,
            window: self.window,
            softcap: self.softcap,
            mask: self.mask.as_ref(),
            sinks: self.sinks.as_ref(),
            scale_k: None,
            scale_v: None,
            q_lengths: self.q_lengths.as_deref(),
            kv_lengths: self.kv_lengths.as_deref(),
            is_paged: false,
            page_table: None,
            other_ports: 3,
        }
    }

    fn saved(&self) -> [&Input; 2] {
        [&self.y, &self.lse].map(|saved| saved.as_ref().expect("the planner completes the op"))
    }

    fn lowered(&self, out: &[Operand]) -> primitive::AttentionBackward {
        let [y, lse] = self.saved().map(Input::operand);
        let [dy, dq, dk, dv] =
            [self.dy.operand(), &out[0], &out[1], &out[2]].map(|it| self.order.by_head(it));
        primitive::AttentionBackward { forward: self.form().lowered(y, Some(lse)), dy, dq, dk, dv }
    }
}

impl Op for AttentionBackward {
    methods_of_form!();

    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("q", Role::Data, &mut self.q)),
            Some(Port::new("k", Role::Data, &mut self.k)),
            Some(Port::new("v", Role::Data, &mut self.v)),
            Some(Port::new("dy", Role::Data, &mut self.dy)),
            Port::optional("y", Role::Data, &mut self.y),
            Port::optional("lse", Role::Fixed(DType::F32), &mut self.lse),
            Port::optional("mask", Role::Fixed(DType::Bool), &mut self.mask),
            Port::optional("sinks", Role::Data, &mut self.sinks),
        ];
        ports.into_iter().flatten().collect()
    }

    fn complete(&mut self, name: &dyn Fn(&str) -> String) -> Option<Forward> {
        if self.y.is_some() && self.lse.is_some() {
            return None;
        }
        self.y.get_or_insert(Input::named(name("y")));
        self.lse.get_or_insert(Input::named(name("lse")));
        let forward = Attention {
            q: self.q.clone(),
            k: self.k.clone(),
            v: self.v.clone(),
            causal: self.causal,
            scale: self.scale,
            order: self.order,
            window: self.window,
            softcap: self.softcap,
            mask: self.mask.clone(),
            sinks: self.sinks.clone(),
            q_lengths: self.q_lengths.clone(),
            kv_lengths: self.kv_lengths.clone(),
            scale_k: None,
            scale_v: None,
        };
        Some(Forward {
            name: "attention",
            op: Box::new(forward),
            outs: ["y", "lse"].map(name).into(),
        })
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        self.form().check()?;
        for (key, input) in [("k", &self.k), ("v", &self.v)] {
            if input.dtype != self.q.dtype {
                let cause =
                    format!("types differ: q is {}, {key} is {}", self.q.dtype, input.dtype);
                return Err(OpError::new(key, cause, "give q, k and v one type"));
            }
        }
        let [y, lse] = self.saved();
        let out = self.form().outputs().remove(0);
        checks::like("dy", &self.dy, &out, "attention's output")?;
        checks::like("y", y, &out, "attention's output")?;
        let dtype = if lse.dtype == DType::F64 { DType::F64 } else { DType::F32 };
        let sums = TensorDesc::packed(dtype, &out.shape[..out.rank() - 1]);
        checks::like("lse", lse, &sums, "attention's second output")?;
        Ok([&self.q, &self.k, &self.v].map(|it| TensorDesc::packed(it.dtype, &it.shape)).into())
    }

    fn required_outputs(&self) -> usize {
        3
    }

    /// The scores again, dq and dk; the probabilities' gradients and dv.
    fn flops(&self) -> u64 {
        self.form().flops(3, 2)
    }

    fn reads(&self, port: &str) -> bool {
        port != "sinks"
    }

    fn implied_keys(&self) -> Vec<(&'static str, serde_json::Value)> {
        vec![("scale", self.form().scale().into())]
    }

    /// Other queries or keys would not be those of `y` and `lse`.
    fn hard_data(&self) -> Vec<HardSet> {
        let dy = self.dy.operand();
        let tokens = self.order.token_axes().last().copied();
        let hint = "is a query at either end left out, or dy·y not subtracted?";
        vec![hard::outliers(dy, tokens).asking(hint)]
    }

    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink) {
        reference::reference(&self.lowered(out), data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernel::kernels(&self.lowered(out), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(Primitive::AttentionBackward(Box::new(self.lowered(out))))
    }
}
