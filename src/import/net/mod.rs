//! A network as connected steps, and all that its formats share: shape inference, folding, fusion,
//! variable sizes, and writing it whole or by layer.

mod constant;
mod fit;
mod fold;
mod fuse;
mod layers;
mod sizes;
mod weights;
mod whole;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::{Imported, Options};
use crate::ops::{self, AnyOp, Written};
use crate::spec::{Diagnostic, head};
use crate::tensor::{DType, MAX_RANK, TensorDesc, TensorFile};
pub use constant::Constant;
pub use sizes::{Dim, ModelInput};
pub use weights::WeightsFile;

/// A format's reading of one file.
pub trait Model {
    fn inputs(&self) -> &[ModelInput];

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
    pub changed_batch: Option<(usize, usize)>,
    /// What `--input` supplies, which is folded where it decides a shape.
    supplied: HashMap<String, TensorFile>,
    /// Outputs and supplied inputs whose values have been needed.
    evaluated: HashMap<String, Constant>,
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

pub fn import(model: &dyn Model, path: &Path, options: &Options) -> Result<Imported, Diagnostic> {
    let (mut net, mut spec) = sizes::general_net(model, path, options)?;
    let failed = |cause: String| Diagnostic::new(format!("{}: {cause}", path.display()), "");
    net.fold().map_err(failed)?;
    if options.fuse {
        net.fuse().map_err(failed)?;
    }
    let mut report = Vec::new();
    if options.is_by_layer() {
        spec = net.by_layer(spec, options, &mut report).map_err(failed)?;
    } else {
        net.whole(&mut spec, options.weights.as_ref()).map_err(failed)?;
    }
    let warnings = std::mem::take(&mut spec.warnings);
    Ok(Imported::new(path, vec![spec], report, warnings))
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
        Ok(&tensor.ok_or_else(|| format!("nothing gives the tensor `{}`", head(name, 80)))?.desc)
    }

    /// `name`, or the first numbered form of it that no tensor has.
    pub fn unused_name(&self, name: &str) -> String {
        let numbered = (2..).map(|number| format!("{name}#{number}"));
        [name.to_owned()]
            .into_iter()
            .chain(numbered)
            .find(|name| !self.has(name))
            .unwrap_or_default()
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

    /// Declares a weight with seeded values, and gives its name.
    pub fn seeded(&mut self, name: &str, shape: &[usize]) -> Result<String, String> {
        let name = self.unused_name(name);
        self.declare(&name, TensorDesc::packed(self.dtype(), shape), Origin::Seeded).map(|()| name)
    }

    /// The type of the first floating input, which the variable `dtype` stands for.
    fn dtype(&self) -> DType {
        let mut types = self.tensors.values().map(|tensor| tensor.desc.dtype);
        types.find(|dtype| dtype.is_float()).unwrap_or(DType::F32)
    }

    /// Adds a step. `keys` is an object, whose nulls are left out.
    pub fn add(&mut self, op: &'static str, keys: Value, out: &[&str]) -> Result<(), String> {
        let mut keys = if let Value::Object(keys) = keys { keys } else { Map::new() };
        keys.retain(|_, value| !value.is_null());
        let out: Vec<String> = out.iter().map(|name| name.to_string()).collect();
        let kind = self.kind.clone();
        let mut layer = Layer { op, kind, keys, general_keys: Map::new(), inputs: Vec::new(), out };
        let descs = self.bind(&mut layer)?.outputs().map_err(|error| error.cause)?;
        if descs.len() < layer.out.len() {
            return Err(format!("{op} has only {} of its outputs", descs.len()));
        }
        for (name, desc) in layer.out.iter().zip(descs) {
            self.declare(name, desc, Origin::Layer)?;
        }
        self.layers.push(layer);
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

    /// Makes a tensor a result of the net. A constant one gets a step that copies it.
    pub fn output(&mut self, name: &str) -> Result<(), String> {
        let dtype = self.desc(name)?.dtype;
        if let Some(constant) = self.given(name).cloned() {
            let source = self.unused_name(&format!("{name}/value"));
            self.constant(&source, constant)?;
            self.tensors[name].origin = Origin::Layer;
            let keys = serde_json::json!({"x": source, "out_dtype": dtype});
            let copy = self.add_towards(name, "cast", keys)?;
            self.tensors.shift_remove(&copy);
            let mut layer = self.layers.pop().expect("it was just added");
            layer.out = vec![name.into()];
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
