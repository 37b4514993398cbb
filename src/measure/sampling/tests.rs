//! Sampling, on subjects whose times follow a script.

use std::cell::Cell;

use super::*;
use crate::tensor::random_bits;

const BUDGET: Budget = Budget {
    warmup_passes: None,
    warmup_time: None,
    samples: None,
    most_samples: 100_000,
    max_time: Duration::from_millis(500),
    max_noise: 0.01,
};

/// A clock that moves only by the passes that are run.
#[derive(Default)]
struct Script {
    now: Cell<Duration>,
    passes: Cell<u64>,
}

impl Script {
    /// A subject whose pass takes `time(milliseconds so far, passes so far)` microseconds.
    fn subject<'a>(&'a self, budget: Budget, time: impl Fn(f64, u64) -> f64 + 'a) -> Subject<'a> {
        let pass = move || {
            let total_us = time(self.now.get().as_secs_f64() * 1e3, self.passes.get());
            self.now.set(self.now.get() + Duration::from_secs_f64(total_us / 1e6));
            self.passes.set(self.passes.get() + 1);
            Sample { total_us, steps_us: vec![total_us / 4.0, total_us / 2.0] }
        };
        Subject {
            budget,
            sample: Box::new(move |count, _| Ok((0..count).map(|_| pass()).collect())),
        }
    }

    fn measure(&self, subjects: Vec<Subject>) -> Vec<Series> {
        measure(subjects, &|| self.now.get()).unwrap().into_iter().map(Result::unwrap).collect()
    }
}

#[test]
fn steady_times_end_early_and_keep_their_steps() {
    let script = Script::default();
    let series = script.measure(vec![script.subject(BUDGET, |_, _| 100.0)]).remove(0);
    assert_eq!((series.total().median, series.total().ci95), (100.0, Some([100.0, 100.0])));
    assert_eq!(series.steps().map(|time| time.median).collect::<Vec<_>>(), [25.0, 50.0]);
    assert!(script.now.get() < Duration::from_millis(25));
}

#[test]
fn sampling_waits_for_a_clock_that_is_still_rising() {
    let script = Script::default();
    let ramp = |ms: f64, _| (500.0 - 10.0 * ms).max(100.0);
    let series = script.measure(vec![script.subject(BUDGET, ramp)]).remove(0);
    assert!(series.total().samples.iter().all(|&time| time == 100.0));
}

#[test]
fn scattered_times_use_up_the_time_and_are_not_tight() {
    let script = Script::default();
    let scattered = |_, pass| 1000.0 + (random_bits(1, pass) % 4000) as f64;
    let series = script.measure(vec![script.subject(BUDGET, scattered)]).remove(0);
    assert!(!series.is_tight(BUDGET.max_noise));
    assert!((500..700).contains(&script.now.get().as_millis()));
}

#[test]
fn drift_hits_interleaved_variants_alike() {
    let script = Script::default();
    let drifting = |ms: f64, _| 100.0 + ms / 10.0;
    let doubled = move |ms, pass| 2.0 * drifting(ms, pass);
    let series =
        script.measure(vec![script.subject(BUDGET, drifting), script.subject(BUDGET, doubled)]);
    let ratio = series[1].total().median / series[0].total().median;
    assert!((ratio - 2.0).abs() < 0.02, "{ratio}");
}

#[test]
fn stated_counts_are_kept_to_and_a_slow_pass_still_gets_three_samples() {
    let script = Script::default();
    let exact = Budget { warmup_passes: Some(7), samples: Some(21), ..BUDGET };
    let series =
        script.measure(vec![script.subject(exact, |_, pass| 30_000.0 + pass as f64)]).remove(0);
    assert_eq!(
        series.total().samples,
        (7..28).map(|pass| 30_000.0 + f64::from(pass)).collect::<Vec<_>>()
    );
    assert_eq!(
        script.measure(vec![script.subject(BUDGET, |_, _| 5e6)])[0].total().samples.len(),
        3
    );
}

#[test]
fn an_error_ends_one_subject_and_a_fault_ends_all() {
    let script = Script::default();
    let run = |error: Error| {
        let failing = Subject { budget: BUDGET, sample: Box::new(move |_, _| Err(error.clone())) };
        measure(vec![failing, script.subject(BUDGET, |_, _| 100.0)], &|| script.now.get())
    };
    assert!(matches!(run(Error::Launch(String::new())).unwrap()[..], [Err(_), Ok(_)]));
    assert!(run(Error::Fault(String::new())).is_err());
}
