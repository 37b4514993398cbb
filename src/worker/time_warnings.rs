//! Reasons not to believe a time.

use crate::record::{CaseRecord, DeviceInfo};

pub fn time_warnings(record: &CaseRecord, device: &DeviceInfo) -> Vec<String> {
    let mut warnings = Vec::new();
    let measurement = record.measurement.as_ref();
    let conditions = measurement.and_then(|measurement| measurement.conditions.as_ref());
    if conditions.is_some_and(|conditions| conditions.other_processes > 0) {
        warnings.push("another process was using the GPU; stop it and measure again".into());
    }
    // A desktop is always there, and mostly idle.
    if conditions.is_some_and(|conditions| conditions.draws_graphics)
        && measurement.is_some_and(|measurement| measurement.noisy)
    {
        warnings
            .push("the samples scatter, and the GPU also draws graphics; close what moves".into());
    }
    for step in &record.steps {
        let Some(seconds) = step.time_us.as_ref().map(|time| time.median / 1e6) else { continue };
        // Up to a cache's worth may be found there at the start, and as much left there at the end.
        let from_memory = step.bytes as f64 - 2.0 * device.cache_bytes as f64;
        let exceeds =
            |amount: f64, peak: Option<f64>| peak.is_some_and(|peak| amount > peak * seconds);
        if exceeds(step.flops as f64, device.peak_flops)
            || exceeds(from_memory, device.peak_bandwidth)
        {
            warnings.push(format!(
                "step `{}` is faster than this device can be; does it do all the work that its \
                 cost counts?",
                step.name
            ));
        }
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::{Conditions, Measurement, StepRecord, Time};

    fn warnings_at(flops: u64, bytes: u64, other_processes: usize) -> Vec<String> {
        let device = DeviceInfo {
            cache_bytes: 1000,
            peak_flops: Some(1e12),
            peak_bandwidth: Some(1e9),
            ..DeviceInfo::default()
        };
        let time_us = Some(Time { median: 1.0, ..Time::default() });
        let conditions = Some(Conditions { other_processes, ..Conditions::default() });
        let record = CaseRecord {
            steps: vec![StepRecord { flops, bytes, time_us, ..StepRecord::default() }],
            measurement: Some(Measurement { conditions, ..Measurement::default() }),
            ..CaseRecord::default()
        };
        time_warnings(&record, &device)
    }

    #[test]
    fn graphics_are_blamed_only_for_scattered_samples() {
        let count = |noisy| {
            let conditions = Some(Conditions { draws_graphics: true, ..Conditions::default() });
            let measurement = Some(Measurement { conditions, noisy, ..Measurement::default() });
            time_warnings(
                &CaseRecord { measurement, ..CaseRecord::default() },
                &DeviceInfo::default(),
            )
            .len()
        };
        assert_eq!([false, true].map(count), [0, 1]);
    }

    #[test]
    fn impossible_rates_and_other_users_are_doubted_but_a_warm_cache_is_not() {
        assert!(warnings_at(900_000, 2900, 0).is_empty());
        assert!(warnings_at(1_100_000, 0, 0)[0].contains("faster than this device"));
        assert!(warnings_at(0, 3100, 0)[0].contains("faster than this device"));
        assert!(warnings_at(0, 0, 1)[0].contains("another process"));
    }
}
