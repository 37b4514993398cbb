//! Attention over keys and values that lie in the pages of a cache.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Form, SequenceOrder, hard, kernel, methods_of_form, pages, reference};
use crate::kernel::{Kernels, Limits};
use crate::ops::{Data, HardSet, HostOnly, Input, Op, OpError, Port, Role, Sink};
use crate::primitive::{Causal, Operand, Primitive};
use crate::tensor::{DType, TensorDesc};

/// Attention over a cache of pages, as in serving. A sequence's last query sees all its keys, and each
/// earlier one sees one fewer.
///
/// The outputs, and what a kernel may round, are as in attention. A kernel can take `page_table`,
/// `q_lengths`, `kv_lengths`, `q_offsets` and `kv_offsets` as i32 tensors, whether the step gives them or not.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PagedAttention {
    /// `[tokens, heads, size]`, with each sequence's queries in turn.
    q: Input,
    /// `[pages, page_size, kv_heads, size]`: of the type of `q`, an 8-bit float or i8.
    k: Input,
    /// Shaped as `k`, but for its last axis.
    v: Option<Input>,
    /// In place of `v`: each key's first so many elements are its value, as in MLA.
    v_size: Option<usize>,
    /// The keys of each sequence, those of its queries included.
    kv_lengths: Vec<usize>,
    /// The queries of each sequence: one each by default.
    q_lengths: Option<Vec<usize>>,
    /// i32 `[batch, pages a sequence]`: the pages of each sequence, in order. By default, and for a tensor
    /// with no contents of its own, a seeded shuffle. Entries past a sequence's end are not read.
    page_table: Option<Input>,
    /// The factor of the scores; by default 1/√size.
    scale: Option<f64>,
    /// A query sees only this many of its latest keys, its own included.
    window: Option<usize>,
    /// With this as c, a scaled score s becomes c·tanh(s/c).
    softcap: Option<f64>,
    /// `[heads]`: one more score in each softmax, which has no value.
    sinks: Option<Input>,
    /// One number that multiplies the keys.
    scale_k: Option<Input>,
    /// One number that multiplies the values. With `v_size` it is `scale_k` by default.
    scale_v: Option<Input>,
}

impl PagedAttention {
    fn form(&self) -> Form<'_> {
        Form {
            q: &self.q,
            k: &self.k,
            v: self.v.as_ref(),
            v_size: self.v_size,
            causal: Causal::BottomRight,
            scale: self.scale,
            order: SequenceOrder::Thd,
            window: self.window,
            softcap: self.softcap,
            mask: None,
            sinks: self.sinks.as_ref(),
            scale_k: self.scale_k.as_ref(),
            scale_v: self.scale_v.as_ref(),
            q_lengths: self.q_lengths.as_deref(),
            kv_lengths: Some(&self.kv_lengths),
            is_paged: true,
            page_table: self.page_table.as_ref(),
            other_ports: 0,
        }
    }
}

impl Op for PagedAttention {
    methods_of_form!();

    fn ports(&mut self) -> Vec<Port<'_>> {
        let ports = [
            Some(Port::new("q", Role::Data, &mut self.q)),
            Some(Port::new("k", Role::Data, &mut self.k)),
            Port::optional("v", Role::Data, &mut self.v),
            Port::optional("page_table", Role::Fixed(DType::I32), &mut self.page_table),
            Port::optional("sinks", Role::Data, &mut self.sinks),
            Port::optional("scale_k", Role::Fixed(DType::F32), &mut self.scale_k),
            Port::optional("scale_v", Role::Fixed(DType::F32), &mut self.scale_v),
        ];
        ports.into_iter().flatten().collect()
    }

    fn steering_input(&self) -> Option<usize> {
        self.page_table.as_ref().map(|table| table.operand().buffer)
    }

    fn steering_values(&self) -> Option<Vec<f64>> {
        Some(pages::shuffled(&self.form()))
    }

    fn steer(&mut self, values: &[f64]) -> Result<(), OpError> {
        pages::check_entries(&self.form(), values)
    }

    fn implied_keys(&self) -> Vec<(&'static str, serde_json::Value)> {
        vec![("scale", self.form().scale().into())]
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
        reference::reference(&self.form().lowered(&out[0], out.get(1)), &HostOnly, data, sink);
    }

    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels {
        kernel::kernels(&self.form().lowered(&out[0], out.get(1)), limits)
    }

    fn primitive(&self, out: &[Operand]) -> Option<Primitive> {
        Some(self.form().primitive(out))
    }
}
