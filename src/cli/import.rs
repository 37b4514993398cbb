//! `opseq import`: prints another tool's file as a spec.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{Outcome, Refusal, output};
use crate::api::Loader;
use crate::files::{self, Kind, Writer};
use crate::import::{Format, Options, SUITES, Suite, WeightsFile};
use crate::plan::{Overrides, Plan};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  opseq import sequence.yaml
  opseq import hipblaslt.log -o workload.yaml
  opseq import resnet50.onnx --fuse -o resnet50.yaml
  opseq import @bert -o bert.yaml")]
pub struct Arguments {
    /// Another tool's file, or a suite as @NAME; `-` reads standard input
    input: PathBuf,

    /// Writes the spec to this file, and a model's weights beside it
    #[arg(short, long, value_name = "FILE", alias = "out")]
    output: Option<PathBuf>,

    /// Lets -o replace any file but an input
    #[arg(long)]
    overwrite: bool,

    /// Gives a model's symbolic size its default
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,

    /// Supplies an input of a model whose values decide a shape
    #[arg(long = "input", value_name = "NAME=FILE")]
    supplied: Vec<String>,

    #[command(flatten)]
    reading: Reading,
}

/// How to read inputs that are not specs. Every command that takes an input has these flags.
#[derive(clap::Args)]
pub struct Reading {
    /// The input's format, which is otherwise recognised by its content
    #[arg(long, value_name = "FORMAT")]
    from: Option<Format>,

    /// Makes one sequence of a log's calls, in place of a weighted case for each distinct call
    #[arg(long)]
    keep_order: bool,

    /// Finds a model's attention, norms and activations, and folds what it can into the conv or gemm before
    #[arg(long)]
    fuse: bool,

    /// Makes each distinct layer of a model a case, with its count as the weight
    #[arg(long)]
    layers: bool,

    /// As --layers, for one op alone
    #[arg(long, value_name = "OP")]
    only: Option<String>,

    /// As --layers, with channel counts rounded up to a multiple of N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pad: Option<u16>,

    /// Gives a Caffe prototxt file its trained weights
    #[arg(long, value_name = "FILE.caffemodel")]
    weights: Option<PathBuf>,

    /// Adds a solution of a KernelBench, FlashInfer-Bench or SOL-ExecBench problem
    #[arg(long, value_name = "FILE")]
    solution: Vec<PathBuf>,

    /// Gives a FlashInfer-Bench or SOL-ExecBench definition its workloads
    #[arg(long, value_name = "FILE.jsonl")]
    workloads: Option<PathBuf>,
}

impl Reading {
    pub fn loader(&self, overrides: Overrides) -> Loader {
        let options = Options {
            keep_order: self.keep_order,
            fuse: self.fuse,
            layers: self.layers,
            only: self.only.clone(),
            pad: self.pad,
            caffemodel: self.weights.clone(),
            solutions: self.solution.clone(),
            workloads: self.workloads.clone(),
            may_execute: false,
            overrides,
            weights: None,
        };
        Loader { inputs: Vec::new(), from: self.from, options }
    }
}

pub fn run(arguments: Arguments) -> Outcome {
    let input = &arguments.input;
    let output = arguments.output.as_deref();
    let overrides = Overrides { set: arguments.set, input: arguments.supplied };
    let supplied = overrides.supplied()?;
    let inputs = supplied.iter().map(|(_, file)| file.path.clone()).chain([input.clone()]);
    let mut writer = Writer::new(inputs, arguments.overwrite);
    let suites: Vec<_> = SUITES.iter().map(|suite| suite.text().text).collect();
    output.map(|path| writer.claim(path, Kind::Import(&suites))).transpose()?;
    let weights =
        output.map(|spec| WeightsFile::Beside(spec.with_extension("safetensors"), writer.clone()));
    let loader = arguments.reading.loader(overrides).executing().input(input);
    let (format, imported) = loader.read(&loader.inputs[0], weights)?;
    writer.add_inputs(&imported.files)?;
    imported.report.iter().for_each(output::note);
    if let Some(suite) = Suite::named(input)? {
        check_copy(suite, &loader.options.overrides, output)?;
        let folder = output.and_then(Path::parent);
        folder.map(|folder| suite.copy_files(folder, &mut writer)).transpose()?;
    } else if format == Format::Spec {
        let path = imported.spec.path.display().to_string();
        return Err(match Plan::new(vec![imported.spec], &Overrides::default()) {
            Ok(_) => format!("{path} is a spec already: `opseq run` takes it as it is"),
            Err(_) => format!(
                "{path} is in no format that opseq recognises; `opseq import --help` lists them, \
                 and --from names one"
            ),
        }
        .into());
    }
    let Overrides { set, input: supplied } = &loader.options.overrides;
    let is_sized = format.is_model() || matches!(format, Format::HfConfig | Format::Kernelbench);
    if !is_sized && set.len() + supplied.len() > 0 {
        output::warn("--set and --input change only a model's spec; give them to `run`");
    }
    imported.warnings.iter().for_each(output::warn);
    let text = imported.spec.text;
    let saved = if suites.contains(&text) { text.clone() } else { files::sealed(&text) };
    match output {
        Some(path) => files::store(path, saved.as_bytes())
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?,
        None => output::print(|stdout| stdout.write_all(text.as_bytes()))?,
    }
    Ok(ExitCode::SUCCESS)
}

fn check_copy(suite: &Suite, overrides: &Overrides, output: Option<&Path>) -> Result<(), Refusal> {
    if !overrides.set.is_empty() || !overrides.input.is_empty() {
        return Err(
            "a suite is copied as it is; give --set and --input to `run`, or edit the copy".into(),
        );
    }
    if suite.has_files() && output.is_none() {
        let name = suite.name;
        return Err(
            format!("@{name} has kernels, which go beside the copy; add `-o {name}.yaml`").into()
        );
    }
    Ok(())
}
