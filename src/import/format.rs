//! The formats: how each is recognised by its content, and who reads it.

use std::cell::LazyCell;

use super::blas::{cublaslt, hipblaslt, problems, rocblas, sequence, sheet, tunableop};
use super::log::{self, Dialect, Found};
use super::onednn::{benchdnn, verbose};
use super::problems::{definition, kernelbench};
use super::workload::Workload;
use super::{Imported, Options, Source, caffe, config, miopen, nnef, onnx, trace, unread};
use crate::spec::{Diagnostic, SpecText};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// opseq's own YAML
    Spec,
    /// The YAML file of hipblaslt-sequence
    HipblasltSequence,
    /// hipblaslt-bench command lines, and hipBLASLt's bench and profile logs
    #[value(alias = "hipblaslt")]
    HipblasltBench,
    /// rocblas-bench command lines, and rocBLAS's bench and profile logs
    #[value(alias = "rocblas")]
    RocblasBench,
    /// The --yaml problem files of hipblaslt-bench and rocblas-bench
    BenchYaml,
    /// cuBLASLt's trace log
    Cublaslt,
    /// MIOpenDriver's convolution command lines, and logs that hold them
    #[value(alias = "miopen")]
    Miopendriver,
    /// An ONEDNN_VERBOSE log
    #[value(alias = "onednn")]
    OnednnVerbose,
    /// The results and the untuned products of PyTorch's TunableOp
    Tunableop,
    /// Any mixture of these logs and command lines
    Log,
    /// benchdnn's batch files and command lines
    Benchdnn,
    /// Tables of product sizes with the columns m, n and k, as CSV, Markdown or .xlsx
    #[value(alias = "markdown", alias = "xlsx")]
    Csv,
    /// An ONNX model
    Onnx,
    /// A Caffe deploy prototxt file
    Caffe,
    /// An NNEF folder, or its graph.nnef
    Nnef,
    /// The config.json of a Hugging Face model
    HfConfig,
    /// A PyTorch profiler trace, as .json or .json.gz
    TorchTrace,
    /// A KernelBench problem, in Python
    Kernelbench,
    /// A definition of FlashInfer-Bench or SOL-ExecBench, in JSON
    Definition,
}

const DIALECTS: &[(Format, &Dialect)] = &[
    (Format::HipblasltBench, &hipblaslt::COMMAND),
    (Format::RocblasBench, &rocblas::COMMAND),
    // Its lines may end in an entry like those of a profile log.
    (Format::Tunableop, &tunableop::ENTRY),
    (Format::HipblasltBench, &hipblaslt::PROFILE),
    (Format::RocblasBench, &rocblas::PROFILE),
    (Format::Cublaslt, &cublaslt::TRACE),
    (Format::Miopendriver, &miopen::COMMAND),
    (Format::Miopendriver, &miopen::LOGGED),
    (Format::OnednnVerbose, &verbose::EXECUTION),
    (Format::Benchdnn, &benchdnn::COMMAND),
    (Format::Benchdnn, &benchdnn::REPRO),
];

impl Format {
    /// What nothing else claims is a spec, so that a faulty spec gets a spec's errors.
    pub fn of(source: &Source) -> Result<Self, Diagnostic> {
        if onnx::recognise(&source.head) || source.has_extension(&["onnx"]) {
            return Ok(Self::Onnx);
        }
        if sheet::is_workbook(source) {
            return Ok(Self::Csv);
        }
        if trace::recognise(&source.head) {
            return Ok(Self::TorchTrace);
        }
        let mut text = source.preview();
        // Millions of tiny lines would take over a second to search, and are past a spec's limit.
        let end = text.match_indices('\n').nth(1_000_000).map(|(end, _)| end);
        text.truncate(end.unwrap_or(text.len()));
        let has_key =
            |keys: &[&str]| text.lines().any(|line| keys.iter().any(|key| opens(line, key)));
        let refuse = |what: &str, remedy| {
            let cause = format!("{}: {what} are not imported", source.path.display());
            Err(Diagnostic::new(cause, remedy))
        };
        let calls = LazyCell::new(|| log::survey(source, &Self::Log.dialects()));
        if has_key(&["steps"]) && has_key(&["tensors"]) {
            Ok(Self::Spec)
        } else if kernelbench::recognise(&text) || source.has_extension(&["py"]) {
            Ok(Self::Kernelbench)
        } else if definition::recognise(&text) {
            Ok(Self::Definition)
        } else if config::recognise(&text) {
            Ok(Self::HfConfig)
        } else if nnef::recognise(&text) || source.has_extension(&["nnef"]) {
            Ok(Self::Nnef)
        } else if source.has_extension(&["tgz", "tar"]) {
            refuse("archives", "unpack it, and give an NNEF model's folder")
        } else if source.has_extension(&["pt", "pth", "ckpt", "safetensors"]) {
            refuse(
                "checkpoints",
                "export the model to ONNX, or give its config.json or a profiler trace",
            )
        } else if source.has_extension(&["caffemodel"]) {
            refuse(
                "weights without a net",
                "give the deploy prototxt file, and this one with --weights",
            )
        } else if has_key(&["Tests", "Definitions"]) || problems::recognise(&text) {
            Ok(Self::BenchYaml)
        } else if *calls == Found::Calls {
            Ok(Self::Log)
        } else if has_key(&["GeneralSettings"])
            || has_key(&["Layers"]) && text.contains("LayerType")
        {
            Ok(Self::HipblasltSequence)
        } else if has_key(&["steps", "tensors", "sweep"])
            || text.starts_with('{') && source.is_whole()
        {
            Ok(Self::Spec)
        } else if caffe::recognise(&text) || source.has_extension(&["prototxt"]) {
            Ok(Self::Caffe)
        } else if benchdnn::recognise(&text) {
            Ok(Self::Benchdnn)
        } else if sheet::recognise(&text) || source.has_extension(&["csv", "tsv"]) {
            Ok(Self::Csv)
        } else if source.has_extension(&["yaml", "yml", "json"]) {
            Ok(Self::Spec)
        } else if !source.is_whole()
            || source.has_extension(&["log"])
            || *calls == Found::BehindHashes
            || unread::recognise(&text)
        {
            Ok(Self::Log)
        } else {
            Ok(Self::Spec)
        }
    }

    pub fn is_model(self) -> bool {
        matches!(self, Self::Onnx | Self::Caffe | Self::Nnef)
    }

    fn dialects(self) -> Vec<&'static Dialect> {
        let own = DIALECTS.iter().filter(|(format, _)| self == Self::Log || self == *format);
        own.map(|(_, dialect)| *dialect).collect()
    }

    pub fn read(self, source: Source, options: &Options) -> Result<Imported, Diagnostic> {
        let mut workload = Workload::new(options);
        match self {
            Self::Spec => return from_text(&source, "a spec", |text| Ok(text.into())),
            Self::HipblasltSequence => return from_text(&source, "a sequence", sequence::read),
            Self::Onnx => return onnx::read(source, options),
            Self::Caffe => {
                return from_text(&source, "a prototxt file", |text| caffe::read(&text, options));
            }
            Self::Nnef => return from_text(&source, "a graph", |text| nnef::read(&text, options)),
            Self::HfConfig => {
                return from_text(&source, "a config", |text| config::read(&text, options));
            }
            Self::TorchTrace => return trace::read(source, options),
            Self::Kernelbench => return kernelbench::read(&source, options),
            Self::Definition => return definition::read(&source, options),
            Self::Csv => sheet::read(source, &mut workload)?,
            Self::BenchYaml => problems::read(&source, &mut workload)?,
            Self::Benchdnn if log::survey(&source, &self.dialects()) != Found::Calls => {
                benchdnn::read(source, &mut workload)?
            }
            _ => log::read(source, &self.dialects(), &mut workload)?,
        }
        workload.finish()
    }
}

/// Gives the whole text to a reader, and the warning of any bytes that are no text to the user.
fn from_text(
    source: &Source,
    what: &str,
    read: impl FnOnce(SpecText) -> Result<Imported, Diagnostic>,
) -> Result<Imported, Diagnostic> {
    let (text, warning) = source.whole_text(what)?;
    let mut imported = read(text).map_err(|error| warning.iter().fold(error, Diagnostic::note))?;
    imported.report.splice(..0, warning.map(|warning| format!("warning: {warning}")));
    Ok(imported)
}

/// Whether a line starts a YAML map's top-level list or map called `key`.
fn opens(line: &str, key: &str) -> bool {
    let value = line.strip_prefix(key).and_then(|rest| rest.trim_start().strip_prefix(':'));
    value.is_some_and(|value| value.trim().chars().next().is_none_or(|c| "#[{&".contains(c)))
}
