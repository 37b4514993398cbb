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
    free: HashMap<(String, TensorDesc), Vec<usize>>,
    numbers: HashMap<(u64, DType), usize>,
}

impl Buffers {
    fn push(&mut self, buffer: Buffer, reusable: bool) -> usize {
        self.all.push(buffer);
        self.reusable.push(reusable);
        self.all.len() - 1
    }

    pub fn add_input(&mut self, buffer: Buffer) -> usize {
        self.names.insert(buffer.name.clone(), self.all.len());
        self.push(buffer, false)
    }

    pub fn number(&mut self, value: f64, dtype: DType) -> usize {
        let next = self.all.len();
        let buffer = *self.numbers.entry((value.to_bits(), dtype)).or_insert(next);
        if buffer == next {
            let (name, desc) = (value.to_string(), TensorDesc::packed(dtype, &[]));
            let contents = Some(Contents::Values(vec![value]));
            self.push(Buffer { name, desc, contents, is_static: true }, false);
        }
        buffer
    }

    /// Binds an output that keeps its buffer to itself: a setup step's, or a reference's.
    pub fn add_lasting(&mut self, name: &str, desc: TensorDesc, inputs: &[usize]) -> usize {
        inputs.iter().for_each(|input| self.reusable[*input] = false);
        self.add_input(Buffer { name: name.into(), desc, contents: None, is_static: true })
    }

    /// Binds a timed step's output, to the buffer of an earlier binding if one is free.
    pub fn add_output(&mut self, name: &str, desc: TensorDesc, inputs: &[usize]) -> usize {
        let earlier = self.names.get(name).copied().filter(|buffer| self.reusable[*buffer]);
        if let Some(buffer) = earlier
            && self.all[buffer].desc == desc
            && !inputs.contains(&buffer)
        {
            return buffer;
        }
        let key = (name.to_owned(), desc);
        let buffer = self.free.get_mut(&key).and_then(Vec::pop).unwrap_or_else(|| {
            self.push(Buffer { name: key.0, desc: key.1, contents: None, is_static: false }, true)
        });
        if let Some(earlier) = earlier {
            self.free
                .entry((name.into(), self.all[earlier].desc.clone()))
                .or_default()
                .push(earlier);
        }
        self.names.insert(name.into(), buffer);
        buffer
    }
}
