//! What the ops of served models ask of the planner: narrow types, tables, and inputs that steer.

use super::{Builder, Purpose, StepInput};
use crate::ops::Table;
use crate::plan::Contents;
use crate::plan::sequence::{Body, Draft};
use crate::spec::Fault;
use crate::tensor::{self, DType, TensorDesc};

/// Planning reads no more values than this.
const MOST_STEERING_VALUES: usize = 1 << 26;

impl Builder<'_> {
    pub(super) fn check_storage_types<'t>(
        &self,
        draft: &Draft,
        mut ports: impl Iterator<Item = (&'t str, &'t TensorDesc)>,
    ) -> Result<(), Fault> {
        let Body::Op { name, op } = &draft.body else { return Ok(()) };
        let refused = ports
            .find(|(port, desc)| desc.dtype.is_storage_only() && !op.takes_storage_types(port));
        let Some((port, TensorDesc { dtype, .. })) = refused else { return Ok(()) };
        let key = if port == "out" { "out_dtype" } else { port };
        let uses = match dtype.is_4_bit() {
            true => "the factors of gemm, grouped_gemm and moe, and the output of quantize",
            false => "the scales of blocks",
        };
        let remedy = format!("choose another type; {dtype} is for {uses}");
        let place = self.context.tree.place_of(draft.node, key);
        Err(Fault::new(place, format!("{port} cannot be {dtype}"), remedy).within(name))
    }

    pub(super) fn bind_tables(&mut self, draft: &Draft) -> Vec<StepInput<'static>> {
        let Body::Op { op, .. } = &draft.body else { return Vec::new() };
        let bind = |Table { name, shape, values }| {
            let desc = TensorDesc::packed(DType::I32, &shape);
            let buffer = self.buffers.constant(name, desc.clone(), values);
            StepInput { port: name, buffer, desc, is_number: false }
        };
        op.tables().into_iter().map(bind).collect()
    }

    /// Shows an op the given values of its steering input, unless a step computes them.
    pub(super) fn steer(&mut self, draft: &mut Draft, inputs: &[StepInput]) -> Result<(), Fault> {
        let Body::Op { name, op } = &mut draft.body else { return Ok(()) };
        let input = op.steering_input().map(|position| &inputs[position]);
        let Some(input) = input.filter(|input| input.desc.elements() <= MOST_STEERING_VALUES)
        else {
            return Ok(());
        };
        if self.unfilled.contains(&input.buffer) {
            if self.purpose == Purpose::Check {
                return Ok(());
            }
            self.fill(input, None, || op.fill(input.port));
            if let Some(values) = op.steering_values() {
                self.buffers.all[input.buffer].contents = Some(Contents::Values(values));
            }
        }
        let tree = self.context.tree;
        let desc = input.desc.clone();
        let values = match &self.buffers.all[input.buffer].contents {
            None => return Ok(()),
            Some(Contents::Values(values)) => values.iter().map(|&v| desc.dtype.round(v)).collect(),
            Some(Contents::Fill { fill, seed, .. }) => fill.generate(desc, *seed).values(),
            Some(Contents::File { path, tensor }) => {
                let at_port = |text: String| {
                    Fault::from_message(tree.place_of(draft.node, input.port), &text)
                };
                tensor::read_file(path, tensor.as_deref(), &desc).map_err(at_port)?.values()
            }
        };
        op.steer(&values).map_err(|error| {
            Fault::new(tree.place_of(draft.node, error.key), error.cause, error.remedy)
                .within(*name)
        })
    }
}
