//! Learns a struct's keys from its `Deserialize`, so that no list of them is kept by hand.

use serde::de::{self, DeserializeOwned, Visitor};

use super::{Context, Fault, NodeId};

/// Checks the keys of a mapping that is written out, and evaluates nothing.
pub fn check_keys<T: DeserializeOwned>(context: &Context, node: NodeId) -> Result<(), Fault> {
    if !context.tree.entries(node).is_empty() {
        context.at(node).known_entries(keys_of(|probe| drop(T::deserialize(probe))))?;
    }
    Ok(())
}

/// The keys of the struct that `read` asks for.
pub fn keys_of(read: impl FnOnce(Probe)) -> &'static [&'static str] {
    let mut keys: &[&str] = &[];
    read(Probe(&mut keys));
    keys
}

pub struct Probe<'a>(&'a mut &'static [&'static str]);

impl<'de> de::Deserializer<'de> for Probe<'_> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("a probe has no values"))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = keys;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
