//! One case's steps with their keys evaluated, their conditions applied and `repeat` unrolled.

use std::collections::HashSet;

use crate::ops::{AnyOp, Forward, Input, Role, Written};
use crate::primitive::Compute;
use crate::spec::{Context, CustomSpec, Fault, FlushedCache, NodeId, StepKeys, StepKind, StepSpec};

const MAX_STEPS: usize = 100_000;

/// A step that is not bound to tensors yet. One serves every round of a `repeat`.
pub struct Draft<'a> {
    /// The op's keys.
    pub node: NodeId,
    pub keys: &'a StepKeys,
    pub outs: Vec<String>,
    pub body: Body<'a>,
    /// It is the untimed forward pass of the next step, whose `keys` it shares but does not follow.
    pub is_implied: bool,
}

pub enum Body<'a> {
    Op { name: &'static str, op: Box<dyn AnyOp> },
    Custom { custom: &'a CustomSpec, reference: &'a [StepSpec], inputs: Vec<Input> },
}

#[derive(Clone, Copy)]
pub enum Slot {
    Draft(usize),
    Flush(FlushedCache),
}

#[derive(Default)]
pub struct Sequence<'a> {
    pub drafts: Vec<Draft<'a>>,
    pub order: Vec<Slot>,
}

impl<'a> Draft<'a> {
    pub fn op_name(&self) -> &'static str {
        match self.body {
            Body::Op { name, .. } => name,
            Body::Custom { .. } => "custom",
        }
    }

    pub fn ports(&mut self) -> Vec<(&'a str, Role, &mut Input)> {
        match &mut self.body {
            Body::Op { op, .. } => {
                op.ports().into_iter().map(|port| (port.name, port.role, port.input)).collect()
            }
            Body::Custom { custom, inputs, .. } => {
                let named = custom.inputs.keys().zip(inputs);
                named.map(|(name, input)| (name.as_str(), Role::Data, input)).collect()
            }
        }
    }
}

impl<'a> Sequence<'a> {
    pub fn read(context: &Context, steps: &'a [StepSpec]) -> Result<Self, Fault> {
        let mut sequence = Self::default();
        sequence.extend(context, steps)?;
        Ok(sequence)
    }

    fn extend(&mut self, context: &Context, steps: &'a [StepSpec]) -> Result<(), Fault> {
        for step in steps {
            if context.get(&step.condition)? == Some(false) {
                continue;
            }
            let (keys, mut body) = match &step.kind {
                StepKind::Repeat(block) => {
                    self.repeat(context, step.node, block)?;
                    continue;
                }
                StepKind::Flush(cache) => {
                    let cache = context.get(cache)?.unwrap_or(FlushedCache::Data);
                    self.push(Slot::Flush(cache), step)?;
                    continue;
                }
                StepKind::Op { entry, has_compute, keys } => {
                    let mut reader = context.at(step.node);
                    if *has_compute && context.scope.find("compute").is_some() {
                        let mut entries = reader.entries()?;
                        if !entries.iter().any(|(key, _)| key == "compute") {
                            context.scope.count_as_read("compute");
                            let value = default_compute(context)?;
                            entries.extend(value.map(|v| ("compute".into(), reader.computed(v))));
                        }
                        reader = reader.with_entries(entries);
                    }
                    let op = reader.read_op(entry).map_err(|fault| fault.within(entry.name))?;
                    (keys, Body::Op { name: entry.name, op })
                }
                StepKind::Custom { custom, reference, keys } => {
                    let inputs = custom.inputs.values().map(|input| context.get(input));
                    let inputs = inputs.collect::<Result<_, _>>()?;
                    (keys, Body::Custom { custom, reference, inputs })
                }
            };
            let outs: Vec<String> = context.get(&keys.out)?.0;
            let forward = match (&mut body, outs.first()) {
                (Body::Op { op, .. }, Some(out)) => op.complete(&|port| format!("{out}.{port}")),
                _ => None,
            };
            let forward =
                forward.map(|Forward { name, op, outs }| (Body::Op { name, op }, outs, true));
            for (body, outs, is_implied) in forward.into_iter().chain([(body, outs, false)]) {
                self.push(Slot::Draft(self.drafts.len()), step)?;
                self.drafts.push(Draft { node: step.node, keys, outs, body, is_implied });
            }
        }
        Ok(())
    }

    fn push(&mut self, slot: Slot, step: &StepSpec) -> Result<(), Fault> {
        self.order.push(slot);
        if self.order.len() > MAX_STEPS { Err(too_many(step.node.key())) } else { Ok(()) }
    }

    fn repeat(
        &mut self,
        context: &Context,
        count: NodeId,
        block: &'a [StepSpec],
    ) -> Result<(), Fault> {
        let start = self.order.len();
        let rounds = context.at(count).read::<usize>()?;
        if rounds > 0 {
            self.extend(context, block)?;
        }
        let round = start..self.order.len();
        let end = start.saturating_add(round.len().saturating_mul(rounds));
        if end > MAX_STEPS {
            return Err(too_many(count));
        }
        while self.order.len() < end {
            self.order.extend_from_within(round.clone());
        }
        Ok(())
    }

    /// The input tensors that reach an image's port, directly or through elementwise ops.
    pub fn images(&mut self) -> HashSet<String> {
        let mut images = HashSet::new();
        for slot in self.order.iter().rev() {
            let Slot::Draft(index) = slot else { continue };
            let draft = &mut self.drafts[*index];
            let image_outputs = draft.outs.iter().filter(|out| images.remove(*out)).count();
            for (_, role, input) in draft.ports() {
                if let Written::Name(name) = &input.written
                    && (role == Role::Image || role == Role::Elementwise && image_outputs > 0)
                {
                    images.insert(name.clone());
                }
            }
        }
        images
    }
}

/// The variable `compute`, checked here so that a mistake is shown where it is written.
pub fn default_compute(context: &Context) -> Result<Option<minijinja::Value>, Fault> {
    let value = context.scope.find("compute").map(|variable| variable.value.clone());
    if matches!(value.as_ref().and_then(|value| value.as_str()), Some("default" | "auto")) {
        return Ok(None);
    }
    Ok(context.variable::<Compute>("compute")?.and(value))
}

fn too_many(node: NodeId) -> Fault {
    let cause = "this case is past the limit of 100,000 steps";
    Fault::new(node, cause, "repeat less; opseq itself repeats the sequence to time it")
}
