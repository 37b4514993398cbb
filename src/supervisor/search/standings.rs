//! Turns a search's outcomes into what the results say of it.

use indexmap::IndexMap;

use super::field::Field;
use super::journal::Outcome;
use crate::record::{AlgoRecord, Leader, Rejection, Time, Tuning, label};

const MOST_LEADERS: usize = 5;
/// Medians this close are a tie however tight their intervals are.
const TIE: f64 = 0.01;

/// The candidates that were right, the fastest first.
pub fn ranked(outcomes: &[Outcome]) -> Vec<Outcome> {
    let mut right: Vec<_> =
        outcomes.iter().filter(|outcome| outcome.status.ran()).cloned().collect();
    let median = |outcome: &Outcome| outcome.median_us().unwrap_or(f64::INFINITY);
    right.sort_by(|a, b| median(a).total_cmp(&median(b)).then(a.entrant.cmp(&b.entrant)));
    right
}

pub fn is_tie(winner: &Time, other: &Time) -> bool {
    let overlap =
        winner.ci95.zip(other.ci95).is_some_and(|([low, high], [other_low, other_high])| {
            other_low <= high && low <= other_high
        });
    overlap || (other.median - winner.median).abs() <= TIE * winner.median
}

/// `tied` says which of the first few in `ranking` cannot be told from its first.
pub fn tuning(field: &Field, outcomes: &[Outcome], ranking: &[Outcome], tied: &[bool]) -> Tuning {
    let mut rejections = IndexMap::new();
    for outcome in outcomes.iter().filter(|outcome| !outcome.status.ran()) {
        let first = || Rejection {
            status: outcome.status,
            count: 0,
            values: outcome.values.clone(),
            message: outcome.message.clone().unwrap_or_default(),
        };
        rejections.entry(outcome.status).or_insert_with(first).count += 1;
    }
    let leader = |(place, outcome): (usize, &Outcome)| Leader {
        values: outcome.values.clone(),
        time_us: outcome.time_us.clone(),
        tied: if place == 0 {
            tied.iter().skip(1).any(|&tied| tied)
        } else {
            tied.get(place) == Some(&true)
        },
        resources: outcome.resources,
    };
    Tuning {
        space: field.space,
        removed: field.removed.clone(),
        valid: field.entrants.len(),
        strategy: field.strategy(),
        tried: outcomes.len(),
        rejected: rejections.values().map(|rejection| rejection.count).sum(),
        dropped: outcomes
            .iter()
            .filter(|outcome| outcome.time_us.as_ref().is_some_and(|time| time.ci95.is_none()))
            .count(),
        best: ranking.first().map(|winner| winner.values.clone()),
        leaders: ranking.iter().take(MOST_LEADERS).enumerate().map(leader).collect(),
        rejections: rejections.into_values().collect(),
        reused: false,
    }
}

/// In the library's own order.
pub fn algos(outcomes: &[Outcome]) -> Vec<AlgoRecord> {
    let row = |outcome: &Outcome| AlgoRecord {
        name: label(&outcome.values["algo"]),
        status: outcome.status,
        message: outcome.message.clone(),
        time_us: outcome.time_us.clone(),
        workspace: outcome.workspace,
        error: outcome.error,
        first_choice: outcome.entrant == 0,
    };
    outcomes.iter().map(row).collect()
}
