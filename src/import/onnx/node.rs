//! One node on its way into a net. An attribute or an output that its converter leaves unused is an
//! error, so that nothing of a node is dropped unseen.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::converter;
use super::file::{Attribute, Node};
use crate::import::net::{self, Constant, Net, reshaped};
use crate::spec::head;
use crate::tensor::{DType, TensorDesc};

pub struct Conversion<'a> {
    pub net: &'a mut Net,
    pub node: &'a Node,
    pub opset: i64,
    attributes: IndexMap<String, Attribute>,
}

impl<'a> Conversion<'a> {
    pub fn run(node: &'a Node, opset: i64, net: &'a mut Net) -> Result<(), String> {
        let convert = converter(&node.op_type).ok_or("this op is not supported")?;
        net.kind.clone_from(&node.op_type);
        let mut conversion = Self { net, node, opset, attributes: node.attributes.clone() };
        convert(&mut conversion)?;
        if let Some(name) = conversion.attributes.keys().next() {
            return Err(format!("the attribute `{}` is not supported", head(name, 60)));
        }
        match node.outputs.iter().position(|name| !name.is_empty() && !conversion.net.has(name)) {
            Some(index) => Err(format!("its output {} is not supported", index + 1)),
            None => Ok(()),
        }
    }

    pub fn op_type(&self) -> &'a str {
        &self.node.op_type
    }

    pub fn optional(&self, input: usize) -> Option<&'a str> {
        self.node.inputs.get(input).map(String::as_str).filter(|name| !name.is_empty())
    }

    /// An absent input has the empty name, which no tensor has.
    pub fn input(&self, input: usize) -> &'a str {
        self.optional(input).unwrap_or_default()
    }

    pub fn desc(&self, input: usize) -> Result<TensorDesc, String> {
        self.net.desc(self.input(input)).cloned()
    }

    pub fn shape(&self, input: usize) -> Result<Vec<usize>, String> {
        Ok(self.desc(input)?.shape)
    }

    pub fn out(&self) -> &'a str {
        self.node.outputs.first().map_or("", String::as_str)
    }

    /// Adds the step that gives the node's first output.
    pub fn finish(&mut self, op: &'static str, keys: Value) -> Result<(), String> {
        self.net.add(op, keys, &[self.out()])
    }

    /// Adds the step that gives all of the node's outputs.
    pub fn finish_all(&mut self, op: &'static str, keys: Value) -> Result<(), String> {
        let named = |(index, name): (usize, &String)| match name.is_empty() {
            true => self.net.unused_name(&format!("{}/{index}", self.node.name)),
            false => name.clone(),
        };
        let outs = Vec::from_iter(self.node.outputs.iter().enumerate().map(named));
        self.net.add(op, keys, &Vec::from_iter(outs.iter().map(String::as_str)))
    }

    /// Adds a step on the way, and gives its output.
    pub fn step(&mut self, op: &'static str, keys: Value) -> Result<String, String> {
        self.net.add_towards(self.out(), op, keys)
    }

    /// Declares a constant on the way, and gives its name.
    pub fn constant(&mut self, constant: Constant) -> Result<String, String> {
        self.net.new_constant(&format!("{}/constant", self.out()), constant)
    }

    /// A number as a tensor, which unlike a key may be infinite.
    pub fn scalar(&mut self, dtype: DType, value: f64) -> Result<String, String> {
        self.constant(Constant::of_values(dtype, Vec::new(), &[value]))
    }

    pub fn reshape(&mut self, x: &str, shape: &[usize]) -> Result<String, String> {
        self.step("reshape", reshaped(x, shape))
    }

    pub fn cast(&mut self, x: &str, dtype: DType) -> Result<String, String> {
        if self.net.desc(x)?.dtype == dtype {
            return Ok(x.into());
        }
        self.step("cast", json!({"x": x, "out_dtype": dtype}))
    }

    pub fn compare(&mut self, a: &str, mode: &str, b: impl Into<Value>) -> Result<String, String> {
        self.step("compare", json!({"a": a, "b": b.into(), "mode": mode}))
    }

    /// One of the first input's axes, from the attribute `axis`.
    pub fn axis(&mut self, default: i64) -> Result<usize, String> {
        net::axis(self.integer("axis")?.unwrap_or(default), self.desc(0)?.rank())
    }

    pub fn finish_as_constant(&mut self, constant: Constant) -> Result<(), String> {
        self.net.constant(self.out(), constant)
    }

    pub fn finish_in_shape(&mut self, x: &str, shape: &[usize]) -> Result<(), String> {
        self.finish("reshape", reshaped(x, shape))
    }

    pub fn attribute(&mut self, name: &str) -> Option<Attribute> {
        self.attributes.shift_remove(name)
    }

    pub fn integers(&mut self, name: &str) -> Result<Option<Vec<i64>>, String> {
        match self.attribute(name) {
            Some(Attribute::Integers(integers)) => Ok(Some(integers)),
            Some(_) => Err(format!("`{name}` does not hold integers")),
            None => Ok(None),
        }
    }

    pub fn integer(&mut self, name: &str) -> Result<Option<i64>, String> {
        Ok(self.integers(name)?.and_then(|mut integers| integers.pop()))
    }

    /// `Some(true)` or nothing, so that a key that is off is not written.
    pub fn switch(&mut self, name: &str) -> Result<Option<bool>, String> {
        Ok(self.integer(name)?.is_some_and(|value| value != 0).then_some(true))
    }

    pub fn real(&mut self, name: &str) -> Result<Option<f64>, String> {
        match self.attribute(name) {
            // The shortest decimal that gives the same f32 is what the model's author wrote.
            Some(Attribute::Reals(reals)) if reals.len() == 1 && reals[0].is_finite() => {
                Ok(reals[0].to_string().parse().ok())
            }
            Some(_) => Err(format!("`{name}` is no finite number")),
            None => Ok(None),
        }
    }

    /// A number of the first input's type, which older opsets hold in an attribute and newer ones
    /// in an input.
    pub fn operand(&mut self, name: &str, input: usize) -> Result<Value, String> {
        if let Some(Attribute::Reals(reals)) = self.attributes.get(name)
            && let [special] = reals[..]
            && !special.is_finite()
        {
            self.attribute(name);
            return Ok(self.scalar(self.desc(0)?.dtype, special.into())?.into());
        }
        Ok(self.real(name)?.map_or(json!(self.optional(input)), Value::from))
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>, String> {
        match self.attribute(name) {
            Some(Attribute::Text(text)) => Ok(Some(text)),
            Some(_) => Err(format!("`{name}` is no text")),
            None => Ok(None),
        }
    }

    /// The values of an input that must be known beforehand.
    pub fn values(&mut self, input: usize) -> Result<Option<Vec<f64>>, String> {
        self.optional(input).map(|name| self.net.values(name)).transpose()
    }

    pub fn value(&mut self, input: usize) -> Result<Option<f64>, String> {
        Ok(self.values(input)?.and_then(|mut values| values.pop()))
    }

    /// Integers that older opsets hold in an attribute, and newer ones in an input.
    pub fn list(&mut self, name: &str, input: usize) -> Result<Option<Vec<i64>>, String> {
        let values =
            self.values(input)?.map(|values| values.into_iter().map(|v| v as i64).collect());
        Ok(self.integers(name)?.or(values))
    }
}
