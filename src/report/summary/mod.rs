//! What a run's report says, for the formats that people read.

mod algorithms;
mod closing;
mod counters;
mod energy;
mod heading;
mod remarks;
mod steps;
mod table;
mod tuning;
mod weights;

pub use closing::{means, tally};
pub use counters::blocks as counters;
pub use energy::blocks as energy;
pub use heading::{device_line, device_lines};
pub use steps::blocks as steps;
pub use weights::weighted_totals;

use super::document::Block;
use super::section::{Section, sections};
use super::{Style, notes};
use crate::record::{CaseRecord, Environment, Results};

pub fn document(results: &Results, style: &Style) -> Vec<Block> {
    let sections = sections(results);
    let mut blocks = Vec::new();
    for section in &sections {
        blocks.extend(comparison(section, &results.header.environment, style.width));
        blocks.extend(means(section).map(Block::Verdict));
        blocks.extend(searches(section, style.steps));
        if style.steps {
            blocks.extend(steps::blocks(section, &results.header.environment));
        }
        blocks.extend(counters::blocks(section));
        blocks.extend(energy::blocks(section));
    }
    // Under a lone table, the tally joins the geometric means.
    let headings = blocks.iter().filter(|block| matches!(block, Block::Heading(_))).count();
    match blocks.last_mut() {
        Some(Block::Verdict(lines)) if headings == 1 => lines.insert(0, tally(results)),
        _ => blocks.push(Block::Verdict(vec![tally(results)])),
    }
    let is_long = |case: &CaseRecord| case.steps.len() > steps::MOST_UNFOLDED;
    if !style.steps
        && matches!(&results.cases[..], [case] if is_long(case) && case.time_us.is_some())
    {
        blocks.push(Block::Aside(vec!["`--steps` shows where the time goes".into()]));
    }
    blocks.extend(weighted_totals(results, &sections));
    blocks
}

/// A section's heading, table and notes.
pub fn comparison(section: &Section, environment: &Environment, width: usize) -> Vec<Block> {
    let (citations, notes) = notes::number(remarks::of_each_case(section));
    let mut blocks = heading::blocks(section, environment);
    blocks.push(Block::Table(table::build(section, &citations, width)));
    blocks.extend(closing::legend(section));
    blocks.extend(notes);
    blocks
}

/// What `algo: all`, `algo: best` and tuning found.
pub fn searches(section: &Section, in_full: bool) -> impl Iterator<Item = Block> {
    algorithms::blocks(section).into_iter().chain(tuning::blocks(section, in_full))
}
