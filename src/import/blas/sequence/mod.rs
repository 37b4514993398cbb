//! hipblaslt-sequence's YAML: a list of products, each with its own matrices, timed as one.

mod section;

use indexmap::IndexSet;

use super::epilogue::{self, Epilogue};
use super::{A, B, Gemm, amd};
use crate::import::Imported;
use crate::import::call::{Call, Settings};
use crate::import::check::check;
use crate::import::fields::{bytes, count, number, size};
use crate::import::write::{self, Spec};
use crate::spec::{Diagnostic, Fault, NodeId, SpecText, Tree};
use crate::tensor::DType;
use section::{Section, boolean, one_of, write};

const SETTINGS: &[&str] = &[
    "PrintKernelInfo",
    "Rotating",
    "ColdIter",
    "Iter",
    "MaxWorkspaceSize",
    "UseGraphMode",
    "UseGpuTimer",
    "Adaptive",
    "AdaptiveWarmupTime",
    "AdaptiveMaxMeasureTime",
    "AdaptiveNoiseThreshold",
];

/// Settings of a stopping rule that opseq's own takes the place of.
const REPLACED_SETTINGS: &[&str] = &[
    "AdaptiveSampleTime",
    "AdaptiveMeasureTime",
    "AdaptiveMinIters",
    "AdaptiveMaxIters",
    "AdaptiveStabilityThreshold",
    "AdaptiveStabilityWindow",
    "AdaptiveStabilityInterval",
];

const LAYER_KEYS: &[&str] = &[
    "LayerType",
    "Name",
    "Size",
    "Alpha",
    "Beta",
    "TransposeA",
    "TransposeB",
    "DataTypeA",
    "DataTypeB",
    "DataTypeC",
    "DataTypeD",
    "ComputeType",
    "Epilogue",
    "BiasType",
    "AlgoIndex",
];

const EPILOGUE_PREFIX: &str = "HIPBLASLT_EPILOGUE_";

pub fn read(source: SpecText) -> Result<Imported, Diagnostic> {
    let tree = Tree::parse(source)?;
    let (spec, warnings) = convert(&tree).map_err(|fault| tree.diagnose(fault))?;
    Ok(Imported::new(&tree.source.path, vec![spec], Vec::new(), warnings))
}

fn convert(tree: &Tree) -> Result<(Spec, Vec<String>), Fault> {
    if let Some(&second) = tree.documents.get(1) {
        return Err(Fault::new(second, "a sequence file holds one document", "split the file"));
    }
    let root = Section { tree, node: tree.documents.first().copied().unwrap_or(NodeId::NONE) };
    root.check_keys(&["GeneralSettings", "Layers"])?;
    let layers = root.required_node("Layers")?;
    let calls = tree.items(layers).into_iter().map(|node| layer(&Section { tree, node }));
    let calls = calls.collect::<Result<Vec<Call>, Fault>>()?;
    if calls.iter().all(|call| call.problem.form.tensors.is_empty()) {
        return Err(Fault::new(layers.key(), "there is no product to time", "add a GEMM layer"));
    }

    let mut spec = write::sequence(&calls, &Vec::from_iter(0..calls.len()));
    let notes: IndexSet<String> = calls.into_iter().flat_map(|call| call.notes).collect();
    let mut warnings = Vec::from_iter(notes);
    let node = tree.find(root.node, "GeneralSettings").unwrap_or(NodeId::NONE);
    apply_settings(&Section { tree, node }, &mut spec, &mut warnings)?;
    Ok((spec, warnings))
}

fn layer(layer: &Section) -> Result<Call, Fault> {
    layer.check_keys(LAYER_KEYS)?;
    let is_gemm = |name: &str| match name {
        "GEMM" | "FLUSH" => Ok(name == "GEMM"),
        _ => Err("unknown layer type".into()),
    };
    if !layer.required("LayerType", is_gemm, one_of(&["GEMM", "FLUSH"]))? {
        let mut call = Call::new("flush", String::new(), DType::F32);
        call.flush_instructions();
        return Ok(call);
    }

    let [m, n, k, batch] = sizes(layer)?;
    let dtype = |key| layer.required(key, amd::dtype, one_of(amd::TYPES));
    let types =
        [dtype("DataTypeA")?, dtype("DataTypeB")?, dtype("DataTypeC")?, dtype("DataTypeD")?];
    let mut gemm = Gemm::new([m, n, k], types);
    gemm.batch = batch;
    let names = layer.tree.entries(layer.node).iter().map(|(_, node)| layer.tree.verbatim(*node));
    gemm.has_device_types =
        names.flatten().flatten().any(|name| amd::DEVICE_TYPES.contains(&name.as_str()));
    gemm.alpha = layer.required("Alpha", number, write("a number such as 1.0"))?;
    gemm.beta = layer.required("Beta", number, write("a number such as 0"))?;
    for (which, key) in [(A, "TransposeA"), (B, "TransposeB")] {
        gemm.matrices[which].transposed = layer.required(key, boolean, write("true or false"))?;
    }
    gemm.set_compute(layer.required("ComputeType", amd::compute, one_of(amd::COMPUTE_TYPES))?);
    gemm.epilogue = read_epilogue(layer)?;
    if gemm.epilogue.bias || gemm.epilogue.bias_gradient.is_some() {
        gemm.bias_type = dtype("BiasType")?;
    }
    let index = layer.optional("AlgoIndex", number, write("an index, or -1"))?;
    let index = index.filter(|index| *index >= 0.0);
    if index.is_some() {
        let note =
            "AlgoIndex belongs to one build of hipBLASLt: elsewhere the default algorithm runs";
        gemm.notes.push(note.into());
    }

    let refuse = |cause| Fault::new(layer.node, cause, "change this layer's types or sizes");
    let mut call = gemm.call().map_err(refuse)?;
    if let Some(index) = index {
        call.algo(format!("hipblaslt:{index}"));
    }
    check(&call.problem).map_err(refuse)?;
    let name = layer.optional("Name", |name| Ok(name.to_owned()), write("a name"))?;
    call.name = name.filter(|name| !name.is_empty());
    Ok(call)
}

fn sizes(layer: &Section) -> Result<[u64; 4], Fault> {
    let list = layer.required_node("Size")?;
    let remedy = "write [m, n, k] or [m, n, k, batch]";
    let items = layer.tree.items(list);
    if !matches!(items.len(), 3 | 4) {
        let cause = format!("Size takes 3 or 4 numbers, not {}", items.len());
        return Err(Fault::new(list, cause, remedy));
    }
    let mut sizes = [1; 4];
    for (value, node) in sizes.iter_mut().zip(items) {
        let text = layer.tree.verbatim(node).ok().flatten().unwrap_or_default();
        *value = size(&text).map_err(|why| Fault::new(node, format!("Size: {why}"), remedy))?;
    }
    Ok(sizes)
}

fn read_epilogue(layer: &Section) -> Result<Epilogue, Fault> {
    let names = epilogue::NAMES.map(|name| format!("{EPILOGUE_PREFIX}{name}"));
    let read = |name: &str| match name {
        "" => Ok(Epilogue::default()),
        _ => Epilogue::named(name.strip_prefix(EPILOGUE_PREFIX).unwrap_or(name)),
    };
    let remedy = |name: &str| match names.iter().any(|known| known == name) {
        true => format!("choose another epilogue, such as {EPILOGUE_PREFIX}GELU_BIAS"),
        false => one_of(&names)(name),
    };
    Ok(layer.optional("Epilogue", read, remedy)?.unwrap_or_default())
}

fn apply_settings(
    settings: &Section,
    spec: &mut Spec,
    warnings: &mut Vec<String>,
) -> Result<(), Fault> {
    settings.check_keys(&[SETTINGS, REPLACED_SETTINGS].concat())?;
    let switch = |key| settings.optional(key, boolean, write("true or false"));
    let count = |key| settings.optional(key, count, write("a whole number"));
    switch("PrintKernelInfo")?;
    if switch("UseGpuTimer")? == Some(false) {
        warnings.push("UseGpuTimer is false, but opseq always times on the device".into());
    }
    if switch("UseGraphMode")? == Some(true) {
        spec.vars.insert("launch".into(), "graph".into());
    }
    let passes = count("ColdIter")?;
    let samples = count("Iter")?;
    if switch("Adaptive")? == Some(true) {
        apply_adaptive_settings(settings, spec, warnings)?;
    } else if samples == Some(0) {
        let node = settings.tree.place_of(settings.node, "Iter");
        return Err(Fault::new(node, "Iter is 0, so nothing would be timed", "write 1 or more"));
    } else {
        spec.measure.extend(passes.map(|passes| ("warmup".into(), passes.into())));
        spec.measure.extend(samples.map(|samples| ("samples".into(), samples.into())));
    }
    let rotate_mib = count("Rotating")?.filter(|mib| *mib > 0);
    let workspace = settings.optional("MaxWorkspaceSize", bytes, write("a number of bytes"))?;
    spec.apply(&Settings { rotate_mib, workspace: workspace.or(Some(amd::USUAL_WORKSPACE)) });
    spec.keep_cache_warm();
    Ok(())
}

fn apply_adaptive_settings(
    settings: &Section,
    spec: &mut Spec,
    warnings: &mut Vec<String>,
) -> Result<(), Fault> {
    let up_to = |key, most: f64, example| {
        let read = |text: &str| match number(text)? {
            value if (0.0..most).contains(&value) => Ok(value),
            _ => Err(format!("expected at least 0 and less than {most}")),
        };
        settings.optional(key, read, write(example))
    };
    let time = |key| up_to(key, 1e9, "a time in milliseconds, such as 500");
    if let Some(ms) = time("AdaptiveWarmupTime")? {
        spec.measure.insert("warmup".into(), format!("{ms}ms").into());
    }
    if let Some(ms) = time("AdaptiveMaxMeasureTime")?.filter(|ms| *ms > 0.0) {
        spec.measure.insert("max_time".into(), format!("{ms}ms").into());
    }
    let noise = up_to("AdaptiveNoiseThreshold", 1.0, "a share such as 0.01")?;
    if let Some(share) = noise.filter(|share| *share > 0.0) {
        spec.measure.insert("max_noise".into(), share.into());
    }
    let replaced: Vec<&str> =
        REPLACED_SETTINGS.iter().copied().filter(|key| settings.has(key)).collect();
    if !replaced.is_empty() {
        let rule = "opseq samples until the median's interval is tight or the time is up";
        warnings.push(format!("{rule}, and does not use {}", replaced.join(", ")));
    }
    Ok(())
}
