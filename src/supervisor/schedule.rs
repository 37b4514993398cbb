//! Which cases a run takes, and which of them are timed together.

use indexmap::IndexMap;
use xxhash_rust::xxh3::xxh3_128;

use super::Shard;
use crate::plan::Plan;
use crate::record::SpecRecord;

/// The plan's cases, grouped into those that differ only in their spec's compared axis.
pub fn rows(plan: &Plan, specs: &[SpecRecord], shard: Option<Shard>) -> Vec<Vec<usize>> {
    let mut rows = Vec::new();
    for (planned, spec) in plan.specs().iter().zip(specs) {
        if spec.report.compare.as_deref().is_none_or(|axis| axis == "device") {
            rows.extend(planned.cases.clone().map(|index| vec![index]));
            continue;
        }
        let mut by_point = IndexMap::<u128, Vec<usize>>::new();
        for index in planned.cases.clone() {
            let mut params = plan.params(index);
            params.retain(|axis, _| spec.report.compare.as_ref() != Some(axis));
            let point = serde_json::Value::Object(params).to_string();
            by_point.entry(xxh3_128(point.as_bytes())).or_default().push(index);
        }
        rows.extend(by_point.into_values());
    }
    // Dealt out in turn, since sizes usually grow along a sweep.
    let Shard { index, count } = shard.unwrap_or(Shard { index: 0, count: 1 });
    rows.into_iter().skip(index).step_by(count).collect()
}
