//! The variables that an expression sees.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::Object;

use super::NodeId;
use crate::tensor::DType;

#[derive(Clone, Debug)]
pub struct Variable {
    pub value: Value,
    /// Where the spec gives the value, if it does.
    pub node: NodeId,
    /// Set by a read, for a variable of which that is in doubt.
    pub was_read: Option<Arc<AtomicBool>>,
}

impl Variable {
    pub fn new(value: impl Into<Value>, node: NodeId) -> Self {
        Self { value: value.into(), node, was_read: None }
    }
}

#[derive(Clone, Debug, Default)]
struct Variables(IndexMap<Arc<str>, Variable>);

#[derive(Clone, Default)]
pub struct Scope {
    variables: Arc<Variables>,
    /// Which 8-bit floats AMD's names `f8_r` and `bf8_r` stand for: FNUZ's, or else OCP's.
    is_fnuz: bool,
}

impl Scope {
    /// An empty scope for a case on a device of this architecture.
    pub fn on(architecture: &str) -> Self {
        Self { variables: Arc::default(), is_fnuz: architecture.starts_with("gfx94") }
    }

    /// The device's own type for `f8_r` and `bf8_r`, and any other word as it is.
    pub(super) fn resolve_type<'a>(&self, word: &'a str) -> &'a str {
        match word {
            "f8_r" if self.is_fnuz => DType::F8E4M3Fnuz.name(),
            "bf8_r" if self.is_fnuz => DType::F8E5M2Fnuz.name(),
            "f8_r" => DType::F8E4M3.name(),
            "bf8_r" => DType::F8E5M2.name(),
            _ => word,
        }
    }

    pub fn define(&mut self, name: impl Into<Arc<str>>, variable: Variable) {
        Arc::make_mut(&mut self.variables).0.insert(name.into(), variable);
    }

    /// Looks at a variable, which does not count as reading it.
    pub fn find(&self, name: &str) -> Option<&Variable> {
        self.variables.0.get(name)
    }

    pub fn read(&self, name: &str) -> Option<Value> {
        self.variables.get_value_by_str(name)
    }

    /// For a built-in variable, where it has an effect.
    pub fn count_as_read(&self, name: &str) {
        self.read(name);
    }

    pub fn names(&self) -> Vec<&str> {
        self.variables.0.keys().map(|name| &**name).collect()
    }

    pub(super) fn as_value(&self) -> Value {
        Value::from_dyn_object(self.variables.clone())
    }
}

impl Object for Variables {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get_value_by_str(key.as_str()?)
    }

    fn get_value_by_str(self: &Arc<Self>, name: &str) -> Option<Value> {
        let variable = self.0.get(name)?;
        // Threads that only look at the flag do not fight over it.
        if let Some(was_read) = &variable.was_read
            && !was_read.load(Ordering::Relaxed)
        {
            was_read.store(true, Ordering::Relaxed);
        }
        Some(variable.value.clone())
    }
}
