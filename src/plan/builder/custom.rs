//! A custom step's declared outputs, and the built-in steps that it is checked against.

use super::{Builder, StepInput};
use crate::plan::sequence::Sequence;
use crate::plan::{Action, Buffer, Contents, Reference, python};
use crate::spec::{CustomSpec, Fault, OutputSpec, StepSpec};
use crate::tensor::TensorDesc;

impl Builder<'_> {
    /// The outputs that a custom step declares.
    pub(super) fn declared(
        &self,
        custom: &CustomSpec,
        inputs: &[StepInput],
    ) -> Result<Vec<TensorDesc>, Fault> {
        let first = inputs.iter().find(|input| !input.is_number);
        let dtype = first.map_or(self.dtype, |input| input.desc.dtype);
        let declare = |node| {
            let output: OutputSpec = self.context.at(node).short_for("shape")?.read()?;
            if first.is_none() && output.dtype.is_none() {
                self.context.scope.count_as_read("dtype");
            }
            let layout = output.layout.unwrap_or_default();
            Ok(TensorDesc::with_layout(output.dtype.unwrap_or(dtype), &output.shape, layout))
        };
        custom.outputs.values().map(|output| declare(output.node)).collect()
    }

    pub(super) fn reference(
        &mut self,
        custom: &CustomSpec,
        steps: &[StepSpec],
        inputs: &[StepInput],
        descs: &[TensorDesc],
    ) -> Result<Option<Reference>, Fault> {
        if steps.is_empty() {
            let ports = inputs.iter().map(|input| input.port);
            let function = python::reference(self.document, self.context, custom, ports)?;
            return Ok(function.map(|function| Reference {
                function: Some(function.into()),
                ..Reference::default()
            }));
        }
        let mut inner = Builder::new(self.document, self.context, self.purpose, None)?;
        for StepInput { port, desc, .. } in inputs {
            inner.unfilled.push(inner.buffers.add_input(Buffer::new(port, desc.clone())));
        }
        let actions = inner.bind(Sequence::read(self.context, steps)?)?;
        // The reference's ops know what data suits the ports: an index in range, say.
        for (input, seen) in inputs.iter().zip(&mut inner.buffers.all) {
            if let Some(Contents::Fill { fill, probabilities, .. }) = seen.contents.take() {
                self.fill(input, probabilities, || Some(fill));
            }
        }
        let mut outputs = Vec::new();
        for ((port, written), desc) in custom.outputs.iter().zip(descs) {
            let Some(&buffer) = inner.buffers.names.get(port).filter(|b| **b >= inputs.len())
            else {
                let cause = format!("the reference never assigns `{port}`");
                let remedy = format!("end it with `out: {port}`");
                return Err(Fault::new(written.node.key(), cause, remedy));
            };
            let declared = &desc.shape;
            let given = &inner.buffers.all[buffer].desc.shape;
            if declared != given {
                let cause = format!("`{port}` is {declared:?}, but the reference gives {given:?}");
                return Err(Fault::new(written.node, cause, "make the shapes agree"));
            }
            outputs.push(buffer);
        }
        let steps = actions.iter().filter_map(Action::step).cloned().collect();
        Ok(Some(Reference { buffers: inner.buffers.all, steps, outputs, function: None }))
    }
}
