//! One op's recorded arguments, and the call that is made of them.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::events::Signature;
use super::{attention, elementwise, layers};
use crate::import::call::{Call, Term, joined};
use crate::import::check::check;
use crate::spec::head;
use crate::tensor::{DType, MAX_RANK, TensorDesc};

pub type Converter = fn(&mut Arguments) -> Result<(), String>;

pub struct Arguments<'a> {
    signature: &'a Signature,
    /// Without `aten::`, and without the underscore of an op that works in place.
    pub name: &'a str,
    list_type: DType,
    pub call: Call,
}

fn dtype(name: &str) -> Option<DType> {
    Some(match name {
        "double" => DType::F64,
        "float" => DType::F32,
        "c10::Half" => DType::F16,
        "c10::BFloat16" => DType::Bf16,
        "c10::Float8_e4m3fn" => DType::F8E4M3,
        "c10::Float8_e4m3fnuz" => DType::F8E4M3Fnuz,
        "c10::Float8_e5m2" => DType::F8E5M2,
        "c10::Float8_e5m2fnuz" => DType::F8E5M2Fnuz,
        "signed char" => DType::I8,
        "unsigned char" => DType::U8,
        "short int" | "short" => DType::I16,
        "int" => DType::I32,
        "long int" | "long" | "long long" => DType::I64,
        "bool" => DType::Bool,
        _ => return None,
    })
}

/// The type of an op's first argument, if that is a floating tensor.
pub fn floating_type(signature: &Signature) -> Option<DType> {
    let has_axes = signature.shapes[0].as_array().is_some_and(|shape| !shape.is_empty());
    dtype(signature.types[0].as_str()?).filter(|dtype| dtype.is_float() && has_axes)
}

fn described(dtype: DType, shape: &Value, strides: &Value) -> Result<TensorDesc, String> {
    let sizes = |list: &Value| serde_json::from_value::<Vec<usize>>(list.clone()).ok();
    let shape = sizes(shape).filter(|shape| shape.len() <= MAX_RANK);
    let mut desc =
        TensorDesc::packed(dtype, &shape.ok_or("a shape is missing, or has over 8 axes")?);
    let fits = desc.is_addressable();
    if let Some(strides) = sizes(strides).filter(|strides| strides.len() == desc.rank()) {
        desc.strides = strides;
    }
    if fits && desc.is_addressable() {
        Ok(desc)
    } else {
        Err("a tensor is too large to address".into())
    }
}

impl<'a> Arguments<'a> {
    /// Nothing for an op that opseq lacks, or that only calls others.
    pub fn convert(signature: &'a Signature, list_type: DType) -> Option<Result<Call, String>> {
        let name = signature.name.strip_prefix("aten::")?.trim_end_matches('_');
        let families = [layers::converter, attention::converter, elementwise::converter];
        let convert = families.iter().find_map(|find| find(name))?;
        let call = Call::new(name.trim_start_matches('_'), String::new(), list_type);
        let mut arguments = Self { signature, name, list_type, call };
        let result = convert(&mut arguments).and_then(|()| check(&arguments.call.problem));
        Some(result.map(|()| arguments.call))
    }

    /// Whether an argument is a tensor, and not a number or absent.
    pub fn has_tensor(&self, index: usize) -> bool {
        self.signature.shapes[index].as_array().is_some_and(|shape| !shape.is_empty())
    }

    pub fn tensor(&self, index: usize) -> Result<TensorDesc, String> {
        let Signature { shapes, strides, types, .. } = self.signature;
        let name = types[index].as_str().unwrap_or_default();
        let dtype =
            dtype(name).ok_or_else(|| format!("the type `{}` is not supported", head(name, 60)))?;
        described(dtype, &shapes[index], &strides[index])
    }

    pub fn tensors(&mut self, index: usize) -> Result<Vec<TensorDesc>, String> {
        let Signature { shapes, strides, .. } = self.signature;
        let shapes = shapes[index].as_array().into_iter().flatten().enumerate();
        let note = "a trace lacks the type of what `cat` joins: it is taken from the op before";
        self.call.notes.push(note.into());
        shapes.map(|(at, shape)| described(self.list_type, shape, &strides[index][at])).collect()
    }

    /// A number, a truth value or a list, from the text that Python would print.
    pub fn optional<T: DeserializeOwned>(&self, index: usize) -> Option<T> {
        let text = self.signature.values[index].as_str()?.to_lowercase();
        serde_json::from_str(text.trim_end_matches('.')).ok()
    }

    pub fn value<T: DeserializeOwned>(&self, index: usize) -> Result<T, String> {
        self.optional(index)
            .ok_or_else(|| format!("the trace lacks the value of argument {}", index + 1))
    }

    /// Starts the call's first step. The label shows the shapes of `shown`, of which the first gives the type.
    pub fn start(&mut self, op: &'static str, shown: &[&TensorDesc]) {
        let labels = shown.iter().map(|desc| joined(&desc.shape));
        self.call.problem.sizes = Vec::from_iter(labels).join(" by ");
        self.call.problem.dtype = shown[0].dtype;
        self.call.step(op, &["y"]);
    }

    pub fn give(&mut self, port: &'static str, desc: &TensorDesc) {
        // A call's names are static, and each distinct op is converted once.
        let shape = self.call.field(format!("{port}_shape").leak(), &desc.shape);
        let strides = (!desc.is_packed())
            .then(|| self.call.field(format!("{port}_strides").leak(), &desc.strides));
        self.call.input(port, port, shape, desc.dtype).strides = strides;
    }

    /// Gives each port its argument, where that is present.
    pub fn give_all(&mut self, ports: &[(&'static str, usize)]) -> Result<(), String> {
        for &(port, index) in ports {
            if self.has_tensor(index) {
                self.give(port, &self.tensor(index)?);
            }
        }
        Ok(())
    }

    /// Starts a step whose `port` takes the first argument.
    pub fn start_on(&mut self, op: &'static str, port: &'static str) -> Result<TensorDesc, String> {
        let first = self.tensor(0)?;
        self.start(op, &[&first]);
        self.give(port, &first);
        Ok(first)
    }

    /// A key that is the same in all calls of this form.
    pub fn fixed(&mut self, key: &'static str, value: impl Serialize) {
        self.call.key(key, Term::Fixed(crate::import::call::to_value(value)));
    }
}
