//! Times the checked cases of a row together and writes the figures into their records.

use std::time::{Duration, Instant};

use super::Bench;
use super::doubts::doubts;
use super::passes::Passes;
use super::trial::Trial;
use crate::backends::{Error, Result, Sampler};
use crate::measure::{self, Budget, Series, Subject};
use crate::plan::{MeasureOptions, Warmup};
use crate::protocol::{Effort, Phase};
use crate::record::{Backend, Conditions, LaunchMode, Measurement, Time};

const DEFAULT_MAX_TIME: Duration = Duration::from_millis(500);
const SCREENING_TIME: Duration = Duration::from_millis(20);

struct Timed {
    series: Series,
    timer: &'static str,
    launch: LaunchMode,
    kernel_names: Vec<Vec<String>>,
}

pub fn time_together(bench: Bench, trials: &mut [Trial]) {
    let mut entrants: Vec<(&mut Trial, Passes)> = Vec::new();
    for trial in trials {
        match Passes::new(trial) {
            Ok(passes) => entrants.push((trial, passes)),
            Err(error) => trial.condemn(None, error),
        }
    }
    let start = Instant::now();
    let results = sample(
        bench,
        &entrants.iter().map(|(trial, passes)| (&**trial, passes)).collect::<Vec<_>>(),
        None,
        None,
    );
    let (load, conditions) = (start.elapsed(), bench.device.conditions());
    for ((trial, passes), result) in entrants.iter_mut().zip(results) {
        let noted = result.and_then(|timed| {
            note_times(trial, passes, timed, load, conditions.clone());
            warn_of_doubts(trial);
            super::counters::read(trial, passes)?;
            if bench.options.alone { time_alone(trial, passes) } else { Ok(()) }
        });
        if let Err(error) = noted {
            trial.condemn(None, error);
        }
    }
}

fn sample(
    bench: Bench,
    entrants: &[(&Trial, &Passes)],
    only: Option<usize>,
    fixed: Option<Budget>,
) -> Vec<Result<Timed>> {
    let mut samplers: Vec<Result<Box<dyn Sampler>>> = Vec::new();
    for (trial, passes) in entrants {
        bench.announce(trial.record.index, trial.case, only, Phase::Timing, 4 * trial.pass_time);
        match bench.device.sampler(passes.items(trial, only), trial.case.measure.launch) {
            Err(Error::Fault(fault)) => bench.link.abandon(fault),
            sampler => samplers.push(sampler),
        }
    }
    let subjects = entrants.iter().zip(&mut samplers).map(|((trial, _), sampler)| Subject {
        budget: fixed.unwrap_or_else(|| budget(bench, &trial.case.measure)),
        sample: Box::new(move |count, expected| {
            bench.announce(
                trial.record.index,
                trial.case,
                only,
                Phase::Timing,
                4 * expected.max(trial.pass_time),
            );
            sampler.as_mut().map_err(|error| error.clone())?.sample(count)
        }),
    });
    let origin = Instant::now();
    let series = measure::measure(subjects.collect(), &|| origin.elapsed())
        .unwrap_or_else(|fault| bench.link.abandon(fault.to_string()));
    let results =
        series.into_iter().zip(samplers).zip(entrants).map(|((series, sampler), (trial, _))| {
            let sampler = sampler?;
            let launch = sampler.launch_mode().unwrap_or(trial.case.measure.launch);
            Ok(Timed {
                series: series?,
                timer: sampler.timer(),
                launch,
                kernel_names: sampler.kernel_names(),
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
    Budget {
        warmup_passes,
        warmup_time,
        samples: options.samples,
        // Every sample is kept, so by default a long sweep's results must stay small.
        most_samples: if asked_for_more { 100_000 } else { 400 },
        max_time: options.max_time.unwrap_or(DEFAULT_MAX_TIME),
        // A CPU is shared with the system, and seldom as steady as a GPU.
        max_noise: options.max_noise.unwrap_or(if bench.id.backend == Backend::Cpu {
            0.03
        } else {
            0.01
        }),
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
    let passes = Passes::new(trial)?;
    let time = |budget| -> Result<Time> {
        let timed = sample(trial.bench, &[(trial, &passes)], None, Some(budget)).remove(0)?;
        Ok(Time { samples: Vec::new(), ..timed.series.total() })
    };
    if let Some(limit) = glance_past_us {
        let first = time(glance)?;
        if first.median > limit {
            return Ok(Some(Time { ci95: None, ..first }));
        }
    }
    time(budget).map(Some)
}

fn time_alone(trial: &mut Trial, passes: &Passes) -> Result<()> {
    for index in 0..trial.steps.len() {
        if !trial.steps[index].step.setup {
            let timed = sample(trial.bench, &[(trial, passes)], Some(index), None).remove(0)?;
            trial.record.steps[index].alone_us =
                Some(Time { samples: Vec::new(), ..timed.series.total() });
        }
    }
    Ok(())
}

fn warn_of_doubts(trial: &mut Trial) {
    for doubt in doubts(&trial.record, trial.bench.info) {
        trial.warn(doubt);
    }
}
