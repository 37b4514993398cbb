//! What was left out of an input or changed in it, each reason once, with the lines it concerns.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use super::write::yaml;
use crate::spec::head;

/// Reasons quote the input, so a corrupt one could have any number of them.
const MOST_REASONS: usize = 1000;
const LINES_KEPT: usize = 20;
/// Of a reason with more lines than this, only the first few are named.
const LINES_NAMED: usize = 10;
const FEW_LINES: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    /// A position in [`Remarks::files`].
    pub file: usize,
    pub line: u64,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Remark {
    LeftOut(String),
    Note(String),
}

#[derive(Default)]
struct Lines {
    first: Vec<Place>,
    latest: Option<Place>,
    count: u64,
}

#[derive(Default)]
pub struct Remarks {
    /// The input, then the files that it includes.
    pub files: IndexSet<PathBuf>,
    lines: IndexMap<Remark, Lines>,
}

impl Remarks {
    /// The number by which [`Self::add`] knows a remark.
    pub fn index(&mut self, mut remark: Remark) -> usize {
        let is_one_too_many = self.lines.len() >= MOST_REASONS && !self.lines.contains_key(&remark);
        if is_one_too_many && let Remark::LeftOut(reason) = &mut remark {
            *reason = format!("for other reasons than the first {MOST_REASONS}");
        }
        let entry = self.lines.entry(remark);
        let index = entry.index();
        entry.or_default();
        index
    }

    pub fn add(&mut self, index: usize, place: Place) {
        let lines = &mut self.lines[index];
        if lines.latest.replace(place) != Some(place) && !lines.first.contains(&place) {
            lines.count += 1;
            if lines.first.len() < LINES_KEPT {
                lines.first.push(place);
            }
        }
    }

    /// Each such as `logs/a.log:3: left out: why (also lines 5, 8)`.
    pub fn left_out(&self) -> Vec<String> {
        let describe = |(remark, lines): (&Remark, &Lines)| {
            let Remark::LeftOut(reason) = remark else { return None };
            let most = if lines.count > LINES_NAMED as u64 { FEW_LINES } else { LINES_NAMED };
            self.describe(&format!("left out: {}", head(reason, 200)), lines, most, |path| path)
        };
        self.lines.iter().filter_map(describe).collect()
    }

    /// These stay in the spec and come back under its tables, so they are brief about their lines.
    pub fn notes(&self) -> Vec<String> {
        let describe = |(remark, lines): (&Remark, &Lines)| {
            let Remark::Note(note) = remark else { return None };
            self.describe(note, lines, FEW_LINES, |path| path.file_name().map_or(path, Path::new))
        };
        self.lines.iter().filter_map(describe).collect()
    }

    fn describe(
        &self,
        text: &str,
        lines: &Lines,
        most: usize,
        shown: fn(&Path) -> &Path,
    ) -> Option<String> {
        let (first, others) = lines.first.split_first()?;
        let in_full =
            |place: &Place| format!("{}:{}", shown(&self.files[place.file]).display(), place.line);
        let short = |place: &Place| match place.file == first.file {
            true => place.line.to_string(),
            false => in_full(place),
        };
        let others: Vec<String> = others.iter().take(most - 1).map(short).collect();
        let also = match (others.len(), lines.count - 1 - others.len() as u64) {
            (0, _) => String::new(),
            (1, 0) => format!(" (also line {})", others[0]),
            (_, 0) => format!(" (also lines {})", others.join(", ")),
            (_, more) => format!(" (also lines {} and {more} more)", others.join(", ")),
        };
        Some(yaml::one_line(&format!("{}: {text}{also}", in_full(first))))
    }
}
