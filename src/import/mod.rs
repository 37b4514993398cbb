//! Other tools' files as specs. An importer writes YAML text, which is then planned like any spec.
//!
//! Most formats are lists of calls: each reads its own into a `Call`, `Workload` merges them and
//! keeps the account of what was left out, and `write` lays the spec out.

mod blas;
mod caffe;
mod call;
mod check;
mod config;
mod convolution;
mod cut;
#[cfg(test)]
mod damage_tests;
mod fields;
mod format;
mod log;
mod miopen;
mod net;
mod nnef;
mod onednn;
mod onnx;
mod pasted;
mod problems;
mod remarks;
mod source;
mod suites;
mod trace;
mod unread;
mod window;
mod workload;
mod write;

use std::path::{Path, PathBuf};

use crate::plan::Overrides;
use crate::spec::SpecText;
pub use format::Format;
pub use net::WeightsFile;
pub use source::Source;
pub use suites::{SUITES, Suite};
use write::{Spec, yaml};

const NARROW_TYPES: &str = "this type under 8 bits is not imported";
const BLOCK_SCALES: &str = "these block scales are not imported";
const COMPLEX_TYPES: &str = "complex types are not supported";
const ITERATIONS: &str =
    "iteration counts are not carried over: opseq warms up and samples until the time is steady";

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Makes one sequence of the calls, in place of one weighted case for each distinct call.
    pub keep_order: bool,
    /// The flags of the same names, which shape a model.
    pub fuse: bool,
    pub layers: bool,
    pub only: Option<String>,
    pub pad: Option<u16>,
    pub caffemodel: Option<PathBuf>,
    /// The flags `--solution` and `--workloads`, which go with a problem of a problem set.
    pub solutions: Vec<PathBuf>,
    pub workloads: Option<PathBuf>,
    /// Whether the command may run an input's own code to read it.
    pub may_execute: bool,
    /// These may decide a model's sizes.
    pub overrides: Overrides,
    pub weights: Option<WeightsFile>,
}

impl Options {
    pub fn is_by_layer(&self) -> bool {
        self.layers || self.only.is_some() || self.pad.is_some()
    }
}

pub struct Imported {
    pub spec: SpecText,
    /// The lines that were left out, then the totals.
    pub report: Vec<String>,
    /// Where the spec departs from the file. The spec holds these too, so a run shows them itself.
    pub warnings: Vec<String>,
    /// Those that the input led to: nested batch files, or a model's external data.
    pub files: Vec<PathBuf>,
}

impl From<SpecText> for Imported {
    fn from(spec: SpecText) -> Self {
        Self { spec, report: Vec::new(), warnings: Vec::new(), files: Vec::new() }
    }
}

impl Imported {
    /// `report` becomes a comment above the specs.
    fn new(path: &Path, specs: Vec<Spec>, report: Vec<String>, warnings: Vec<String>) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        Self::named(&stem, path, specs, report, warnings)
    }

    fn named(
        stem: &str,
        path: &Path,
        specs: Vec<Spec>,
        report: Vec<String>,
        warnings: Vec<String>,
    ) -> Self {
        let source = format!("Imported from {}.", path.display());
        let mut text: String =
            [source].iter().chain(&report).map(|line| yaml::comment(line)).collect();
        if specs.iter().any(blas::has_swapped_operands) {
            text += &yaml::comment(blas::SWAPPED_OPERANDS);
        }
        if specs.iter().any(|spec| spec.has_device_types) {
            text += &yaml::comment(blas::DEVICE_TYPES);
        }
        for (mut spec, number) in specs.into_iter().zip(1..) {
            if number == 1 {
                (spec.name, spec.warnings) = (stem.to_string(), warnings.clone());
            } else {
                spec.name = format!("{stem}#{number}");
                text += "\n---\n";
            }
            text += &spec.to_yaml();
        }
        // The planner's errors show lines of this text, which are not the file's.
        let path = format!("{} (as imported)", path.display()).into();
        Self { spec: SpecText { path, text }, report, warnings, files: Vec::new() }
    }
}
