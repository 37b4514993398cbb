//! Draws a report as GitHub's Markdown.

use std::io::{self, Write};

use super::document::{Block, Cell, Note, Table, Tone};
use super::text;

pub fn write(out: &mut dyn Write, blocks: &[Block]) -> io::Result<()> {
    for (at, block) in blocks.iter().enumerate() {
        if at > 0 {
            writeln!(out)?;
        }
        match block {
            Block::Heading(title) => writeln!(out, "### {}", escape(title))?,
            Block::Aside(lines) => paragraph(out, lines.iter().map(String::as_str))?,
            Block::Verdict(lines) => paragraph(out, lines.iter().map(|line| line.text.as_str()))?,
            Block::Table(table) => write_table(out, table)?,
            Block::Notes(notes) => notes.iter().try_for_each(|note| write_note(out, note))?,
        }
    }
    Ok(())
}

pub fn escape(raw: &str) -> String {
    let chars: Vec<char> = text::line(raw).chars().collect();
    let in_word =
        |at: Option<usize>| at.and_then(|at| chars.get(at)).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '_' if in_word(at.checked_sub(1)) && in_word(Some(at + 1)) => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// As [`escape`], for the start of a line, where a list or a heading's underline could begin.
fn escape_line(raw: &str) -> String {
    let mut escaped = escape(raw.trim());
    let digits = escaped.bytes().take_while(u8::is_ascii_digit).count();
    let marks: &[char] = if digits == 0 { &['-', '+', '='] } else { &['.', ')'] };
    if escaped[digits..].starts_with(marks) {
        escaped.insert(digits, '\\');
    }
    escaped
}

fn paragraph<'a>(out: &mut dyn Write, lines: impl Iterator<Item = &'a str>) -> io::Result<()> {
    let lines = lines.flat_map(str::lines).map(escape_line).filter(|line| !line.is_empty());
    writeln!(out, "{}", lines.collect::<Vec<_>>().join("  \n"))
}

fn write_table(out: &mut dyn Write, table: &Table) -> io::Result<()> {
    let mut write_row = |cells: Vec<String>| writeln!(out, "| {} |", cells.join(" | "));
    let mut titles: Vec<_> = table.columns.iter().map(|column| escape(&column.title)).collect();
    for (group, places) in table.groups() {
        if let Some(group) = group {
            titles[places.start] = format!("{}: {}", escape(group), titles[places.start]);
        }
    }
    write_row(titles)?;
    let rules = table.columns.iter().map(|column| if column.numeric { "--:" } else { ":--" });
    write_row(rules.map(String::from).collect())?;
    for row in &table.rows {
        if let Some(caption) = &row.caption {
            let mut cells = vec![String::new(); table.columns.len()];
            cells[0] = format!("**{}**", escape(caption.trim()));
            write_row(cells)?;
        }
        write_row(row.cells.iter().map(cell).collect())?;
    }
    Ok(())
}

fn cell(cell: &Cell) -> String {
    match (cell.tone, escape(cell.text.trim())) {
        (Tone::Good | Tone::Bad, text) if !text.is_empty() && text != "\\*" => {
            format!("**{text}**")
        }
        (_, text) => text,
    }
}

fn write_note(out: &mut dyn Write, note: &Note) -> io::Result<()> {
    let marker = note.number.map_or("All:".into(), |number| format!("\\[{number}\\]"));
    let (first, rest) = note.text.split_once('\n').unwrap_or((&note.text, ""));
    writeln!(out, "- {marker} {}", escape(first.trim_end()))?;
    for code in [Some(rest), note.command.as_deref()].into_iter().flatten() {
        write_code(out, &text::lines(code))?;
    }
    note.also.iter().try_for_each(|also| writeln!(out, "  {}", escape(also)))
}

/// The fence is longer than any run of backticks inside it.
fn write_code(out: &mut dyn Write, code: &str) -> io::Result<()> {
    if code.is_empty() {
        return Ok(());
    }
    let longest = code.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    writeln!(out, "  {fence}text\n  {}\n  {fence}", code.replace('\n', "\n  "))
}
