//! Numbers the remarks on a table's rows, so that equal ones are written once.

use indexmap::IndexMap;

use super::document::{Block, Note, Tone};
use super::{case, text};
use crate::record::CaseRecord;

pub struct Remark<'a> {
    pub tone: Tone,
    pub text: String,
    /// The case to rerun. Such a remark is always cited by its rows.
    pub failed: Option<&'a CaseRecord>,
}

impl<'a> Remark<'a> {
    pub fn new(tone: Tone, text: String) -> Self {
        Self { tone, text, failed: None }
    }

    /// Why a case has no time.
    pub fn failure(failed: &'a CaseRecord) -> Self {
        let status = case::status(failed);
        let text =
            case::message(failed).map_or(status.to_string(), |why| format!("{status}: {why}"));
        Self { tone: Tone::of(status), text, failed: Some(failed) }
    }
}

#[derive(Default)]
struct Shared<'a> {
    tone: Tone,
    rows: Vec<usize>,
    failed: Vec<&'a CaseRecord>,
}

/// For each row, what it cites, such as `[1,3]`; and the notes, if there are any.
pub fn number<'a>(rows: impl Iterator<Item = Vec<Remark<'a>>>) -> (Vec<String>, Option<Block>) {
    let mut shared: IndexMap<String, Shared> = IndexMap::new();
    let mut cited: Vec<Vec<usize>> = Vec::new();
    for (row, remarks) in rows.enumerate() {
        cited.push(Vec::new());
        for remark in remarks {
            let note = shared.entry(remark.text).or_default();
            note.tone = remark.tone;
            note.failed.extend(remark.failed);
            if note.rows.last() != Some(&row) {
                note.rows.push(row);
            }
        }
    }
    let mut notes = Vec::new();
    let mut numbered = 0;
    for (text, Shared { tone, rows, failed }) in shared {
        let on_all = rows.len() == cited.len() && rows.len() > 1 && failed.is_empty();
        if !on_all {
            numbered += 1;
            rows.iter().for_each(|&row| cited[row].push(numbered));
        }
        let (command, also) = reruns(&failed);
        notes.push(Note { number: (!on_all).then_some(numbered), tone, text, command, also });
    }
    notes.sort_by_key(|note| note.number);
    let citation = |numbers: &Vec<usize>| match numbers.is_empty() {
        true => String::new(),
        false => format!("[{}]", text::ranges(numbers).collect::<Vec<_>>().join(",")),
    };
    (cited.iter().map(citation).collect(), (!notes.is_empty()).then_some(Block::Notes(notes)))
}

fn reruns(failed: &[&CaseRecord]) -> (Option<String>, Option<String>) {
    let mut reruns = failed.iter().filter(|case| case.rerun.is_some());
    let command = reruns.next().and_then(|case| case.rerun.clone());
    let mut others: Vec<_> = reruns.map(|case| case.index).collect();
    others.sort_unstable();
    let also = format!("likewise --case {}", text::listed(text::ranges(&others), 20));
    (command, (!others.is_empty()).then_some(also))
}
