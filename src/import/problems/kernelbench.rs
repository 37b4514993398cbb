//! A KernelBench problem. Only running it tells its shapes, which Python does on the meta device.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::import::write::Spec;
use crate::import::{Imported, Options, Source};
use crate::process;
use crate::spec::Diagnostic;

const DROPOUT: &str =
    "dropout is switched off in the model and in its solutions, since its mask is random";

#[derive(Deserialize)]
struct Sizing {
    /// The names that the module assigns.
    sizes: Vec<String>,
    /// Names of `--set` that it has, but not at that level.
    idle: Vec<String>,
    points: Vec<Point>,
}

/// The problem with one value of each size that is set.
#[derive(Deserialize)]
struct Point {
    values: Map<String, Value>,
    inputs: IndexMap<String, Tensor>,
    outputs: Vec<Tensor>,
    flops: u64,
    /// In elements: those of the model, and the most that its pass holds at one time.
    weights: u64,
    working: u64,
    has_dropout: bool,
}

#[derive(Deserialize)]
struct Tensor {
    shape: Vec<usize>,
    dtype: String,
}

pub fn recognise(text: &str) -> bool {
    let starts = ["def get_inputs", "def get_init_inputs"];
    starts.iter().all(|start| text.lines().any(|line| line.starts_with(start)))
}

pub fn read(source: &Source, options: &Options) -> Result<Imported, Diagnostic> {
    let path = source.path.display();
    if !options.may_execute {
        let cause = format!("{path} is Python, which only `run` and `import` execute");
        let remedy = format!("make a spec of it first: opseq import {path} -o problem.yaml");
        return Err(Diagnostic::new(cause, remedy));
    }
    let file = super::absolute(&source.path)?;
    let Sizing { sizes, idle, points } = sizing(source, options)?;
    let sizes = sizes.join(", ");
    let unassigned = |name| {
        format!("--set {name} changes nothing: {path} assigns only {sizes} at its top level")
    };
    let mut warnings = Vec::from_iter(idle.iter().map(unassigned));

    let mut spec = Spec::default();
    spec.vars.insert("dtype".into(), "f32".into());
    let first = &points[0];
    for name in first.values.keys() {
        let values: IndexSet<&Value> = points.iter().map(|point| &point.values[name]).collect();
        spec.sweep.insert(name.clone(), values.into_iter().cloned().collect());
    }
    let described = |tensor: &dyn Fn(&Point) -> Option<&Tensor>| {
        let own = tensor(first).expect("it is the first point's");
        let dtype = if own.dtype == "f32" { "{{ dtype }}" } else { &own.dtype };
        let shape = by_point(&points, |point| json!(tensor(point).map(|each| &each.shape)));
        json!({"shape": shape, "dtype": dtype})
    };
    let mut inputs = Map::new();
    for name in first.inputs.keys() {
        spec.tensors.insert(name.clone(), described(&|point| point.inputs.get(name)));
        inputs.insert(name.clone(), name.clone().into());
    }
    let mut outputs = Map::new();
    for index in 0..first.outputs.len() {
        let name = if index == 0 { "out".into() } else { format!("out{}", index + 1) };
        outputs.insert(name, described(&|point| point.outputs.get(index)));
    }
    // In f32 and in f64 for the reference, and in f32 for each solution.
    let weight_bytes = 12 + 4 * options.solutions.len() as u64;
    let memory = |point: &Point| {
        let bytes = weight_bytes
            .saturating_mul(point.weights)
            .saturating_add(point.working.saturating_mul(8));
        json!(format!("{}MiB", bytes.div_ceil(1 << 20)))
    };
    let reference =
        json!({"file": file, "set": "kernelbench", "memory": by_point(&points, memory)});
    let flops = by_point(&points, |point| point.flops.into());
    let out = Vec::from_iter(outputs.keys().cloned());
    let custom =
        json!({"inputs": inputs, "outputs": outputs, "flops": flops, "reference": reference});
    spec.steps.push(json!({"custom": custom, "out": out, "name": "forward"}));

    let solutions = options.solutions.iter().map(|file| {
        (file.file_stem().unwrap_or_default().to_string_lossy().into(), file.as_path())
    });
    super::compare(&mut spec, &Vec::from_iter(solutions))?;
    warnings.extend(first.has_dropout.then(|| DROPOUT.into()));
    let mut imported = Imported::new(&source.path, vec![spec], Vec::new(), warnings);
    imported.files = options.solutions.clone();
    Ok(imported)
}

/// A value, or where the points differ an expression that chooses theirs.
fn by_point(points: &[Point], value: impl Fn(&Point) -> Value) -> Value {
    let last = value(points.last().expect("there is a point"));
    let choice = |point: &Point| {
        let equal = point.values.iter().map(|(name, value)| format!("{name} == {value}"));
        format!("{} if {} else ", value(point), Vec::from_iter(equal).join(" and "))
    };
    let choices: String = points.iter().filter(|point| value(point) != last).map(choice).collect();
    if choices.is_empty() { last } else { format!("{{{{ {choices}{last} }}}}").into() }
}

fn sizing(source: &Source, options: &Options) -> Result<Sizing, Diagnostic> {
    let (text, _) = source.whole_text("a problem")?;
    let settings = options.overrides.settings()?.into_iter();
    let set: Map<_, _> = settings
        .filter(|axis| !crate::plan::SPECIAL_VARIABLES.contains(&&*axis.name))
        .map(|axis| (axis.name.to_string(), axis.values.iter().map(|(it, _)| json!(it)).collect()))
        .collect();
    let request = json!({"file": source.path.to_string_lossy(), "text": text.text, "set": set});
    let python = process::python();
    let ask = || {
        let mut input = tempfile::tempfile()?;
        input.write_all(request.to_string().as_bytes())?;
        input.rewind()?;
        let script = process::python_script("import opseq._problems.sizing as s; s.main()");
        Command::new(&python).args(["-c", &script]).stdin(input).stderr(Stdio::inherit()).output()
    };
    let answer = ask().ok().and_then(|output| serde_json::from_slice(&output.stdout).ok());
    let path = source.path.display();
    let answer: Result<Sizing, String> = answer.ok_or_else(|| {
        let remedy =
            "install opseq and PyTorch there, or set OPSEQ_PYTHON to a Python that has them";
        Diagnostic::new(format!("{} could not size {path}", python.display()), remedy)
    })?;
    answer.map_err(|cause| Diagnostic::new(format!("{path} cannot be sized: {cause}"), ""))
}
