//! One assignment on its way into a net.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::syntax::{Argument, Assignment};
use crate::import::net::{Constant, Net, reshaped};
use crate::spec::head;
use crate::tensor::DType;

/// No size, stride or padding of a real model comes near this, and sums of their products fit 64 bits.
const LARGEST: f64 = (1u64 << 30) as f64;

pub struct Arguments<'a>(HashMap<&'static str, &'a Argument>);

pub struct Conversion<'a> {
    pub net: &'a mut Net,
    pub assignment: &'a Assignment,
    pub arguments: Arguments<'a>,
}

impl<'a> Arguments<'a> {
    /// `parameters` has their names in order, with spaces between.
    pub fn new(assignment: &'a Assignment, parameters: &'static str) -> Result<Self, String> {
        let mut by_name = HashMap::new();
        for (position, (name, argument)) in assignment.arguments.iter().enumerate() {
            let mut names = parameters.split(' ');
            let parameter = match name {
                Some(name) => names
                    .find(|own| own == name)
                    .ok_or(format!("`{}` is not supported", head(name, 60)))?,
                None => names.nth(position).ok_or("it has too many arguments")?,
            };
            by_name.insert(parameter, argument);
        }
        Ok(Self(by_name))
    }

    pub fn get(&self, name: &str) -> Option<&'a Argument> {
        self.0.get(name).copied()
    }

    pub fn text(&self, name: &str, default: &'a str) -> &'a str {
        if let Some(Argument::Text(text)) = self.get(name) { text } else { default }
    }

    /// Those of a list, of a list of pairs, or of one number. An absent argument has none.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>, String> {
        let items = self.get(name).into_iter().flat_map(Argument::items).flat_map(Argument::items);
        let number = |item: &Argument| match item {
            Argument::Number(number) => Ok(*number),
            _ => Err(format!("`{name}` takes numbers")),
        };
        items.map(number).collect()
    }

    pub fn number(&self, name: &str, default: f64) -> Result<f64, String> {
        Ok(self.numbers(name)?.pop().unwrap_or(default))
    }

    pub fn is_set(&self, name: &str) -> Result<bool, String> {
        Ok(self.number(name, 0.0)? != 0.0)
    }

    pub fn integers(&self, name: &str) -> Result<Vec<i64>, String> {
        let whole = |number: f64| (number.fract() == 0.0).then_some(number as i64);
        let integers: Option<_> = self.numbers(name)?.into_iter().map(whole).collect();
        integers.ok_or(format!("`{name}` takes whole numbers"))
    }

    pub fn sizes(&self, name: &str) -> Result<Vec<usize>, String> {
        let size =
            |number: i64| (0.0..=LARGEST).contains(&(number as f64)).then_some(number as usize);
        let sizes: Option<_> = self.integers(name)?.into_iter().map(size).collect();
        sizes.ok_or(format!("`{name}` takes numbers from 0 to 2³⁰"))
    }

    pub fn size(&self, name: &str, default: usize) -> Result<usize, String> {
        Ok(self.sizes(name)?.pop().unwrap_or(default))
    }
}

impl Conversion<'_> {
    pub fn operation(&self) -> &str {
        &self.assignment.operation
    }

    pub fn step(&mut self, op: &'static str, keys: Value) -> Result<String, String> {
        self.net.add_towards(&self.assignment.results.concat(), op, keys)
    }

    pub fn finish(&mut self, op: &'static str, keys: Value) -> Result<(), String> {
        if self.assignment.results.is_empty() {
            return Err("it has no result".into());
        }
        self.net.add(op, keys, &Vec::from_iter(self.assignment.results.iter().map(String::as_str)))
    }

    pub fn shape(&self, tensor: &str) -> Result<Vec<usize>, String> {
        Ok(self.net.desc(tensor)?.shape.clone())
    }

    /// A number in a tensor's place becomes a constant.
    pub fn tensor(&mut self, name: &str) -> Result<String, String> {
        match self.arguments.get(name) {
            Some(Argument::Tensor(tensor)) => self.net.desc(tensor).map(|_| tensor.clone()),
            Some(Argument::Number(number)) => {
                let name = format!("{}/{name}", self.assignment.results.concat());
                self.net.new_constant(&name, Constant::of_values(DType::F32, vec![], &[*number]))
            }
            _ => Err(format!("`{name}` takes a tensor")),
        }
    }

    /// These arguments with one rank. NNEF adds axes of size 1 at the end, where NumPy adds them first.
    pub fn broadcast<const N: usize>(&mut self, names: [&str; N]) -> Result<[String; N], String> {
        let mut tensors = names.map(String::from);
        let mut rank = 0;
        for tensor in &mut tensors {
            *tensor = self.tensor(tensor)?;
            rank = rank.max(self.shape(tensor)?.len());
        }
        for tensor in &mut tensors {
            let mut shape = self.shape(tensor)?;
            if (1..rank).contains(&shape.len()) {
                shape.resize(rank, 1);
                *tensor = self.step("reshape", reshaped(tensor, &shape))?;
            }
        }
        Ok(tensors)
    }

    /// An argument of shape `[1, channels]`, or one number, as a vector. Absent or 0, it is nothing.
    pub fn per_channel(&mut self, name: &str, channels: usize) -> Result<Option<String>, String> {
        if self.arguments.get(name).is_none_or(|argument| *argument == Argument::Number(0.0)) {
            return Ok(None);
        }
        let tensor = self.tensor(name)?;
        let desc = self.net.desc(&tensor)?.clone();
        if desc.elements() == 1 {
            let one = self.step("reshape", reshaped(&tensor, &[1]))?;
            return self.step("tile", json!({"x": one, "repeats": [channels]})).map(Some);
        } else if desc.shape.get(1) != Some(&desc.elements()) {
            return Err(format!("`{name}` is {:?}, not one value for each channel", desc.shape));
        }
        self.step("reshape", reshaped(&tensor, &[channels])).map(Some)
    }
}
