//! out = softmax(scale·q·kᵀ)·v for each head, over the keys that each query sees.

mod backward;
mod form;
mod hard;
mod heads;
mod kernel;
mod on_device;
mod paged;
mod pages;
mod reader;
mod reference;
mod refusals;
mod tensor_cores;

pub use backward::AttentionBackward;
pub use heads::HeadOrder;
pub use paged::PagedAttention;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::form::{Form, methods_of_form};
use self::heads::SequenceOrder;
use super::{Data, Input, Op, OpError, Port, Role, Sink};
use crate::kernel::{Kernels, Limits};
use crate::ops::{Calculator, HardSet, HostOnly};
use crate::primitive::{Causal, Operand, Primitive};
use crate::tensor::{DType, TensorDesc};

/// softmax(scale·q·kᵀ)·v for each head. A query that sees no key gives zeros.
///
/// A second output may be named: the natural log of each softmax's sum, with any sink, and −inf where
/// there is nothing to sum. It is f32, and shaped as the first without its last axis.
///
/// A kernel can take each list of lengths as an i32 tensor of its name, and their running totals from
/// 0 as `q_offsets` and `kv_offsets`. It may round the scaled q, scaled 8-bit keys and values, and the
/// probabilities to the type of `q`, but not the scores or sums.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attention {
    /// The queries: f64, f32, f16 or bf16.
    q: Input,
    /// The keys: of the type of `q`, an 8-bit float or i8. They may have fewer heads than `q`, whose
    /// neighbouring heads then share one.
    k: Input,
    /// A value for each key. Its last axis may differ from that of `k`, and is the output's.
    v: Input,
    /// Which keys a query sees.
    #[serde(default)]
    causal: Causal,
    /// The factor of the scores; by default 1/√size.
    #[serde(default)]
    scale: Option<f64>,
    /// The order of the axes of `q`, `k`, `v` and the output.
    #[serde(default)]
    order: SequenceOrder,
    /// With `causal`, a query sees only this many of its latest keys, its own included.
    window: Option<usize>,
    /// With this as c, a scaled score s becomes c·tanh(s/c).
    softcap: Option<f64>,
    /// Broadcasts to `[batch, heads, queries, keys]`, and applies after the cap. It is bool by default,
    /// and true where a key is seen. A floating one is added to the scores.
    mask: Option<Input>,
    /// `[heads]`: one more score in each softmax, which has no value.
    sinks: Option<Input>,
    /// The queries of each sequence under `order: thd`.
    q_lengths: Option<Vec<usize>>,
    /// The keys in use in each sequence, from which `bottom_right` counts. By default all of them, or
    /// `q_lengths` under `order: thd`.
    kv_lengths: Option<Vec<usize>>,
    /// One number that multiplies the keys.
    scale_k: Option<Input>,
    /// One number that multiplies the values.
    scale_v: Option<Input>,
}

impl Attention {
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
            scale_k: self.scale_k.as_ref(),
            scale_v: self.scale_v.as_ref(),
            q_lengths: self.q_lengths.as_deref(),
            kv_lengths: self.kv_lengths.as_deref(),
            is_paged: false,
            page_table: None,
            other_ports: 0,
        }
    }
}

impl Op for Attention {
    methods_of_form!();

    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("q", Role::Data, &mut self.q)),
            Some(Port::new("k", Role::Data, &mut self.k)),
            Some(Port::new("v", Role::Data, &mut self.v)),
            Port::optional("mask", Role::Fixed(DType::Bool), &mut self.mask),
            Port::optional("sinks", Role::Data, &mut self.sinks),
            Port::optional("scale_k", Role::Fixed(DType::F32), &mut self.scale_k),
            Port::optional("scale_v", Role::Fixed(DType::F32), &mut self.scale_v),
        ];
        ports.into_iter().flatten().collect()
    }

    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError> {
        self.form().check().map(|()| self.form().outputs())
    }

    fn flops(&self) -> u64 {
        self.form().flops(1, 1)
    }

    fn hard_data(&self) -> Vec<HardSet> {
        hard::sets(&self.form())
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
        reference::reference(&self.form().lowered(&out[0], out.get(1)), calculator, data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernel::kernels(&self.form().lowered(&out[0], out.get(1)), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(self.form().primitive(out))
    }
}
