//! Reads results files: the object of `--format json`, or the JSON Lines of `--out`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{CaseRecord, Header, Results, VERSION};
use crate::files::text::{self, Text};

#[derive(Debug)]
pub struct Saved {
    pub results: Results,
    /// The number of a last line that was cut off, and so left out.
    pub cut_off_line: Option<usize>,
    /// Of bytes that are no text.
    pub warning: Option<String>,
}

/// The fields that tell the two forms apart, readable whatever the format's version.
#[derive(Deserialize)]
struct Opening {
    version: Option<u64>,
    cases: Option<IgnoredAny>,
}

const REMEDY: &str = "`opseq run --out FILE` and `opseq run --format json` write results";

/// The results in a file. A last line that was cut off is left out.
pub fn read(path: &Path) -> Result<Results, String> {
    read_saved(path).map(|saved| saved.results)
}

pub fn read_saved(path: &Path) -> Result<Saved, String> {
    let name = path.display();
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let Text { text, warning } = text::decode(path, &bytes)?;
    let saved = parse(text.as_bytes()).map_err(|problem| format!("{name}{problem}"))?;
    // A cut may fall inside a character.
    let is_at_cut = |warning: &String| {
        saved.cut_off_line.is_some_and(|line| warning.starts_with(&format!("{name}:{line}:")))
    };
    Ok(Saved { warning: warning.filter(|warning| !is_at_cut(warning)), ..saved })
}

/// An error is what follows the file's name.
fn parse(text: &[u8]) -> Result<Saved, String> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter::<Opening>();
    let opening = match values.next() {
        None => return Err(format!(" is empty; {REMEDY}")),
        Some(Ok(opening)) => opening,
        Some(Err(error)) if text.trim_ascii_start().starts_with(b"{") => {
            return Err(damage(error.line(), &error));
        }
        Some(Err(_)) => return Err(format!(" is not a results file; {REMEDY}")),
    };
    check_version(opening.version)?;
    match opening.cases {
        Some(_) => parse_object(text),
        None => parse_lines(text, values.byte_offset()),
    }
}

fn check_version(version: Option<u64>) -> Result<(), String> {
    match version {
        None | Some(0) => Err(format!(" is not a results file: it has no `version`; {REMEDY}")),
        Some(version) if version > VERSION.into() => Err(format!(
            " has results of format version {version}, and opseq {} reads up to version \
             {VERSION}; install a later opseq",
            env!("CARGO_PKG_VERSION")
        )),
        Some(_) => Ok(()),
    }
}

fn parse_object(text: &[u8]) -> Result<Saved, String> {
    let results = serde_json::from_slice(text).map_err(|error| damage(error.line(), &error))?;
    Ok(Saved { results, cut_off_line: None, warning: None })
}

fn parse_lines(text: &[u8], header_bytes: usize) -> Result<Saved, String> {
    let (first, rest) = text.split_at(header_bytes);
    let header: Header =
        serde_json::from_slice(first).map_err(|error| damage(error.line(), &error))?;
    let header_line = 1 + first.iter().filter(|&&byte| byte == b'\n').count();
    let mut cases = BTreeMap::new();
    let mut cut_off_line = None;
    for (number, line) in (header_line..).zip(rest.split_inclusive(|&byte| byte == b'\n')) {
        match serde_json::from_slice::<CaseRecord>(line) {
            Ok(case) => drop(cases.insert(case.index, case)),
            Err(_) if line.trim_ascii().is_empty() => {}
            Err(error) if !error.is_data() && !line.ends_with(b"\n") => cut_off_line = Some(number),
            Err(_) if is_header(line) => {
                return Err(format!(
                    ":{number}: a second run starts here; keep each run in a file of its own, and \
                     `opseq report A B` merges them"
                ));
            }
            Err(error) => return Err(damage(number, &error)),
        }
    }
    let results = Results { header, cases: cases.into_values().collect() };
    Ok(Saved { results, cut_off_line, warning: None })
}

fn is_header(line: &[u8]) -> bool {
    serde_json::from_slice::<Opening>(line).is_ok_and(|opening| opening.version.is_some())
}

fn damage(line: usize, error: &serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.rsplit_once(" at line ").map_or(text.as_str(), |(cause, _)| cause);
    let cause: String = cause.chars().take(200).collect();
    format!(
        ":{line}: the results are damaged: {}; mend or remove that line, or run the spec again",
        cause.replace(char::is_control, " ")
    )
}
