//! Computes what does not depend on the inputs, with the ops' own references.

use std::collections::HashSet;
use std::sync::Mutex;

use super::constant::{self, Constant};
use super::{Layer, Net, Origin};
use crate::ops::{self, Data, Expected, Sink, Written};
use crate::spec::head;
use crate::tensor::{HostTensor, read_file};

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
    pub(super) fn given(&self, name: &str) -> Option<&Constant> {
        match &self.tensors.get(name)?.origin {
            Origin::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    fn known(&self, name: &str) -> Option<&Constant> {
        self.given(name).or(self.evaluated.get(name))
    }

    /// The values of a tensor that decides a shape or a parameter.
    pub fn values(&mut self, name: &str) -> Result<Vec<f64>, String> {
        self.desc(name)?;
        let mut unknown: HashSet<String> =
            self.known(name).is_none().then(|| name.to_owned()).into_iter().collect();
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
            self.evaluated.insert(
                input.clone(),
                Constant::of_values(desc.dtype, desc.shape.clone(), &values),
            );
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
            if !folds {
                self.layers.push(layer);
                continue;
            }
            for (constant, name) in self.evaluate(&mut layer)?.into_iter().zip(&layer.out) {
                self.tensors[name].origin = Origin::Constant(constant);
            }
        }
        self.prune();
        Ok(())
    }
}
