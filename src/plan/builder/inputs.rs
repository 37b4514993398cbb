//! Finds the buffer for each of a step's inputs: an earlier output, a tensor or a number.

use super::{Builder, StepInput};
use crate::ops::{Role, Written};
use crate::plan::sequence::Draft;
use crate::plan::tensors::{self, Defaults};
use crate::spec::{Fault, NodeId, suggest};
use crate::tensor::{DType, Fill, Probabilities};

impl Builder<'_> {
    pub(super) fn bind_inputs<'d>(
        &mut self,
        draft: &mut Draft<'d>,
    ) -> Result<Vec<StepInput<'d>>, Fault> {
        let tree = self.context.tree;
        let node = draft.node;
        let keys = if draft.op_name() == "custom" { tree.place_of(node, "inputs") } else { node };
        let ports = draft.ports();
        // Tensors first, since a number takes its type from the first of them.
        let mut first_type = None;
        for (port, role, input) in &ports {
            if let Written::Name(name) = &input.written {
                let buffer =
                    self.tensor(name, *role).map_err(|f| f.or_at(tree.place_of(keys, port)))?;
                first_type.get_or_insert(self.buffers.all[buffer].desc.dtype);
            }
        }
        let mut bound = Vec::with_capacity(ports.len());
        for (position, (port, role, input)) in ports.into_iter().enumerate() {
            let buffer = match &input.written {
                Written::Name(name) => self.buffers.names[name],
                Written::Number(value) => {
                    let dtype = match (role, first_type) {
                        (Role::Fixed(dtype), _) => dtype,
                        (_, Some(dtype)) if dtype == DType::F64 || !dtype.is_float() => dtype,
                        _ => DType::F32,
                    };
                    let place = || tree.place_of(keys, port);
                    tensors::check_number(*value, dtype).map_err(|fault| fault.or_at(place()))?;
                    self.buffers.number(*value, dtype)
                }
            };
            let desc = self.buffers.all[buffer].desc.clone();
            input.bind(position, desc.clone());
            bound.push(StepInput { port, buffer, desc, is_number: input.is_number() });
        }
        Ok(bound)
    }

    /// The buffer of a name's latest binding. An input gets one when it is first read.
    fn tensor(&mut self, name: &str, role: Role) -> Result<usize, Fault> {
        if let Some(buffer) = self.buffers.names.get(name) {
            return Ok(*buffer);
        }
        let declared = self.chooser.is_some().then_some(&self.document.spec.tensors);
        let Some(written) = declared.and_then(|tensors| tensors.get(name)) else {
            let mut known: Vec<_> = declared.into_iter().flat_map(|all| all.keys()).collect();
            known.extend(
                self.buffers.names.keys().filter(|n| !declared.is_some_and(|d| d.contains_key(*n))),
            );
            let remedy = match self.context.scope.find(name) {
                Some(_) => format!("for the variable's value, write \"{{{{ {name} }}}}\""),
                None if known.is_empty() => "give its shape under `tensors`".into(),
                None => suggest(name, &known),
            };
            return Err(Fault::new(NodeId::NONE, format!("unknown tensor `{name}`"), remedy));
        };
        let layout = self.layout.filter(|_| self.images.contains(name));
        let defaults = Defaults { role, dtype: self.dtype, layout };
        let buffer = tensors::input(self.document, self.context, (name, written.node), &defaults)?;
        self.unfilled.extend(buffer.contents.is_none().then_some(self.buffers.all.len()));
        Ok(self.buffers.add_input(buffer))
    }

    pub(super) fn fill(
        &mut self,
        input: &StepInput,
        probabilities: Option<Probabilities>,
        suited: impl FnOnce() -> Option<Fill>,
    ) {
        if let Some(position) = self.unfilled.iter().position(|buffer| *buffer == input.buffer) {
            let buffer = &mut self.buffers.all[self.unfilled.swap_remove(position)];
            let fill = suited().unwrap_or(Fill::default_for(buffer.desc.dtype));
            buffer.contents = Some(tensors::filled(&buffer.name, fill, false, probabilities));
        }
    }
}
