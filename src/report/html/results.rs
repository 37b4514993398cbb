//! The page of a run.

use std::io::{self, Write};

use super::{Page, Tile, bars, blocks, figure, rates, roofline, samples, timeline};
use crate::record::{CaseRecord, Environment, Header, Results, SourceFile, SourceHash, Status};
use crate::report::document::{Block, Cell, Column, Row, Table, Tone};
use crate::report::rate::RateUnit;
use crate::report::section::{Section, sections};
use crate::report::{case, number, summary, text};

/// Later sections have their tables only, so that the page stays quick to open.
const MOST_CHARTED: usize = 30;

/// `width` is how many columns of text a table may span.
pub fn write(out: &mut dyn Write, results: &Results, width: usize) -> io::Result<()> {
    let environment = &results.header.environment;
    let sections = sections(results);
    let mut cards: Vec<_> = sections
        .iter()
        .enumerate()
        .map(|(at, section)| card(section, environment, width, at < MOST_CHARTED))
        .collect();
    let weighted = summary::weighted_totals(results, &sections);
    if !weighted.is_empty() {
        cards.insert(0, blocks::all(weighted));
    }
    let facts =
        [Block::Heading("Environment".into()), Block::Table(environment_table(environment))];
    let sources: String = results.header.sources.iter().map(source).collect();
    cards.push(blocks::all(facts.into_iter().chain(hashes_table(&results.header))) + &sources);
    let title = match &sections[..] {
        [] => "No results".into(),
        _ => text::listed(sections.iter().map(|section| &section.title), 3),
    };
    let tiles = [status_tile(results)]
        .into_iter()
        .chain(time_tile(&sections))
        .chain(speed_up_tiles(&sections))
        .chain(rate_tiles(&sections));
    Page {
        title,
        environment,
        findings: vec![summary::tally(results)],
        tiles: tiles.collect(),
        cards,
    }
    .write(out)
}

fn card(section: &Section, environment: &Environment, width: usize, charted: bool) -> String {
    let mut shown = summary::comparison(section, environment, width);
    shown.extend(summary::means(section).map(Block::Verdict));
    shown.extend(summary::energy(section));
    let mut card = blocks::all(shown);
    if charted {
        let rooflines = environment.devices.iter().map(|device| roofline::figure(section, device));
        let figures = [bars::figure(section), samples::figure(section), rates::figure(section)];
        card += &figure::grid(
            figures.into_iter().chain(rooflines).chain([timeline::figure(section)]).flatten(),
        );
    }
    card += &blocks::all(summary::searches(section, false));
    // A lone sequence, such as a model, has nothing to show but its steps.
    let open =
        if lone_case(section).is_some_and(|case| case.steps.len() > 1) { " open" } else { "" };
    let steps = summary::steps(section, environment)
        .into_iter()
        .filter(|block| !matches!(block, Block::Heading(_)));
    match blocks::all(steps.chain(summary::counters(section))) {
        steps if steps.is_empty() => card,
        steps => format!("{card}<details{open}><summary>Every step</summary>{steps}</details>"),
    }
}

fn lone_case<'a>(section: &Section<'a>) -> Option<&'a CaseRecord> {
    let mut cases = section.cases();
    cases.next().filter(|_| cases.next().is_none())
}

fn source(file: &SourceFile) -> String {
    let path = text::markup(&file.path);
    let text = text::markup(&file.text);
    format!(r#"<details><summary>{path}</summary><pre class="scroll">{text}</pre></details>"#)
}

fn hashes_table(header: &Header) -> Option<Block> {
    let row = |file: &SourceHash| Row::from(vec![Cell::new(&file.path), Cell::new(&file.hash)]);
    let rows: Vec<_> = header.source_hashes.iter().map(row).collect();
    let columns = ["source", "hash"].map(Column::text).into();
    (!rows.is_empty()).then(|| Block::Table(Table::new(columns, rows)))
}

fn status_tile(results: &Results) -> Tile {
    let verified = results.cases.iter().filter(|case| case::status(case) == Status::Ok).count();
    Tile {
        value: format!("{verified} / {}", results.cases.len()),
        caption: "cases verified".into(),
        tone: summary::tally(results).tone,
    }
}

/// Only where one verified case is the whole story.
fn time_tile(sections: &[Section]) -> Option<Tile> {
    let [section] = sections else { return None };
    let case = lone_case(section).filter(|case| case::status(case) == Status::Ok)?;
    let about = if case::is_noisy(case) { "~" } else { "" };
    Some(Tile {
        value: format!("{about}{}", number::duration(section.entries().next()?.time?.median)),
        caption: "for one pass".into(),
        tone: Tone::Plain,
    })
}

/// Only where one comparison is the whole story.
fn speed_up_tiles(sections: &[Section]) -> Vec<Tile> {
    let [section] = sections else { return Vec::new() };
    let baseline = section.variant_name(section.baseline);
    let tile = |variant| {
        let entries = || {
            section.entries().filter(|entry| entry.variant == variant && entry.speed_up.is_some())
        };
        let mean = number::geometric_mean(
            &entries().filter_map(|entry| entry.speed_up).collect::<Vec<_>>(),
        )?;
        Some(Tile {
            value: if entries().all(|entry| entry.same_as_baseline) {
                "same".into()
            } else {
                number::ratio(mean)
            },
            caption: format!("speed of {} against {baseline}", section.variant_name(variant)),
            tone: Tone::Plain,
        })
    };
    (0..section.variants.len())
        .filter(|&variant| variant != section.baseline)
        .take(4)
        .filter_map(tile)
        .collect()
}

/// The highest verified rate of each kind.
fn rate_tiles(sections: &[Section]) -> impl Iterator<Item = Tile> {
    let mut best: Vec<(RateUnit, f64)> = Vec::new();
    for section in sections {
        for unit in RateUnit::all_of(section) {
            let verified = section.entries().filter(|entry| case::status(entry.case) == Status::Ok);
            best.extend(
                verified
                    .filter_map(|entry| unit.rate_of(entry))
                    .reduce(f64::max)
                    .map(|rate| (unit, rate)),
            );
        }
    }
    best.sort_by(|(a, x), (b, y)| {
        (a.metric as u8).cmp(&(b.metric as u8)).then((y * b.size).total_cmp(&(x * a.size)))
    });
    best.dedup_by_key(|(unit, _)| unit.metric);
    best.into_iter().map(|(unit, rate)| Tile {
        value: number::significant(rate, 3),
        caption: format!("{} at best", unit.name),
        tone: Tone::Plain,
    })
}

fn environment_table(environment: &Environment) -> Table {
    let command =
        shlex::try_join(environment.command.iter().map(String::as_str)).unwrap_or_default();
    let mut facts = vec![
        ("command", command),
        ("opseq", environment.opseq.clone()),
        ("system", environment.os.clone()),
    ];
    facts.extend(environment.devices.iter().map(|device| ("device", summary::device_line(device))));
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    let rows = known.map(|(name, value)| Row::from(vec![Cell::new(name), Cell::new(value)]));
    Table::new(vec![Column::text("what"), Column::text("value")], rows.collect())
}
