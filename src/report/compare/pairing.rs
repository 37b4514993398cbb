//! Matches the cases of two runs by spec name, parameters, problem and device.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexSet;

use super::Run;
use crate::record::{CaseRecord, Results};
use crate::report::{case, text};

pub struct Pair<'a> {
    /// The new case if there is one, or else the old.
    pub case: &'a CaseRecord,
    pub old: Option<&'a CaseRecord>,
    pub new: Option<&'a CaseRecord>,
    /// The other run has a case of this name and parameters, but it computes something else.
    pub problem_changed: bool,
}

pub fn pair<'a>(old: &Run<'a>, new: &Run<'a>) -> Result<Vec<Pair<'a>>, String> {
    let counterparts = counterparts(old.results, new.results);
    let place_of_new = |case: &'a CaseRecord| (case::identity(case), case.device.as_str());
    let place_of_old = |case: &'a CaseRecord| {
        let device = case.device.as_str();
        (case::identity(case), counterparts.get(device).copied().unwrap_or(device))
    };
    let mut waiting: HashMap<_, HashMap<&str, VecDeque<usize>>> = HashMap::new();
    for (at, case) in new.results.cases.iter().enumerate() {
        waiting
            .entry(place_of_new(case))
            .or_default()
            .entry(&case.problem)
            .or_default()
            .push_back(at);
    }

    let mut unmatched: Vec<_> = new.results.cases.iter().map(Some).collect();
    let mut changed = HashSet::new();
    let mut pairs = Vec::new();
    for case in &old.results.cases {
        let place = place_of_old(case);
        let namesakes = waiting.get_mut(&place);
        let problem_changed =
            namesakes.as_ref().is_some_and(|by_problem| !by_problem.contains_key(&*case.problem));
        let partner =
            namesakes.and_then(|by_problem| by_problem.get_mut(&*case.problem)?.pop_front());
        let new = partner.and_then(|at| unmatched[at].take());
        changed.extend(problem_changed.then_some(place));
        pairs.push(Pair { case: new.unwrap_or(case), old: Some(case), new, problem_changed });
    }
    if pairs.iter().all(|pair| pair.new.is_none()) {
        return Err(text::line(&nothing_matched(old, new, !changed.is_empty())));
    }
    pairs.extend(unmatched.into_iter().flatten().map(|case| Pair {
        case,
        old: None,
        new: Some(case),
        problem_changed: changed.contains(&place_of_new(case)),
    }));
    Ok(pairs)
}

/// The new device that stands for an old one, where the runs used as many devices but other ones.
fn counterparts<'a>(old: &'a Results, new: &'a Results) -> HashMap<&'a str, &'a str> {
    let devices = |results: &'a Results| -> IndexSet<&str> {
        results.cases.iter().map(|case| case.device.as_str()).collect()
    };
    let (old, new) = (devices(old), devices(new));
    let pairs = old.difference(&new).copied().zip(new.difference(&old).copied());
    pairs.filter(|_| old.len() == new.len()).collect()
}

fn nothing_matched(old: &Run, new: &Run, problems_changed: bool) -> String {
    let sample = |run: &Run| match run.results.cases.first() {
        Some(case) => {
            format!("{} starts with `{}` on {}", run.name, case::title(case), case.device)
        }
        None => format!("{} has no cases", run.name),
    };
    let why = match problems_changed {
        true => "the names and parameters agree, but the ops, shapes, types or fills have changed"
            .into(),
        false => format!("{}, and {}", sample(old), sample(new)),
    };
    format!(
        "no case matched: {why}; run the same spec, with the same name and --set, on both sides"
    )
}
