//! An error as a user sees it: the cause, the line with carets under the place, and the remedy.

use std::fmt;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::SpecText;

/// The most characters of a line that an error quotes.
const QUOTED: usize = 200;

#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, Default)]
struct Parts {
    cause: String,
    place: Option<Place>,
    remedy: String,
    notes: Vec<String>,
}

#[derive(Clone, Debug)]
struct Place {
    path: String,
    line: usize,
    column: usize,
    before: String,
    marked: String,
    after: String,
}

impl Diagnostic {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self(Box::new(Parts { cause: cause.into(), remedy: remedy.into(), ..Parts::default() }))
    }

    /// Points at a range of bytes, or at as much of it as lies on its first line.
    pub fn at(mut self, source: &SpecText, bytes: Range<usize>) -> Self {
        let text = &source.text;
        let start = text.floor_char_boundary(bytes.start.min(text.trim_end().len()));
        let line = line_at(text, start);
        let end = text.floor_char_boundary(bytes.end.clamp(start, line.end));
        let marked = head(text[start..end].trim_end(), QUOTED / 2);
        let before = tail(&text[line.start..start], QUOTED * 2 / 5);
        let room = QUOTED - marked.chars().count() - before.chars().count();
        let rest = if marked.ends_with('…') { "" } else { &text[start + marked.len()..line.end] };
        self.0.place = Some(Place {
            path: printable(&source.path.to_string_lossy()),
            line: text[..start].matches('\n').count() + 1,
            column: text[line.start..start].chars().count() + 1,
            before: printable(&before),
            marked: printable(&marked),
            after: printable(&head(rest, room)),
        });
        self
    }

    /// For a text that was joined from several files. `origin` gives a line's own file and number.
    pub fn traced(mut self, origin: impl Fn(usize) -> (String, usize)) -> Self {
        if let Some(place) = &mut self.0.place {
            let (path, line) = origin(place.line);
            place.path = printable(&path);
            place.line = line;
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }
}

/// The bytes of the line on which this one stands.
pub fn line_at(text: &str, byte: usize) -> Range<usize> {
    let start = text[..byte].rfind('\n').map_or(0, |newline| newline + 1);
    start..text[byte..].find('\n').map_or(text.len(), |length| byte + length)
}

/// At most `limit` characters from the start of a text, an ellipsis included.
pub fn head(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit.saturating_sub(1)).chain(['…']).collect(),
        None => text.into(),
    }
}

fn tail(text: &str, limit: usize) -> String {
    let reversed: String = text.chars().rev().take(limit + 1).collect();
    head(&reversed, limit).chars().rev().collect()
}

/// Keeps a file's control characters away from the terminal, and the carets under their text.
fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        '\t' => '→',
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(shown).collect()
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Parts { cause, place, remedy, notes } = &*self.0;
        // Causes and remedies quote the user's values, which may be of any length.
        let cause = printable(&head(cause, 400));
        let remedy = printable(&head(remedy, 600));
        f.write_str(&cause)?;
        let margin = " ".repeat(place.as_ref().map_or(1, |place| place.line.to_string().len()));
        if let Some(Place { path, line, column, before, marked, after }) = place {
            let indent = " ".repeat(before.width());
            let carets = "^".repeat(marked.width().max(1));
            writeln!(f, "\n{margin}--> {path}:{line}:{column}")?;
            writeln!(f, "{margin} |\n{line} | {before}{marked}{after}")?;
            write!(f, "{margin} | {indent}{}", format!("{carets} {remedy}").trim_end())?;
        } else if !remedy.is_empty() {
            write!(f, "\n{margin} = {remedy}")?;
        }
        notes.iter().try_for_each(|note| write!(f, "\n{margin} = {}", printable(&head(note, 400))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_an_error_steers_the_terminal() {
        let clear = "\x1b[2J";
        let source = SpecText { path: format!("{clear}.yaml").into(), text: clear.repeat(3) };
        let shown = Diagnostic::new(clear, clear).at(&source, 4..8).note(clear).to_string();
        assert!(shown.contains("[2J.yaml:1:5") && !shown.contains('\x1b'), "{shown:?}");
    }
}
