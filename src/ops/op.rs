//! What every op provides.

use super::{AnyOp, Calculator, Data, HardSet, Port, Sink};
use crate::host::{self, Routine, Threads};
use crate::kernel::{Kernels, Limits};
use crate::primitive::{Operand, Primitive};
use crate::tensor::{Fill, Probabilities, TensorDesc};

/// An op with its parameters. Every method but `ports` needs the inputs bound, and every one after
/// `outputs` may assume that it succeeded. `out` holds the outputs that the step names.
pub trait Op: Send + Sync {
    /// The inputs that are present. Their order is the order of the step's buffers.
    fn ports(&mut self) -> Vec<Port<'_>>;

    /// Checks the inputs and gives every output that the op can have, the optional ones last.
    fn outputs(&self) -> Result<Vec<TensorDesc>, OpError>;

    /// How many of the outputs a step must name.
    fn required_outputs(&self) -> usize {
        1
    }

    /// Whether a port, or `out`, may have a 4-bit type or `f8e8m0`.
    fn takes_storage_types(&self, _port: &str) -> bool {
        false
    }

    /// Inputs that follow from the keys. Their buffers come after those of the ports.
    fn tables(&self) -> Vec<Table> {
        Vec::new()
    }

    /// The position of the input whose values decide what is read, as a router's do. Fresh data leaves it as it is.
    fn steering_input(&self) -> Option<usize> {
        None
    }

    /// Checks that input's given values, where the planner knows them, and notes what they cost.
    fn steer(&mut self, _values: &[f64]) -> Result<(), OpError> {
        Ok(())
    }

    /// For a backward op, the forward step that gives what the spec leaves out. `name` gives the
    /// tensor for each such port, which the op takes as its own from then on.
    fn complete(&mut self, _name: &dyn Fn(&str) -> String) -> Option<Forward> {
        None
    }

    fn flops(&self) -> u64;

    /// Whether a correct implementation reads this port: a product ignores `c` when beta is 0.
    fn reads(&self, _port: &str) -> bool {
        true
    }

    /// The bytes that the op needs of a port, where that may be less than all of it.
    fn bytes_read(&self, _port: &str) -> Option<usize> {
        None
    }

    /// Whether the only output is the first input's memory as it lies, so that nothing has to run.
    fn is_view(&self) -> bool {
        false
    }

    /// The data that suits a port, where plain signed values do not.
    fn fill(&self, _port: &str) -> Option<Fill> {
        None
    }

    /// How that data is scaled, for a port that holds a softmax's output.
    fn probabilities(&self, _port: &str) -> Option<Probabilities> {
        None
    }

    /// The steering input's default values, where no fill suits it.
    fn steering_values(&self) -> Option<Vec<f64>> {
        None
    }

    /// Data on which the usual mistakes in this op show, and which a sound kernel passes.
    fn hard_data(&self) -> Vec<HardSet>;

    /// The named sizes that a user kernel's expressions see.
    fn sizes(&self) -> Vec<(&'static str, usize)> {
        Vec::new()
    }

    /// The values that a user kernel's expressions see for keys whose default depends on the step.
    fn implied_keys(&self) -> Vec<(&'static str, serde_json::Value)> {
        Vec::new()
    }

    /// Computes the outputs in f64, sharing no arithmetic with any implementation.
    fn reference(&self, data: &Data, out: &[Operand], sink: &dyn Sink);

    /// The same, with any long sums left to a device.
    fn reference_on(&self, _: &dyn Calculator, data: &Data, out: &[Operand], sink: &dyn Sink) {
        self.reference(data, out, sink);
    }

    /// The only output, where it comes from arithmetic on integers that f64 may not hold.
    fn whole_reference(&self, _data: &Data, _out: &Operand) -> Option<Vec<i64>> {
        None
    }

    /// The portable kernels. Not asked for when every output is empty.
    fn kernels(&self, out: &[Operand], limits: &Limits) -> Kernels;

    /// The problem that a library can solve in this op's place.
    fn primitive(&self, _out: &[Operand]) -> Option<Primitive> {
        None
    }

    /// The CPU's `builtin`: by default the routine that its primitive has.
    fn routine(&self, out: &[Operand], threads: &Threads) -> Option<host::Result<Routine>> {
        host::shared_routine(&self.primitive(out)?, threads)
    }
}

/// An i32 tensor that a kernel can take as a port.
pub struct Table {
    pub name: &'static str,
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

/// A step that runs before another, outside the time.
pub struct Forward {
    pub name: &'static str,
    pub op: Box<dyn AnyOp>,
    pub outs: Vec<String>,
}

/// Why an op cannot take its inputs or parameters.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct OpError {
    /// The key to point at.
    pub key: &'static str,
    /// What is wrong, with the shapes or types involved.
    pub cause: String,
    pub remedy: String,
}

impl OpError {
    pub fn new(key: &'static str, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { key, cause: cause.into(), remedy: remedy.into() }
    }
}
