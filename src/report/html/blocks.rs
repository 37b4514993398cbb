//! Draws headings, tables and notes as HTML.

use crate::report::document::{Block, Cell, Column, Note, Row, Table, Tone};
use crate::report::text::{self, markup};

pub fn all(blocks: impl IntoIterator<Item = Block>) -> String {
    let drawn = blocks.into_iter().map(|block| match block {
        Block::Heading(title) => heading(&title),
        Block::Aside(lines) => format!(r#"<p class="aside">{}</p>"#, markup(&lines.join("\n"))),
        Block::Verdict(lines) => verdict(&lines),
        Block::Table(data) => table(&data),
        Block::Notes(notes) => {
            format!(r#"<dl class="notes">{}</dl>"#, notes.iter().map(note).collect::<String>())
        }
    });
    drawn.collect::<Vec<_>>().join("\n")
}

pub fn heading(title: &str) -> String {
    format!("<h2>{}</h2>", markup(&text::line(title)))
}

pub fn verdict(lines: &[Cell]) -> String {
    let line = |line: &Cell| {
        format!(r#"<p class="verdict {}">{}</p>"#, class(line.tone), markup(&line.text))
    };
    lines.iter().map(line).collect()
}

pub fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "",
        Tone::Faint => "faint",
        Tone::Good => "good",
        Tone::Doubtful => "doubtful",
        Tone::Bad => "bad",
    }
}

fn table(table: &Table) -> String {
    let mut classes: Vec<_> = table.columns.iter().map(column_class).collect();
    let mut head = String::new();
    if table.columns.iter().any(|column| column.group.is_some()) {
        head += r#"<tr class="groups">"#;
        for (title, places) in table.groups() {
            let edge = if title.is_some() { " edge" } else { "" };
            let span = places.len();
            let title = markup(title.unwrap_or_default());
            head += &format!(r#"<th class="{edge}" colspan="{span}">{title}</th>"#);
            classes[places.start] += edge;
        }
        head += "</tr>";
    }
    head += r#"<tr class="titles">"#;
    for (column, class) in table.columns.iter().zip(&classes) {
        head += &format!(r#"<th scope="col" class="{class}">{}</th>"#, markup(&column.title));
    }
    let bodies =
        table.rows.chunk_by(|_, next| next.caption.is_none()).map(|rows| body(rows, &classes));
    format!(
        r#"<div class="scroll"><table><thead>{head}</tr></thead>{}</table></div>"#,
        bodies.collect::<String>()
    )
}

fn column_class(column: &Column) -> String {
    match column {
        Column { numeric: true, .. } => "number".into(),
        Column { title, .. } if title.is_empty() => "marks".into(),
        _ => String::new(),
    }
}

fn body(rows: &[Row], classes: &[String]) -> String {
    let mut body = String::from("\n<tbody>");
    if let Some(caption) = rows[0].caption.as_deref().map(markup) {
        let span = classes.len();
        body += &format!(r#"<tr class="caption"><th colspan="{span}">{caption}</th></tr>"#);
    }
    for row in rows {
        body += "\n<tr>";
        for (cell, column) in row.cells.iter().zip(classes) {
            let value = cell.value.filter(|value| value.is_finite());
            let value = value.map(|value| format!(r#" data-value="{value}""#)).unwrap_or_default();
            let classes = format!("{column} {}", class(cell.tone));
            body +=
                &format!(r#"<td class="{}"{value}>{}</td>"#, classes.trim(), markup(&cell.text));
        }
        body += "</tr>";
    }
    body + "</tbody>"
}

fn note(note: &Note) -> String {
    let marker = note.number.map_or("All".into(), |number| format!("[{number}]"));
    let mut lines = vec![markup(&note.text)];
    lines.extend(note.command.iter().map(|command| format!("<code>{}</code>", markup(command))));
    lines.extend(note.also.as_deref().map(markup));
    format!(r#"<dt class="{}">{marker}</dt><dd>{}</dd>"#, class(note.tone), lines.join("\n"))
}
