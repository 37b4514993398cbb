//! Runs a reference to have its values, not to compare them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use crate::ops::{Calculator, Data, Expected, HostOnly, Op, Settings, Sink, output_operands};
use crate::tensor::{HostTensor, TensorDesc};

struct Collector {
    outputs: Vec<Mutex<Vec<Expected>>>,
    settings: Settings,
}

impl Sink for Collector {
    fn emit(&self, output: usize, start: usize, expected: &[Expected]) {
        if let Some(values) = self.outputs.get(output) {
            values.lock().unwrap()[start..start + expected.len()].copy_from_slice(expected);
        }
    }

    fn settings(&self) -> Settings {
        self.settings
    }
}

/// Every element of each output, in row-major order.
pub fn evaluate(op: &dyn Op, inputs: &[&HostTensor], outputs: &[TensorDesc]) -> Vec<Vec<Expected>> {
    evaluate_on(&HostOnly, Settings::default(), op, inputs, outputs)
}

pub fn evaluate_on(
    calculator: &dyn Calculator,
    settings: Settings,
    op: &dyn Op,
    inputs: &[&HostTensor],
    outputs: &[TensorDesc],
) -> Vec<Vec<Expected>> {
    let blank = |desc: &TensorDesc| {
        Mutex::new(rayon::iter::repeat_n(Expected::default(), desc.elements()).collect())
    };
    let collector =
        Collector { outputs: outputs.iter().map(blank).collect(), settings: settings.unsampled() };
    if outputs.iter().any(|desc| desc.elements() > 0) {
        let out = output_operands(inputs.len(), outputs.to_vec());
        op.reference_on(calculator, &Data(inputs), &out, &collector);
    }
    collector.outputs.into_iter().map(|values| values.into_inner().unwrap()).collect()
}

/// What a reference emitted, kept so that it can judge many launches on the same inputs.
#[derive(Default)]
pub struct Recording {
    settings: Settings,
    /// The output, the start and the elements of each piece.
    pieces: Mutex<Vec<(usize, usize, Vec<Expected>)>>,
    wholes: Mutex<Vec<(usize, Vec<i64>)>>,
    follows_result: AtomicBool,
}

impl Recording {
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// False for a reference that follows the choices of the output under test.
    pub fn serves_any_output(&self) -> bool {
        !self.follows_result.load(Ordering::Relaxed)
    }

    pub fn replay(&self, sink: &dyn Sink) {
        let pieces = self.pieces.lock().unwrap();
        pieces
            .par_iter()
            .for_each(|(output, start, expected)| sink.emit(*output, *start, expected));
        let wholes = self.wholes.lock().unwrap();
        wholes.iter().for_each(|(output, wholes)| sink.emit_wholes(*output, wholes));
    }
}

impl Sink for Recording {
    fn emit(&self, output: usize, start: usize, expected: &[Expected]) {
        let piece = (output, start, expected.to_vec());
        self.pieces.lock().unwrap().push(piece);
    }

    fn emit_wholes(&self, output: usize, wholes: &[i64]) {
        self.wholes.lock().unwrap().push((output, wholes.to_vec()));
    }

    fn settings(&self) -> Settings {
        self.settings
    }

    fn result(&self, _output: usize) -> Option<&HostTensor> {
        self.follows_result.store(true, Ordering::Relaxed);
        None
    }
}
