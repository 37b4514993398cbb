//! Names the compared cases by what tells them apart.

use indexmap::{IndexMap, IndexSet};

use super::Change;
use crate::record::CaseRecord;
use crate::report::{case, text};

pub struct Names {
    /// The spec of every case, if they have one.
    spec: Option<String>,
    constants: IndexMap<String, String>,
    with_device: bool,
}

impl Names {
    pub fn new(changes: &[Change]) -> Self {
        let mut cases = changes.iter().map(|change| change.case);
        let first = cases.next().filter(|_| changes.len() > 1);
        let mut spec = first.map(|case| case.spec.clone());
        let mut constants = first.map(|case| case::coordinates(case, None)).unwrap_or_default();
        for case in cases {
            let labels = case::coordinates(case, None);
            constants.retain(|axis, label| labels.get(axis) == Some(label));
            spec.take_if(|spec| *spec != case.spec);
        }
        let olds: IndexSet<_> =
            changes.iter().filter_map(|change| Some(&change.old?.device)).collect();
        let news: IndexSet<_> =
            changes.iter().filter_map(|change| Some(&change.new?.device)).collect();
        Self { spec, constants, with_device: olds.len().max(news.len()) > 1 }
    }

    /// What [`Self::of`] leaves out.
    pub fn shared(&self) -> Option<String> {
        let constants = self.constants.iter().map(|(axis, label)| format!("{axis}={label}"));
        let words: Vec<_> =
            self.spec.iter().map(|spec| format!("spec {spec}")).chain(constants).collect();
        (!words.is_empty()).then(|| text::line(&format!("Every case: {}", words.join(", "))))
    }

    pub fn of(&self, case: &CaseRecord) -> String {
        let mut varying = case::coordinates(case, None);
        varying.retain(|axis, _| !self.constants.contains_key(axis));
        let word = |(axis, label): (&String, &String)| match varying.len() {
            1 => case::telling_label(axis, label),
            _ => format!("{axis}={label}"),
        };
        let mut words: Vec<_> = varying.iter().map(word).collect();
        if self.spec.is_none() || words.is_empty() {
            words.insert(0, case.spec.clone());
        }
        words.extend(self.with_device.then(|| format!("on {}", case.device)));
        words.join(" ")
    }
}
