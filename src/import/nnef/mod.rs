//! NNEF models: graph.nnef, and a tensor file for each variable.

mod conversion;
mod maths;
mod movement;
mod syntax;
mod tensor_file;
mod windows;

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use super::net::{self, Constant, Dim, Model, ModelInput, Net};
use super::{Imported, Options};
use crate::spec::{Diagnostic, SpecText, head};
use crate::tensor::DType;
use conversion::{Arguments, Conversion};
use syntax::{Assignment, Graph};

/// The names of an operation's parameters in their order, and what reads them.
type Converter = (&'static str, fn(&mut Conversion) -> Result<(), String>);

struct Document {
    graph: Graph,
    inputs: Vec<ModelInput>,
    /// Empty where the graph has come without its tensor files.
    variables: HashMap<String, Constant>,
}

pub fn recognise(text: &str) -> bool {
    let mut code =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    code.next().is_some_and(|line| line.starts_with("version 1."))
}

pub fn read(source: &SpecText, options: &Options) -> Result<Imported, Diagnostic> {
    let at_line =
        |(line, cause)| Diagnostic::new(format!("{}:{line}: {cause}", source.path.display()), "");
    let graph = syntax::parse(&source.text).map_err(at_line)?;
    let folder = source.path.parent().unwrap_or(Path::new(""));
    let mut inputs = Vec::new();
    let mut files = Vec::new();
    for assignment in &graph.assignments {
        let here = |cause| at_line((assignment.line, cause));
        match assignment.operation.as_str() {
            "external" => inputs.push(external(assignment).map_err(here)?),
            "variable" => files.push((assignment, variable(assignment, folder).map_err(here)?)),
            _ => {}
        }
    }
    let is_bare = !files.is_empty() && !files.iter().any(|(_, (path, _))| path.exists());
    let mut variables = HashMap::new();
    for (assignment, (path, shape)) in files.iter().filter(|_| !is_bare) {
        let constant =
            tensor_file::read(path, shape).map_err(|cause| at_line((assignment.line, cause)))?;
        variables.insert(assignment.results.concat(), constant);
    }
    let files = files.into_iter().filter(|_| !is_bare).map(|(_, (path, _))| path);
    let files = files.chain([source.path.clone()]).collect();
    net::import(&Document { graph, inputs, variables }, &source.path, files, options)
}

fn item_type(assignment: &Assignment) -> DType {
    match assignment.item_type.as_deref() {
        Some("integer") => DType::I64,
        Some("logical") => DType::Bool,
        _ => DType::F32,
    }
}

fn external(assignment: &Assignment) -> Result<ModelInput, String> {
    let dims =
        Arguments::new(assignment, "shape")?.sizes("shape")?.into_iter().map(Dim::Fixed).collect();
    Ok(ModelInput { name: assignment.results.concat(), dtype: item_type(assignment), dims })
}

/// Its tensor file and its shape.
fn variable(assignment: &Assignment, folder: &Path) -> Result<(PathBuf, Vec<usize>), String> {
    let arguments = Arguments::new(assignment, "shape label")?;
    let file =
        PathBuf::from(format!("{}.dat", arguments.text("label", "").trim_start_matches('/')));
    if !file.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err("a variable's label must name a file in the model's folder".into());
    }
    Ok((folder.join(file), arguments.sizes("shape")?))
}

impl Document {
    fn add(&self, assignment: &Assignment, net: &mut Net) -> Result<(), String> {
        let name = assignment.results.concat();
        let dtype = item_type(assignment);
        match (assignment.operation.as_str(), self.variables.get(&name)) {
            ("external", _) => Ok(()),
            // Whatever width a file stores its items in, the graph knows one type of each kind.
            ("variable", Some(stored)) if stored.dtype != dtype => {
                let retyped = Constant::of_values(dtype, stored.shape.clone(), &stored.values()?);
                net.constant(&name, retyped)
            }
            ("variable", Some(stored)) => net.constant(&name, stored.clone()),
            ("variable", None) => {
                net.seeded(&name, &variable(assignment, Path::new(""))?.1).map(drop)
            }
            (operation, _) => {
                let families = [windows::converter, maths::converter, movement::converter];
                let converter = families.iter().find_map(|find| find(operation));
                let (parameters, convert) = converter.ok_or("this operation is not supported")?;
                net.kind = operation.into();
                let arguments = Arguments::new(assignment, parameters)?;
                convert(&mut Conversion { net, assignment, arguments })
            }
        }
    }
}

impl Model for Document {
    fn inputs(&self) -> &[ModelInput] {
        &self.inputs
    }

    fn warning(&self) -> Option<&str> {
        let has_variables = self.graph.assignments.iter().any(|one| one.operation == "variable");
        (has_variables && self.variables.is_empty())
            .then_some("no tensor file lies beside the graph, so its weights are seeded")
    }

    fn build(&self, net: &mut Net) -> Result<(), Vec<String>> {
        let mut failures = Vec::new();
        for assignment in &self.graph.assignments {
            let Err(reason) = self.add(assignment, net) else { continue };
            // What follows a failure lacks its inputs, which is no news.
            if failures.is_empty() || !reason.starts_with(net::UNKNOWN_TENSOR) {
                let operation = head(&assignment.operation, 60);
                failures.push(format!("line {}: {operation}: {reason}", assignment.line));
            }
        }
        if failures.is_empty() {
            failures.extend(self.graph.outputs.iter().filter_map(|name| net.output(name).err()));
        }
        if failures.is_empty() { Ok(()) } else { Err(failures) }
    }
}
