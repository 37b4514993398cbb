//! Lets serde's derives read a spec. The type that is asked for decides whether text is an expression.

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::expression::spell;
use super::reader::{Entry, Form, Reader};
use super::tree::Node;
use super::{Fault, units};

fn visit<'de, V: Visitor<'de>>(form: Form, visitor: V) -> Result<V::Value, Fault> {
    match form {
        Form::Null => visitor.visit_unit(),
        Form::Bool(value) => visitor.visit_bool(value),
        Form::Int(value) => visitor.visit_i64(value),
        Form::Float(value) => visitor.visit_f64(value),
        Form::Text(text) => visitor.visit_str(&text),
        Form::List(items) => visitor.visit_seq(Items(items.into_iter())),
        Form::Map(entries) => visitor.visit_map(Entries::new(entries)),
    }
}

macro_rules! integers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            let highest = i128::from(<$type>::MAX).min(i64::MAX.into()) as i64;
            self.guard(|reader| visitor.visit_i64(reader.integer(<$type>::MIN as i64, highest)?))
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Fault;

    integers!(deserialize_i8: i8, deserialize_i16: i16, deserialize_i32: i32, deserialize_i64: i64);
    integers!(deserialize_u8: u8, deserialize_u16: u16, deserialize_u32: u32, deserialize_u64: u64);
    serde::forward_to_deserialize_any!(char bytes byte_buf unit unit_struct identifier ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.guard(|reader| visit(reader.typed_form()?, visitor))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.guard(|reader| visitor.visit_bool(reader.condition()?))
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let node = self.node;
        let only_finite = self.only_finite;
        self.guard(|reader| match reader.number("a number")? {
            Form::Float(number) if only_finite && !number.is_finite() => {
                Err(Fault::new(node, format!("{number} is not finite"), "write a finite number"))
            }
            number => visit(number, visitor),
        })
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.guard(|reader| match reader.form()? {
            Form::Text(text) => visitor.visit_str(&text),
            Form::Bool(_) | Form::Int(_) | Form::Float(_) => {
                visitor.visit_str(&spell(&reader.value()?.0))
            }
            other => Err(reader.mismatch("text", &other, "write one name or word")),
        })
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.guard(|reader| match reader.settled()? {
            reader if reader.is_null() => visitor.visit_none(),
            reader => visitor.visit_some(reader),
        })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.guard(|reader| match name {
            "Lazy" if reader.is_written() => visitor.visit_u32(reader.node.0),
            "OneOrMany" => {
                let reader = reader.settled()?;
                let items = match reader.form()? {
                    Form::Null => Vec::new(),
                    Form::List(items) => items,
                    _ => vec![reader],
                };
                visitor.visit_newtype_struct(SeqAccessDeserializer::new(Items(items.into_iter())))
            }
            "Quantity" => match reader.written() {
                Some(Node::Text(text)) if units::split(text.as_str()).is_some() => {
                    reader.deserialize_any(visitor)
                }
                _ => reader.evaluated()?.deserialize_any(visitor),
            },
            "TypeName" => match reader.form()? {
                Form::Text(text) => {
                    visitor.visit_newtype_struct(reader.computed(reader.resolve_type(&text).into()))
                }
                _ => visitor.visit_newtype_struct(reader),
            },
            _ => visitor.visit_newtype_struct(reader),
        })
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.guard(|reader| visit(Form::List(reader.list()?), visitor))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Fault> {
        let node = self.node;
        self.guard(|reader| match reader.list()? {
            items if items.len() == len => visit(Form::List(items), visitor),
            items => {
                let cause = format!("expected a list of {len}, found one of {}", items.len());
                Err(Fault::new(node, cause, format!("write {len} values")))
            }
        })
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.guard(|reader| visit(Form::Map(reader.entries()?), visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.guard(|reader| visit(Form::Map(reader.known_entries(keys)?), visitor))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        choices: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.guard(|reader| match reader.form()? {
            Form::Text(text) => {
                let found = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim()));
                let choice =
                    found.ok_or_else(|| Fault::unknown(reader.node, "choice", &text, choices));
                visitor.visit_enum(StrDeserializer::new(choice?))
            }
            Form::Map(entries) if entries.len() == 1 => {
                let entries = Entries::new(reader.known_entries(choices)?);
                visitor.visit_enum(MapAccessDeserializer::new(entries))
            }
            other => {
                let remedy = format!("choose one of {}", choices.join(", "));
                Err(reader.mismatch("one choice", &other, &remedy))
            }
        })
    }
}

struct Items<'a>(std::vec::IntoIter<Reader<'a>>);

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        self.0.next().map(|item| item.guard(|item| seed.deserialize(item))).transpose()
    }
}

struct Entries<'a> {
    entries: std::vec::IntoIter<Entry<'a>>,
    value: Option<Reader<'a>>,
}

impl<'a> Entries<'a> {
    fn new(entries: Vec<Entry<'a>>) -> Self {
        Self { entries: entries.into_iter(), value: None }
    }
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Fault> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = Some(value);
        seed.deserialize(StrDeserializer::new(&key)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let value = self.value.take().expect("serde asks for a key before its value");
        value.guard(|value| seed.deserialize(value))
    }
}
