//! A report as headings, tables and notes, which the terminal, Markdown and HTML each draw.

use unicode_width::UnicodeWidthStr;

use super::{number, text};
use crate::record::{Status, Time};

pub enum Block {
    Heading(String),
    /// Lines that say how the results were made, or how to read them.
    Aside(Vec<String>),
    /// Lines that sum up.
    Verdict(Vec<Cell>),
    Table(Table),
    Notes(Vec<Note>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Tone {
    #[default]
    Plain,
    Faint,
    Good,
    Doubtful,
    Bad,
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
    /// What the cell sorts by, where that is not its text.
    pub value: Option<f64>,
}

#[derive(Clone, Default)]
pub struct Column {
    pub title: String,
    /// The title that it shares with its neighbours.
    pub group: Option<String>,
    /// A column of numbers is aligned to the right and never wrapped.
    pub numeric: bool,
    /// One space parts it from the column before, in place of two.
    pub tight: bool,
}

#[derive(Default)]
pub struct Row {
    /// A line across the table, above this row.
    pub caption: Option<String>,
    pub cells: Vec<Cell>,
}

pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    /// Leading cells that repeat those above may be left blank, in this many columns.
    pub repeating: usize,
}

pub struct Note {
    /// What rows cite it by. A note on every row has none.
    pub number: Option<usize>,
    pub tone: Tone,
    pub text: String,
    pub command: Option<String>,
    /// Other cases that the command serves, with another `--case`.
    pub also: Option<String>,
}

impl Tone {
    pub fn of(status: Status) -> Self {
        match status {
            Status::Ok => Self::Plain,
            Status::Unverified | Status::Unsupported => Self::Doubtful,
            _ => Self::Bad,
        }
    }
}

impl Cell {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self { text: text::line(text.as_ref()), ..Self::default() }
    }

    pub fn number(value: f64, show: impl FnOnce(f64) -> String) -> Self {
        Self { text: show(value), value: Some(value), ..Self::default() }
    }

    /// Empty where there is no number.
    pub fn optional(value: Option<f64>, show: impl FnOnce(f64) -> String) -> Self {
        value.map(|value| Self::number(value, show)).unwrap_or_default()
    }

    /// The median with its margin.
    pub fn time(time: &Time) -> Self {
        Self::number(time.median, |_| number::measured(time))
    }

    pub fn status(status: Status) -> Self {
        Self::new(status.to_string()).toned(Tone::of(status))
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

impl Column {
    pub fn text(title: &str) -> Self {
        Self { title: text::line(title), ..Self::default() }
    }

    pub fn numbers(title: &str) -> Self {
        Self { numeric: true, ..Self::text(title) }
    }

    /// For marks and citations, close to the column that they concern.
    pub fn marks() -> Self {
        Self { tight: true, ..Self::default() }
    }
}

impl From<Vec<Cell>> for Row {
    fn from(cells: Vec<Cell>) -> Self {
        Self { caption: None, cells }
    }
}

impl Table {
    /// Leaves out the columns in which every cell is empty.
    pub fn new(mut columns: Vec<Column>, mut rows: Vec<Row>) -> Self {
        let is_used = |at: usize| rows.iter().any(|row| !row.cells[at].text.is_empty());
        let used: Vec<bool> = (0..columns.len()).map(is_used).collect();
        keep(&mut columns, &used);
        rows.iter_mut().for_each(|row| keep(&mut row.cells, &used));
        Self { columns, rows, repeating: 0 }
    }

    /// The space before a column.
    pub fn gap(&self, at: usize) -> usize {
        match &self.columns[at] {
            _ if at == 0 => 0,
            column if column.tight => 1,
            _ => 2,
        }
    }

    /// Each run of columns with one group: its title and their places.
    pub fn groups(&self) -> impl Iterator<Item = (Option<&str>, std::ops::Range<usize>)> {
        self.columns.chunk_by(|a, b| a.group == b.group).scan(0, |start, columns| {
            let places = *start..*start + columns.len();
            *start = places.end;
            Some((columns[0].group.as_deref(), places))
        })
    }

    /// The width of some columns, with the gaps between them.
    pub fn span(&self, widths: &[usize], places: std::ops::Range<usize>) -> usize {
        let gaps: usize = places.clone().skip(1).map(|at| self.gap(at)).sum();
        gaps + widths[places].iter().sum::<usize>()
    }

    /// What each column needs so that nothing wraps.
    pub fn natural_widths(&self) -> Vec<usize> {
        let mut widths: Vec<_> = self.columns.iter().map(|column| column.title.width()).collect();
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(&row.cells) {
                *width = cell.text.width().max(*width);
            }
        }
        for (title, places) in self.groups() {
            let needed = title.map_or(0, UnicodeWidthStr::width);
            widths[places.start] += needed.saturating_sub(self.span(&widths, places.clone()));
        }
        widths
    }

    pub fn natural_width(&self) -> usize {
        self.span(&self.natural_widths(), 0..self.columns.len())
    }

    /// How many leading cells of a row only repeat the row above.
    pub fn repeated(&self, row: usize) -> usize {
        let Some(above) = row.checked_sub(1) else { return 0 };
        let pairs = self.rows[above].cells.iter().zip(&self.rows[row].cells).take(self.repeating);
        let equal = pairs.take_while(|(above, cell)| above.text == cell.text).count();
        if equal == self.repeating { equal } else { 0 }
    }
}

fn keep<T>(items: &mut Vec<T>, wanted: &[bool]) {
    let mut wanted = wanted.iter();
    items.retain(|_| wanted.next() == Some(&true));
}
