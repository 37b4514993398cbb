//! One concrete case: plain data that a worker can run without the spec.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Algo, DataChoice, PythonReference, Space, UserKernel};
use crate::kernel::Shortcut;
use crate::record::{CacheMode, LaunchMode, Params};
use crate::tensor::{Fill, HostTensor, Probabilities, TensorDesc};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub spec: String,
    pub params: Params,
    pub weight: u64,
    /// A hash of the ops, their keys, the shapes, strides, types and fills. Names, the choice of
    /// implementation and the way of measuring are no part of it.
    pub problem: String,
    /// What the planner or an importer has to say; each text is shown once in a run.
    pub warnings: Vec<String>,
    pub buffers: Vec<Buffer>,
    /// Each tensor's name with the buffer of its last binding.
    pub names: Vec<(String, usize)>,
    /// In order, with `repeat` unrolled and steps whose `if` is false left out.
    pub actions: Vec<Action>,
    pub measure: MeasureOptions,
    pub verify: VerifyOptions,
    pub data: DataChoice,
    pub threads: Option<usize>,
}

/// One allocation, or a view of one.
///
/// An output takes over the buffer of an earlier binding of the same name and description once
/// nothing reads that any more, so `repeat` needs no more memory than two rounds.
/// Inputs, whatever a setup step or a user's kernel reads or writes, and a step's own inputs are never
/// taken over.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Buffer {
    pub name: String,
    pub desc: TensorDesc,
    /// `None` for a step's output.
    pub contents: Option<Contents>,
    /// A weight or a setup step's output, which a library may repack outside the time.
    pub is_static: bool,
    /// The earlier buffer, itself no view, whose memory this one shares: see `Op::is_view`.
    pub view_of: Option<usize>,
}

impl Buffer {
    /// An allocation of its own, which is not static and has no contents.
    pub fn new(name: &str, desc: TensorDesc) -> Self {
        Self { name: name.into(), desc, contents: None, is_static: false, view_of: None }
    }

    /// The bytes that it adds to a device's memory.
    pub fn own_bytes(&self) -> usize {
        if self.view_of.is_some() { 0 } else { self.desc.storage_bytes() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Contents {
    /// The seed comes from the tensor's name, so the variants of a comparison see the same data.
    /// A fill that the spec states is also the domain of hard data.
    Fill { fill: Fill, seed: u64, is_stated: bool, probabilities: Option<Probabilities> },
    /// In row-major order.
    Values(Vec<f64>),
    /// An `.npy` file, or one tensor of a safetensors file.
    File { path: PathBuf, tensor: Option<String> },
}

impl Buffer {
    /// Its fill, under the seed that `vary` makes of its own.
    pub fn generated(&self, vary: impl FnOnce(u64) -> u64) -> Option<HostTensor> {
        let Some(Contents::Fill { fill, seed, probabilities, .. }) = self.contents else {
            return None;
        };
        Some(match probabilities {
            Some(rows) => rows.generate(fill, self.desc.clone(), vary(seed)),
            None => fill.generate(self.desc.clone(), vary(seed)),
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Action {
    Step(Box<Step>),
    FlushData,
    FlushInstructions,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub work: Work,
    /// Buffers, in the order of the op's ports.
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    pub setup: bool,
    pub implementation: Implementation,
    pub algo: Algo,
    pub flops: u64,
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Work {
    /// What `ops::rebuild` takes.
    Op { name: String, keys: serde_json::Value },
    /// A user kernel with no built-in twin.
    Custom { reference: Option<Reference> },
}

/// Built-in steps that compute a custom step's outputs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reference {
    /// The custom step's inputs come first, in order. Then come numbers and the steps' outputs,
    /// none shared and each with the type that its op gives.
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
    /// The buffer that stands for each output of the custom step. It has that output's shape.
    pub outputs: Vec<usize>,
    /// Takes the place of all the above.
    pub function: Option<Box<PythonReference>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Implementation {
    Auto,
    Builtin,
    /// One library, or any for `vendor`. When the choice comes from the variable and not from the
    /// step, a step whose op no such library implements runs `auto`.
    Library {
        name: Option<String>,
        from_variable: bool,
    },
    /// The op in PyTorch, which is chosen as a library is.
    Torch {
        /// The mode of `torch.compile`; `None` for eager code.
        compile_mode: Option<String>,
        from_variable: bool,
        allows_tf32: bool,
    },
    Kernel(Box<UserKernel>),
    /// The supervisor puts a candidate in its place before a worker sees the step.
    Tuned(Arc<Space>),
    /// The plan already knows that the case is `unsupported`, for this reason.
    Declined(String),
}

/// A spec's `measure`, with the variables `cache` and `launch`. `None` leaves the choice to opseq.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MeasureOptions {
    pub cache: CacheMode,
    /// `cache` is yet to be settled, by `Plan::case_on`.
    pub is_cache_auto: bool,
    pub launch: LaunchMode,
    pub warmup: Option<Warmup>,
    /// Exactly this many samples.
    pub samples: Option<usize>,
    pub max_time: Option<Duration>,
    /// The half-width of the median's interval, as a share of the median, that ends sampling.
    pub max_noise: Option<f64>,
    pub timeout: Option<Duration>,
    pub workspace: Option<usize>,
    pub rotate_size: Option<usize>,
    pub counters: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Warmup {
    Passes(usize),
    Time(Duration),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum VerifyOptions {
    #[default]
    Derived,
    /// |got − expected| ≤ atol + rtol·|expected|
    Tolerance {
        rtol: f64,
        atol: f64,
    },
    Off,
}

impl Action {
    pub fn step(&self) -> Option<&Step> {
        if let Self::Step(step) = self { Some(step) } else { None }
    }

    pub fn step_mut(&mut self) -> Option<&mut Step> {
        if let Self::Step(step) = self { Some(step) } else { None }
    }
}

impl Work {
    pub fn op_name(&self) -> &str {
        match self {
            Self::Op { name, .. } => name,
            Self::Custom { .. } => "custom",
        }
    }

    /// Whether its op, or any op of its reference, leaves room for a shortcut.
    pub fn suits(&self, shortcut: Shortcut) -> bool {
        match self {
            Self::Op { name, .. } => shortcut.suits(name),
            Self::Custom { reference: None } => true,
            Self::Custom { reference: Some(Reference { function: Some(_), .. }) } => {
                matches!(shortcut, Shortcut::Truncation | Shortcut::OnePassVariance)
            }
            Self::Custom { reference: Some(reference) } => {
                reference.steps.iter().any(|step| step.work.suits(shortcut))
            }
        }
    }
}

impl Implementation {
    /// The user's kernel; of a tuned one, the first candidate.
    pub fn user_kernel(&self) -> Option<&UserKernel> {
        match self {
            Self::Kernel(kernel) => Some(kernel),
            Self::Tuned(space) => Some(&space.first),
            _ => None,
        }
    }
}

impl Case {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.actions.iter().filter_map(Action::step)
    }

    pub fn steps_mut(&mut self) -> impl Iterator<Item = &mut Step> {
        self.actions.iter_mut().filter_map(Action::step_mut)
    }

    /// The buffer that owns this one's memory.
    pub fn owner(&self, buffer: usize) -> usize {
        self.buffers[buffer].view_of.unwrap_or(buffer)
    }

    pub fn flops(&self) -> u64 {
        self.timed_total(|step| step.flops)
    }

    pub fn bytes(&self) -> u64 {
        self.timed_total(|step| step.bytes)
    }

    fn timed_total(&self, cost: fn(&Step) -> u64) -> u64 {
        self.steps().filter(|step| !step.setup).map(cost).fold(0, u64::saturating_add)
    }

    /// Bytes that the tensors take on a device.
    pub fn memory(&self) -> usize {
        self.buffers.iter().map(Buffer::own_bytes).fold(0, usize::saturating_add)
    }
}
