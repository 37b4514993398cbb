//! Makes a tuned kernel's candidates: one for each combination of values that its constraints keep.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use serde_json::{Value, json};
use xxhash_rust::xxh3::Xxh3;

use super::document::Document;
use super::overrides::set_or_written;
use super::search::Maker;
use super::stop::Stop;
use super::{Candidate, SearchOptions, Space, UserKernel, idle_tuning};
use crate::kernel::Kernel;
use crate::record::{Params, Removal, assignments, label};
use crate::spec::{Axis, Context, Fault, MAX_CASES, Scope, Sweep, WrittenAxis};

/// The candidates that are made at once.
const BATCH: usize = 4096;

/// The combinations that one cause removes.
#[derive(Default)]
struct Removed {
    first: Option<usize>,
    count: usize,
}

/// `concrete` makes the kernel for a scope that has one value of each tuning axis.
pub fn space(
    document: &Document,
    scope: &Scope,
    index: usize,
    concrete: impl Fn(Scope) -> Result<UserKernel, Stop> + Send + Sync + 'static,
) -> Result<Space, Stop> {
    let (name, spec, _) = document.kernel(index);
    let context = Context::new(&document.tree, scope);
    let mut axes = Vec::new();
    let mut size = 1usize;
    for (axis, written) in &spec.tune {
        let values = WrittenAxis::read(context.at(written.node))?;
        let setting = document.tuning_settings().iter().find(|setting| *setting.name == **axis);
        size = size.saturating_mul(setting.map_or(values.count(), |set| set.values.len()));
        if size > MAX_CASES {
            let cause = "this tuning space is past the limit of 1,000,000 combinations";
            return Err(Fault::new(written.node.key(), cause, "shorten an axis").into());
        }
        let axis = set_or_written(setting, &values, axis, written.node)?;
        axes.push(Axis { was_read: Some(Arc::default()), ..axis });
    }
    let sweep = Arc::new(Sweep(axes));
    // A setting may pick several rows by one name.
    let size = sweep.points();
    let tree = &document.tree;
    let at = {
        let sweep = sweep.clone();
        let scope = scope.clone();
        move |point: usize| {
            let kernel = concrete(sweep.scope(point, scope.clone()));
            kernel.map(|kernel| with_defines(kernel, &sweep.params(point)))
        }
    };
    // The inner error is what removes the candidate.
    let candidate = |point: usize| match at(point) {
        Ok(user) => {
            let most = |of: fn(&Kernel) -> usize| user.launches().map(of).max().unwrap_or(0);
            let block_threads = most(Kernel::block_threads);
            let shared_bytes = most(|launch| launch.shared_bytes);
            let candidate = Candidate { point, block_threads, shared_bytes };
            Ok(Ok((candidate, user.digest(), user.kernel.code.without_variants())))
        }
        Err(Stop::Unmet(condition, _)) => Ok(Err(tree.verbatim(condition)?.unwrap_or_default())),
        Err(Stop::Declined(reason)) => Ok(Err(reason)),
        Err(Stop::Fault(fault)) => {
            Err(fault.within(format!("with {}", assignments(&sweep.params(point), ", "))))
        }
    };

    // Listed in written order, and also when they remove nothing.
    let conditions =
        [spec.requires.node, spec.conditions.node].into_iter().flat_map(|node| tree.items(node));
    let mut removed: IndexMap<String, Removed> = IndexMap::new();
    for condition in conditions {
        removed.entry(tree.verbatim(condition)?.unwrap_or_default()).or_default();
    }
    let mut candidates = Vec::new();
    let mut codes = IndexSet::new();
    let mut digest = Xxh3::new();
    for axis in &sweep.0 {
        digest.update(json!([&*axis.name, axis.shown]).to_string().as_bytes());
    }
    for start in (0..size).step_by(BATCH) {
        let batch = start..size.min(start + BATCH);
        let outcomes: Vec<Result<_, Fault>> =
            batch.clone().into_par_iter().map(candidate).collect();
        for (point, outcome) in batch.zip(outcomes) {
            match outcome? {
                Ok((candidate, settings, code)) => {
                    candidates.push(candidate);
                    digest.update([point as u64, settings].map(u64::to_le_bytes).as_flattened());
                    if codes.last() != Some(&code) {
                        codes.insert(code);
                    }
                }
                Err(cause) => {
                    let removed = removed.entry(cause).or_default();
                    removed.first.get_or_insert(point);
                    removed.count += 1;
                }
            }
        }
    }
    if candidates.is_empty() {
        let reason =
            |point| at(point).err().map_or(Ok(String::new()), |stop| stop.reason(tree, name));
        let mut causes = Vec::new();
        for &Removed { first, count } in removed.values() {
            let Some(first) = first.map(reason).transpose()? else { continue };
            // A reason that is not about the tuning values is told as for a kernel without any.
            if count == size && first == reason(size - 1)? {
                return Err(Stop::Declined(first));
            }
            causes.push(format!("{count} removed, the first because {first}"));
        }
        let causes = causes.join("; ");
        return Err(Stop::Declined(format!(
            "none of {name}'s {size} candidates remains: {causes}"
        )));
    }
    let removed =
        removed.into_iter().map(|(by, Removed { count, .. })| Removal { by, count }).collect();
    let search = context.get(&spec.search)?.unwrap_or_default();
    let search = SearchOptions {
        strategy: search.strategy,
        max_candidates: search.max_candidates.map(usize::from),
        max_time: search.max_time.map(|time| time.0),
        seed: search.seed.unwrap_or(0),
    };
    // It reads nothing that could have changed: the plan keeps each kernel's file.
    let kernel = move |point| at(point).ok().expect("a candidate that was made can be made again");
    let first = kernel(candidates[0].point);
    let warning = |axis| idle_tuning::warning(axis, &first.kernel.code);
    Ok(Space {
        name: name.clone(),
        size,
        removed,
        warnings: sweep.0.iter().filter_map(warning).collect(),
        first,
        candidates: candidates.into(),
        digest: digest.digest(),
        codes: codes.into_iter().collect(),
        search,
        maker: Some(Maker { axes: sweep.clone(), kernel: Arc::new(kernel) }),
    })
}

fn with_defines(mut kernel: UserKernel, values: &Params) -> UserKernel {
    let mut defines = kernel.kernel.code.defines.clone();
    for (name, value) in values {
        let text = match value {
            // A record is no macro.
            Value::Object(_) | Value::Array(_) => continue,
            Value::Bool(flag) => u8::from(*flag).to_string(),
            other => label(other),
        };
        // An explicit define has the last word.
        if defines.iter().all(|(defined, _)| defined != name) {
            defines.push((name.clone(), text));
        }
    }
    kernel.codes_mut().for_each(|code| code.defines.clone_from(&defines));
    kernel
}
