//! Lists cases that have not run. Each row is made by itself, so a million of them can stream.

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::{csv, markdown, number, text};
use crate::record::{self, Params, SpecRecord, label};

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum ListFormat {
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

#[derive(Serialize)]
pub struct ListedCase<'a> {
    pub index: usize,
    pub spec: &'a str,
    pub problem: &'a str,
    pub weight: u64,
    pub params: &'a Params,
    pub warnings: &'a [String],
    pub flops: u64,
    pub bytes: u64,
    /// Bytes that the tensors take on a device.
    pub memory: u64,
    pub steps: Vec<ListedStep<'a>>,
}

#[derive(Serialize)]
pub struct ListedStep<'a> {
    pub name: &'a str,
    pub op: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub setup: bool,
    pub flops: u64,
    pub bytes: u64,
    /// Why no device will run the step, where that is known already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<&'a str>,
}

type Axes = [(String, Vec<Value>)];

const COSTS: [(&str, usize); 6] =
    [("weight", 6), ("steps", 6), ("FLOPs", 7), ("bytes", 8), ("memory", 9), ("problem", 8)];
const CSV_LEADING: [&str; 2] = ["index", "spec"];
const CSV_TRAILING: [&str; 6] = ["problem", "weight", "steps", "flops", "bytes", "memory"];
/// A longer label shifts its own row, and does not widen every other.
const WIDEST_AXIS: usize = 48;

pub struct Listing {
    format: ListFormat,
    /// The CSV columns of every spec's axes and their records' fields.
    fields: IndexSet<String>,
    /// Each column of the current table: its width, and whether it is aligned to the right.
    columns: Vec<(usize, bool)>,
}

impl Listing {
    /// The listing, and the text that opens it.
    pub fn start(format: ListFormat, specs: &[(&SpecRecord, &Axes)]) -> (Self, String) {
        let mut listing = Self { format, fields: IndexSet::new(), columns: Vec::new() };
        let opening = match format {
            ListFormat::Json => {
                let specs = json(&specs.iter().map(|(record, _)| record).collect::<Vec<_>>());
                let version = record::VERSION;
                format!(r#"{{"version":{version},"environment":{{}},"specs":{specs},"cases":["#)
            }
            ListFormat::Csv => {
                for (axis, values) in specs.iter().flat_map(|(_, axes)| *axes) {
                    let fields = values.iter().flat_map(|value| csv::axis_fields(axis, value));
                    listing.fields.extend(fields.map(|(name, _)| name));
                }
                let taken = [&CSV_LEADING[..], &CSV_TRAILING].concat();
                let axes = listing.fields.iter().map(|field| csv::axis_title(field, &taken));
                let leading = CSV_LEADING.map(String::from).into_iter();
                csv_line(leading.chain(axes).chain(CSV_TRAILING.map(String::from)))
            }
            _ => String::new(),
        };
        (listing, opening)
    }

    /// The text that comes before a spec's cases.
    pub fn heading(&mut self, name: &str, axes: &Axes, cases: &std::ops::Range<usize>) -> String {
        if matches!(self.format, ListFormat::Json | ListFormat::Csv) {
            return String::new();
        }
        let mut titles = vec!["case".to_owned()];
        self.columns = vec![(cases.end.to_string().len().max(4), true)];
        for (axis, values) in axes {
            let widths =
                values.iter().map(|value| text::line(&label(value)).width().min(WIDEST_AXIS));
            let width = widths.fold(text::line(axis).width(), usize::max);
            self.columns.push((width, values.iter().all(Value::is_number)));
            titles.push(axis.clone());
        }
        self.columns.extend(COSTS.map(|(_, width)| (width, true)));
        titles.extend(COSTS.map(|(title, _)| title.into()));

        let gap = if cases.start > 0 { "\n" } else { "" };
        let title = format!("{name}: {}", text::counted(cases.len(), "case"));
        let (title, rule) = if self.format == ListFormat::Markdown {
            let marks =
                self.columns.iter().map(|(_, right)| if *right { " --: |" } else { " :-- |" });
            (format!("### {}", markdown::escape(&title)), format!("|{}", String::from_iter(marks)))
        } else {
            let width = self.columns.iter().map(|(width, _)| width + 2).sum::<usize>() - 2;
            (text::line(&title), "─".repeat(width))
        };
        format!("{gap}{title}\n\n{}{rule}\n", self.line(titles))
    }

    pub fn row(&self, case: &ListedCase) -> String {
        let counts = [case.weight, case.steps.len() as u64].map(|count| count.to_string());
        match self.format {
            ListFormat::Json => {
                format!("{}\n{}", if case.index > 0 { "," } else { "" }, json(case))
            }
            ListFormat::Csv => {
                let mut own = csv::parameters(case.params);
                let fields =
                    self.fields.iter().map(|field| own.swap_remove(field).unwrap_or_default());
                let leading = [case.index.to_string(), csv::text_field(case.spec)];
                let costs = [case.flops, case.bytes, case.memory].map(|cost| cost.to_string());
                let all = leading.into_iter().chain(fields).chain([case.problem.into()]);
                csv_line(all.chain(counts).chain(costs))
            }
            _ => {
                let mut cells = vec![case.index.to_string()];
                cells.extend(case.params.values().map(label).chain(counts));
                cells.push(number::count(case.flops as f64));
                cells.push(number::traffic(case.bytes as f64));
                cells.push(number::memory(case.memory as f64));
                cells.push(case.problem.into());
                self.line(cells)
            }
        }
    }

    pub fn closing(&self) -> &'static str {
        if self.format == ListFormat::Json { "\n]}\n" } else { "" }
    }

    fn line(&self, cells: Vec<String>) -> String {
        if self.format == ListFormat::Markdown {
            let cells: Vec<_> = cells.iter().map(|cell| markdown::escape(cell)).collect();
            return format!("| {} |\n", cells.join(" | "));
        }
        let pad = |(cell, (width, right)): (&String, &(usize, bool))| {
            let cell = text::line(cell);
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            if *right { padding + &cell } else { cell + &padding }
        };
        cells.iter().zip(&self.columns).map(pad).collect::<Vec<_>>().join("  ") + "\n"
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a listing is plain data")
}

fn csv_line(fields: impl Iterator<Item = String>) -> String {
    let mut line = Vec::new();
    let mut writer = ::csv::WriterBuilder::new().buffer_capacity(256).from_writer(&mut line);
    writer.write_record(fields).expect("memory takes any row");
    drop(writer);
    String::from_utf8_lossy(&line).into()
}
