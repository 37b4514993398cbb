//! A Python kernel, made concrete for one step.

use super::arguments::{Arguments, Ports};
use super::{Stop, launch};
use crate::kernel::{Arg, Code, Kernel, Language, Source};
use crate::plan::document::Document;
use crate::plan::{Parameters, UserKernel};
use crate::spec::{Context, Fault, KernelSpec, NodeId};

pub fn concrete(
    document: &Document,
    context: &Context,
    index: usize,
    source: Source,
    ports: &Ports,
) -> Result<UserKernel, Stop> {
    let (name, spec, place) = document.kernel(index);
    let of_compilers = [
        context.tree.find(place, "launches").unwrap_or(NodeId::NONE),
        spec.grid.node,
        spec.block.node,
        spec.cluster.node,
        spec.shared_bytes.node,
        spec.options.node,
    ];
    let defines = spec.defines.values().map(|value| value.node);
    if let Some(node) = of_compilers.into_iter().chain(defines).find(|node| *node != NodeId::NONE) {
        let remedy = "remove it; the function launches what it likes, and takes `vars` by name";
        let cause = "a Python kernel has no use for this key";
        return Err(Fault::new(node.key(), cause, remedy).into());
    }

    let is_positional = spec.args.node != NodeId::NONE;
    let scratch = launch::scratch(context, spec, ports)?;
    let mut arguments =
        Arguments { context, kernel: name, ports, scratch: &scratch, inout: Vec::new() };
    let args = match is_positional {
        true => arguments.read(spec.args.node, Language::Python)?,
        false => Vec::new(),
    };
    if args.iter().any(|arg| matches!(arg, Arg::TensorMap(_))) {
        let cause = "a Python kernel takes no tensor map";
        return Err(Fault::new(spec.args.node, cause, "pass the tensor, and make one of it").into());
    }
    let inputs = ports.inputs.iter().map(|input| input.port.clone()).collect();
    let is_own = |name: &str| spec.vars.contains_key(name) || spec.tune.contains_key(name);
    let parameters = Parameters {
        arrays: context.get(&spec.arrays)?.unwrap_or_default(),
        setup: context.get(&spec.setup)?,
        is_positional,
        outputs: ports.output_names.clone(),
        ..Parameters::new(context, &source, inputs, is_own)?
    };
    document.findings().arrays.insert(parameters.arrays);
    let entry = context.get(&spec.entry)?.unwrap_or_else(|| name.clone());
    let code = Code { source, entry, defines: Vec::new(), options: Vec::new() };
    Ok(UserKernel {
        name: name.clone(),
        kernel: Kernel { code, grid: [1; 3], block: [1; 3], cluster: None, shared_bytes: 0, args },
        later_launches: Vec::new(),
        inout: arguments.inout,
        scratch,
        shortcuts: context.get(&spec.shortcuts)?.0,
        python: Some(parameters),
    })
}

/// For a kernel in any other language.
pub fn refuse_keys(spec: &KernelSpec) -> Result<(), Fault> {
    match [spec.arrays.node, spec.setup.node].into_iter().find(|node| *node != NodeId::NONE) {
        Some(node) => Err(Fault::new(node.key(), "only a Python kernel has this key", "remove it")),
        None => Ok(()),
    }
}
