//! From files, suites and text to a plan.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use super::{Error, Plan};
use crate::import::{Format, Imported, Options, Source, Suite, WeightsFile};
use crate::plan;
use crate::process::cache_folder;

/// Gathers inputs and variables, and makes a [`Plan`] of them.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    pub(crate) inputs: Vec<Input>,
    pub(crate) from: Option<Format>,
    /// The place for a model's weights is added on reading.
    pub(crate) options: Options,
}

#[derive(Clone, Debug)]
pub(crate) struct Input {
    path: PathBuf,
    /// Stands in for the file.
    text: Option<String>,
}

impl Loader {
    /// A loader with no inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds what `opseq run` takes as an INPUT: a spec, a file that opseq imports, or a suite as `@name`.
    pub fn input(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.push(Input { path: path.as_ref().into(), text: None });
        self
    }

    /// Adds a spec or a log from memory, as if a file at `path` held it.
    ///
    /// Errors name that path, and the spec's own paths are relative to it.
    pub fn text(mut self, path: impl AsRef<Path>, text: impl Into<String>) -> Self {
        self.inputs.push(Input { path: path.as_ref().into(), text: Some(text.into()) });
        self
    }

    /// Replaces or adds an axis or a variable, as `--set` does: `set("dtype", "f16,bf16")`.
    pub fn set(mut self, name: &str, values: &str) -> Self {
        self.options.overrides.set.push(format!("{name}={values}"));
        self
    }

    /// Lets loading execute an input that is Python.
    pub(crate) fn executing(mut self) -> Self {
        self.options.may_execute = true;
        self
    }

    /// Reads the inputs and checks every case. It needs no device and runs no kernel.
    pub fn load(&self) -> Result<Plan, Error> {
        self.load_noting(|_| {})
    }

    /// `note` hears at once what an importer left out, even if planning then fails.
    pub(crate) fn load_noting(&self, note: impl Fn(&String)) -> Result<Plan, Error> {
        if self.inputs.is_empty() {
            return Err(Error::input("there is nothing to load; add an input"));
        }
        let mut texts = Vec::new();
        let mut notes = Vec::new();
        let mut paths: Vec<_> = self.inputs.iter().map(|input| input.path.clone()).collect();
        for input in &self.inputs {
            let (_, imported) = self.read(input, None)?;
            imported.report.iter().for_each(&note);
            texts.push(imported.spec);
            notes.extend(imported.report);
            paths.extend(imported.files);
        }
        let cases = plan::Plan::new(texts, &self.options.overrides).map_err(Error::input)?;
        let unused = cases.unused_kernels().map(|warning| format!("warning: {warning}"));
        for warning in cases.warnings.iter().map(|idle| format!("warning: {idle}")).chain(unused) {
            note(&warning);
            notes.push(warning);
        }
        Ok(Plan { cases, notes, arguments: self.arguments(), paths })
    }

    /// Reads an input of any format. A model's weights go to `weights`, or else into the cache.
    pub(crate) fn read(
        &self,
        Input { path, text }: &Input,
        weights: Option<WeightsFile>,
    ) -> Result<(Format, Imported), Error> {
        let source = match text {
            Some(text) => Source::new(path, Box::new(Cursor::new(text.clone()))),
            None => match Suite::named(path).map_err(Error::input)? {
                Some(suite) => return self.read_suite(suite, path),
                None => Source::open(path),
            },
        };
        let source = source.map_err(Error::input)?;
        let format = self.from.map_or_else(|| Format::of(&source), Ok).map_err(Error::input)?;
        self.check_model_flags(format, &source.path)?;
        let options = Options {
            weights: weights.or_else(|| Some(WeightsFile::Cached(cache_folder()?.join("weights")))),
            ..self.options.clone()
        };
        Ok((format, format.read(source, &options).map_err(Error::input)?))
    }

    fn read_suite(&self, suite: &Suite, path: &Path) -> Result<(Format, Imported), Error> {
        self.check_model_flags(Format::Spec, path)?;
        Ok((Format::Spec, suite.spec(cache_folder().as_deref()).map_err(Error::input)?.into()))
    }

    fn check_model_flags(&self, format: Format, path: &Path) -> Result<(), Error> {
        let options = &self.options;
        let is_definition = format == Format::Definition;
        let is_problem = is_definition || format == Format::Kernelbench;
        let rule = if (options.fuse || options.is_by_layer()) && !format.is_model() {
            "--fuse, --layers, --only and --pad are for ONNX, NNEF and Caffe models"
        } else if options.caffemodel.is_some() && format != Format::Caffe {
            "--weights is for Caffe's prototxt files"
        } else if !options.solutions.is_empty() && !is_problem {
            "--solution is for the problems of KernelBench, FlashInfer-Bench and SOL-ExecBench"
        } else if options.workloads.is_some() && !is_definition {
            "--workloads is for the definitions of FlashInfer-Bench and SOL-ExecBench"
        } else {
            return Ok(());
        };
        Err(Error::input(format!("{rule}, and {} is none", path.display())))
    }

    /// What the public methods have chosen, as the command line would say it.
    fn arguments(&self) -> Vec<String> {
        let paths = self.inputs.iter().map(|input| input.path.display().to_string());
        let settings =
            self.options.overrides.set.iter().flat_map(|set| ["--set".into(), set.clone()]);
        let solutions = self.options.solutions.iter().map(|file| ("--solution", file));
        let files =
            solutions.chain(self.options.workloads.iter().map(|file| ("--workloads", file)));
        let files = files.flat_map(|(flag, file)| [flag.into(), file.display().to_string()]);
        paths.chain(files).chain(settings).collect()
    }
}
