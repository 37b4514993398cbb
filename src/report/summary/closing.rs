//! The lines under a table: how to read it, and what it comes to.

use std::collections::BTreeMap;

use crate::record::{Metric, Results, Status};
use crate::report::document::{Block, Cell, Tone};
use crate::report::rate::RateUnit;
use crate::report::section::{Entry, Section};
use crate::report::{case, number, text};

/// Explains only what the table holds.
pub fn legend(section: &Section) -> Option<Block> {
    let timed = || section.entries().filter(|entry| entry.time.is_some());
    let compared =
        || timed().filter(|entry| section.is_ranked && entry.variant != section.baseline);
    let ratio =
        format!("speed-up ratio: time of {} ÷ this time", section.variant_name(section.baseline));
    let has_errors = section.cases().any(|case| case::worst_error(&case.steps).is_some());
    let parts = [
        (timed().next().is_some(), "median ± 95% interval"),
        (compared().next().is_some(), &ratio),
        (timed().any(|entry| entry.best), "* fastest"),
        (
            section.metric != Some(Metric::Time)
                && timed().any(|entry| section.share_of_roof(entry.case).is_some()),
            "of roof: the least time that the device allows ÷ this time",
        ),
        (compared().any(|entry| entry.same_as_baseline), "same: intervals overlap, or within 1%"),
        (
            timed().any(|entry| case::is_noisy(entry.case)),
            "~ noisy: raise measure.max_time or quieten the machine",
        ),
        (
            has_errors && timed().next().is_none(),
            "error: ‖got − expected‖ ÷ ‖expected‖ at the worst step · of bound: over 100% is wrong",
        ),
    ];
    let parts: Vec<_> =
        parts.iter().filter(|(shown, _)| *shown).map(|(_, part)| text::line(part)).collect();
    let lines: Vec<_> = parts.chunks(3).map(|line| line.join(" · ")).collect();
    (!lines.is_empty()).then_some(Block::Aside(lines))
}

/// The geometric mean of each variant's speed-ups, or with nothing compared of the times.
pub fn means(section: &Section) -> Option<Vec<Cell>> {
    let lines = match section.compared {
        Some(_) => mean_speed_ups(section),
        None => mean_time(section).into_iter().collect(),
    };
    (!lines.is_empty()).then_some(lines)
}

fn mean_speed_ups(section: &Section) -> Vec<Cell> {
    let mut by_variant: Vec<Vec<&Entry>> = vec![Vec::new(); section.variants.len()];
    let compared = section.entries().filter(|entry| entry.variant != section.baseline);
    for entry in compared.filter(|entry| entry.speed_up.is_some()) {
        by_variant[entry.variant].push(entry);
    }
    let baseline = section.variant_name(section.baseline);
    let line = |(variant, entries): (usize, Vec<&Entry>)| {
        let variant = section.variant_name(variant);
        let ratios: Vec<_> = entries.iter().filter_map(|entry| entry.speed_up).collect();
        let mean = number::geometric_mean(&ratios).filter(|_| ratios.len() > 1)?;
        let finding = if entries.iter().all(|entry| entry.same_as_baseline) {
            format!("{variant} is the same as {baseline}")
        } else if mean < 0.995 {
            let speed = number::ratio(mean);
            let time = number::ratio(mean.recip());
            format!("{variant} is {speed} as fast as {baseline}, taking {time} as long")
        } else {
            format!("{variant} is {} as fast as {baseline}", number::ratio(mean))
        };
        let over = extent(ratios.len(), section.points.len(), "point");
        Some(Cell::new(format!("Geometric mean of {over}: {finding}")))
    };
    by_variant.into_iter().enumerate().filter_map(line).collect()
}

fn mean_time(section: &Section) -> Option<Cell> {
    let timed =
        || section.entries().filter(|entry| entry.time.is_some_and(|time| time.median > 0.0));
    let medians: Vec<_> = timed().filter_map(|entry| Some(entry.time?.median)).collect();
    let mut figures =
        number::duration(number::geometric_mean(&medians).filter(|_| medians.len() > 1)?);
    if let [unit] = RateUnit::all_of(section)[..] {
        let rates: Option<Vec<_>> = timed().map(|entry| unit.rate_of(entry)).collect();
        if let Some(mean) = rates.as_deref().and_then(number::geometric_mean) {
            figures += &format!(", {}", unit.show(mean));
        }
    }
    let over = extent(medians.len(), section.points.len(), "case");
    Some(Cell::new(format!("Geometric mean of {over}: {figures}")))
}

fn extent(used: usize, all: usize, noun: &str) -> String {
    if used == all { text::counted(all, noun) } else { format!("{used} of {all} {noun}s") }
}

/// How many cases ended in each way.
pub fn tally(results: &Results) -> Cell {
    let mut counts: BTreeMap<Status, usize> = BTreeMap::new();
    results.cases.iter().for_each(|case| *counts.entry(case::status(case)).or_default() += 1);
    let present = results.cases.len();
    let cases = extent(present, results.header.planned.unwrap_or(0).max(present), "case");
    let outdated = results.cases.iter().filter(|case| case.outdated).count();
    match counts.last_key_value() {
        None => Cell::new(format!("{cases}: there is nothing to show")),
        Some((Status::Ok, _)) if outdated == 0 => {
            Cell::new(format!("{cases} ok, every step verified")).toned(Tone::Good)
        }
        Some((worst, _)) => {
            let parts: Vec<_> =
                counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
            let note = if outdated > 0 { format!("; {outdated} outdated") } else { String::new() };
            let tone = if worst.is_failure() { Tone::Bad } else { Tone::Doubtful };
            Cell::new(format!("{cases}: {}", parts.join(", ")) + &note).toned(tone)
        }
    }
}
