//! A key that holds one value for all axes, or a list with one for each.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{F64Deserializer, SeqAccessDeserializer, U64Deserializer};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::OpError;

#[derive(Clone, Debug, PartialEq)]
pub struct PerAxis<T>(Vec<T>);

impl<T: Clone> PerAxis<T> {
    pub fn all(value: T) -> Self {
        Self(vec![value])
    }

    pub fn written(&self) -> &[T] {
        &self.0
    }

    /// The value of each of `axes` spatial axes.
    pub fn each(&self, key: &'static str, axes: usize) -> Result<Vec<T>, OpError> {
        match &self.0[..] {
            [one] => Ok(vec![one.clone(); axes]),
            list if list.len() == axes => Ok(list.to_vec()),
            list => {
                let unit = if axes == 1 { "axis" } else { "axes" };
                let cause = format!("{key} has {} entries for {axes} spatial {unit}", list.len());
                Err(OpError::new(key, cause, "give one for each axis, or one for all"))
            }
        }
    }
}

impl<T: Serialize> Serialize for PerAxis<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_number = |value| serde_json::to_value(value).is_ok_and(|json| json.is_number());
        match &self.0[..] {
            // A single pair stays in its list: alone it would read as one value for each of two axes.
            [one] if is_number(one) => one.serialize(serializer),
            list => list.serialize(serializer),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for PerAxis<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
            type Value = Vec<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a size, or a list of them")
            }

            fn visit_newtype_struct<D: Deserializer<'de>>(
                self,
                inner: D,
            ) -> Result<Vec<T>, D::Error> {
                inner.deserialize_any(self)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, entries: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(entries))
            }

            fn visit_f64<E: de::Error>(self, number: f64) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(F64Deserializer::new(number))?])
            }

            fn visit_u64<E: de::Error>(self, size: u64) -> Result<Vec<T>, E> {
                Ok(vec![T::deserialize(U64Deserializer::new(size))?])
            }
        }

        // By this name a spec's reader knows to wrap a single value in a list.
        deserializer.deserialize_newtype_struct("OneOrMany", Entries(PhantomData)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for PerAxis<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("PerAxis_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let list = generator.subschema_for::<Vec<T>>();
        // The single value of a list of lists is a size.
        let one = match generator.subschema_for::<T>() {
            nested if nested.get("anyOf").is_some() => generator.subschema_for::<usize>(),
            plain => plain,
        };
        json_schema!({"anyOf": [one, list]})
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_form_of_padding_survives_json() {
        for written in [json!(1), json!([1, 2]), json!([[1, 2]]), json!([[0, 1], 2])] {
            let padding: PerAxis<PerAxis<usize>> = serde_json::from_value(written.clone()).unwrap();
            assert_eq!(serde_json::to_value(padding).unwrap(), written);
        }
    }
}
