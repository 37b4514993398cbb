//! A problem as simpler ones in sequence, for implementations that do not fuse it.

use super::{Gemm, Map, MapFunction, Operand, Reduce};
use crate::tensor::TensorDesc;

#[derive(Clone, Debug)]
pub enum Stage {
    Gemm(Box<Gemm>),
    Map(Map),
    Reduce(Reduce),
}

#[derive(Clone, Debug)]
pub struct Chain {
    pub first_output: usize,
    /// The number of the first intermediate tensor, which follows the step's outputs.
    pub first_scratch: usize,
    /// The size in bytes of each intermediate tensor.
    pub scratch: Vec<usize>,
    stages: Vec<Stage>,
}

impl Stage {
    fn out(&mut self) -> &mut Operand {
        match self {
            Self::Gemm(gemm) => &mut gemm.out,
            Self::Map(map) => &mut map.out,
            Self::Reduce(reduce) => &mut reduce.out,
        }
    }
}

impl Chain {
    /// For a step whose outputs are the buffers `outputs`.
    pub fn new(outputs: std::ops::Range<usize>) -> Self {
        Self {
            first_output: outputs.start,
            first_scratch: outputs.end,
            scratch: Vec::new(),
            stages: Vec::new(),
        }
    }

    pub fn intermediate(&mut self, desc: TensorDesc) -> Operand {
        let buffer = self.buffers();
        self.scratch.push(desc.storage_bytes());
        Operand { buffer, desc }
    }

    pub fn push(&mut self, mut stage: Stage) {
        if stage.out().desc.elements() > 0 {
            self.stages.push(stage);
        }
    }

    pub fn map(&mut self, function: MapFunction, inputs: &[&Operand], out: &Operand) {
        let inputs = inputs.iter().copied().cloned().collect();
        self.push(Stage::Map(Map { function, inputs, out: out.clone() }));
    }

    /// Counts the inputs, the outputs and the intermediate tensors.
    pub fn buffers(&self) -> usize {
        self.first_scratch + self.scratch.len()
    }

    /// Each stage with the buffer that it writes. The stage itself calls that [`Self::buffers`], so
    /// that its output follows all that it reads, as in a step of its own.
    pub fn stages(&self) -> impl Iterator<Item = (Stage, usize)> {
        self.stages.iter().cloned().map(|mut stage| {
            let written = std::mem::replace(&mut stage.out().buffer, self.buffers());
            (stage, written)
        })
    }
}
