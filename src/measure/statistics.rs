//! The median and its interval. Times are skewed, so nothing here assumes a distribution.

use crate::record::Time;

/// The fewest values whose extremes enclose their true median 95 times in 100.
const FEWEST_FOR_INTERVAL: usize = 6;

fn sorted(values: &[f64]) -> Vec<f64> {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values
}

pub fn median(values: &[f64]) -> f64 {
    let values = sorted(values);
    match values.len() {
        0 => 0.0,
        count => (values[(count - 1) / 2] + values[count / 2]) / 2.0,
    }
}

/// The order statistics that enclose the median with 95% confidence; the extremes of a few values.
fn interval(values: &[f64]) -> [f64; 2] {
    let count = values.len() as f64;
    let values = sorted(values);
    let rank = ((count + 1.0 - 1.96 * count.sqrt()) / 2.0).floor().max(1.0) as usize;
    [values[rank - 1], values[values.len() - rank]]
}

/// Samples taken back to back share their disturbances, so the interval is also worked out from
/// the batches' medians, and the wider ends stand. `samples` is not empty.
pub fn summarise(samples: &[f64], batch_medians: &[f64]) -> Time {
    let [mut low, mut high] = interval(samples);
    if batch_medians.len() >= FEWEST_FOR_INTERVAL {
        let [batch_low, batch_high] = interval(batch_medians);
        (low, high) = (low.min(batch_low), high.max(batch_high));
    }
    Time {
        median: median(samples),
        min: samples.iter().copied().reduce(f64::min),
        ci95: Some([low, high]),
        ..Time::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::random_bits;

    #[test]
    fn the_interval_holds_the_true_median_of_skewed_times_95_times_in_100() {
        for count in [10, 31, 200] {
            let holds = |trial: &u64| {
                let exponential = |i| -(random_bits(*trial << 20, i) as f64 / u64::MAX as f64).ln();
                let [low, high] = interval(&(0..count).map(exponential).collect::<Vec<_>>());
                (low..=high).contains(&2f64.ln())
            };
            let held = (0..2000).filter(holds).count();
            assert!((1880..1990).contains(&held), "{held} of 2000 with {count} samples");
        }
    }

    #[test]
    fn batches_that_disagree_widen_the_interval() {
        let medians = [10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0];
        let samples: Vec<f64> = medians.iter().flat_map(|&median| [median; 50]).collect();
        assert_eq!(summarise(&samples, &[]).ci95, Some([13.0, 13.0]));
        assert_eq!(summarise(&samples, &medians).ci95, Some([10.0, 16.0]));
    }
}
