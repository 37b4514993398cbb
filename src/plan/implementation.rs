//! Which implementation each step asks for: its own `impl`, or else the variable's.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::buffers::StepInput;
use super::document::Document;
use super::sequence::{Body, Draft};
use super::{Action, Implementation, kernel, python};
use crate::spec::{Context, Fault, KernelSpec, NodeId, StepKind, StepSpec, suggest};
use crate::tensor::TensorDesc;

pub struct Chooser<'a> {
    document: &'a Arc<Document>,
    context: &'a Context<'a>,
    /// The variable `impl`, with its place.
    variable: Option<(String, NodeId)>,
    sm_count: usize,
    was_consulted: bool,
    has_served: bool,
    /// Tuning spaces by step and tensors, so that the rounds of a `repeat` share one.
    spaces: Vec<((NodeId, Vec<TensorDesc>), Implementation)>,
}

impl<'a> Chooser<'a> {
    pub fn new(
        document: &'a Arc<Document>,
        context: &'a Context<'a>,
        sm_count: usize,
    ) -> Result<Self, Fault> {
        let node = context.scope.find("impl").map(|variable| variable.node);
        let variable = context.variable::<String>("impl")?.zip(node);
        Ok(Self {
            document,
            context,
            variable,
            sm_count,
            was_consulted: false,
            has_served: false,
            spaces: Vec::new(),
        })
    }

    pub fn choose(
        &mut self,
        draft: &Draft,
        inputs: &[StepInput],
        outputs: &[TensorDesc],
    ) -> Result<Implementation, Fault> {
        let op = draft.op_name();
        let kernels = &self.document.spec.kernels;
        let own = match &draft.body {
            Body::Custom { custom, .. } if custom.kernel.node != NodeId::NONE => &custom.kernel,
            _ => &draft.keys.implementation,
        };
        let own = self.context.get(own)?.map(|name| (name, own.node));
        let from_variable = own.is_none();
        self.was_consulted |= from_variable;
        if from_variable {
            self.context.scope.count_as_read("impl");
        }
        let (name, node) = match own.as_ref().or(self.variable.as_ref()) {
            Some((name, node)) => (name.as_str(), *node),
            None => ("auto", draft.node),
        };
        let is_the_variable = self.variable.as_ref().is_some_and(|(wanted, _)| wanted == name);

        let choice = match kernels.get_full(name) {
            Some((index, _, kernel)) if kernel.op == op => {
                self.user_kernel(index, draft, inputs, outputs)?
            }
            Some((.., kernel)) if !from_variable => {
                let cause = format!("kernel `{name}` implements {}, not {op}", kernel.op);
                return Err(Fault::new(node, cause, "name another kernel, or change its `op`"));
            }
            Some(_) if op != "custom" => return Ok(Implementation::Auto),
            _ if op == "custom" && !self.may_run_unfused(draft, name, from_variable) => {
                let custom = kernels.iter().filter(|(_, kernel)| kernel.op == op);
                let known: Vec<_> = custom.map(|(name, _)| name).collect();
                let cause = "a custom step needs a kernel whose `op` is `custom`";
                return Err(match from_variable {
                    true => Fault::new(draft.node.key(), cause, "name one with `kernel:`"),
                    false => Fault::new(node, cause, suggest(name, &known)),
                });
            }
            _ => match name.to_ascii_lowercase().as_str() {
                "auto" => Implementation::Auto,
                "builtin" => Implementation::Builtin,
                "vendor" => Implementation::Library { name: None, from_variable },
                torch if python::TORCH.contains(&torch) => {
                    python::torch(self.document, self.context, torch, from_variable)?
                }
                library if KernelSpec::RESERVED.contains(&library) => {
                    Implementation::Library { name: Some(library.into()), from_variable }
                }
                _ => {
                    let own = kernels.keys().map(String::as_str);
                    let known: Vec<&str> =
                        own.chain(KernelSpec::RESERVED).chain(python::TORCH).collect();
                    return Err(Fault::unknown(node, "implementation", name, &known));
                }
            },
        };
        self.has_served |= is_the_variable;
        Ok(choice)
    }

    fn user_kernel(
        &mut self,
        index: usize,
        draft: &Draft,
        inputs: &[StepInput],
        outputs: &[TensorDesc],
    ) -> Result<Implementation, Fault> {
        let Self { document, context, sm_count, .. } = *self;
        document.is_used[index].store(true, Ordering::Relaxed);
        let key = (draft.node, inputs.iter().map(|input| input.desc.clone()).collect());
        if let Some((_, space)) = self.spaces.iter().find(|(known, _)| *known == key) {
            return Ok(space.clone());
        }
        let planned = kernel::plan(document, context, index, draft, inputs, outputs, sm_count)?;
        if !document.spec.kernels[index].tune.is_empty() {
            self.spaces.push((key, planned.clone()));
        }
        Ok(planned)
    }

    /// Whether a custom step's reference is to run in place of a kernel.
    fn may_run_unfused(&self, draft: &Draft, name: &str, from_variable: bool) -> bool {
        let Body::Custom { custom, .. } = &draft.body else { return false };
        custom.kernel.node == NodeId::NONE
            && custom.reference.node != NodeId::NONE
            && (!from_variable || self.variable.is_some())
            && !self.document.spec.kernels.contains_key(name)
            && is_built_in(&name.to_ascii_lowercase())
    }

    /// A case must not be shown under the name of an implementation that ran none of its steps.
    pub fn finish(self, actions: &mut [Action]) -> Result<(), Fault> {
        let Some((name, node)) = self.variable.filter(|(name, _)| name != "auto") else {
            return Ok(());
        };
        let kernel = self.document.spec.kernels.get(&name);
        let is_known = kernel.is_some() || is_built_in(&name);
        // Any other name that no step has refused is only a label, which the spec's conditions read.
        if self.has_served || !is_known && !self.was_consulted {
            return Ok(());
        }
        let reason = match kernel {
            Some(kernel) if !has_op(&self.document.steps, &kernel.op) => {
                let cause = format!("kernel `{name}` implements {}, which no step has", kernel.op);
                let remedy = "add such a step, or change the kernel's `op`";
                return Err(Fault::new(node, cause, remedy));
            }
            Some(kernel) => {
                format!("`{name}` implements {}, and no such step is open to it", kernel.op)
            }
            None => format!("`{name}` would run nothing: every step names its own implementation"),
        };
        if let Some(step) = actions.iter_mut().find_map(Action::step_mut) {
            step.implementation = Implementation::Declined(reason);
        }
        Ok(())
    }
}

fn is_built_in(name: &str) -> bool {
    KernelSpec::RESERVED.contains(&name) || python::TORCH.contains(&name)
}

fn has_op(steps: &[StepSpec], op: &str) -> bool {
    steps.iter().any(|step| match &step.kind {
        StepKind::Op { entry, .. } => entry.name == op,
        StepKind::Custom { .. } => op == "custom",
        StepKind::Repeat(block) => has_op(block, op),
        StepKind::Flush(_) => false,
    })
}
