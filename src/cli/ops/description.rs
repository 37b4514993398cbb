//! Reads an op's documentation from the schema of its keys.

use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::Value;

use super::implementations::Implementations;
use crate::ops::Entry;

#[derive(Serialize)]
pub struct Description {
    pub name: &'static str,
    /// The first paragraph, which has the formula.
    pub summary: String,
    pub details: Vec<String>,
    pub keys: Vec<Key>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub implementations: Vec<Implementations>,
}

#[derive(Serialize)]
pub struct Key {
    pub name: String,
    /// The kind of value, in words.
    pub takes: String,
    pub required: bool,
    pub default: Option<Value>,
    pub meaning: String,
    pub choices: Vec<Choice>,
}

#[derive(PartialEq, Serialize)]
pub struct Choice {
    pub name: String,
    pub meaning: String,
}

impl Description {
    pub fn of(entry: &Entry) -> Self {
        let mut generator = SchemaSettings::default().into_generator();
        let schema = (entry.schema)(&mut generator).to_value();
        let definitions = Definitions(Value::Object(generator.take_definitions(false)));
        let key = |(name, property): (&String, &Value)| Key {
            name: name.clone(),
            takes: definitions.kind(property),
            required: list(&schema["required"]).iter().any(|required| required == name),
            default: Some(property["default"].clone()).filter(|default| !default.is_null()),
            meaning: paragraphs(property).join(" "),
            choices: definitions.choices(property),
        };
        let mut paragraphs = paragraphs(&schema).into_iter();
        Self {
            name: entry.name,
            summary: paragraphs.next().unwrap_or_default(),
            details: paragraphs.collect(),
            keys: schema["properties"].as_object().into_iter().flatten().map(key).collect(),
            implementations: Vec::new(),
        }
    }
}

impl Key {
    /// What holds when the key is left out.
    pub fn when_absent(&self) -> String {
        match &self.default {
            _ if self.required => "required".into(),
            Some(Value::String(text)) => text.clone(),
            Some(value) => value.to_string(),
            None => String::new(),
        }
    }
}

struct Definitions(Value);

impl Definitions {
    /// The schemas that one stands for, if it is a reference or a union.
    fn alternatives<'a>(&'a self, schema: &'a Value) -> Vec<&'a Value> {
        let referred = referred_name(schema).map(|name| &self.0[name]);
        referred.into_iter().chain(list(&schema["anyOf"])).chain(list(&schema["oneOf"])).collect()
    }

    fn kind(&self, schema: &Value) -> String {
        match referred_name(schema) {
            Some("Input") => return "tensor".into(),
            Some("DType") => return "type".into(),
            _ if schema.get("const").or(schema.get("enum")).is_some() => return "choice".into(),
            _ => {}
        }
        let types = list(&schema["type"]).iter().chain([&schema["type"]]).filter_map(Value::as_str);
        let own = types.map(|name| if name == "array" { "list".into() } else { name.to_owned() });
        let mut kinds: Vec<_> =
            own.chain(self.alternatives(schema).iter().map(|one| self.kind(one))).collect();
        kinds.retain(|kind| !kind.is_empty() && kind != "null");
        kinds.dedup();
        kinds.join(" or ")
    }

    fn choices(&self, schema: &Value) -> Vec<Choice> {
        if referred_name(schema) == Some("DType") {
            return Vec::new();
        }
        if let Some(items) = schema.get("items") {
            return self.choices(items);
        }
        if let Some(name) = schema["const"].as_str() {
            return vec![Choice { name: name.into(), meaning: paragraphs(schema).join(" ") }];
        }
        let bare = list(&schema["enum"]).iter().filter_map(Value::as_str);
        let bare = bare.map(|name| Choice { name: name.into(), meaning: String::new() });
        bare.chain(self.alternatives(schema).into_iter().flat_map(|one| self.choices(one)))
            .collect()
    }
}

fn referred_name(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn paragraphs(schema: &Value) -> Vec<String> {
    let text = schema["description"].as_str().unwrap_or_default();
    text.split_terminator("\n\n").map(|paragraph| paragraph.replace('\n', " ")).collect()
}
