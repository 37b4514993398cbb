//! Runs a reference to have its values, not to compare them.

use std::sync::Mutex;

use rayon::prelude::*;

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

/// What a reference emitted, kept so that it can judge many candidates.
pub struct Recording {
    share: f64,
    /// The output, the start and the elements of each piece.
    pieces: Mutex<Vec<(usize, usize, Vec<Expected>)>>,
}

impl Recording {
    pub fn new(share: f64) -> Self {
        Self { share, pieces: Mutex::default() }
    }

    pub fn replay(&self, sink: &dyn Sink) {
        self.pieces
            .lock()
            .unwrap()
            .par_iter()
            .for_each(|(output, start, expected)| sink.emit(*output, *start, expected));
    }
}

impl Sink for Recording {
    fn emit(&self, output: usize, start: usize, expected: &[Expected]) {
        let piece = (output, start, expected.to_vec());
        self.pieces.lock().unwrap().push(piece);
    }

    fn share(&self) -> f64 {
        self.share
    }
}
