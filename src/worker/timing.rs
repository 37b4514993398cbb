//! Times the checked cases of a row together and writes the figures into their records.

use std::time::{Duration, Instant};

use super::Bench;
use super::passes::Passes;
use super::sampler::CaseSampler;
use super::time_warnings::time_warnings;
use super::trial::Trial;
use super::watch::Watch;
use crate::backends::{Error, Result};
use crate::measure::{self, Budget, Series, Subject};
use crate::plan::{MeasureOptions, Warmup};
use crate::protocol::Effort;
use crate::record::{Backend, Conditions, LaunchMode, Measurement, Time};

const DEFAULT_MAX_TIME: Duration = Duration::from_millis(500);
const SCREENING_TIME: Duration = Duration::from_millis(20);

struct Timed {
    series: Series,
    timer: &'static str,
    launch: LaunchMode,
    kernel_names: Vec<Vec<String>>,
}

/// A case with all that timing it needs.
struct Timeable<'a, 't> {
    trial: &'a mut Trial<'t>,
    passes: Passes,
    watch: Option<Watch>,
}

impl<'a, 't> Timeable<'a, 't> {
    /// `None` if the case has failed.
    fn new(trial: &'a mut Trial<'t>, is_watched: bool) -> Option<Self> {
        let is_watched = is_watched && trial.bench.rule(trial.case).is_some();
        let ready = trial
            .check_stream_order()
            .and_then(|()| Passes::new(trial, if is_watched { Watch::SETS } else { 1 }))
            .and_then(|passes| {
                Ok((is_watched.then(|| Watch::new(trial, &passes)).transpose()?, passes))
            });
        let (watch, passes) = ready.map_err(|error| trial.fail(None, error)).ok()?;
        trial.record.status.ran().then_some(Self { trial, passes, watch })
    }

    fn sample(&mut self, only: Option<usize>, budget: Option<Budget>) -> Result<Time> {
        let timed = sample(self.trial.bench, std::slice::from_mut(self), only, budget).remove(0)?;
        Ok(Time { samples: Vec::new(), ..timed.series.total() })
    }

    fn time_alone(&mut self) -> Result<()> {
        for index in 0..self.trial.steps.len() {
            if !self.trial.steps[index].step.setup {
                self.trial.record.steps[index].alone_us = Some(self.sample(Some(index), None)?);
            }
        }
        Ok(())
    }
}

/// In a watched row every pass is checked, and every variant gets the same treatment between passes.
pub fn time_together(bench: Bench, trials: &mut [Trial], is_watched: bool) {
    let mut cases: Vec<_> =
        trials.iter_mut().filter_map(|trial| Timeable::new(trial, is_watched)).collect();
    let start = Instant::now();
    let results = sample(bench, &mut cases, None, None);
    let load = start.elapsed();
    let conditions = bench.device.conditions();
    for (case, result) in cases.iter_mut().zip(results) {
        let noted = result.and_then(|timed| {
            note_times(case.trial, &case.passes, timed, load, conditions.clone());
            for warning in time_warnings(&case.trial.record, bench.info) {
                case.trial.warn(warning);
            }
            super::counters::read(case.trial, &case.passes)?;
            super::energy::read(case.trial, &case.passes)?;
            if bench.options.alone { case.time_alone() } else { Ok(()) }
        });
        match noted {
            Err(error) if case.trial.record.status.ran() => case.trial.fail(None, error),
            _ => {}
        }
    }
}

/// A case that turns out wrong gets an error, and has the cause in its record.
fn sample(
    bench: Bench,
    cases: &mut [Timeable],
    only: Option<usize>,
    fixed: Option<Budget>,
) -> Vec<Result<Timed>> {
    let unless_fault = |error| match error {
        Error::Fault(fault) => bench.link.abandon(fault),
        error => error,
    };
    let mut samplers = Vec::new();
    let mut budgets = Vec::new();
    for Timeable { trial, passes, watch } in cases {
        budgets.push(fixed.unwrap_or_else(|| budget(bench, &trial.case.measure)));
        samplers.push(CaseSampler::new(trial, passes, watch.as_mut(), only).map_err(unless_fault));
    }
    let subjects = samplers.iter_mut().zip(budgets).map(|(sampler, budget)| Subject {
        budget,
        sample: Box::new(move |count, expected| {
            sampler.as_mut().map_err(|error| error.clone())?.sample(count, expected)
        }),
    });
    let origin = Instant::now();
    let series = measure::measure(subjects.collect(), &|| origin.elapsed())
        .unwrap_or_else(|fault| bench.link.abandon(fault.to_string()));
    let results = series.into_iter().zip(samplers).map(|(series, sampler)| {
        let mut sampler = sampler?;
        let series = sampler.finish(series?).map_err(unless_fault)?;
        let CaseSampler { trial, timer, .. } = sampler;
        Ok(Timed {
            series,
            timer: timer.timer(),
            launch: timer.launch_mode().unwrap_or(trial.case.measure.launch),
            kernel_names: timer.kernel_names(),
        })
    });
    results.collect()
}

fn budget(bench: Bench, options: &MeasureOptions) -> Budget {
    let (warmup_passes, warmup_time) = match options.warmup {
        Some(Warmup::Passes(passes)) => (Some(passes), None),
        Some(Warmup::Time(time)) => (None, Some(time)),
        None => (None, None),
    };
    let asked_for_more = options.max_time.is_some() || options.max_noise.is_some();
    // A CPU is shared with the system, and seldom as steady as a GPU.
    let usual_noise = if bench.id.backend == Backend::Cpu { 0.03 } else { 0.01 };
    Budget {
        warmup_passes,
        warmup_time,
        samples: options.samples,
        // Every sample is kept, so by default a long sweep's results must stay small.
        most_samples: if asked_for_more { 100_000 } else { 400 },
        max_time: options.max_time.unwrap_or(DEFAULT_MAX_TIME),
        max_noise: options.max_noise.unwrap_or(usual_noise),
    }
}

fn note_times(
    trial: &mut Trial,
    passes: &Passes,
    timed: Timed,
    load: Duration,
    conditions: Option<Conditions>,
) {
    let total = timed.series.total();
    let mut names = timed.kernel_names.into_iter();
    let mut gap_us = total.median;
    for (step, time) in
        trial.record.steps.iter_mut().filter(|step| !step.setup).zip(timed.series.steps())
    {
        gap_us -= time.median;
        (step.time_us, step.kernels) = (Some(time), names.next().unwrap_or_default());
    }
    for (step, ready) in trial.record.steps.iter_mut().zip(&trial.steps) {
        let times = ready.bound.as_ref().and_then(|bound| bound.host_times.as_ref());
        step.host_us = times.filter(|_| !step.setup).map(|times| measure::median(&times.borrow()));
    }
    if timed.launch != trial.case.measure.launch {
        trial.warn("this device has no graphs, so the steps were launched one by one".into());
    }
    trial.record.time_us = Some(total);
    trial.record.measurement = Some(Measurement {
        timer: timed.timer.into(),
        cache: passes.cache,
        launch: timed.launch,
        copies: passes.copies(),
        noisy: !timed.series.is_tight(budget(trial.bench, &trial.case.measure).max_noise),
        load_ms: load.as_secs_f64() * 1e3,
        gap_us,
        conditions,
    });
}

/// Times a search's candidate, which is the only timed step of its case.
pub fn time_candidate(trial: &mut Trial, effort: Effort) -> Result<Option<Time>> {
    let usual = budget(trial.bench, &trial.case.measure);
    let glance = Budget { warmup_passes: Some(1), warmup_time: None, samples: Some(1), ..usual };
    let screening = Budget {
        samples: None,
        most_samples: 48,
        max_time: SCREENING_TIME,
        max_noise: 2.0 * usual.max_noise,
        ..glance
    };
    let (glance_past_us, budget) = match effort {
        Effort::None => return Ok(None),
        Effort::Screen { too_slow_us } => (too_slow_us, screening),
        Effort::Full => (None, usual),
    };
    let passes = Passes::new(trial, 1)?;
    let mut case = Timeable { trial, passes, watch: None };
    let mut time = |budget| case.sample(None, Some(budget));
    if let Some(limit) = glance_past_us {
        let first = time(glance)?;
        if first.median > limit {
            return Ok(Some(Time { ci95: None, ..first }));
        }
    }
    time(budget).map(Some)
}
