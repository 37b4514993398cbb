//! Runs a reference to have its values, not to compare them.

use std::sync::Mutex;

use crate::ops::{Data, Expected, Op, Sink, output_operands};
use crate::tensor::{HostTensor, TensorDesc};

struct Collector(Vec<Mutex<Vec<Expected>>>);

impl Sink for Collector {
    fn emit(&self, output: usize, start: usize, expected: &[Expected]) {
        if let Some(values) = self.0.get(output) {
            values.lock().unwrap()[start..start + expected.len()].copy_from_slice(expected);
        }
    }
}

/// Every element of each output, in row-major order.
pub fn evaluate(op: &dyn Op, inputs: &[&HostTensor], outputs: &[TensorDesc]) -> Vec<Vec<Expected>> {
    let blank = |desc: &TensorDesc| Mutex::new(vec![Expected::default(); desc.elements()]);
    let collector = Collector(outputs.iter().map(blank).collect());
    if outputs.iter().any(|desc| desc.elements() > 0) {
        op.reference(&Data(inputs), &output_operands(inputs.len(), outputs.to_vec()), &collector);
    }
    collector.0.into_iter().map(|values| values.into_inner().unwrap()).collect()
}
