//! Writes specs: calls as a weighted sweep, or as one sequence.

mod labels;
mod sequence;
mod sweep;
pub mod yaml;

use serde_json::{Map, Value, json};

use super::call::{Settings, Step, Tensor, Term};

pub use labels::named;
pub use sequence::sequence;
pub use sweep::sweep;

/// The keys of a spec, in the order in which they are written. Empty ones are left out.
#[derive(Default)]
pub struct Spec {
    pub name: String,
    pub warnings: Vec<String>,
    pub sweep: Map<String, Value>,
    pub weight: Option<Value>,
    pub vars: Map<String, Value>,
    pub conditions: Vec<String>,
    pub tensors: Map<String, Value>,
    pub steps: Vec<Value>,
    pub kernels: Map<String, Value>,
    pub measure: Map<String, Value>,
    /// No key, but the reason for a comment.
    pub has_device_types: bool,
}

impl Spec {
    pub fn apply(&mut self, settings: &Settings) {
        if let Some(mib) = settings.rotate_mib {
            self.vars.insert("cache".into(), "rotate".into());
            self.measure.insert("rotate_size".into(), format!("{mib}MiB").into());
        }
        if let Some(bytes) = settings.workspace {
            let size = match bytes % (1 << 20) {
                0 => format!("{}MiB", bytes >> 20),
                _ => format!("{bytes}B"),
            };
            self.measure.insert("workspace".into(), size.into());
        }
    }

    /// As the vendors' benches do, unless they are told to rotate.
    pub fn keep_cache_warm(&mut self) {
        self.vars.entry("cache").or_insert("warm".into());
    }

    pub fn to_yaml(&self) -> String {
        let keys = [
            ("name", yaml::literal(&self.name)),
            ("warnings", self.warnings.iter().map(|text| yaml::one_line(text)).collect()),
            ("sweep", json!(self.sweep)),
            ("weight", json!(self.weight)),
            ("vars", json!(self.vars)),
            ("where", json!(self.conditions)),
            ("tensors", json!(self.tensors)),
            ("steps", json!(self.steps)),
            ("kernels", json!(self.kernels)),
            ("measure", json!(self.measure)),
        ];
        let empty = [Value::Null, json!([]), json!({})];
        yaml::document(keys.iter().filter(|(_, value)| !empty.contains(value)))
    }
}

fn tensor_entry(tensor: &Tensor, mut value: impl FnMut(&Term) -> Value) -> Value {
    let mut entry = json!({"shape": value(&tensor.shape)});
    if let Some(dtype) = tensor.dtype {
        entry["dtype"] = json!(dtype);
    }
    if let Some(strides) = &tensor.strides {
        entry["strides"] = value(strides);
    }
    if tensor.is_static {
        entry["static"] = true.into();
    }
    shortened(entry)
}

/// A tensor's entry, in the short form where its shape says everything.
pub fn shortened(mut entry: Value) -> Value {
    let is_short = entry.as_object().is_some_and(|keys| keys.len() == 1);
    if is_short { entry["shape"].take() } else { entry }
}

/// `name` if it is free, or else the first free one of its numbered forms, such as `name#2`.
pub fn free_name(name: &str, mark: char, is_free: impl Fn(&String) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}{mark}{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(is_free).expect("the names are endless")
}

fn step_entry(step: &Step, keys: Map<String, Value>, rename: &dyn Fn(&str) -> String) -> Value {
    let mut entry = json!({step.op: keys});
    match step.out[..] {
        [] => {}
        [only] => entry["out"] = rename(only).into(),
        _ => entry["out"] = step.out.iter().map(|name| rename(name)).collect(),
    }
    if let Some(algo) = &step.algo {
        entry["algo"] = algo.as_str().into();
    }
    if step.setup {
        entry["setup"] = true.into();
    }
    entry
}
