//! A user kernel, made concrete for one step.

mod arguments;
mod launch;
mod python;

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Serde;

use super::buffers::StepInput;
use super::document::Document;
use super::sequence::{Body, Draft};
use super::stop::Stop;
use super::{Implementation, UserKernel, tuning};
use crate::kernel::{Code, Language, Source};
use crate::spec::{Context, Fault, Form, KernelSpec, NodeId, Scope, Variable};
use crate::tensor::TensorDesc;
use arguments::{Arguments, InputPort, Ports};

/// Where a step leaves one of these out, a variable of that name keeps its meaning.
const YIELDING_KEYS: &str = "block block_a block_b zero_b scale_dtype window softcap mask sinks q_lengths kv_lengths scale_k scale_v";

pub fn plan(
    document: &Arc<Document>,
    outer: &Context,
    index: usize,
    draft: &Draft,
    inputs: &[StepInput],
    outputs: &[TensorDesc],
    sm_count: usize,
) -> Result<Implementation, Fault> {
    let mut scope = outer.scope.clone();
    if scope.find("sm_count").is_none() {
        scope.define("sm_count", Variable::new(sm_count, NodeId::NONE));
    }
    let ports = define_step(&mut scope, draft, inputs, outputs);
    let (name, spec, _) = document.kernel(index);
    let shared = document.clone();
    let concrete = move |scope| concrete(&shared, scope, index, &ports);
    let planned = match spec.tune.is_empty() {
        true => concrete(scope).map(|user| {
            document.findings().codes.insert(user.kernel.code.without_variants());
            Implementation::Kernel(user.into())
        }),
        false => tuning::space(document, &scope, index, concrete).map(|space| {
            document.findings().codes.extend(space.codes.iter().cloned());
            Implementation::Tuned(space.into())
        }),
    };
    planned.or_else(|stop| stop.reason(&document.tree, name).map(Implementation::Declined))
}

/// Adds the op's keys, its named sizes and its ports, which win over variables of the same names.
fn define_step(
    scope: &mut Scope,
    draft: &Draft,
    inputs: &[StepInput],
    outputs: &[TensorDesc],
) -> Ports {
    let is_variable = |key: &&str| scope.find(key).is_some();
    let kept: Vec<&str> = YIELDING_KEYS.split(' ').filter(is_variable).collect();
    let mut define =
        |name: &str, value: Value| scope.define(name, Variable::new(value, NodeId::NONE));
    let mut output_names = vec![("out".to_owned(), 0)];
    let mut absent = Vec::new();
    match &draft.body {
        Body::Op { op, .. } => {
            let mut keys = op.keys();
            op.implied_keys().into_iter().for_each(|(key, value)| keys[key] = value);
            for (key, value) in keys.as_object().into_iter().flatten() {
                absent.extend(value.is_null().then(|| key.clone()));
                if !(value.is_null() && kept.contains(&key.as_str())) {
                    define(key, Serde(value).into());
                }
            }
            op.sizes().into_iter().for_each(|(name, size)| define(name, size.into()));
            output_names.extend((1..outputs.len()).map(|at| (format!("out{}", at + 1), at)));
        }
        Body::Custom { custom, .. } => output_names.extend(custom.outputs.keys().cloned().zip(0..)),
    }
    let named_outputs = output_names.iter().map(|(name, at)| (name.as_str(), &outputs[*at]));
    for (name, desc) in inputs.iter().map(|input| (input.port, &input.desc)).chain(named_outputs) {
        let fields = [
            ("shape", Value::from(desc.shape.clone())),
            ("size", desc.elements().into()),
            ("dtype", desc.dtype.name().into()),
            ("strides", desc.strides.clone().into()),
        ];
        define(name, Value::from_pairs(fields));
    }
    let port = |input: &StepInput| InputPort { port: input.port.into(), desc: input.desc.clone() };
    let inputs = inputs.iter().map(port).collect();
    Ports { inputs, outputs: outputs.into(), output_names, assigned: draft.outs.clone(), absent }
}

fn concrete(
    document: &Document,
    mut scope: Scope,
    index: usize,
    ports: &Ports,
) -> Result<UserKernel, Stop> {
    let tree = &*document.tree;
    let (name, spec, node) = document.kernel(index);
    let mut defined = Ok(());
    for (var, written) in &spec.vars {
        match Context::new(tree, &scope).at(written.node).value() {
            Ok((value, _)) => scope.define(var.as_str(), Variable::new(value, written.node)),
            Err(fault) => defined = defined.and(Err(fault)),
        }
    }
    let context = Context::new(tree, &scope);
    // A variable may fail on just the problems that a condition is there to decline.
    for conditions in [spec.requires.node, spec.conditions.node] {
        let failed = context.first_false(conditions);
        if let Some(condition) = failed.map_err(|fault| defined.clone().err().unwrap_or(fault))? {
            return Err(Stop::Unmet(condition, scope.clone()));
        }
    }
    defined?;

    let source = source(document, &context, spec)?;
    if source.is_python() {
        return python::concrete(document, &context, index, source, ports);
    }
    python::refuse_keys(spec)?;
    let define = |(name, node): (&String, NodeId)| {
        let value = match context.at(node).typed_form()? {
            Form::Null => "1".into(),
            Form::Bool(value) => u8::from(value).to_string(),
            _ => context.at(node).read()?,
        };
        Ok((name.clone(), value))
    };
    let defines = spec.defines.iter().map(|(name, value)| define((name, value.node)));
    let code = Code {
        source,
        entry: name.clone(),
        defines: defines.collect::<Result<_, Fault>>()?,
        options: context.get(&spec.options)?.0,
    };
    let scratch = launch::scratch(&context, spec, ports)?;
    let mut arguments =
        Arguments { context: &context, kernel: name, ports, scratch: &scratch, inout: Vec::new() };
    let listed = tree.items(tree.find(node, "launches").unwrap_or(NodeId::NONE));
    let places = listed.into_iter().chain([node]);
    let mut launches = (spec.all_launches().iter().zip(places))
        .map(|(written, place)| launch::read(written, place, &code, &mut arguments))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(UserKernel {
        name: name.clone(),
        kernel: launches.remove(0),
        later_launches: launches,
        inout: arguments.inout,
        scratch,
        shortcuts: context.get(&spec.shortcuts)?.0,
        python: None,
    })
}

fn source(document: &Document, context: &Context, spec: &KernelSpec) -> Result<Source, Fault> {
    let tree = context.tree;
    let stated = context.get(&spec.language)?;
    let is_host = context.get(&spec.host)?.unwrap_or(false);
    let settled = |language, node| match language {
        None => {
            let remedy = "add `language:` with cuda, hip, opencl, c or python";
            Err(Fault::new(node, "this kernel's language is not known", remedy))
        }
        Some(Language::Cuda | Language::Hip) if is_host => Ok(Some(Language::GpuHost)),
        Some(Language::Python) if is_host => {
            let cause = "a Python kernel is host code already";
            Err(Fault::new(spec.host.node.key(), cause, "remove `host`"))
        }
        Some(_) if is_host => {
            Err(Fault::new(spec.host.node.key(), "`host` is for CUDA and HIP code", "remove it"))
        }
        known => Ok(known),
    };
    let Some(written) = context.get(&spec.file)? else {
        let node = spec.source.node;
        if stated == Some(Language::Cubin) {
            return Err(Fault::new(node.key(), "a cubin is not text", "name it with `file`"));
        }
        return Ok(Source {
            text: tree.verbatim(node)?.unwrap_or_default().into(),
            language: settled(stated, node.key())?,
            file: tree.source.path.clone(),
            first_line: tree.first_line(node),
        });
    };
    let file = tree.resolve(&written);
    let by_extension = match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("cu") => Some(Language::Cuda),
        Some("hip") => Some(Language::Hip),
        Some("cl") => Some(Language::Opencl),
        Some("ptx") => Some(Language::Ptx),
        Some("cubin") => Some(Language::Cubin),
        Some("py") => Some(Language::Python),
        Some("c") => Some(Language::C),
        _ => None,
    };
    let language = settled(stated.or(by_extension), spec.file.node)?;
    let text = match language {
        Some(Language::Cubin) if file.is_file() => Ok("".into()),
        _ => document.source(&file),
    };
    let text = text.map_err(|text| Fault::from_message(spec.file.node, &text))?;
    Ok(Source { text, language, file, first_line: 1 })
}
