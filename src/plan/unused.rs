//! Warns of the kernels that a spec defines and none of its cases uses.

use std::sync::atomic::Ordering;

use super::Plan;
use super::document::Document;
use super::expansion::Expansion;
use crate::spec::{Diagnostic, Fault, NodeId, StepKind, StepSpec};

impl Plan {
    pub fn unused_kernels(&self) -> impl Iterator<Item = Diagnostic> {
        self.expansions.iter().filter(|expansion| !may_be_picked(expansion)).flat_map(|expansion| {
            let document = &expansion.document;
            let unused = |&index: &usize| !document.is_used[index].load(Ordering::Relaxed);
            (0..document.is_used.len()).filter(unused).map(|index| warning(document, index))
        })
    }
}

/// Whether `--set` may have chosen among the kernels, by `impl` or by a variable that leads to it.
fn may_be_picked(Expansion { document, sweep, set_axes, .. }: &Expansion) -> bool {
    let has_variable =
        sweep.0.iter().any(|axis| &*axis.name == "impl") || document.spec.vars.contains_key("impl");
    !set_axes.is_empty() && (has_variable || names_implementation(&document.steps))
}

fn names_implementation(steps: &[StepSpec]) -> bool {
    steps.iter().any(|step| match &step.kind {
        StepKind::Op { keys, .. } => keys.implementation.node != NodeId::NONE,
        StepKind::Custom { .. } => true,
        StepKind::Repeat(block) => names_implementation(block),
        StepKind::Flush(_) => false,
    })
}

fn warning(document: &Document, index: usize) -> Diagnostic {
    let (name, kernel, node) = document.kernel(index);
    let remedy = match kernel.op.as_str() {
        "custom" => format!("name it in a custom step, with `kernel: {name}`"),
        _ if document.spec.sweep.contains_key("impl") => {
            format!("list it in the axis `impl`, or write `impl: {name}` beside a step")
        }
        _ => format!("add `impl: [auto, {name}]` to `sweep`, or `impl: {name}` beside a step"),
    };
    let cause = format!("no case uses the kernel `{name}`");
    document.tree.diagnose(Fault::new(node.key(), cause, remedy))
}
