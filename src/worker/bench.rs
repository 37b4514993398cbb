//! The device, the options and the line to the supervisor, which all of a row's cases share.

use super::link::Link;
use super::python::{self, Object};
use crate::backends::{Device, Error};
use crate::plan::{Case, Step, VerifyOptions};
use crate::protocol::{
    self, Activity, DEFAULT_TIMEOUT, Job, Mode, PYTHON_TIMEOUT, Phase, Reply, RunOptions,
};
use crate::record::{CaseRecord, DeviceId, DeviceInfo};
use crate::verify::{DeviceCalculator, Probe, Rule};

#[derive(Clone, Copy)]
pub struct Bench<'a> {
    pub id: DeviceId,
    pub device: &'a dyn Device,
    /// The CPU, which knows how much host memory is free.
    pub host: &'a dyn Device,
    pub info: &'a DeviceInfo,
    pub link: &'a Link,
    pub options: &'a RunOptions,
    pub probe: &'a Probe<'a>,
    /// Present on a GPU.
    pub calculator: Option<&'a DeviceCalculator<'a>>,
    /// Writes the given and fresh data, in place of the fills.
    pub supplier: Option<&'a dyn Object>,
}

impl Bench<'_> {
    /// Says what is about to happen. Compiles and launches get the timeout.
    pub fn announce(&self, job: &Job, step: Option<usize>, phase: Phase) {
        self.link.send(&Reply::Working(self.activity(job, step, phase)));
    }

    pub fn activity(&self, job: &Job, step: Option<usize>, phase: Phase) -> Activity {
        let case = &job.case;
        let is_python =
            || step.and_then(|step| case.steps().nth(step)).is_some_and(Step::uses_python);
        let default = match self.options.mode {
            Mode::Time | Mode::CheckOnly
                if matches!(phase, Phase::Compiling) && python::is_here() && is_python() =>
            {
                Some(PYTHON_TIMEOUT)
            }
            Mode::Time | Mode::CheckOnly => Some(DEFAULT_TIMEOUT),
            Mode::Sanitize => Some(10 * DEFAULT_TIMEOUT),
            // A profiler may replay a kernel for minutes.
            Mode::Once => None,
        };
        let limit = match phase {
            Phase::Filling | Phase::Checking => None,
            _ => self.options.timeout.or(case.measure.timeout).or(default),
        };
        Activity { index: job.index, step, phase, launch: None, limit }
    }

    /// Records an error against a case, unless it has ended this process's use of the device.
    pub fn fail(&self, record: &mut CaseRecord, step: Option<usize>, error: Error) {
        match error {
            Error::Fault(fault) => self.link.abandon(fault),
            _ => protocol::record_failure(record, step, error.status(), &error.to_string()),
        }
    }

    pub fn rule(&self, case: &Case) -> Option<Rule> {
        match case.verify {
            _ if self.options.no_verify || self.options.mode == Mode::Sanitize => None,
            VerifyOptions::Off => None,
            VerifyOptions::Derived => Some(Rule::Derived),
            VerifyOptions::Tolerance { rtol, atol } => Some(Rule::Tolerance { rtol, atol }),
        }
    }
}
