//! Count × time, summed over the cases that both runs timed.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::Change;
use crate::record::{Results, Status};
use crate::report::case;
use crate::report::section::sections;

/// Both sums take the new run's weights, so that only times can move them apart.
#[derive(Default, Serialize)]
pub struct Total {
    /// The variant and device.
    pub workload: String,
    pub old_us: f64,
    pub new_us: f64,
    pub time_ratio: Option<f64>,
    pub calls: usize,
    pub cases: usize,
    /// The cases of the sums that either run did not verify.
    pub unverified: usize,
    /// The cases that either run lacks or did not time.
    pub left_out: usize,
}

/// One for each variant and device, or none if every weight is 1.
pub fn totals(new: &Results, changes: &[Change]) -> Vec<Total> {
    if !have_weights(changes) {
        return Vec::new();
    }
    let mut compared = HashMap::new();
    for section in sections(new) {
        compared.extend(section.cases().map(|case| (&case.spec, section.compared)));
    }
    let mut totals: IndexMap<String, Total> = IndexMap::new();
    for change in changes {
        let axis = compared.get(&change.case.spec).copied().flatten();
        let total = totals
            .entry(case::workload(change.case, axis))
            .or_insert_with_key(|name| Total { workload: name.clone(), ..Total::default() });
        total.add(change);
    }
    totals.into_values().filter(|total| total.cases > 0).collect()
}

pub fn have_weights(changes: &[Change]) -> bool {
    changes.iter().any(|change| change.case.weight != 1)
}

impl Total {
    fn add(&mut self, change: &Change) {
        let Some((old, new)) = change.times() else {
            self.left_out += 1;
            return;
        };
        let weight = change.case.weight;
        self.old_us += weight as f64 * old.median;
        self.new_us += weight as f64 * new.median;
        self.time_ratio = Some(self.new_us / self.old_us).filter(|ratio| ratio.is_normal());
        self.calls = self.calls.saturating_add(weight as usize);
        self.cases += 1;
        let mut sides = change.old.into_iter().chain(change.new);
        self.unverified += usize::from(sides.any(|side| case::status(side) == Status::Unverified));
    }
}
