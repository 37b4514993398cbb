//! Tells a real change in a time from chance.
//!
//! The test is on ln(new ÷ old). Each side's variance is that of its median within one process,
//! plus the drift between processes, which is usually the larger and which samples cannot show.

use super::Verdict;
use crate::record::{CaseRecord, Conditions, Time};
use crate::report::case::{self, conditions};

/// The chance that an unchanged run has any case called slower.
const FALSE_ALARMS: f64 = 0.01;
/// The standard deviation of ln(median) between processes that is assumed until rounds tell.
const GPU_DRIFT: f64 = 0.015;
const CPU_DRIFT: f64 = 0.08;
/// The share of ln(median ÷ least sample) that is taken for further drift.
const DISTURBED_SHARE: f64 = 1.0 / 3.0;
/// The assumption counts as this many rounds, so that two that happen to agree prove little.
const ASSUMED_ROUNDS: f64 = 2.0;
/// The share of the assumed drift that rounds cannot average out, since they follow each other.
const LASTING_SHARE: f64 = 0.25;
/// Likewise of the drift that the rounds show: a machine that is erratic by the second is so by the minute.
const LASTING_SHARE_OF_SEEN: f64 = 0.5;
/// Two threads on one core take up to this many times as long, and no account shows it.
const SHARED_CORE: f64 = 2.0;
/// With this many rounds, a host is not taken to have doubled up the threads in every one.
const TELLING_ROUNDS: usize = 3;
/// In microseconds: how far timers disagree on the same short kernel.
const TIMER_DRIFT: f64 = 0.03;

#[derive(Clone, Copy, Debug)]
pub struct Shift {
    /// New time ÷ old time.
    pub ratio: f64,
    /// Chance explains ratios from 1 ÷ (1 + noise) to 1 + noise.
    pub noise: f64,
    /// The longer time is only an upper bound, whatever the ratio.
    is_disturbed: bool,
}

impl Shift {
    pub fn between(old: &CaseRecord, new: &CaseRecord, critical: f64) -> Option<Self> {
        let before = case::time(old)?;
        let after = case::time(new)?;
        let variance = variance(before, &old.device) + variance(after, &new.device);
        let ratio = case::speed_up(after, before)?;
        let (faster, slower) = if ratio > 1.0 { (old, new) } else { (new, old) };
        let factor = if may_have_shared_cores(slower) { SHARED_CORE } else { 1.0 };
        Some(Self {
            ratio,
            noise: factor * (critical * variance.sqrt()).exp() - 1.0,
            is_disturbed: was_disturbed(slower, faster) || new.outdated,
        })
    }

    pub fn verdict(self, threshold: f64) -> Verdict {
        let size = self.ratio.max(self.ratio.recip()) - 1.0;
        if size <= threshold {
            Verdict::Same
        } else if size <= self.noise || self.is_disturbed {
            Verdict::Inconclusive
        } else if self.ratio > 1.0 {
            Verdict::Slower
        } else {
            Verdict::Faster
        }
    }
}

pub fn may_have_shared_cores(case: &CaseRecord) -> bool {
    let rounds = case.time_us.as_ref().map_or(0, |time| time.rounds.len());
    conditions(case).is_some_and(|seen| {
        seen.beside_other_work || seen.parallel_in_vm && rounds < TELLING_ROUNDS
    })
}

/// Other work only ever adds time, so it is the slower side's conditions that count.
fn was_disturbed(slower: &CaseRecord, faster: &CaseRecord) -> bool {
    let had_company = |case| conditions(case).is_some_and(|seen| seen.other_processes > 0);
    conditions(slower).is_some_and(Conditions::is_crowded)
        || had_company(slower) && !had_company(faster)
        || was_as_fast_at_times(slower, faster)
}

/// On a CPU, code that once ran as fast as the other side's median has not been shown to be slower.
pub fn was_as_fast_at_times(slower: &CaseRecord, faster: &CaseRecord) -> bool {
    let least = case::time(slower).and_then(|time| time.min);
    let both = least.zip(case::time(faster));
    !is_gpu(&slower.device) && both.is_some_and(|(least, other)| least <= other.median)
}

fn is_gpu(device: &str) -> bool {
    device.starts_with("cuda") || device.starts_with("hip")
}

/// Of ln(median). An OpenCL device may well be a CPU.
fn variance(time: &Time, device: &str) -> f64 {
    let assumed = if is_gpu(device) { GPU_DRIFT } else { CPU_DRIFT };
    let sampling = time.ci95.map_or(0.0, |[low, high]| (high - low) / time.median / (2.0 * 1.96));
    let timer = TIMER_DRIFT / time.median;
    let rounds: Vec<_> =
        time.rounds.iter().filter(|median| **median > 0.0).map(|median| median.ln()).collect();
    if rounds.len() < 2 {
        // On a busy machine the median lies far above the least sample, and varies in step.
        let disturbance =
            time.min.filter(|least| *least > 0.0).map_or(0.0, |least| (time.median / least).ln());
        let drift = assumed.hypot(DISTURBED_SHARE * disturbance);
        return drift.powi(2) + sampling.powi(2) + timer.powi(2);
    }
    let count = rounds.len() as f64;
    let mean = rounds.iter().sum::<f64>() / count;
    let squares: f64 = rounds.iter().map(|round| (round - mean).powi(2)).sum();
    let blended = (ASSUMED_ROUNDS * assumed.powi(2) + squares) / (ASSUMED_ROUNDS + count - 1.0);
    // The assumption may widen what the rounds show, but never narrow it.
    let seen = squares / (count - 1.0);
    let of_one_round = blended.max(seen);
    // A median varies π/2 times as much as a mean. The rounds' spread includes their sampling error.
    let of_median = of_one_round * (std::f64::consts::FRAC_PI_2 / count).min(1.0);
    let lasting = (LASTING_SHARE * assumed).max(LASTING_SHARE_OF_SEEN * seen.sqrt());
    of_median + lasting.powi(2) + timer.powi(2)
}

/// How many standard deviations count as significant among this many tests (Bonferroni).
pub fn critical_value(tests: usize) -> f64 {
    let tail = FALSE_ALARMS / tests.max(1) as f64;
    let mut low = 0.0;
    let mut high = 10.0;
    for _ in 0..40 {
        let middle = f64::midpoint(low, high);
        match libm::erfc(middle / std::f64::consts::SQRT_2) / 2.0 > tail {
            true => low = middle,
            false => high = middle,
        }
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_are_the_normal_quantiles() {
        for (tests, quantile) in [(1, 2.3263), (10, 3.0902), (1000, 4.2649)] {
            assert!((critical_value(tests) - quantile).abs() < 1e-4);
        }
    }
}
