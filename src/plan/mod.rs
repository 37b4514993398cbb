//! Concrete cases: ops bound, shapes inferred, memory counted.

mod case;

pub use case::{
    Action, Buffer, Case, Contents, Implementation, MeasureOptions, Reference, Step, UserKernel,
    VerifyOptions, Warmup, Work,
};

use std::ops::Range;

use crate::record::{Params, SpecRecord};
use crate::spec::{Diagnostic, SpecText};

/// What the command line changes in every spec.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    /// Each `NAME=V1,V2` of `--set`, as typed.
    pub set: Vec<String>,
    /// Each `NAME=FILE` of `--input`, as typed.
    pub input: Vec<String>,
}

pub struct PlannedSpec {
    pub record: SpecRecord,
    pub cases: Range<usize>,
    pub axes: Vec<(String, Vec<serde_json::Value>)>,
    pub set_axes: Vec<String>,
}

pub struct Plan {
    specs: Vec<PlannedSpec>,
}

impl Plan {
    pub fn new(_texts: Vec<SpecText>, _overrides: &Overrides) -> Result<Self, Diagnostic> {
        Err(Diagnostic::new("specs cannot be planned yet", ""))
    }

    pub fn len(&self) -> usize {
        0
    }

    pub fn specs(&self) -> &[PlannedSpec] {
        &self.specs
    }

    pub fn params(&self, _index: usize) -> Params {
        Params::new()
    }

    pub fn case(&self, _index: usize) -> Result<Case, Diagnostic> {
        Err(Diagnostic::new("specs cannot be planned yet", ""))
    }
}
