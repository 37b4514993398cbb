//! The page of a comparison of two runs.

use std::io::{self, Write};

use super::figure::{self, Figure, Lane, MOST_LANES, segment};
use super::{Page, Tile, blocks, samples};
use crate::report::compare::{self, Change, Comparison};
use crate::report::document::{Block, Cell, Tone};
use crate::report::{case, number};

pub fn write(out: &mut dyn Write, comparison: &Comparison) -> io::Result<()> {
    let moved = comparison.changes.iter().filter_map(|change| {
        let shift = change.shift?.ratio.ln();
        Some(Moved { change, name: comparison.names.of(change.case), shift })
    });
    let mut moved: Vec<_> = moved.collect();
    moved.sort_by(|a, b| {
        a.change.verdict.cmp(&b.change.verdict).then(b.shift.abs().total_cmp(&a.shift.abs()))
    });
    let cases = compare::changes_table(comparison).into_iter().chain(compare::method(comparison));
    let agreement = || Block::Aside(vec!["The environments agree.".into()]);
    let differences = compare::differences_table(comparison).unwrap_or_else(agreement);
    let mut cards = vec![
        blocks::heading("Environment") + &blocks::all([differences]),
        blocks::heading("Every case") + &blocks::all(cases),
    ];
    if !moved.is_empty() {
        let figures = [Some(bars(&moved, comparison.threshold)), distributions(&moved)];
        let grid = figure::grid(figures.into_iter().flatten());
        cards.insert(0, blocks::heading("What moved") + &grid);
    }

    let counts = comparison.counts().into_iter();
    let tiles = counts.map(|(verdict, count)| Tile {
        value: count.to_string(),
        caption: verdict.to_string(),
        tone: verdict.tone(),
    });
    let mean =
        comparison.geometric_mean().map(|mean| Tile::plain(number::change(mean), "mean time"));
    let total = match &comparison.totals[..] {
        [only] => only.time_ratio.map(|ratio| Tile::plain(number::change(ratio), "weighted total")),
        _ => None,
    };
    let findings =
        compare::total_lines(comparison).into_iter().chain(compare::conclusion(comparison).pop());
    let shared = comparison.names.shared().map(|line| Cell::new(line).toned(Tone::Faint));
    let page = Page {
        title: comparison.title(),
        environment: &comparison.new.results.header.environment,
        findings: shared.into_iter().chain(findings).collect(),
        tiles: tiles.chain(mean).chain(total).collect(),
        cards,
    };
    page.write(out)
}

/// A case that both runs timed.
struct Moved<'a> {
    change: &'a Change<'a>,
    name: String,
    /// ln(new ÷ old)
    shift: f64,
}

fn bars(moved: &[Moved], threshold: f64) -> Figure {
    let band = threshold.ln_1p();
    let reach = 1.05
        * moved.iter().take(MOST_LANES).map(|case| case.shift.abs()).fold(band.max(0.01), f64::max);
    let place = |shift: f64| 0.5 + shift / (2.0 * reach);
    let lanes = moved.iter().map(|case| {
        let verdict = case.change.verdict;
        let class = format!("bar {}", blocks::class(verdict.tone()));
        let track = [
            segment("band", place(-band), place(band), "", ""),
            segment(&class, 0.5, place(case.shift), &verdict.to_string(), ""),
            segment("rule", 0.5, 0.5, "", ""),
        ];
        Lane {
            label: case.name.clone(),
            track: track.concat(),
            value: format!("{} {verdict}", number::change(case.shift.exp())),
        }
    });
    Figure {
        title: "Change in time".into(),
        explanation: format!(
            "Slower to the right. The band is the threshold of {}.",
            number::percent(threshold)
        ),
        legend: String::new(),
        body: figure::lanes("bars changes", lanes, moved.len()),
        wide: true,
    }
}

/// Only of the cases that did not stay the same.
fn distributions(moved: &[Moved]) -> Option<Figure> {
    let sampled = |case| case::time(case).filter(|time| samples::has_samples(time));
    let changed = moved.iter().filter(|case| case.change.verdict.tone() != Tone::Plain);
    let pairs: Vec<_> = changed
        .filter_map(|case| {
            Some((&case.name, sampled(case.change.old?)?, sampled(case.change.new?)?))
        })
        .collect();
    let shown = pairs.iter().take(MOST_LANES / 2);
    let reach =
        samples::reach(shown.flat_map(|&(_, old, new)| [(old, old.median), (new, old.median)]))?;
    let lanes = pairs.iter().flat_map(|&(name, old, new)| {
        [(name.clone(), old), (String::new(), new)].into_iter().enumerate().map(
            move |(series, (label, time))| Lane {
                label,
                track: samples::histogram(time, old.median, reach, series),
                value: number::duration(time.median),
            },
        )
    });
    Some(Figure {
        title: "Samples".into(),
        explanation: samples::explanation(reach, "the old median"),
        legend: figure::legend(0, ["old", "new"]),
        body: figure::lanes("samples", lanes, 2 * pairs.len()),
        wide: true,
    })
}
