//! Makes a tuned kernel's candidates: one for each combination of values that its constraints keep.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::document::Document;
use super::kernel::Stop;
use super::{Candidate, SearchOptions, Space, UserKernel};
use crate::record::{Params, Removal, assignments, label};
use crate::spec::{Context, Fault, MAX_CASES, Scope, Sweep, WrittenAxis};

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
        size = size.saturating_mul(values.count());
        if size > MAX_CASES {
            let cause = "this tuning space is past the limit of 1,000,000 combinations";
            return Err(Fault::new(written.node.key(), cause, "shorten an axis").into());
        }
        axes.push(values.make(axis)?);
    }
    let sweep = Sweep(axes);
    let candidate = |point: usize| match concrete(sweep.scope(point, scope.clone())) {
        Ok(kernel) => Ok(Box::new(with_defines(kernel, sweep.params(point)))),
        Err(Stop::Fault(fault)) => {
            let values = assignments(&sweep.params(point), ", ");
            Err(Stop::Fault(fault.within(format!("with {values}"))))
        }
        Err(declined) => Err(declined),
    };

    // Listed in written order, and also when they remove nothing.
    let tree = &document.tree;
    let conditions =
        [spec.requires.node, spec.conditions.node].into_iter().flat_map(|node| tree.items(node));
    let mut removed = IndexMap::new();
    for condition in conditions {
        removed.insert(tree.verbatim(condition)?.unwrap_or_default(), 0);
    }
    let mut candidates = Vec::new();
    for outcome in (0..size).into_par_iter().map(candidate).collect::<Vec<_>>() {
        match outcome {
            Ok(candidate) => candidates.push(*candidate),
            Err(Stop::Unmet(reason) | Stop::Declined(reason)) => {
                *removed.entry(reason).or_default() += 1
            }
            Err(fault) => return Err(fault),
        }
    }
    if candidates.is_empty() {
        let causes = removed.iter().filter(|(_, count)| **count > 0);
        let causes: Vec<_> = causes.map(|(by, count)| format!("{by} removes {count}")).collect();
        return Err(Stop::Declined(format!(
            "none of {name}'s {size} candidates remains: {}",
            causes.join("; ")
        )));
    }
    let removed = removed.into_iter().map(|(by, count)| Removal { by, count }).collect();
    let search = context.get(&spec.search)?.unwrap_or_default();
    let search = SearchOptions {
        strategy: search.strategy,
        max_candidates: search.max_candidates.map(usize::from),
        max_time: search.max_time.map(|time| time.0),
        seed: search.seed.unwrap_or(0),
    };
    Ok(Space { name: name.clone(), size, removed, candidates, search })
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
