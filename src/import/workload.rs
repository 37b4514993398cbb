//! The calls of one input, with equal ones merged.

use std::collections::HashSet;
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexMap;

use super::call::{Call, Form, Problem, Settings};
use super::check::check;
use super::remarks::{Place, Remark, Remarks};
use super::{Imported, Options, write};
use crate::spec::Diagnostic;

const MOST_DISTINCT_CALLS: usize = 50_000;
const MOST_STEPS: u64 = 100_000;

/// One call of a line, in the form in which [`Workload::count`] counts it.
pub struct Entry {
    /// Absent for a call that is left out.
    call: Option<usize>,
    count: u64,
    remarks: Vec<usize>,
}

#[derive(Default)]
pub struct Workload {
    /// The calls are a bench's commands, and so keep its warm cache. A program's get the default.
    pub is_of_bench: bool,
    forms: HashSet<Rc<Form>>,
    /// Each distinct call with its name and count.
    calls: IndexMap<Problem, (Option<String>, u64)>,
    /// Positions in `calls`, under `--keep-order`.
    order: Option<Vec<usize>>,
    usual_workspaces: HashSet<Option<u64>>,
    remarks: Remarks,
    /// Of lines that could not be read as text.
    pub text_warnings: Vec<String>,
    /// The problems of benchdnn's commands. Its results repeat them, and are no further calls.
    pub commanded: HashSet<Problem>,
    read: u64,
    left_out: u64,
    /// By the log's own times, where it has any.
    logged_time: f64,
    left_out_time: f64,
}

impl Workload {
    pub fn new(options: &Options) -> Self {
        Self { order: options.keep_order.then(Vec::new), ..Self::default() }
    }

    pub fn file(&mut self, path: &Path) -> usize {
        self.remarks.files.insert_full(path.into()).0
    }

    pub fn path(&self, place: Place) -> &Path {
        &self.remarks.files[place.file]
    }

    pub fn has_read_any(&self) -> bool {
        self.read > 0
    }

    /// An error that ends the import at a line.
    pub fn error_at(&self, place: Place, cause: &str, remedy: &str) -> Diagnostic {
        Diagnostic::new(format!("{}:{}: {cause}", self.path(place).display(), place.line), remedy)
    }

    /// Takes a call, or the reason to leave one out.
    pub fn add(&mut self, call: Result<Call, String>, place: Place) -> Result<(), Diagnostic> {
        let entries = self.enter(call.map(|call| vec![call]))?;
        self.count(&entries, place)
    }

    /// Looks a line's calls up, once for all the times that the line occurs.
    pub fn enter(&mut self, calls: Result<Vec<Call>, String>) -> Result<Vec<Entry>, Diagnostic> {
        let entries = match calls {
            Ok(calls) => calls.into_iter().map(|call| self.enter_call(call)).collect(),
            Err(reason) => vec![self.leave_out(reason)],
        };
        if self.calls.len() > MOST_DISTINCT_CALLS {
            let cause = format!("{} is past the limit of 50,000 distinct calls", self.name());
            return Err(Diagnostic::new(cause, "split it, and import the parts"));
        }
        Ok(entries)
    }

    fn enter_call(&mut self, call: Call) -> Entry {
        let Call { mut problem, name, count, mut notes, usual_workspace } = call;
        if count == 0 {
            return self.leave_out("its count is 0".into());
        }
        let index = match self.calls.get_index_of(&problem) {
            Some(index) => index,
            None => {
                if let Err(reason) = check(&problem) {
                    return self.leave_out(reason);
                }
                problem.form = self.forms.get(&problem.form).cloned().unwrap_or(problem.form);
                problem.fields.shrink_to_fit();
                self.forms.insert(problem.form.clone());
                self.calls.insert_full(problem, (name, 0)).0
            }
        };
        self.usual_workspaces.insert(usual_workspace);
        if count > 1 && self.order.is_some() {
            notes.push("a count does not say when its calls were made: they run in a row".into());
        }
        let remarks =
            notes.into_iter().map(|note| self.remarks.index(Remark::Note(note))).collect();
        Entry { call: Some(index), count, remarks }
    }

    fn leave_out(&mut self, reason: String) -> Entry {
        Entry { call: None, count: 1, remarks: vec![self.remarks.index(Remark::LeftOut(reason))] }
    }

    /// Says something of a line that is no call.
    pub fn note(&mut self, note: String, place: Place) {
        let index = self.remarks.index(Remark::Note(note));
        self.remarks.add(index, place);
    }

    pub fn count(&mut self, entries: &[Entry], place: Place) -> Result<(), Diagnostic> {
        for entry in entries {
            self.read += 1;
            for &remark in &entry.remarks {
                self.remarks.add(remark, place);
            }
            let Some(index) = entry.call else {
                self.left_out += 1;
                continue;
            };
            let (_, count) = &mut self.calls[index];
            *count = count.saturating_add(entry.count).min(i64::MAX as u64);
            if let Some(order) = &mut self.order {
                if entry.count > MOST_STEPS - order.len() as u64 {
                    let cause =
                        format!("{} is past the limit of 100,000 steps in a case", self.name());
                    return Err(Diagnostic::new(cause, "leave out --keep-order, or import a part"));
                }
                order.extend(std::iter::repeat_n(index, entry.count as usize));
            }
        }
        Ok(())
    }

    /// Adds the time that the log gives for a line.
    pub fn add_time(&mut self, entries: &[Entry], time: f64) {
        self.logged_time += time;
        if entries.iter().all(|entry| entry.call.is_none()) {
            self.left_out_time += time;
        }
    }

    fn left_out_warning(&self) -> String {
        let warning = format!("the import left out {}", counted(self.left_out, "call"));
        match 100.0 * self.left_out_time / self.logged_time {
            share @ 1.0.. => format!("{warning}, with {share:.0}% of the logged time"),
            share if share > 0.0 => format!("{warning}, with under 1% of the logged time"),
            _ => warning,
        }
    }

    fn name(&self) -> String {
        self.remarks.files[0].display().to_string()
    }

    pub fn finish(mut self) -> Result<Imported, Diagnostic> {
        let mut report = self.remarks.left_out();
        let mut warnings = self.remarks.notes();
        report.splice(..0, self.text_warnings.iter().map(|text| format!("warning: {text}")));
        let name = self.name();
        let read = self.read;
        let left_out = self.left_out;
        if self.calls.is_empty() {
            let cause = match read {
                0 => format!("{name} holds no call that opseq imports"),
                _ => format!("every call of {name} is left out"),
            };
            let remedy = if read == 0 { "`opseq import --help` lists the formats" } else { "" };
            return Err(report.iter().fold(Diagnostic::new(cause, remedy), Diagnostic::note));
        }

        let calls = std::mem::take(&mut self.calls).into_iter();
        let mut calls: Vec<Call> = calls
            .map(|(problem, (name, count))| Call { name, count, ..Call::of(problem) })
            .collect();
        if let [Some(usual)] = Vec::from_iter(&self.usual_workspaces)[..] {
            for call in &mut calls {
                call.problem.settings.workspace.get_or_insert(*usual);
            }
        }
        let mut by_settings: IndexMap<&Settings, Vec<&Call>> = IndexMap::new();
        for call in &calls {
            by_settings.entry(&call.problem.settings).or_default().push(call);
        }
        let kept = read - left_out;
        let distinct = calls.len() as u64;
        let (mut specs, outcome) = match &self.order {
            Some(order) => {
                let mut spec = write::sequence(&write::named(&calls), order);
                spec.apply(&calls[0].problem.settings);
                if by_settings.len() > 1 {
                    warnings.push("the first call's rotation and workspace serve all calls".into());
                }
                (vec![spec], format!("{kept} kept in order"))
            }
            None => {
                let specs = by_settings.values().map(|calls| write::sweep(calls)).collect();
                (specs, format!("{}, {} merged", counted(distinct, "case"), kept - distinct))
            }
        };
        if self.is_of_bench {
            specs.iter_mut().for_each(write::Spec::keep_cache_warm);
        }
        let read = counted(read, "call");
        report.push(format!("{name}: {read} read: {outcome}, {left_out} left out"));
        if left_out > 0 {
            warnings.push(self.left_out_warning());
        }
        let files = self.remarks.files.iter().cloned().collect();
        Ok(Imported { files, ..Imported::new(&self.remarks.files[0], specs, report, warnings) })
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
