//! Concrete cases: ops bound, shapes inferred, memory counted.
//!
//! Every case is built once to check it and again when it is asked for, so a plan keeps only four
//! bytes a case.

mod algo;
mod buffers;
mod builder;
mod case;
mod document;
mod expansion;
mod heading;
mod identity;
mod idle_axes;
mod idle_overrides;
mod idle_tuning;
mod implementation;
mod kernel;
mod kernel_files;
mod options;
mod overrides;
mod problem;
mod python;
mod search;
mod sequence;
mod snapshot;
mod sources;
mod stop;
mod tensors;
#[cfg(test)]
mod tests;
mod tuning;
mod unique_names;
mod unused;
mod user_kernel;

use std::ops::Range;
use std::sync::Arc;

pub use case::{
    Action, Buffer, Case, Contents, Implementation, MeasureOptions, Reference, Step, VerifyOptions,
    Warmup, Work,
};
pub use options::SPECIAL_VARIABLES;
pub use overrides::{Overrides, Supplied};
pub use problem::Problem;
pub use python::TORCH;
pub use search::{Algo, Candidate, SearchOptions, Space};
pub use snapshot::{KernelHash, Snapshot};
pub use user_kernel::{Parameters, PythonReference, UserKernel};

pub use crate::spec::{Arrays, DataChoice};

use crate::record::{DeviceInfo, Params, SpecRecord};
use crate::spec::{Diagnostic, MAX_CASES, SpecText, Tree};
use document::Document;
use expansion::Expansion;

pub struct PlannedSpec {
    /// With `report` as the spec wrote it.
    pub record: SpecRecord,
    pub cases: Range<usize>,
    pub axes: Vec<(String, Vec<serde_json::Value>)>,
    /// The axes that `--set` gave.
    pub set_axes: Vec<String>,
    /// It sweeps `threads` and no expression reads that, so only on the CPU does it change anything.
    pub sweeps_threads: bool,
}

pub struct Plan {
    specs: Vec<PlannedSpec>,
    expansions: Vec<Expansion>,
    /// Of the axes that are only labels, and of kernels' files that are not all text.
    pub warnings: Vec<Diagnostic>,
}

impl Plan {
    /// Reads the specs and checks every case.
    pub fn new(texts: Vec<SpecText>, overrides: &Overrides) -> Result<Self, Diagnostic> {
        let settings = overrides.settings()?;
        let supplied = overrides.supplied()?;
        let mut documents = Vec::new();
        for text in texts {
            let tree = Arc::new(Tree::parse(text)?);
            if tree.documents.is_empty() {
                let cause = format!("{} holds no spec", tree.source.path.display());
                return Err(Diagnostic::new(cause, "a spec has the keys `tensors:` and `steps:`"));
            }
            for &root in &tree.documents {
                let document = Document::read(tree.clone(), root, supplied.clone());
                documents.push(document.map_err(|fault| tree.diagnose(fault))?);
            }
        }
        idle_overrides::check_supplied(&supplied, &documents)?;
        heading::make_names_unique(&mut documents)?;
        let mut room = MAX_CASES;
        for document in &documents {
            room -= expansion::count(document, &settings, room)?;
        }

        let mut plan = Self { specs: Vec::new(), expansions: Vec::new(), warnings: Vec::new() };
        for document in documents {
            let expansion = Expansion::new(document.into(), &settings)?;
            let spec = heading::describe(&expansion, plan.len());
            plan.specs.push(spec.map_err(|fault| expansion.document.tree.diagnose(fault))?);
            plan.expansions.push(expansion);
        }
        let unread = idle_overrides::unread(settings, &plan.expansions);
        plan.expansions.iter_mut().try_for_each(|expansion| expansion.set_tuning(&unread))?;
        idle_overrides::check_settings(&unread, &plan.expansions)?;
        plan.warnings = plan.check_axes()?;
        for expansion in &plan.expansions {
            let of_text = &expansion.document.findings().text_warnings;
            plan.warnings.extend(of_text.iter().map(|warning| Diagnostic::new(warning, "")));
        }
        Ok(plan)
    }

    pub fn len(&self) -> usize {
        self.specs.last().map_or(0, |spec| spec.cases.end)
    }

    pub fn specs(&self) -> &[PlannedSpec] {
        &self.specs
    }

    pub fn params(&self, index: usize) -> Params {
        let (expansion, point) = self.find(index);
        expansion.sweep.params(point)
    }

    /// Fails only if a file that the case names has changed since the plan was made.
    pub fn case(&self, index: usize) -> Result<Case, Diagnostic> {
        let (expansion, point) = self.find(index);
        expansion.case(point, None)
    }

    /// The same, with all settled that depends on the device.
    pub fn case_on(&self, index: usize, device: &DeviceInfo) -> Result<Case, Diagnostic> {
        let (expansion, point) = self.find(index);
        let mut case = expansion.case(point, Some(device))?;
        if std::mem::take(&mut case.measure.is_cache_auto) {
            case.measure.cache = device.default_cache();
        }
        Ok(case)
    }

    fn documents(&self) -> impl Iterator<Item = &Document> {
        self.expansions.iter().map(|expansion| &*expansion.document)
    }

    fn find(&self, index: usize) -> (&Expansion, usize) {
        let spec = self.specs.partition_point(|spec| spec.cases.end <= index);
        let expansion = &self.expansions[spec];
        (expansion, expansion.kept[index - self.specs[spec].cases.start] as usize)
    }
}
