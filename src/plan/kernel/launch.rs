//! One launch of a user's kernel, and the scratch buffers that its launches share.

use super::Stop;
use super::arguments::{Arguments, Ports};
use crate::kernel::{Arg, Code, Kernel, Language, Scratch};
use crate::plan::tensors::check_size;
use crate::spec::{Context, Fault, KernelSpec, LaunchSpec, NodeId, ScratchSpec};
use crate::tensor::{DType, TensorDesc};

/// `place` holds the launch's keys. `shared` is the kernel's code, with its name as the entry.
pub fn read(
    spec: &LaunchSpec,
    place: NodeId,
    shared: &Code,
    arguments: &mut Arguments,
) -> Result<Kernel, Stop> {
    let context = arguments.context;
    let language = shared.source.language.expect("a user's kernel has one");
    let sizes = |key, sizes| geometry(context, (place, key), sizes, language);
    let grid = sizes("grid", context.get(&spec.grid)?.0)?;
    let block = sizes("block", context.get(&spec.block)?.0)?;
    let cluster = context.get(&spec.cluster)?.0;
    let cluster = (!cluster.is_empty()).then(|| sizes("cluster", cluster)).transpose()?;
    if spec.args.node == NodeId::NONE {
        let remedy = "add `args: [a, b, out]`, say";
        return Err(Fault::new(place.key(), "this kernel has no `args`", remedy).into());
    }
    let args = arguments.read(spec.args.node, language)?;
    let needs_cuda = cluster.is_some() || args.iter().any(|arg| matches!(arg, Arg::TensorMap(_)));
    if needs_cuda && language != Language::Cuda && !language.is_prebuilt() {
        let cause = "clusters and tensor maps are CUDA's";
        let remedy = "write this kernel as CUDA device code, or remove them";
        return Err(Fault::new(place.key(), cause, remedy).into());
    }
    let entry = context.get(&spec.entry)?.unwrap_or_else(|| shared.entry.clone());
    let shared_bytes = context.get(&spec.shared_bytes)?.unwrap_or(0);
    Ok(Kernel { code: Code { entry, ..shared.clone() }, grid, block, cluster, shared_bytes, args })
}

fn geometry(
    context: &Context,
    (launch, key): (NodeId, &str),
    sizes: Vec<usize>,
    language: Language,
) -> Result<[usize; 3], Fault> {
    let (cause, remedy) = match sizes.len() {
        1.. if language == Language::C => (format!("a C kernel has no {key}"), "remove it".into()),
        1.. if language.is_for_the_host() => {
            (format!("host code chooses its own {key}"), "remove it".into())
        }
        0 if !language.is_for_the_host() => {
            (format!("this kernel has no {key}"), format!("add `{key}: [x, y, z]`"))
        }
        4.. => (format!("a {key} has at most three axes"), "merge some of them".into()),
        _ if key != "grid" && sizes.contains(&0) => {
            (format!("this {key} is empty"), "make each size 1 or more".into())
        }
        _ => return Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1))),
    };
    Err(Fault::new(context.tree.find(launch, key).unwrap_or(launch.key()), cause, remedy))
}

pub fn scratch(context: &Context, spec: &KernelSpec, ports: &Ports) -> Result<Vec<Scratch>, Fault> {
    let read = |name: &String, node: NodeId| {
        if ports.has(name) {
            let cause = format!("`{name}` already names a port of this step");
            return Err(Fault::new(node.key(), cause, "rename the scratch buffer"));
        }
        let ScratchSpec { shape, dtype, zeroed } = context.at(node).short_for("shape")?.read()?;
        let desc = TensorDesc::packed(dtype.unwrap_or(DType::F32), &shape);
        check_size(name, &desc, node)?;
        Ok(Scratch { name: name.clone(), desc, is_zeroed: zeroed })
    };
    spec.scratch.iter().map(|(name, written)| read(name, written.node)).collect()
}
