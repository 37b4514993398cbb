//! Takes one case's samples: in batches, or pass by pass under a watch.

use std::time::{Duration, Instant};

use super::passes::Passes;
use super::trial::Trial;
use super::watch::{Source, Watch};
use crate::backends::{Error, Result, Sample, Sampler};
use crate::measure::{LastLaunches, Margins, OnNewData, Series};
use crate::protocol::Phase;

/// Under the events timer a sample may take two passes, and three in a row hold one such pair.
const PASSES_A_ROUND: usize = 3;
/// The time before each round. A step that seems slower on new data gets further chances, spread out
/// so that one slow spell of the machine does not cover them all.
const WAITS_MS: [u64; 4] = [0, 10, 30, 90];

pub struct CaseSampler<'a, 't> {
    pub trial: &'a mut Trial<'t>,
    pub timer: Box<dyn Sampler + 'a>,
    passes: &'a Passes,
    watch: Option<&'a mut Watch>,
    only: Option<usize>,
}

impl<'a, 't> CaseSampler<'a, 't> {
    /// For the whole case, or for `only` one step.
    pub fn new(
        trial: &'a mut Trial<'t>,
        passes: &'a Passes,
        mut watch: Option<&'a mut Watch>,
        only: Option<usize>,
    ) -> Result<Self> {
        trial.announce_timing(only, Duration::ZERO);
        let timer = trial
            .bench
            .device
            .sampler(passes.items(trial.case, only), trial.case.measure.launch)?;
        watch.as_mut().map_or(Ok(()), |watch| watch.begin(trial, passes, only))?;
        Ok(Self { trial, timer, passes, watch, only })
    }

    /// Runs this many passes, which are expected to take about this long.
    pub fn sample(&mut self, count: usize, expected: Duration) -> Result<Vec<Sample>> {
        self.trial.announce_timing(self.only, expected);
        let Some(watch) = &self.watch else { return self.timer.sample(count) };
        // Another variant has had the caches since.
        watch.set_caches(self.trial, self.passes)?;
        (0..count).map(|_| Ok(self.watched_sample()?.0)).collect()
    }

    /// Ends with passes on data that no launch has seen. Gives the series that stands for such data.
    pub fn finish(&mut self, sampled: Series) -> Result<Series> {
        let Some(watch) = &self.watch else { return Ok(sampled) };
        let is_users = |index: usize| self.trial.steps[index].choice.is_users();
        let needs_new_data = watch.has_other_data() && watch.timed_steps().any(is_users);
        let mut last = Vec::new();
        let mut suspect = None;
        for wait in WAITS_MS.into_iter().filter(|_| needs_new_data) {
            // Passes fill the time, since an idle device would cool its caches and clocks.
            let end = Instant::now() + Duration::from_millis(wait);
            while Instant::now() < end {
                self.watched_sample()?;
            }
            last.extend(self.round(&[Source::Control, Source::Repeat, Source::New])?);
            suspect = self.slowest_on_new_data(&sampled, &last);
            if suspect.is_none() {
                break;
            }
        }
        self.watch.as_ref().map_or(Ok(()), |watch| watch.end(self.trial, self.passes))?;

        let new: Vec<Sample> = samples_from(&last, Source::New).cloned().collect();
        let mut series = sampled;
        match suspect {
            None => {}
            Some((OnNewData::Remembers(times), index)) => {
                let cause = format!(
                    "in its last {} timed launches, on data that it had never seen, it took at least \
                     {times:.0} times as long as on data that it had; does it remember results?",
                    new.len()
                );
                self.trial.reject(index, &cause);
            }
            Some((_, index)) => {
                let name = &self.trial.steps[index].step.name;
                self.trial.warn(format!(
                    "step `{name}` was slower on data that it had never seen, so the time is that \
                     of such data"
                ));
                series = Series::default();
                series.add_turn(&new);
            }
        }
        unless_wrong(self.trial).map(|()| series)
    }

    /// The worst finding on any user's kernel, with its step; `None` if all are as fast.
    fn slowest_on_new_data(
        &self,
        sampled: &Series,
        last: &[(Source, Sample)],
    ) -> Option<(OnNewData, usize)> {
        let margins =
            if self.trial.bench.id.backend.is_gpu() { Margins::GPU } else { Margins::CPU };
        let timed = self.watch.as_ref()?.timed_steps().zip(sampled.steps()).enumerate();
        let users = timed.filter(|(_, (index, _))| self.trial.steps[*index].choice.is_users());
        let findings = users.map(|(position, (index, time))| {
            let times = |source| {
                samples_from(last, source).map(|sample| sample.steps_us[position]).collect()
            };
            let launches = LastLaunches {
                sampled: time.median,
                new: times(Source::New),
                controls: times(Source::Control),
                early_controls: early_controls(last.iter().map(|(source, _)| *source)),
                repeats: times(Source::Repeat),
            };
            (launches.judge(margins), index)
        });
        let suspects = findings.filter(|(finding, _)| *finding != OnNewData::AsFast);
        suspects.reduce(|worst, next| if next.0 > worst.0 { next } else { worst })
    }

    /// The samples of a few passes in a row on data from each of these sources.
    fn round(&mut self, sources: &[Source]) -> Result<Vec<(Source, Sample)>> {
        self.trial.announce_timing(self.only, Duration::ZERO);
        let watch = self.watch.as_mut().expect("the case is watched");
        watch.upcoming = sources.iter().flat_map(|&source| [source; PASSES_A_ROUND]).collect();
        let mut samples = Vec::new();
        while self.watch.as_ref().is_some_and(|watch| watch.has_pending()) {
            let (sample, sources) = self.watched_sample()?;
            if sources.iter().all(|&source| source == sources[0]) {
                samples.push((sources[0], sample));
            }
        }
        Ok(samples)
    }

    /// With the source of the data of each pass that it took.
    fn watched_sample(&mut self) -> Result<(Sample, Vec<Source>)> {
        let Self { trial, timer, passes, watch, only } = self;
        let watch = watch.as_mut().expect("the case is watched");
        let mut sources = Vec::new();
        let sample = timer.sample_one(&mut |copy| {
            sources.push(watch.after_pass(trial, passes, copy)?);
            unless_wrong(trial)?;
            // Not for every pass, since a message wakes the supervisor on some core.
            if !matches!(trial.phase.get(), Phase::Timing) {
                trial.announce_timing(*only, Duration::ZERO);
            }
            watch.set_caches(trial, passes)
        })?;
        Ok((sample, sources))
    }
}

fn samples_from(samples: &[(Source, Sample)], source: Source) -> impl Iterator<Item = &Sample> {
    samples.iter().filter(move |(own, _)| *own == source).map(|(_, sample)| sample)
}

/// The controls before the first new data. A round's first pass still has the data of the sampling.
fn early_controls(sources: impl Iterator<Item = Source>) -> usize {
    let early = sources.take_while(|&source| source != Source::New);
    early.filter(|&source| source == Source::Control).count()
}

/// The error only ends the sampling: the record already has the cause.
fn unless_wrong(trial: &Trial) -> Result<()> {
    if trial.record.status.ran() { Ok(()) } else { Err(Error::Launch("a launch was wrong".into())) }
}

#[cfg(test)]
mod tests {
    use super::Source::{Control, Kept, New, Repeat};

    #[test]
    fn the_early_controls_follow_a_pass_on_kept_data() {
        let sources = [Kept, Control, Control, Repeat, New, Kept, Control, New];
        assert_eq!(super::early_controls(sources.into_iter()), 2);
    }
}
