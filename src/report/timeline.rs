//! Lays a case's steps end to end, as a typical pass.
//!
//! Results hold medians, not timestamps, so the gap is shared evenly between the steps.

use super::case;
use crate::record::{CaseRecord, StepRecord};

/// In microseconds from the case's start.
pub struct Span<'a> {
    pub step: &'a StepRecord,
    pub start: f64,
    pub duration: f64,
}

pub struct Timeline<'a> {
    pub spans: Vec<Span<'a>>,
    /// The case's median, or the steps' sum if that is larger.
    pub length: f64,
}

impl<'a> Timeline<'a> {
    /// None for a case with no time.
    pub fn of(case: &'a CaseRecord) -> Option<Self> {
        let median = case::time(case)?.median;
        let steps = case.steps.iter().filter(|step| !step.setup);
        let timed: Vec<_> =
            steps.filter_map(|step| Some((step, step.time_us.as_ref()?.median.max(0.0)))).collect();
        let busy: f64 = timed.iter().map(|(_, duration)| duration).sum();
        let pause = (median - busy).max(0.0) / timed.len().saturating_sub(1).max(1) as f64;
        let spans = timed.into_iter().scan(0.0, |clock, (step, duration)| {
            let start = *clock;
            *clock += duration + pause;
            Some(Span { step, start, duration })
        });
        Some(Self { spans: spans.collect(), length: median.max(busy) })
    }
}

impl Span<'_> {
    /// A step's kernels are not timed apart, so they share its span.
    pub fn kernels(&self) -> Option<String> {
        let names: Vec<_> = self.step.kernels.iter().map(|name| case::kernel_name(name)).collect();
        (!names.is_empty()).then(|| names.join(" + "))
    }
}
