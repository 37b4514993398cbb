//! Reads the line of an error as its author meant it, to name the typo behind it.

use std::ops::Range;

use super::diagnostic::{head, line_at};
use super::libyaml::SyntaxError;
use super::{Diagnostic, Fault, NodeId, SpecText};

/// No typo is looked for in a longer line, which no person typed.
const TYPED_LINE: usize = 2000;

/// Shows a fault at its bytes, unless a typo on their first line explains it.
pub fn diagnose(source: &SpecText, bytes: Range<usize>, fault: Fault) -> Diagnostic {
    typo(source, line_at(&source.text, bytes.start))
        .unwrap_or_else(|| Diagnostic::new(fault.cause, fault.remedy).at(source, bytes))
}

pub fn syntax_error(source: &SpecText, error: SyntaxError) -> Diagnostic {
    let SyntaxError { byte, problem, context } = error;
    let text = &source.text;
    let start = text.floor_char_boundary(byte);
    if problem.contains("control characters") {
        return Diagnostic::new("YAML allows no control character", "remove it")
            .at(source, start..start + 1);
    }
    let line = line_at(text, start);
    let written = &text[line.clone()];
    let indent = written.len() - written.trim_start_matches([' ', '\t', '-']).len();
    if let Some(at) = written[..indent].find('\t').map(|column| line.start + column) {
        return Diagnostic::new("a tab cannot indent YAML", "indent with spaces")
            .at(source, at..at + 1);
    }
    // The parser takes it for text, and notices only on the next line.
    let above = line_at(text, line.start.saturating_sub(1)).start;
    if let Some(at) = text[above..line.end].find('\u{a0}').map(|offset| above + offset) {
        return Diagnostic::new("this is a no-break space", "replace it with a plain one")
            .at(source, at..at + 2);
    }
    let message = format!("{problem} {}", context.as_deref().unwrap_or_default());
    let remedy = if written.starts_with("```") {
        "remove the lines of the Markdown fence"
    } else if message.contains("escape") || message.contains("hexdecimal") {
        "use single quotes, in which a backslash is plain text"
    } else if message.contains("flow") {
        "close the bracket, or quote a value that holds , [ or {"
    } else if message.contains("quoted scalar") {
        "close the quotes"
    } else {
        "check the indentation, and quote a value that holds `: ` or starts with a symbol"
    };
    let fault = Fault::new(NodeId::NONE, format!("this is not valid YAML: {problem}"), remedy);
    let bytes = start..start + value_length(&text[start..line.end], true);
    context.into_iter().fold(diagnose(source, bytes, fault), Diagnostic::note)
}

/// An unquoted template, or an unquoted call that a comma splits, with the line put right.
fn typo(source: &SpecText, line: Range<usize>) -> Option<Diagnostic> {
    let text = Some(&source.text[line.clone()]).filter(|text| text.len() <= TYPED_LINE)?;
    let needs_quotes = |(range, in_brackets): &(Range<usize>, bool)| {
        let value = &text[range.clone()];
        value.starts_with("{{") || *in_brackets && (value.contains("{{") || value.contains(','))
    };
    let typos: Vec<_> = plain_values(text).into_iter().filter(needs_quotes).collect();
    let first = typos.first()?.0.clone();
    let mut corrected = String::new();
    let mut copied = 0;
    for (range, _) in typos {
        let value = &text[range.clone()];
        let quote = if value.contains('"') { '\'' } else { '"' };
        corrected += &format!("{}{quote}{value}{quote}", &text[copied..range.start]);
        copied = range.end;
    }
    let cause = match text[first.clone()].contains("{{") {
        true => "YAML takes an unquoted `{{` for a mapping",
        false => "YAML splits this call at its comma",
    };
    let corrected = head(&(corrected + &text[copied..]), 200);
    let place = line.start + first.start..line.start + first.end;
    let diagnostic = Diagnostic::new(cause, "put it in quotes").at(source, place);
    Some(diagnostic.note(format!("write: {}", corrected.trim())))
}

/// The unquoted keys and values of a line, each with whether it stands inside brackets.
fn plain_values(line: &str) -> Vec<(Range<usize>, bool)> {
    let mut values = Vec::new();
    let mut depth = 0usize;
    let mut at = 0;
    while let Some(first) = line[at..].chars().next() {
        let rest = &line[at..];
        let mut length = first.len_utf8();
        match first {
            '#' => break,
            '[' | '{' if !rest.starts_with("{{") => depth += 1,
            ']' | '}' => depth = depth.saturating_sub(1),
            ' ' | '\t' | ',' | ':' => {}
            '-' if rest.starts_with("- ") => {}
            '&' => length = rest.find(' ').unwrap_or(rest.len()),
            '"' | '\'' => length = value_length(rest, true),
            _ => {
                length = value_length(rest, depth > 0).max(length);
                values.push((at..at + length, depth > 0));
            }
        }
        at += length;
    }
    values
}

/// The length of the value that a text starts with, keeping whatever is bracketed together.
fn value_length(text: &str, in_brackets: bool) -> usize {
    let is_delimited = text.starts_with(['"', '\'', '[', '{']) && !text.starts_with("{{");
    let mut depth = 0usize;
    let mut quote = None;
    let mut escaped = false;
    for (at, character) in text.char_indices() {
        let rest = &text[at..];
        match (quote, character) {
            (Some(_), _) if escaped => escaped = false,
            (Some('"'), '\\') => escaped = true,
            (Some(open), _) => quote = (character != open).then_some(open),
            (_, '"' | '\'') if at == 0 || depth > 0 => quote = Some(character),
            (_, '(' | '[' | '{') => depth += 1,
            (_, ')' | ']' | '}') if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            (_, ',' | ']' | '}') if in_brackets => return text[..at].trim_end().len(),
            _ if rest.starts_with(" #") || rest.starts_with(": ") || rest == ":" => {
                return text[..at].trim_end().len();
            }
            _ => {}
        }
        if is_delimited && depth == 0 && quote.is_none() {
            return at + character.len_utf8();
        }
    }
    // A bracket that never closes is no call that quotes would mend.
    let end = if depth > 0 && !is_delimited { text.find(',') } else { None };
    text[..end.unwrap_or(text.len())].trim_end().len()
}
