//! What a run found.

use std::fmt;
use std::path::Path;

use super::Error;
use super::plan::labelled;
use crate::record::{self, CaseRecord, StepRecord};
use crate::report::{self, Format, Style};

/// The results of a run. They display as the table that `opseq run` prints, without colour.
#[derive(Clone, Debug)]
pub struct Results(pub(super) record::Results);

/// The result of one case on one device.
#[derive(Clone, Copy, Debug)]
pub struct CaseResult<'a>(&'a CaseRecord);

/// The result of one step of a case.
#[derive(Clone, Copy, Debug)]
pub struct StepResult<'a>(&'a StepRecord);

/// How a case or a step ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It ran, and agreed with the f64 reference.
    Ok,
    /// It ran, and nothing checked it.
    Unverified,
    /// The device or the implementation declined it.
    Unsupported,
    /// It gave a wrong answer, or wrote where it should not.
    Wrong,
    /// A kernel did not compile.
    CompileError,
    /// The device refused to launch a kernel.
    LaunchError,
    /// It did not fit in memory.
    OutOfMemory,
    /// A compile or a launch passed its deadline.
    Timeout,
    /// Its process died, or the device faulted.
    Crashed,
}

impl Status {
    /// Whether something went wrong. A case that was only declined has not failed.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Ok | Self::Unverified | Self::Unsupported)
    }

    fn of(status: record::Status) -> Self {
        match status {
            record::Status::Ok => Self::Ok,
            record::Status::Unverified => Self::Unverified,
            record::Status::Unsupported => Self::Unsupported,
            record::Status::Wrong => Self::Wrong,
            record::Status::CompileError => Self::CompileError,
            record::Status::LaunchError => Self::LaunchError,
            record::Status::OutOfMemory => Self::OutOfMemory,
            record::Status::Timeout => Self::Timeout,
            record::Status::Crashed => Self::Crashed,
        }
    }
}

impl Results {
    /// Reads a file from [`Runner::save`](crate::Runner::save), `opseq run --out` or `--format json`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        record::read(path.as_ref()).map(Self).map_err(Error::input)
    }

    /// The cases, in the order of the plan.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = CaseResult<'_>> {
        self.0.cases.iter().map(CaseResult)
    }

    /// How many of the run's cases are absent, as in a shard or a file that was cut short.
    pub fn missing(&self) -> usize {
        self.0.header.planned.map_or(0, |planned| planned.saturating_sub(self.0.cases.len()))
    }

    /// Everything that was recorded, as `--format json` prints it.
    pub fn to_json(&self) -> String {
        self.render(Format::Json)
    }

    fn render(&self, format: Format) -> String {
        let mut text = Vec::new();
        report::write(&mut text, &self.0, format, &Style::PLAIN).expect("memory takes any text");
        String::from_utf8_lossy(&text).into()
    }
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(Format::Table))
    }
}

impl<'a> CaseResult<'a> {
    /// The name of its spec.
    pub fn spec(&self) -> &'a str {
        &self.0.spec
    }

    /// As [`Case::problem`](crate::Case::problem).
    pub fn problem(&self) -> &'a str {
        &self.0.problem
    }

    /// Where it ran, as in `cuda:0`.
    pub fn device(&self) -> &'a str {
        &self.0.device
    }

    /// As [`Case::params`](crate::Case::params).
    pub fn params(&self) -> impl Iterator<Item = (&'a str, String)> + use<'a> {
        labelled(&self.0.params)
    }

    /// One axis's value, as in [`params`](Self::params).
    pub fn param(&self, axis: &str) -> Option<String> {
        self.0.params.get(axis).map(record::label)
    }

    /// How many times it counts in totals.
    pub fn weight(&self) -> u64 {
        self.0.weight
    }

    /// The floating-point operations of its timed steps.
    pub fn flops(&self) -> u64 {
        self.0.flops
    }

    /// The bytes of its timed steps' inputs and outputs.
    pub fn bytes(&self) -> u64 {
        self.0.bytes
    }

    /// How it ended.
    pub fn status(&self) -> Status {
        Status::of(self.0.status)
    }

    /// Why it failed or was declined.
    pub fn message(&self) -> Option<&'a str> {
        self.0.message.as_deref()
    }

    /// What a reader of its result should know.
    pub fn warnings(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.0.warnings.iter().map(String::as_str)
    }

    /// The median time of a pass, in microseconds. A case that failed or was not timed has none.
    pub fn median_us(&self) -> Option<f64> {
        self.0.time_us.as_ref().map(|time| time.median)
    }

    /// The ends of the 95% confidence interval of the median, in microseconds.
    pub fn ci95_us(&self) -> Option<[f64; 2]> {
        self.0.time_us.as_ref()?.ci95
    }

    /// Its steps, in order.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = StepResult<'a>> + use<'a> {
        self.0.steps.iter().map(StepResult)
    }
}

impl<'a> StepResult<'a> {
    /// Its `name`, or else that of its first output.
    pub fn name(&self) -> &'a str {
        &self.0.name
    }

    /// Its op, as in `gemm`.
    pub fn op(&self) -> &'a str {
        &self.0.op
    }

    /// What ran it, if anything did: a library, `builtin`, `reference` or a user kernel.
    pub fn implementation(&self) -> Option<&'a str> {
        self.0.implementation.as_deref()
    }

    /// How it ended.
    pub fn status(&self) -> Status {
        Status::of(self.0.status)
    }

    /// Its median time inside the sequence, in microseconds.
    pub fn median_us(&self) -> Option<f64> {
        self.0.time_us.as_ref().map(|time| time.median)
    }
}
