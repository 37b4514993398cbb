//! A net as one case.

use serde_json::{Map, Value, json};

use super::constant::Elements;
use super::{Net, Origin, Tensor, WeightsFile, weights};
use crate::import::call::MASK;
use crate::import::write::{Spec, shortened, yaml};
use crate::tensor::DType;

/// The most values that are written in the spec itself.
const MOST_INLINE: usize = 16;

impl Tensor {
    pub(super) fn written_shape(&self) -> Value {
        self.general_shape.as_ref().map_or_else(|| json!(self.desc.shape), |shape| json!(shape))
    }
}

/// Keeps the model's names from being read as templates.
fn literal(value: &Value) -> Value {
    match value {
        Value::String(text) => yaml::literal(text),
        Value::Array(items) => items.iter().map(literal).collect(),
        other => other.clone(),
    }
}

impl Net {
    pub(super) fn whole(&self, spec: &mut Spec, file: Option<&WeightsFile>) -> Result<(), String> {
        let dtype = self.dtype();
        spec.vars.insert("dtype".into(), json!(dtype));
        let masks = Vec::from_iter(self.layers.iter().filter_map(|layer| layer.input(MASK)));
        let mut stored = Vec::new();
        for (name, tensor) in
            self.tensors.iter().filter(|(_, tensor)| tensor.origin != Origin::Layer)
        {
            let mut entry = json!({"shape": tensor.written_shape()});
            // Some ports would take f32 for a tensor that states no type, and so round an f64 one.
            if tensor.desc.dtype != dtype || dtype == DType::F64 {
                entry["dtype"] = json!(tensor.desc.dtype);
            } else if masks.contains(&name.as_str()) {
                entry["dtype"] = "{{ dtype }}".into();
            }
            match &tensor.origin {
                Origin::Constant(constant) => match &constant.elements {
                    Elements::Same(value) => entry["fill"] = json!({"constant": value}),
                    Elements::Packed(bytes) => match constant.few_values(MOST_INLINE) {
                        Some(few) if few.iter().all(|value| value.abs() < 1e15) => {
                            entry["values"] = json!(few);
                        }
                        _ => stored.push((name.as_str(), constant, &bytes[..])),
                    },
                },
                Origin::Sizes(values) => entry["values"] = values.clone(),
                // Seeded integers would scale the scores, where a mask should only hide some.
                Origin::Input if !tensor.desc.dtype.is_float() && name.contains("mask") => {
                    entry["fill"] = json!({"constant": 1});
                }
                _ => {}
            }
            if tensor.origin != Origin::Input {
                entry["static"] = true.into();
            }
            spec.tensors.insert(name.clone(), shortened(entry));
        }
        if !stored.is_empty() {
            let file = file.ok_or(
                "there is no cache folder for its weights; set OPSEQ_CACHE_DIR, or use `import -o`",
            )?;
            let path = weights::save(&stored, file)?;
            for (name, ..) in stored {
                spec.tensors[name]["file"] = yaml::literal(&format!("{path}:{name}"));
            }
        }
        for layer in &self.layers {
            let mut keys: Map<String, Value> =
                layer.keys.iter().map(|(key, value)| (key.clone(), literal(value))).collect();
            keys.extend(layer.general_keys.clone());
            if keys.get("out_dtype") == Some(&json!(dtype)) {
                keys["out_dtype"] = "{{ dtype }}".into();
            }
            let out = if let [only] = &layer.out[..] { json!(only) } else { json!(layer.out) };
            spec.steps.push(json!({layer.op: keys, "out": literal(&out)}));
        }
        Ok(())
    }
}
