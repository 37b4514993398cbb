//! Shows results: tables for people, exports for programs, and the comparison of two runs.

mod layout;
mod style;

pub use layout::choose_layout;
pub use style::Style;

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
}

pub fn write(
    out: &mut dyn Write,
    results: &Results,
    _format: Format,
    _style: &Style,
) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, results)?;
    writeln!(out)
}
