//! Shows results: tables for people, exports for programs, and the comparison of two runs.

mod case;
mod compare;
mod csv;
pub mod document;
mod html;
mod json;
mod junit;
mod layout;
mod listing;
mod markdown;
mod merge;
mod notes;
pub mod number;
mod rate;
mod roof;
mod same_work;
mod section;
mod style;
mod summary;
pub mod terminal;
pub mod text;
mod timeline;
mod trace;

pub use compare::{Comparison, Run};
pub use json::write_value as write_json;
pub use layout::{choose_layout, choose_layouts, choose_metric};
pub use listing::{ListFormat, ListedCase, ListedStep, Listing};
pub use merge::merge;
pub use style::Style;
pub use trace::write as write_trace;

use std::io::{self, Write};

use crate::record::Results;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Table,
    /// For a pull request or a wiki
    #[value(alias = "md")]
    Markdown,
    /// A row for each case, with unrounded numbers
    Csv,
    /// Everything, as one object
    Json,
    /// XML for the test report of a CI system
    Junit,
    /// One page with charts, which works offline
    Html,
}

impl Format {
    /// All but the terminal's, whose reader needs whole paths and the lines that a compiler quotes.
    pub fn is_for_sharing(self) -> bool {
        self != Self::Table
    }
}

/// How many columns of text a table may span on a page, which is wider than a terminal.
const PAGE_WIDTH: usize = 150;

pub fn write(
    out: &mut dyn Write,
    results: &Results,
    format: Format,
    style: &Style,
) -> io::Result<()> {
    let page = Style { width: PAGE_WIDTH, ..*style };
    match format {
        Format::Table => terminal::write(out, &summary::document(results, style), style),
        Format::Markdown => markdown::write(out, &summary::document(results, &page)),
        Format::Csv => csv::write(out, results, style.steps),
        Format::Json => json::write(out, results),
        Format::Junit => junit::write(out, results.cases.iter().map(junit::Test::of_case)),
        Format::Html => html::write_results(out, results, PAGE_WIDTH),
    }
}

pub fn write_comparison(
    out: &mut dyn Write,
    comparison: &Comparison,
    format: Format,
    style: &Style,
) -> io::Result<()> {
    match format {
        Format::Table => terminal::write(out, &compare::document(comparison), style),
        Format::Markdown => markdown::write(out, &compare::document(comparison)),
        Format::Csv => compare::write_csv(out, comparison),
        Format::Json => json::write_value(out, &compare::to_json(comparison)),
        Format::Junit => junit::write(out, compare::tests(comparison)),
        Format::Html => html::write_comparison(out, comparison),
    }
}
