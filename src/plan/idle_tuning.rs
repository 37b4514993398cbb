//! Warns of a `tune` axis that changes nothing. Its candidates would tie, and chance would choose.

use super::expansion::was_read;
use crate::kernel::Code;
use crate::spec::Axis;

/// The axis has been offered to the kernel's expressions, and `code` is any candidate's.
pub fn warning(axis: &Axis, code: &Code) -> Option<String> {
    let name = &*axis.name;
    let source = &code.source;
    let file = source.file.display();
    let text = &*source.text;
    if let Some(line) = own_definition(text, name) {
        let line = source.first_line + line;
        return Some(format!(
            "`{name}` is tuned, but {file}:{line} defines it again; remove that line, or put it \
             under `#ifndef {name}`"
        ));
    }
    let is_own_include =
        |line: &str| directive(line).first() == Some(&"include") && line.contains('"');
    let has_own_headers = code.options.iter().any(|option| option.starts_with("-I"))
        || text.lines().any(is_own_include);
    let may_be_used = was_read(axis) || has_own_headers || words(text).any(|word| word == name);
    (!may_be_used).then(|| {
        format!(
            "`{name}` is tuned, but neither {file} nor the kernel's keys use it; check its spelling"
        )
    })
}

/// The line, from 0, of a `#define` of `name` that no earlier condition on it guards.
fn own_definition(text: &str, name: &str) -> Option<usize> {
    let mentions = text.lines().map(directive).enumerate();
    let mut deciding = mentions.filter(|(_, words)| match words[..] {
        ["define", defined, ..] => defined == name,
        ["ifndef" | "ifdef" | "if" | "elif", ..] => {
            words.contains(&name) && (words[0].ends_with("def") || words.contains(&"defined"))
        }
        _ => false,
    });
    deciding.next().filter(|(_, words)| words[0] == "define").map(|(line, _)| line)
}

/// The words of a line for the preprocessor, and none of any other.
fn directive(line: &str) -> Vec<&str> {
    line.trim_start().strip_prefix('#').map(|rest| words(rest).collect()).unwrap_or_default()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
