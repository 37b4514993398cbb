//! Turns a trace into samples. The stream is in order, so counting tells whose each record is.

use crate::backends::Sample;
use crate::backends::gpu::Activity;

/// How many records each item of a segment leaves.
pub struct Counts {
    pub is_timed: bool,
    pub items: Vec<usize>,
}

/// `trace` is in order and holds the passes' records alone. `None` if they are not those expected.
pub fn samples(mut trace: &[Activity], form: &[Counts], passes: usize) -> Option<Vec<Sample>> {
    if trace.iter().any(|record| record.start_ns == 0 || record.end_ns < record.start_ns) {
        return None;
    }
    let samples = (0..passes).map(|_| take_pass(&mut trace, form)).collect::<Option<_>>()?;
    trace.is_empty().then_some(samples)
}

fn take_pass(trace: &mut &[Activity], form: &[Counts]) -> Option<Sample> {
    let mut sample = Sample::default();
    // A dependent launch starts early and waits for the kernel before it. That is not its own time.
    let mut busy_until = 0;
    for segment in form {
        let mut first_start = None;
        for &count in &segment.items {
            let mut busy_ns = 0;
            for record in trace.split_off(..count)? {
                let start = record.start_ns.max(busy_until);
                first_start.get_or_insert(start);
                busy_until = record.end_ns.max(start);
                busy_ns += busy_until - start;
            }
            if segment.is_timed {
                sample.steps_us.push(busy_ns as f64 / 1e3);
            }
        }
        if let Some(start) = first_start.filter(|_| segment.is_timed) {
            sample.total_us += (busy_until - start) as f64 / 1e3;
        }
    }
    Some(sample)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trace(spans_us: &[(u64, u64)]) -> Vec<Activity> {
        let record = |&(start, end)| Activity {
            name: "".into(),
            start_ns: start * 1000,
            end_ns: end * 1000,
        };
        spans_us.iter().map(record).collect()
    }

    fn segment(is_timed: bool, items: &[usize]) -> Counts {
        Counts { is_timed, items: items.to_vec() }
    }

    #[test]
    fn gaps_count_in_the_total_and_flushes_nowhere() {
        let form = [segment(true, &[2, 0, 1]), segment(false, &[1]), segment(true, &[1])];
        let records = trace(&[(10, 12), (13, 16), (18, 19), (20, 90), (95, 99)]);
        let expected = Sample { total_us: 13.0, steps_us: vec![5.0, 0.0, 1.0, 4.0] };
        assert_eq!(samples(&records, &form, 1), Some(vec![expected]));
    }

    #[test]
    fn overlapping_kernels_are_counted_once() {
        let found = samples(&trace(&[(10, 20), (12, 25)]), &[segment(true, &[1, 1])], 1);
        assert_eq!(found, Some(vec![Sample { total_us: 15.0, steps_us: vec![10.0, 5.0] }]));
    }

    #[test]
    fn a_missing_extra_or_blank_record_gives_no_time() {
        let form = [segment(true, &[1])];
        let two = trace(&[(1, 2), (3, 4)]);
        assert!(samples(&two, &form, 2).is_some());
        assert!(samples(&two, &form, 3).is_none());
        assert!(samples(&two, &form, 1).is_none());
        assert!(samples(&trace(&[(0, 0), (3, 4)]), &form, 2).is_none());
    }
}
