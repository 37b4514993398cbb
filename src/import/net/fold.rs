//! Computes what does not depend on the inputs, with the ops' own references.

use std::collections::HashSet;
use std::sync::Mutex;

use super::constant::{self, Constant};
use super::{Layer, Net, Origin};
use crate::ops::{self, Data, Expected, Sink, Written};
use crate::spec::head;
use crate::tensor::{HostTensor, MAX_RANK, read_file};

struct Collector(Mutex<Vec<Vec<f64>>>);

impl Sink for Collector {
    fn emit(&self, output: usize, start: usize, expected: &[Expected]) {
        let mut outputs = self.0.lock().expect("no reference panics");
        let places = outputs[output][start..].iter_mut();
        places.zip(expected).for_each(|(place, expected)| *place = expected.value);
    }
}

impl Net {
    /// The values that the file itself gives a tensor.
    pub fn given(&self, name: &str) -> Option<&Constant> {
        match &self.tensors.get(name)?.origin {
            Origin::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The value of a constant that has one element.
    pub fn number(&self, name: &str) -> Option<f64> {
        self.given(name)?.few_values(1)?.pop()
    }

    /// A port's value, if it is a number or a constant of one element.
    pub(super) fn number_at(&self, layer: &Layer, port: &str) -> Option<f64> {
        match layer.input(port) {
            Some(name) => self.number(name),
            None => layer.keys.get(port)?.as_f64(),
        }
    }

    /// Whether a layer only renames a constant, or computes with a shape's few sizes. That is done at
    /// once, so that a size which never varies leaves no trace of those that do.
    pub(super) fn is_shape_arithmetic(&self, layer: &Layer) -> bool {
        let is_few = |name: &String| {
            let desc = &self.tensors[name].desc;
            desc.rank() <= 1 && desc.elements() <= 2 * MAX_RANK
        };
        // These two give as many elements as a variable says.
        let is_small =
            !matches!(layer.op, "cumsum" | "tile") && layer.reads().chain(&layer.out).all(is_few);
        layer.reads().all(|name| self.given(name).is_some()) && (layer.op == "reshape" || is_small)
    }

    /// Makes constants of a layer's outputs, unless f64 would round one of its integers.
    pub(super) fn replace_by_results(&mut self, layer: &mut Layer) -> Result<bool, String> {
        let results = self.evaluate(layer)?;
        let inputs = layer.reads().filter_map(|name| self.given(name));
        if layer.op != "reshape" && inputs.chain(&results).any(Constant::is_beyond_f64) {
            return Ok(false);
        }
        for (constant, name) in results.into_iter().zip(&layer.out) {
            self.tensors[name].origin = Origin::Constant(constant);
        }
        Ok(true)
    }

    fn known(&self, name: &str) -> Option<&Constant> {
        self.given(name).or(self.evaluated.get(name))
    }

    /// The values of a tensor that decides a shape or a parameter.
    pub fn values(&mut self, name: &str) -> Result<Vec<f64>, String> {
        self.desc(name)?;
        if let Some(constant) = self.known(name) {
            return constant.values();
        }
        let mut unknown = HashSet::from([name.to_owned()]);
        let mut needed = Vec::new();
        for layer in self.layers.iter().rev() {
            let settled = layer.out.iter().filter(|out| unknown.remove(*out)).count();
            if settled > 0 {
                unknown.extend(layer.reads().filter(|read| self.known(read).is_none()).cloned());
                needed.push(layer.clone());
            }
        }
        for input in self.tensors.keys().filter(|name| unknown.contains(*name)) {
            let file = self.supplied.get(input).ok_or_else(|| {
                let input = head(input, 80);
                format!("it needs the values of `{input}` beforehand: add --input {input}=FILE.npy")
            })?;
            let desc = &self.tensors[input].desc;
            let values = read_file(&file.path, file.tensor.as_deref(), desc)?.values();
            let constant = Constant::of_values(desc.dtype, desc.shape.clone(), &values);
            self.evaluated.insert(input.clone(), constant);
        }
        for mut layer in needed.into_iter().rev() {
            let results = self.evaluate(&mut layer)?;
            self.evaluated.extend(layer.out.into_iter().zip(results));
        }
        self.known(name).expect("it was just evaluated").values()
    }

    /// Every input of the layer is known.
    fn evaluate(&self, layer: &mut Layer) -> Result<Vec<Constant>, String> {
        let known = |name: &str| self.known(name).expect("the inputs were evaluated first");
        let descs: Vec<_> = layer.out.iter().map(|name| self.tensors[name].desc.clone()).collect();
        if layer.op == "reshape" {
            let shape = descs[0].shape.clone();
            return Ok(vec![Constant { shape, ..known(&layer.inputs[0].1).clone() }]);
        }
        let mut op = self.bind(layer)?;
        let mut inputs = Vec::new();
        for port in op.ports() {
            let values = match &port.input.written {
                Written::Name(name) => known(name).values()?,
                Written::Number(value) => vec![*value],
            };
            inputs.push(HostTensor::from_values(port.input.operand().desc.clone(), &values));
        }
        let sink =
            Collector(Mutex::new(descs.iter().map(constant::room_for).collect::<Result<_, _>>()?));
        if descs.iter().any(|desc| desc.elements() > 0) {
            let out = ops::output_operands(inputs.len(), descs.iter().cloned());
            op.reference(&Data(&Vec::from_iter(&inputs)), &out, &sink);
        }
        let values = sink.0.into_inner().expect("no reference panics");
        Ok(descs
            .into_iter()
            .zip(values)
            .map(|(desc, values)| Constant::of_values(desc.dtype, desc.shape, &values))
            .collect())
    }

    /// Replaces each layer that reads only constants by its results. The outputs keep their layers,
    /// and so does whatever depends on a variable.
    pub(super) fn fold(&mut self) -> Result<(), String> {
        for mut layer in std::mem::take(&mut self.layers) {
            let is_fixed = |name: &String| {
                let tensor = &self.tensors[name];
                tensor.general_shape.is_none() && constant::is_small_enough(&tensor.desc)
            };
            let folds = layer.general_keys.is_empty()
                && layer.reads().all(|name| self.given(name).is_some() && is_fixed(name))
                && layer.out.iter().all(|name| is_fixed(name) && !self.outputs.contains(name));
            if !(folds && self.replace_by_results(&mut layer)?) {
                self.layers.push(layer);
            }
        }
        self.prune();
        Ok(())
    }
}
