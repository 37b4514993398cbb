//! A Hugging Face config.json as one pass's products, attention and norms.

mod decoder;
mod pass;
mod pre_llama;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Imported, Options, write};
use crate::spec::{Diagnostic, SpecText, head};
use crate::tensor::DType;
use pass::Pass;

/// No real model comes near these.
const MOST_LAYERS: u64 = 10_000;
const LARGEST_SIZE: u64 = 1 << 24;

struct Config {
    keys: Map<String, Value>,
    /// The model's class, such as `LlamaForCausalLM`.
    class: String,
}

pub fn recognise(text: &str) -> bool {
    let has = |key: &str| text.contains(&format!("\"{key}\""));
    text.trim_start().starts_with('{')
        && (has("model_type") || has("architectures"))
        && !has("steps")
}

pub fn read(source: &SpecText, options: &Options) -> Result<Imported, Diagnostic> {
    let failed = |cause: String| Diagnostic::new(format!("{}: {cause}", source.path.display()), "");
    // Python writes this word, which JSON lacks. No key that is read here can be infinite.
    let keys = serde_json::from_str(&source.text.replace("Infinity", "1e308"))
        .map_err(|error| failed(format!("the file is cut off or is no JSON: {error}")))?;
    let pass = Config::new(keys).and_then(|config| config.pass()).map_err(failed)?;
    let mut vars = Map::new();
    let settings = options.overrides.settings()?;
    for (name, usual) in pass.variables() {
        let set = settings.iter().filter(|axis| *axis.name == **name).flat_map(|axis| &axis.values);
        let value = set.filter_map(|(value, _)| value.as_usize()).next().unwrap_or(*usual);
        vars.insert(name.to_string(), value.into());
    }
    let mut spec = write::sweep(&pass.calls());
    spec.vars = vars.into_iter().chain(spec.vars).collect();
    Ok(Imported::new(&source.path, vec![spec], Vec::new(), pass.warnings))
}

impl Config {
    /// Of a model that also takes images or sound, this is the language model's part.
    fn new(keys: Map<String, Value>) -> Result<Self, String> {
        let mut config = Self { keys, class: String::new() };
        let classes: Vec<String> = config.get("architectures")?.unwrap_or_default();
        config.class = classes.into_iter().next().unwrap_or_default();
        let inner: Map<String, Value> = config.get("text_config")?.unwrap_or_default();
        config.keys.extend(inner.into_iter().filter(|(_, value)| !value.is_null()));
        Ok(config)
    }

    fn pass(&self) -> Result<Pass, String> {
        let family: String = self.get("model_type")?.unwrap_or_default();
        let mut pass = Pass::new(self.dtype()?);
        match family.as_str() {
            "bert" | "roberta" | "xlm-roberta" => pre_llama::bert(self, &mut pass)?,
            "gpt2" => pre_llama::gpt2(self, &mut pass)?,
            family if decoder::FAMILIES.contains(&family) => decoder::add(self, family, &mut pass)?,
            _ => {
                let cause = if family.is_empty() {
                    "comes with no `model_type`"
                } else {
                    "is not supported"
                };
                return Err(format!(
                    "the architecture `{}` {cause}; export the model to ONNX, or import a \
                     profiler trace of it. The model types are {}, gpt2, bert, roberta and xlm-roberta",
                    head(if family.is_empty() { &self.class } else { &family }, 60),
                    decoder::FAMILIES.join(", ")
                ));
            }
        }
        if self.has("quantization_config") {
            let warning = "`quantization_config` is not applied: all tensors have the type `dtype`";
            pass.warnings.push(warning.into());
        }
        if self.has("text_config") {
            pass.warnings.push("only the language model is imported".into());
        }
        Ok(pass)
    }

    fn dtype(&self) -> Result<DType, String> {
        match self.get::<String>("dtype")?.or(self.get("torch_dtype")?).as_deref() {
            None | Some("float32") => Ok(DType::F32),
            Some("float16") => Ok(DType::F16),
            Some("bfloat16") => Ok(DType::Bf16),
            Some(other) => Err(format!("the type `{}` is not supported", head(other, 60))),
        }
    }

    fn has(&self, key: &str) -> bool {
        self.keys.get(key).is_some_and(|value| !value.is_null())
    }

    fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, String> {
        let value = self.keys.get(key).unwrap_or(&Value::Null);
        serde_json::from_value(value.clone())
            .map_err(|_| format!("`{key}` cannot be {}", head(&value.to_string(), 60)))
    }

    fn switch(&self, key: &str, usual: bool) -> Result<bool, String> {
        Ok(self.get(key)?.unwrap_or(usual))
    }

    fn optional_size(&self, key: &str) -> Result<Option<u64>, String> {
        match self.get(key)? {
            Some(size @ (0 | LARGEST_SIZE..)) => Err(format!("`{key}` cannot be {size}")),
            size => Ok(size),
        }
    }

    fn size(&self, key: &str) -> Result<u64, String> {
        self.optional_size(key)?.ok_or_else(|| format!("it has no `{key}`"))
    }

    fn layers(&self, key: &str) -> Result<u64, String> {
        Some(self.size(key)?)
            .filter(|count| *count <= MOST_LAYERS)
            .ok_or(format!("`{key}` is past the limit of 10,000"))
    }

    fn eps(&self, key: &str, usual: f64) -> Result<f64, String> {
        Some(self.get(key)?.unwrap_or(usual))
            .filter(|eps| *eps >= 0.0)
            .ok_or(format!("`{key}` is negative"))
    }

    /// Whether the class ends in a product that scores the vocabulary. Another head gets a warning.
    fn scores_words(&self, pass: &mut Pass) -> bool {
        let ends = ["CausalLM", "MaskedLM", "LMHeadModel", "ConditionalGeneration"];
        let scores_words =
            self.class.is_empty() || ends.iter().any(|end| self.class.ends_with(end));
        if !scores_words && !self.class.ends_with("Model") {
            pass.warnings.push(format!("the head of {} is left out", head(&self.class, 60)));
        }
        scores_words
    }
}
