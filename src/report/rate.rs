//! The unit in which a table or a chart gives rates.

use super::section::{Entry, Section};
use super::{case, number};
use crate::record::Metric;

#[derive(Clone, Copy)]
pub struct RateUnit {
    pub metric: Metric,
    pub name: &'static str,
    /// In FLOPs or bytes a second.
    pub size: f64,
}

impl RateUnit {
    pub const BANDWIDTH: Self = Self { metric: Metric::Bandwidth, name: "GB/s", size: 1e9 };

    /// The unit for arithmetic that reaches `fastest` FLOP/s.
    pub fn arithmetic(fastest: f64) -> Self {
        let (name, size) = if fastest < 1e12 { ("GFLOP/s", 1e9) } else { ("TFLOP/s", 1e12) };
        Self { metric: Metric::Flops, name, size }
    }

    /// One unit for each metric that the section's timed cases call for.
    pub fn all_of(section: &Section) -> Vec<Self> {
        let timed = section.entries().filter(|entry| entry.time.is_some());
        let flops =
            timed.clone().filter_map(|entry| case::rate(entry.case.flops, entry.time?.median));
        let units = [Self::arithmetic(flops.fold(0.0, f64::max)), Self::BANDWIDTH];
        let is_wanted =
            |unit: &Self| timed.clone().any(|entry| section.metric_of(entry.case) == unit.metric);
        units.into_iter().filter(is_wanted).collect()
    }

    pub fn rate(&self, flops: u64, bytes: u64, microseconds: f64) -> Option<f64> {
        let amount = if self.metric == Metric::Flops { flops } else { bytes };
        case::rate(amount, microseconds).map(|rate| rate / self.size)
    }

    /// A rate that is in this unit, with the unit's name.
    pub fn show(&self, rate: f64) -> String {
        format!("{} {}", number::significant(rate, 3), self.name)
    }

    pub fn rate_of(&self, entry: &Entry) -> Option<f64> {
        self.rate(entry.case.flops, entry.case.bytes, entry.time?.median)
    }
}
