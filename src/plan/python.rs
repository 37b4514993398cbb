//! What a plan knows of Python code. None of it is run here.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::document::Document;
use super::options::SPECIAL_VARIABLES;
use super::{
    Arrays, Case, Contents, Implementation, Parameters, Plan, PythonReference, Reference, Step,
    Work, sequence,
};
use crate::kernel::{Code, Language, Source};
use crate::spec::{Context, CustomSpec, Fault, FunctionSpec, NodeId, ProblemSet};

/// What `impl` takes for PyTorch, unless a user's kernel has that name.
pub const TORCH: [&str; 2] = ["torch", "torch_compile"];
const COMPILE_MODES: [&str; 4] =
    ["default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs"];

impl Parameters {
    /// Sorts the variables in sight. Those that the source mentions count as read.
    pub(super) fn new(
        context: &Context,
        source: &Source,
        inputs: Vec<String>,
        is_own: impl Fn(&str) -> bool,
    ) -> Result<Self, Fault> {
        let words = words(&source.text);
        let mut parameters = Self { inputs, allows_tf32: allows_tf32(context)?, ..Self::default() };
        for name in context.scope.names() {
            if words.contains(name) && !SPECIAL_VARIABLES.contains(&name) {
                context.scope.count_as_read(name);
            }
            let variable = context.scope.find(name).expect("it is among the names");
            let value = serde_json::to_value(&variable.value).unwrap_or_default();
            let map = if is_own(name) { &mut parameters.values } else { &mut parameters.variables };
            map.insert(name.into(), value);
        }
        Ok(parameters)
    }
}

impl PythonReference {
    /// All that decides what it computes, as far as the plan can tell.
    pub(super) fn definition(&self) -> impl Serialize {
        let words = words(&self.code.source.text);
        let is_taken = |name: &str| words.contains(name) && !SPECIAL_VARIABLES.contains(&name);
        let taken: Vec<_> =
            self.parameters.variables.iter().filter(|(name, _)| is_taken(name)).collect();
        (&*self.code.source.text, &self.code.entry, &self.parameters.inputs, taken, self.set)
    }
}

fn words(text: &str) -> HashSet<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').collect()
}

fn allows_tf32(context: &Context) -> Result<bool, Fault> {
    let compute = sequence::default_compute(context)?;
    Ok(compute.is_some_and(|compute| compute.as_str() == Some("tf32")))
}

/// `name` is one of [`TORCH`].
pub fn torch(
    document: &Document,
    context: &Context,
    name: &str,
    from_variable: bool,
) -> Result<Implementation, Fault> {
    let mut compile_mode = None;
    if name == "torch_compile" {
        context.scope.count_as_read("compile_mode");
        let mode = context.variable::<String>("compile_mode")?.unwrap_or("default".into());
        if !COMPILE_MODES.contains(&mode.as_str()) {
            let node = context.scope.find("compile_mode").map_or(NodeId::NONE, |mode| mode.node);
            return Err(Fault::unknown(node, "compile_mode", &mode, &COMPILE_MODES));
        }
        compile_mode = Some(mode);
    }
    document.findings().arrays.insert(Arrays::Torch);
    Ok(Implementation::Torch { compile_mode, from_variable, allows_tf32: allows_tf32(context)? })
}

/// The function of a custom step whose reference is no list of steps.
pub fn reference<'p>(
    document: &Document,
    context: &Context,
    custom: &CustomSpec,
    ports: impl Iterator<Item = &'p str>,
) -> Result<Option<PythonReference>, Fault> {
    if custom.reference.node == NodeId::NONE {
        return Ok(None);
    }
    let tree = context.tree;
    let spec: FunctionSpec = context.at(custom.reference.node).read()?;
    let language = Some(Language::Python);
    let source = match context.get(&spec.file)? {
        Some(written) => {
            let file = tree.resolve(&written);
            let unread = |text: String| Fault::from_message(spec.file.node, &text);
            Source { text: document.source(&file).map_err(unread)?, language, file, first_line: 1 }
        }
        None => Source {
            text: tree.verbatim(spec.source.node)?.unwrap_or_default().into(),
            language,
            file: tree.source.path.clone(),
            first_line: tree.first_line(spec.source.node),
        },
    };
    let parameters =
        Parameters::new(context, &source, ports.map(String::from).collect(), |_| false)?;
    context.scope.count_as_read("compute");
    let entry = context.get(&spec.entry)?.unwrap_or("reference".into());
    let code = Code { source, entry, defines: Vec::new(), options: Vec::new() };
    document.findings().codes.insert(code.without_variants());
    document.findings().arrays.insert(Arrays::Torch);
    Ok(Some(PythonReference {
        code,
        parameters,
        memory: context.get(&spec.memory)?.map_or(0, |size| size.0),
        set: context.get(&spec.set)?,
        tolerance: context.get(&spec.tolerance)?,
    }))
}

impl Plan {
    /// The packages whose arrays its Python steps take; empty if it has no such step.
    pub fn python_packages(&self) -> Vec<&'static str> {
        let arrays = self.documents().flat_map(|document| document.findings().arrays.clone());
        arrays.collect::<BTreeSet<_>>().into_iter().map(Arrays::package).collect()
    }
}

impl Work {
    pub fn reference_function(&self) -> Option<&PythonReference> {
        match self {
            Self::Custom { reference: Some(Reference { function, .. }) } => function.as_deref(),
            _ => None,
        }
    }
}

impl Implementation {
    pub fn is_python(&self) -> bool {
        matches!(self, Self::Torch { .. })
            || self.user_kernel().is_some_and(|kernel| kernel.python.is_some())
    }
}

impl Case {
    /// Whether a problem set's own code makes this buffer's given and fresh data.
    pub fn is_drawn_by_problem(&self, id: usize) -> bool {
        matches!(self.buffers[id].contents, Some(Contents::Fill { is_stated: false, .. }))
            && self.steps().any(|step| step.problem_set().is_some() && step.inputs.contains(&id))
    }
}

impl Step {
    pub fn problem_set(&self) -> Option<ProblemSet> {
        self.work.reference_function()?.set
    }

    pub fn uses_python(&self) -> bool {
        self.implementation.is_python() || self.work.reference_function().is_some()
    }
}
