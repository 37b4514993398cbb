//! A case's allocations, and the names that are bound to them.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Buffer, Contents};
use crate::tensor::{DType, TensorDesc};

#[derive(Default)]
pub struct Buffers {
    pub all: Vec<Buffer>,
    pub names: IndexMap<String, usize>,
    /// Whether each buffer may be taken over once its name is bound again.
    reusable: Vec<bool>,
    /// How many names are bound to each buffer or to views of it.
    bindings: Vec<usize>,
    free: HashMap<(String, TensorDesc), Vec<usize>>,
    constants: HashMap<(TensorDesc, Vec<u64>), usize>,
}

impl Buffers {
    fn push(&mut self, buffer: Buffer, reusable: bool) -> usize {
        self.all.push(buffer);
        self.reusable.push(reusable);
        self.bindings.push(0);
        self.all.len() - 1
    }

    pub fn add_input(&mut self, buffer: Buffer) -> usize {
        let name = buffer.name.clone();
        let buffer = self.push(buffer, false);
        let owner = self.owner(buffer);
        self.bindings[owner] += 1;
        self.release(&name);
        self.names.insert(name, buffer);
        buffer
    }

    pub fn number(&mut self, value: f64, dtype: DType) -> usize {
        self.constant(&value.to_string(), TensorDesc::packed(dtype, &[]), vec![value])
    }

    /// A number, or a table that follows from a step's keys. Steps with the same one share it.
    pub fn constant(&mut self, name: &str, desc: TensorDesc, values: Vec<f64>) -> usize {
        let next = self.all.len();
        let key = (desc.clone(), values.iter().map(|value| value.to_bits()).collect());
        let buffer = *self.constants.entry(key).or_insert(next);
        if buffer == next {
            let contents = Some(Contents::Values(values));
            self.push(Buffer { contents, is_static: true, ..Buffer::new(name, desc) }, false);
        }
        buffer
    }

    /// Binds an output that keeps its buffer to itself: a setup step's, or a reference's.
    pub fn add_lasting(&mut self, name: &str, desc: TensorDesc, inputs: &[usize]) -> usize {
        inputs.iter().for_each(|input| self.pin(*input));
        self.add_input(Buffer { is_static: true, ..Buffer::new(name, desc) })
    }

    /// Binds an output that is the memory of `input` with another description.
    pub fn add_view(&mut self, name: &str, desc: TensorDesc, input: usize, setup: bool) -> usize {
        let owner = self.owner(input);
        if setup {
            self.pin(owner);
        }
        let is_static = self.all[owner].is_static;
        self.add_input(Buffer { is_static, view_of: Some(owner), ..Buffer::new(name, desc) })
    }

    /// Binds a timed step's output, to the buffer of an earlier binding if one is free.
    pub fn add_output(&mut self, name: &str, desc: TensorDesc, inputs: &[usize]) -> usize {
        self.release(name);
        let inputs: Vec<usize> = inputs.iter().map(|input| self.owner(*input)).collect();
        let key = (name.to_owned(), desc.clone());
        let free = self.free.get_mut(&key).and_then(|free| {
            Some(free.remove(free.iter().rposition(|buffer| !inputs.contains(buffer))?))
        });
        let buffer = free.unwrap_or_else(|| self.push(Buffer::new(name, desc), true));
        self.bindings[buffer] += 1;
        self.names.insert(name.into(), buffer);
        buffer
    }

    fn owner(&self, buffer: usize) -> usize {
        self.all[buffer].view_of.unwrap_or(buffer)
    }

    /// Keeps later outputs from taking a buffer over.
    pub fn pin(&mut self, buffer: usize) {
        let owner = self.owner(buffer);
        self.reusable[owner] = false;
    }

    /// Ends a name's binding, and frees its memory unless another name still shows that.
    fn release(&mut self, name: &str) {
        let Some(owner) = self.names.get(name).map(|buffer| self.owner(*buffer)) else { return };
        self.bindings[owner] -= 1;
        if self.bindings[owner] == 0 && self.reusable[owner] {
            let Buffer { name, desc, .. } = &self.all[owner];
            self.free.entry((name.clone(), desc.clone())).or_default().push(owner);
        }
    }
}

/// A step's input, once bound.
pub struct StepInput<'a> {
    pub port: &'a str,
    pub buffer: usize,
    pub desc: TensorDesc,
    pub is_number: bool,
}
