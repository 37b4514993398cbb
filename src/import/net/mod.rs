//! A network as connected steps, and all that its formats share: shape inference, folding, fusion,
//! variable sizes, and writing it whole or by layer.

mod constant;
mod fit;
mod fold;
mod fuse;
mod layers;
mod patterns;
mod sizes;
mod weights;
mod whole;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::write::free_name;
use super::{Imported, Options};
use crate::ops::{self, AnyOp, Written};
use crate::spec::{Diagnostic, head};
use crate::tensor::{DType, MAX_RANK, TensorDesc, TensorFile};
pub use constant::Constant;
pub use sizes::{Dim, ModelInput};
pub use weights::WeightsFile;

pub const DAMAGED: &str = "the file is cut off or damaged";
pub const UNKNOWN_TENSOR: &str = "nothing gives the tensor";
/// In a slice, any position past the axis means its end, and no axis is this long.
pub const FAR: i64 = 1 << 56;

/// A format's reading of one file.
pub trait Model {
    fn inputs(&self) -> &[ModelInput];

    /// How the net departs from the model.
    fn warning(&self) -> Option<&str> {
        None
    }

    /// Adds the weights, layers and outputs to a net that has its inputs. On failure, gives a
    /// reason for each layer that it could not add.
    fn build(&self, net: &mut Net) -> Result<(), Vec<String>>;
}

#[derive(Default)]
pub struct Net {
    tensors: IndexMap<String, Tensor>,
    layers: Vec<Layer>,
    outputs: Vec<String>,
    /// The file's own name for the kind of layer being added, which `--only` takes too.
    pub kind: String,
    /// The batch size that the file fixes and the one in use, where they differ.
    changed_batch: Option<(usize, usize)>,
    /// What `--input` supplies, which is folded where it decides a shape.
    supplied: HashMap<String, TensorFile>,
    /// Outputs and supplied inputs whose values have been needed.
    evaluated: HashMap<String, Constant>,
    /// Whether each layer is to be a case of its own, so that the net may have gaps.
    pub is_by_layer: bool,
    /// What those gaps held.
    pub left_out: Vec<String>,
}

struct Tensor {
    desc: TensorDesc,
    origin: Origin,
    /// The shape in terms of the variables, where it depends on one.
    general_shape: Option<Vec<Value>>,
}

#[derive(PartialEq)]
enum Origin {
    Input,
    /// A weight that the file gives no values for.
    Seeded,
    Constant(Constant),
    /// A few whole numbers that follow from the variables, as templates.
    Sizes(Value),
    Layer,
}

#[derive(Clone)]
struct Layer {
    op: &'static str,
    kind: String,
    keys: Map<String, Value>,
    /// Those keys that depend on a variable, in terms of it.
    general_keys: Map<String, Value>,
    /// Each port that reads a tensor, with that tensor.
    inputs: Vec<(&'static str, String)>,
    out: Vec<String>,
}

/// `files` are those that the model was read from, besides the one at `path`.
pub fn import(
    model: &dyn Model,
    path: &Path,
    files: Vec<PathBuf>,
    options: &Options,
) -> Result<Imported, Diagnostic> {
    let mut weights = options.weights.clone();
    if let Some(WeightsFile::Beside(_, writer)) = &mut weights {
        writer.add_inputs(&files).map_err(|refusal| Diagnostic::new(refusal, ""))?;
    }
    let (mut net, mut spec) = sizes::general_net(model, path, options)?;
    spec.warnings.extend(model.warning().map(String::from));
    let failed = |cause: String| Diagnostic::new(format!("{}: {cause}", path.display()), "");
    net.fold().map_err(failed)?;
    if options.fuse {
        net.fuse().map_err(failed)?;
    }
    let mut report = Vec::from_iter(net.left_out.iter().map(|what| format!("left out: {what}")));
    if !report.is_empty() {
        spec.warnings.push("the import left out a part of the model".into());
    }
    if options.is_by_layer() {
        spec = net.by_layer(spec, options, &mut report).map_err(failed)?;
    } else {
        net.whole(&mut spec, weights.as_ref()).map_err(failed)?;
    }
    let warnings = std::mem::take(&mut spec.warnings);
    Ok(Imported { files, ..Imported::new(path, vec![spec], report, warnings) })
}

/// An axis from 0 to `count` − 1, where negative ones count from the end.
pub fn axis(axis: i64, count: usize) -> Result<usize, String> {
    let from_start = if axis < 0 { axis + count as i64 } else { axis };
    usize::try_from(from_start)
        .ok()
        .filter(|at| *at < count)
        .ok_or(format!("there is no axis {axis}"))
}

/// The keys of a `reshape`.
pub fn reshaped(x: &str, shape: &[usize]) -> Value {
    json!({"x": x, "shape": shape, "allowzero": shape.contains(&0).then_some(true)})
}

/// The keys of an op of two tensors or numbers.
pub fn pair(a: impl Serialize, b: impl Serialize) -> Value {
    json!({"a": a, "b": b})
}

impl Net {
    pub fn has(&self, name: &str) -> bool {
        self.tensors.contains_key(name)
    }

    /// Whether the file gives a tensor, with values or without.
    pub fn is_weight(&self, name: &str) -> bool {
        let origin = self.tensors.get(name).map(|tensor| &tensor.origin);
        matches!(origin, Some(Origin::Constant(_) | Origin::Seeded))
    }

    pub fn desc(&self, name: &str) -> Result<&TensorDesc, String> {
        let tensor = self.tensors.get(name);
        Ok(&tensor.ok_or_else(|| format!("{UNKNOWN_TENSOR} `{}`", head(name, 80)))?.desc)
    }

    /// `name`, or the first numbered form of it that no tensor has.
    pub fn unused_name(&self, name: &str) -> String {
        free_name(name, '#', |name| !self.has(name))
    }

    fn declare(&mut self, name: &str, desc: TensorDesc, origin: Origin) -> Result<(), String> {
        let shown = head(name, 80);
        if name.is_empty() || name.contains(char::is_control) || self.has(name) {
            return Err(format!("`{shown}` is given twice, or is no name"));
        } else if desc.rank() > MAX_RANK || !desc.is_addressable() {
            return Err(format!(
                "`{shown}` has more than {MAX_RANK} axes, or is too large to address"
            ));
        }
        self.tensors.insert(name.into(), Tensor { desc, origin, general_shape: None });
        Ok(())
    }

    pub fn constant(&mut self, name: &str, constant: Constant) -> Result<(), String> {
        self.declare(name, constant.desc(), Origin::Constant(constant))
    }

    /// Declares a constant that the file does not name, and gives its name.
    pub fn new_constant(&mut self, name: &str, constant: Constant) -> Result<String, String> {
        let name = self.unused_name(name);
        self.constant(&name, constant).map(|()| name)
    }

    /// Declares a weight with seeded values, and gives its name.
    pub fn seeded(&mut self, name: &str, shape: &[usize]) -> Result<String, String> {
        let name = self.unused_name(name);
        self.declare(&name, TensorDesc::packed(self.dtype(), shape), Origin::Seeded).map(|()| name)
    }

    /// A model exported for one batch size has it in the new shapes of its tensors.
    pub fn follow_batch(&self, x: &str, shape: &mut [i64]) {
        if let Some((original, batch)) = self.changed_batch
            && shape.first() == Some(&(original as i64))
            && self.desc(x).is_ok_and(|desc| desc.shape.first() == Some(&batch))
            && !self.is_weight(x)
        {
            shape[0] = batch as i64;
        }
    }

    /// Declares the output of a layer that is left out.
    pub fn stand_in(&mut self, name: &str, desc: TensorDesc) -> Result<(), String> {
        self.declare(name, desc, Origin::Input)
    }

    /// Keeps the layers whose outputs lead into a gap.
    pub fn keep_loose_ends(&mut self, read_in_gaps: &[&String]) {
        for &name in read_in_gaps {
            if self.tensors.get(name).is_some_and(|tensor| tensor.origin == Origin::Layer) {
                self.outputs.push(name.clone());
            }
        }
    }

    /// The type of the first floating input, which the variable `dtype` stands for.
    fn dtype(&self) -> DType {
        let mut types = self.tensors.values().map(|tensor| tensor.desc.dtype);
        types.find(|dtype| dtype.is_float()).unwrap_or(DType::F32)
    }

    /// `keys` is an object, whose nulls are left out.
    fn layer(&self, op: &'static str, keys: Value, out: &[&str]) -> Layer {
        let mut keys = if let Value::Object(keys) = keys { keys } else { Map::new() };
        keys.retain(|_, value| !value.is_null());
        let out = out.iter().map(|name| name.to_string()).collect();
        let kind = self.kind.clone();
        Layer { op, kind, keys, general_keys: Map::new(), inputs: Vec::new(), out }
    }

    /// Adds a step.
    pub fn add(&mut self, op: &'static str, keys: Value, out: &[&str]) -> Result<(), String> {
        let mut layer = self.layer(op, keys, out);
        let descs = self.bind(&mut layer)?.outputs().map_err(|error| error.cause)?;
        if descs.len() < layer.out.len() {
            return Err(format!("{op} has only {} of its outputs", descs.len()));
        }
        for (name, desc) in layer.out.iter().zip(descs) {
            self.declare(name, desc, Origin::Layer)?;
        }
        if !(self.is_shape_arithmetic(&layer) && self.replace_by_results(&mut layer)?) {
            self.layers.push(layer);
        }
        Ok(())
    }

    /// Adds a step whose one output lies on the way to `goal`, and gives that output's name.
    pub fn add_towards(
        &mut self,
        goal: &str,
        op: &'static str,
        keys: Value,
    ) -> Result<String, String> {
        let name = self.unused_name(&format!("{goal}/{op}"));
        self.add(op, keys, &[&name]).map(|()| name)
    }

    /// Adds a step that gives `x` another name. In a reshape, 0 keeps a size.
    pub fn rename(&mut self, x: &str, out: &str) -> Result<(), String> {
        self.add("reshape", json!({"x": x, "shape": vec![0; self.desc(x)?.rank()]}), &[out])
    }

    /// Makes a tensor a result of the net. A constant one gets a step that copies it.
    pub fn output(&mut self, name: &str) -> Result<(), String> {
        let dtype = self.desc(name)?.dtype;
        if let Some(constant) = self.given(name).cloned() {
            let source = self.new_constant(&format!("{name}/value"), constant)?;
            self.tensors[name].origin = Origin::Layer;
            let mut layer = self.layer("cast", json!({"x": source, "out_dtype": dtype}), &[name]);
            self.bind(&mut layer)?;
            self.layers.insert(0, layer);
        }
        self.outputs.push(name.into());
        Ok(())
    }

    /// The layer's op, bound to its inputs, which are noted in the layer.
    fn bind(&self, layer: &mut Layer) -> Result<Box<dyn AnyOp>, String> {
        let entry = ops::find(layer.op).ok_or_else(|| format!("opseq has no op {}", layer.op))?;
        let mut op = entry.with_keys(&Value::Object(layer.keys.clone()))?;
        let mut number_type = None;
        layer.inputs.clear();
        for (buffer, port) in op.ports().into_iter().enumerate() {
            let desc = match &port.input.written {
                Written::Number(_) => TensorDesc::packed(number_type.unwrap_or(DType::F32), &[]),
                Written::Name(name) => {
                    layer.inputs.push((port.name, name.clone()));
                    self.desc(name)?.clone()
                }
            };
            number_type.get_or_insert(if desc.dtype.is_float() {
                desc.dtype.working()
            } else {
                desc.dtype
            });
            port.input.bind(buffer, desc);
        }
        Ok(op)
    }

    /// How often each tensor is read. Being an output counts.
    fn readers(&self) -> HashMap<String, usize> {
        let mut readers = HashMap::new();
        for name in self.layers.iter().flat_map(Layer::reads).chain(&self.outputs) {
            *readers.entry(name.clone()).or_default() += 1;
        }
        readers
    }

    /// Drops the layers and weights that no output depends on.
    fn prune(&mut self) {
        let mut needed: HashSet<String> = self.outputs.iter().cloned().collect();
        let mut layers = std::mem::take(&mut self.layers);
        while let Some(layer) = layers.pop() {
            if layer.out.iter().any(|name| needed.contains(name)) {
                needed.extend(layer.reads().chain(&layer.out).cloned());
                self.layers.push(layer);
            }
        }
        self.layers.reverse();
        self.tensors.retain(|name, tensor| tensor.origin == Origin::Input || needed.contains(name));
    }
}

impl Layer {
    fn reads(&self) -> impl Iterator<Item = &String> {
        self.inputs.iter().map(|(_, name)| name)
    }

    fn input(&self, port: &str) -> Option<&str> {
        self.inputs.iter().find(|(own, _)| *own == port).map(|(_, name)| name.as_str())
    }
}
