//! Ops by name.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{CATALOGUE, Op};
use crate::primitive::Operand;
use crate::tensor::TensorDesc;

/// An op of any kind, with the keys that rebuild it.
pub trait AnyOp: Op {
    /// Every key, defaults included.
    fn keys(&self) -> Value;
}

impl<T: Op + Serialize> AnyOp for T {
    fn keys(&self) -> Value {
        serde_json::to_value(self).expect("an op's keys are plain data")
    }
}

type Keys<'a, 'de> = &'a mut dyn erased_serde::Deserializer<'de>;

pub struct Entry {
    pub name: &'static str,
    pub samples: &'static str,
    /// The schema of the op's keys, inline.
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    pub read: fn(Keys) -> Result<Box<dyn AnyOp>, erased_serde::Error>,
}

impl Entry {
    /// The doc comments of `T` are the schema's and `opseq ops`'s text.
    pub const fn of<T>(name: &'static str, samples: &'static str) -> Self
    where
        T: AnyOp + DeserializeOwned + JsonSchema + 'static,
    {
        Self {
            name,
            samples,
            schema: T::json_schema,
            read: |keys| Ok(Box::new(erased_serde::deserialize::<T>(keys)?)),
        }
    }

    /// The op, not yet bound to its inputs.
    pub fn with_keys(&self, keys: &Value) -> Result<Box<dyn AnyOp>, String> {
        let mut keys = <dyn erased_serde::Deserializer>::erase(keys);
        (self.read)(&mut keys).map_err(|error| error.to_string())
    }
}

pub fn find(name: &str) -> Option<&'static Entry> {
    CATALOGUE.iter().find(|entry| entry.name == name)
}

/// Rebuilds an op from [`AnyOp::keys`] and binds it to its inputs.
pub fn rebuild(name: &str, keys: &Value, inputs: &[TensorDesc]) -> Result<Box<dyn AnyOp>, String> {
    let entry = find(name).ok_or_else(|| format!("unknown op `{name}`"))?;
    let mut op = entry.with_keys(keys).map_err(|error| format!("{name}: {error}"))?;
    for (buffer, (port, desc)) in op.ports().into_iter().zip(inputs).enumerate() {
        port.input.bind(buffer, desc.clone());
    }
    Ok(op)
}

/// Numbers a step's outputs, which follow its inputs.
pub fn output_operands(
    inputs: usize,
    outputs: impl IntoIterator<Item = TensorDesc>,
) -> Vec<Operand> {
    outputs.into_iter().zip(inputs..).map(|(desc, buffer)| Operand { buffer, desc }).collect()
}
