//! Tables of product sizes, as people keep them: one or several, in a text or a workbook.

mod cells;
mod cutlass;
mod table;
mod text;
mod workbook;

use std::collections::HashSet;
use std::path::Path;

use crate::import::call::Problem;
use crate::import::remarks::Place;
use crate::import::source::Source;
use crate::import::workload::Workload;
use crate::spec::Diagnostic;
use table::{Row, Table};
use text::Style;

const ZIP: &[u8] = b"PK\x03\x04";

/// The line of the first header.
pub fn first_header(text: &str) -> Option<u64> {
    text::style_of(text).map(|(_, line)| line)
}

pub fn recognise(text: &str) -> bool {
    first_header(text).is_some()
}

pub fn is_workbook(source: &Source) -> bool {
    source.head.starts_with(ZIP) && memchr::memmem::find(&source.head, b"xl/workbook").is_some()
        || source.has_extension(&["xlsx", "xls", "ods"]) && source.head.contains(&0)
}

pub fn read(source: Source, workload: &mut Workload) -> Result<(), Diagnostic> {
    let file = workload.file(&source.path);
    let has_header = if is_workbook(&source) {
        read_workbook(&source, workload)?
    } else {
        let (whole, warning) = source.whole_text("a table")?;
        workload.text_warnings.extend(warning);
        match text::style_of(&whole.text) {
            Some((style, _)) => Sheet::new(file, style, workload).read(style.rows(&whole.text))?,
            None => false,
        }
    };
    has_header.then_some(()).ok_or_else(|| {
        let cause =
            format!("{} has no header row with the columns m, n and k", source.path.display());
        Diagnostic::new(cause, "add a row such as `m,n,k` above the sizes")
    })
}

/// Gives whether any sheet has a header.
fn read_workbook(source: &Source, workload: &mut Workload) -> Result<bool, Diagnostic> {
    let path = source.path.display();
    let sheets = match source.is_whole() {
        true => workbook::sheets(&source.head),
        false => Err("it is past the limit of 16 MiB".into()),
    };
    let mut sheets = sheets.map_err(|why| {
        let cause = format!("{path} cannot be read as an .xlsx workbook: {why}");
        Diagnostic::new(cause, "save its table as .xlsx or CSV")
    })?;
    sheets.retain(|(_, rows)| !rows.is_empty());
    let is_single = sheets.len() == 1;
    let mut has_header = false;
    for (name, rows) in sheets {
        let file = if is_single { 0 } else { workload.file(Path::new(&format!("{path}[{name}]"))) };
        match Sheet::new(file, Style::Separated(b','), workload).read(rows.into_iter())? {
            true => has_header = true,
            false => {
                let note = "this sheet has no columns m, n and k, and is not read";
                workload.note(note.into(), Place { file, line: 1 });
            }
        }
    }
    Ok(has_header)
}

/// Follows the headers down the rows.
struct Sheet<'a> {
    file: usize,
    style: Style,
    workload: &'a mut Workload,
    /// Those of the latest header.
    tables: Vec<Table>,
    /// The line of a later header without m, n and k, under which no row is a product.
    other_header: Option<u64>,
    /// Whether the latest row was a header, so that words may still be its units.
    is_in_header: bool,
    /// CUTLASS has a row for each kernel that ran a problem.
    profiled: HashSet<Problem>,
}

impl<'a> Sheet<'a> {
    fn new(file: usize, style: Style, workload: &'a mut Workload) -> Self {
        Self {
            file,
            style,
            workload,
            tables: Vec::new(),
            other_header: None,
            is_in_header: false,
            profiled: HashSet::new(),
        }
    }

    /// Gives whether there was a header.
    fn read(mut self, rows: impl Iterator<Item = (u64, Vec<String>)>) -> Result<bool, Diagnostic> {
        let mut has_header = false;
        for (line, row) in rows {
            let place = Place { file: self.file, line };
            let tables = Table::under(&row);
            if !tables.is_empty() {
                has_header = true;
                self.start(tables, place)?;
            } else if row.is_empty() && self.style == Style::Markdown {
                self.tables.clear();
            } else {
                self.add(&row, place)?;
            }
        }
        Ok(has_header)
    }

    fn start(&mut self, tables: Vec<Table>, place: Place) -> Result<(), Diagnostic> {
        for table in tables.iter().filter(|table| !table.is_of_cutlass) {
            if let Some(name) = table.repeated_column() {
                let cause = format!("there are two columns for `{name}`");
                return Err(self.workload.error_at(place, &cause, "remove or rename one of them"));
            }
            let unread = table.unread_headings();
            if !unread.is_empty() {
                self.workload
                    .note(format!("these columns are not read: {}", unread.join(", ")), place);
            }
            if table.is_column_major() {
                let note = "the table has leading dimensions, so its matrices are column-major, as in BLAS";
                self.workload.note(note.into(), place);
            }
        }
        self.tables = tables;
        self.other_header = None;
        self.is_in_header = true;
        Ok(())
    }

    fn add(&mut self, row: &[String], place: Place) -> Result<(), Diagnostic> {
        let is_in_header = std::mem::take(&mut self.is_in_header);
        for table in &self.tables {
            let call = match (table.kind_of(row), self.other_header) {
                (Row::Title, _) => continue,
                (Row::OtherHeader, _) if !is_in_header => {
                    self.other_header = Some(place.line);
                    continue;
                }
                (_, Some(line)) => Err(format!("its header, in line {line}, has no m, n and k")),
                (Row::Total, _) => Err("the row is a total, not a product".into()),
                _ if self.style == Style::Aligned && row.len() < table.width() => {
                    Err("the row has fewer cells than the header, and spaces do not say which"
                        .into())
                }
                _ => table.call(row, self.style.separator()),
            };
            let is_repeat = table.is_of_cutlass
                && call.as_ref().is_ok_and(|call| !self.profiled.insert(call.problem.clone()));
            if !is_repeat {
                self.workload.add(call, place)?;
            }
        }
        Ok(())
    }
}
