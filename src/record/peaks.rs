//! What a device was measured to reach, and the share of that which a step reaches.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::StepRecord;

/// From `opseq devices --measure`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Peaks {
    /// Bytes read and written in a second by a large copy.
    pub bandwidth: Option<f64>,
    /// FLOP/s of a large product, by its `arithmetic`.
    pub flops: IndexMap<String, f64>,
}

impl Peaks {
    /// The least time that the peaks allow a step, in microseconds, if they cover its kind of work.
    pub fn floor_us(&self, step: &StepRecord) -> Option<f64> {
        let moving = step.bytes as f64 / self.bandwidth?;
        let computing = match &step.arithmetic {
            Some(arithmetic) => step.flops as f64 / self.flops.get(arithmetic)?,
            None => 0.0,
        };
        Some(moving.max(computing) * 1e6).filter(|floor| floor.is_normal())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_floor_is_the_longer_of_moving_and_computing() {
        let peaks = Peaks { bandwidth: Some(1e6), flops: [("bf16".into(), 1e9)].into() };
        let floor = |arithmetic: Option<&str>, flops, bytes| {
            let arithmetic = arithmetic.map(String::from);
            peaks.floor_us(&StepRecord { arithmetic, flops, bytes, ..StepRecord::default() })
        };
        assert_eq!(floor(Some("bf16"), 2_000_000_000, 1_000_000), Some(2e6));
        assert_eq!(floor(Some("bf16"), 2_000_000_000, 4_000_000), Some(4e6));
        assert_eq!(floor(None, 2_000_000_000, 1_000_000), Some(1e6));
        assert_eq!(floor(Some("f64"), 1, 1), None);
        assert_eq!(floor(None, 0, 0), None);
    }
}
