//! Draws a report as plain text, in colour where that is wanted.

use std::io::{self, Write};

use comfy_table::{Attribute, CellAlignment, Color, ColumnConstraint, Width, presets};
use unicode_width::UnicodeWidthStr;

use super::document::{Block, Cell, Note, Table, Tone};
use super::{Style, text};

const BOLD: &str = "1";
/// A column of text is not wrapped more narrowly than this.
const NARROWEST: usize = 6;
/// A word up to this wide stays whole, even if the table is then wider than the screen.
const WIDEST_WORD: usize = 16;

pub fn write(out: &mut dyn Write, blocks: &[Block], style: &Style) -> io::Result<()> {
    let mut screen = Screen { out, style };
    for (at, block) in blocks.iter().enumerate() {
        let follows_heading = at > 0 && matches!(blocks[at - 1], Block::Heading(_));
        if at > 0 && !(follows_heading && matches!(block, Block::Aside(_))) {
            writeln!(screen.out)?;
        }
        match block {
            Block::Heading(title) => screen.paragraph(&text::line(title), BOLD)?,
            Block::Aside(lines) => {
                lines.iter().try_for_each(|line| screen.paragraph(line, code(Tone::Faint)))?;
            }
            Block::Verdict(lines) => {
                lines.iter().try_for_each(|line| screen.paragraph(&line.text, code(line.tone)))?;
            }
            Block::Table(table) => screen.table(table)?,
            Block::Notes(notes) => notes.iter().try_for_each(|note| screen.note(note))?,
        }
    }
    Ok(())
}

/// The parameter of the escape sequence that selects a tone.
fn code(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Faint => "2",
        Tone::Good => "32",
        Tone::Doubtful => "33",
        Tone::Bad => "31",
    }
}

struct Screen<'a> {
    out: &'a mut dyn Write,
    style: &'a Style,
}

impl Screen<'_> {
    fn paint(&self, text: &str, code: &str) -> String {
        match self.style.colour && !code.is_empty() {
            true => format!("\x1b[{code}m{text}\x1b[0m"),
            false => text.into(),
        }
    }

    fn paragraph(&mut self, paragraph: &str, code: &str) -> io::Result<()> {
        for line in text::lines(paragraph)
            .lines()
            .flat_map(|line| text::wrap_entries(line, self.style.width))
        {
            writeln!(self.out, "{}", self.paint(&line, code))?;
        }
        Ok(())
    }

    fn note(&mut self, note: &Note) -> io::Result<()> {
        let marker = note.number.map_or("All:".into(), |number| format!("[{number}]"));
        let indent = " ".repeat(marker.len());
        let room = self.style.width.saturating_sub(marker.len() + 1);
        let mut lead = self.paint(&marker, code(note.tone));
        // Further lines are a compiler's, whose carets must stay under their places.
        let whole = text::lines(&note.text);
        let mut lines = whole.lines();
        let first = text::wrap(lines.next().unwrap_or_default(), room);
        for line in first.into_iter().chain(lines.map(String::from)) {
            writeln!(self.out, "{}", format!("{lead} {line}").trim_end())?;
            lead.clone_from(&indent);
        }
        // A command stays on one line, so that it can be copied.
        if let Some(command) = &note.command {
            writeln!(self.out, "{indent} rerun: {}", self.paint(&text::line(command), BOLD))?;
        }
        for line in note.also.iter().flat_map(|also| text::wrap(also, room)) {
            writeln!(self.out, "{indent} {line}")?;
        }
        Ok(())
    }

    fn table(&mut self, table: &Table) -> io::Result<()> {
        let widths = fitted_widths(table, self.style.width);
        if table.columns.iter().any(|column| column.group.is_some()) {
            writeln!(self.out, "{}", self.paint(group_titles(table, &widths).trim_end(), BOLD))?;
        }
        let titles = table.columns.iter().map(|column| comfy_table::Cell::new(&column.title));
        let titles = titles.map(|title| title.add_attribute(Attribute::Bold));
        self.rows(table, &widths, vec![titles.collect()])?;
        let rule: String = table
            .groups()
            .map(|(_, places)| {
                " ".repeat(table.gap(places.start)) + &"─".repeat(table.span(&widths, places))
            })
            .collect();
        writeln!(self.out, "{}", self.paint(&rule, code(Tone::Faint)))?;

        let mut start = 0;
        for rows in table.rows.chunk_by(|_, next| next.caption.is_none()) {
            if let Some(caption) = &rows[0].caption {
                if start > 0 {
                    writeln!(self.out)?;
                }
                self.paragraph(&text::line(caption), BOLD)?;
            }
            let drawn = (start..).zip(rows).map(|(at, row)| {
                let repeated = table.repeated(at);
                let blanks = (0..repeated).map(|_| comfy_table::Cell::new(""));
                blanks.chain(row.cells[repeated..].iter().map(toned)).collect()
            });
            self.rows(table, &widths, drawn.collect())?;
            start += rows.len();
        }
        Ok(())
    }

    fn rows(
        &mut self,
        table: &Table,
        widths: &[usize],
        rows: Vec<Vec<comfy_table::Cell>>,
    ) -> io::Result<()> {
        let mut drawn = comfy_table::Table::new();
        drawn.load_style(presets::NOTHING).force_no_tty().add_rows(rows).style_text_only();
        if self.style.colour {
            drawn.enforce_styling();
        }
        for (at, column) in drawn.column_iter_mut().enumerate() {
            let width = u16::try_from(widths[at] + table.gap(at)).unwrap_or(u16::MAX);
            column.set_padding((table.gap(at) as u16, 0));
            column.set_constraint(ColumnConstraint::Absolute(Width::Fixed(width)));
            if table.columns[at].numeric {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        drawn.lines().try_for_each(|line| writeln!(self.out, "{}", line.trim_end()))
    }
}

fn toned(cell: &Cell) -> comfy_table::Cell {
    let drawn = comfy_table::Cell::new(&cell.text);
    match cell.tone {
        Tone::Plain => drawn,
        Tone::Faint => drawn.add_attribute(Attribute::Dim),
        Tone::Good => drawn.fg(Color::DarkGreen),
        Tone::Doubtful => drawn.fg(Color::DarkYellow),
        Tone::Bad => drawn.fg(Color::DarkRed),
    }
}

/// Narrows the widest columns of text until the table fits.
fn fitted_widths(table: &Table, room: usize) -> Vec<usize> {
    let mut widths: Vec<_> =
        table.natural_widths().into_iter().map(|width| width.min(room)).collect();
    let least: Vec<_> = (0..widths.len()).map(|at| least_width(table, at)).collect();
    for _ in room..table.span(&widths, 0..widths.len()) {
        let can_shrink = |&at: &usize| !table.columns[at].numeric && widths[at] > least[at];
        match (0..widths.len()).filter(can_shrink).max_by_key(|&at| widths[at]) {
            Some(widest) => widths[widest] -= 1,
            None => break,
        }
    }
    widths
}

fn least_width(table: &Table, at: usize) -> usize {
    let texts = table.rows.iter().map(|row| &row.cells[at].text).chain([&table.columns[at].title]);
    let words = texts.flat_map(|text| text.split(' ')).map(UnicodeWidthStr::width);
    words.filter(|width| *width <= WIDEST_WORD).fold(NARROWEST, usize::max)
}

fn group_titles(table: &Table, widths: &[usize]) -> String {
    let centred = |(title, places): (Option<&str>, std::ops::Range<usize>)| {
        let title = title.unwrap_or_default();
        let gap = table.gap(places.start);
        let spare = table.span(widths, places).saturating_sub(title.width());
        format!("{}{title}{}", " ".repeat(gap + spare / 2), " ".repeat(spare - spare / 2))
    };
    table.groups().map(centred).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::document::Column;

    #[test]
    fn a_quoted_line_stays_whole_above_its_caret() {
        let text = "the compiler says:\n  7 | y[i] = 2 * z[i];\n    |            ^".into();
        let note = Note { number: Some(1), tone: Tone::Bad, text, command: None, also: None };
        let style = Style { steps: false, colour: false, width: 18 };
        let mut out = Vec::new();
        write(&mut out, &[Block::Notes(vec![note])], &style).unwrap();
        let expected =
            "[1] the compiler\n    says:\n      7 | y[i] = 2 * z[i];\n        |            ^\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }

    #[test]
    fn a_narrow_screen_breaks_no_title_or_verdict_inside_a_word() {
        let columns = ["description", "verdict"].map(Column::text).into();
        let row = Vec::from(["a long name of a case", "inconclusive"].map(Cell::new));
        let table = Table::new(columns, vec![row.into()]);
        let mut out = Vec::new();
        let style = Style { steps: false, colour: false, width: 15 };
        write(&mut out, &[Block::Table(table)], &style).unwrap();
        let shown = String::from_utf8(out).unwrap();
        assert!(shown.starts_with("description  verdict\n"), "{shown}");
        assert!(shown.contains("a long name  inconclusive\n"), "{shown}");
    }
}
