//! Makes a tuned kernel's candidates: one for each combination of values that its constraints keep.

use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::document::Document;
use super::expansion::set_or_written;
use super::kernel::Stop;
use super::{Candidate, SearchOptions, Space, UserKernel, idle_tuning};
use crate::record::{Params, Removal, assignments, label};
use crate::spec::{Axis, Context, Fault, MAX_CASES, Scope, Sweep, WrittenAxis};

/// `concrete` makes the kernel for a scope that has one value of each tuning axis.
pub fn space(
    document: &Document,
    scope: &Scope,
    index: usize,
    concrete: impl Fn(Scope) -> Result<UserKernel, Stop> + Sync,
) -> Result<Space, Stop> {
    let (name, spec) = document.spec.kernels.get_index(index).expect("the index is a kernel's");
    let context = Context::new(&document.tree, scope);
    let (mut axes, mut size) = (Vec::new(), 1usize);
    for (axis, written) in &spec.tune {
        let values = WrittenAxis::read(context.at(written.node))?;
        let setting = document.tuning_settings.iter().find(|setting| *setting.name == **axis);
        size = size.saturating_mul(setting.map_or(values.count(), |set| set.values.len()));
        if size > MAX_CASES {
            let cause = "this tuning space is past the limit of 1,000,000 combinations";
            return Err(Fault::new(written.node.key(), cause, "shorten an axis").into());
        }
        let axis = set_or_written(setting, &values, axis, written.node)?;
        axes.push(Axis { was_read: Some(Arc::default()), ..axis });
    }
    let sweep = Sweep(axes);
    // A setting may pick several rows by one name.
    let size = sweep.points();
    let tree = &document.tree;
    let at = |point: usize| concrete(sweep.scope(point, scope.clone()));
    // The inner error is what removes the candidate.
    let candidate = |point: usize| match at(point) {
        Ok(kernel) => Ok(Ok(Box::new(with_defines(kernel, sweep.params(point))))),
        Err(Stop::Unmet(condition, _)) => Ok(Err(tree.verbatim(condition)?.unwrap_or_default())),
        Err(Stop::Declined(reason)) => Ok(Err(reason)),
        Err(Stop::Fault(fault)) => {
            Err(fault.within(format!("with {}", assignments(&sweep.params(point), ", "))))
        }
    };

    // Listed in written order, and also when they remove nothing.
    let conditions =
        [spec.requires.node, spec.conditions.node].into_iter().flat_map(|node| tree.items(node));
    let mut removed: IndexMap<String, Vec<usize>> = IndexMap::new();
    for condition in conditions {
        removed.entry(tree.verbatim(condition)?.unwrap_or_default()).or_default();
    }
    let mut candidates = Vec::new();
    let outcomes: Vec<Result<_, Fault>> = (0..size).into_par_iter().map(candidate).collect();
    for (point, outcome) in outcomes.into_iter().enumerate() {
        match outcome? {
            Ok(candidate) => candidates.push(*candidate),
            Err(cause) => removed.entry(cause).or_default().push(point),
        }
    }
    if candidates.is_empty() {
        let reason =
            |point| at(point).err().map_or(Ok(String::new()), |stop| stop.reason(tree, name));
        let mut causes = Vec::new();
        for points in removed.values().filter(|points| !points.is_empty()) {
            let first = reason(points[0])?;
            // A reason that is not about the tuning values is told as for a kernel without any.
            if points.len() == size && first == reason(size - 1)? {
                return Err(Stop::Declined(first));
            }
            causes.push(format!("{} removed, the first because {first}", points.len()));
        }
        let causes = causes.join("; ");
        return Err(Stop::Declined(format!(
            "none of {name}'s {size} candidates remains: {causes}"
        )));
    }
    let removed =
        removed.into_iter().map(|(by, points)| Removal { by, count: points.len() }).collect();
    let search = context.get(&spec.search)?.unwrap_or_default();
    let search = SearchOptions {
        strategy: search.strategy,
        max_candidates: search.max_candidates.map(usize::from),
        max_time: search.max_time.map(|time| time.0),
        seed: search.seed.unwrap_or(0),
    };
    let code = &candidates[0].kernel.kernel.code;
    let warnings = sweep.0.iter().filter_map(|axis| idle_tuning::warning(axis, code)).collect();
    Ok(Space { name: name.clone(), size, removed, candidates, search, warnings })
}

fn with_defines(mut kernel: UserKernel, values: Params) -> Candidate {
    let defines = &mut kernel.kernel.code.defines;
    for (name, value) in &values {
        // A record is no macro, and an explicit define has the last word.
        if !value.is_object()
            && !value.is_array()
            && defines.iter().all(|(defined, _)| defined != name)
        {
            defines.push((
                name.clone(),
                value.as_bool().map_or_else(|| label(value), |flag| u8::from(flag).to_string()),
            ));
        }
    }
    Candidate { values, kernel }
}
