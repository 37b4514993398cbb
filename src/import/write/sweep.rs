//! Distinct calls as one spec: a record of the axis `call` each, and one set of steps a form.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::labels::{labels, numbered};
use super::{Spec, free_name, step_entry, tensor_entry, yaml};
use crate::import::call::{Call, Form, Problem, Term};
use crate::tensor::Layout;

/// A size that becomes a variable when all calls agree on it, so that `--set` can sweep it.
const BATCH: &str = "batch";

/// `calls` is not empty, and they share their settings.
pub fn sweep(calls: &[&Call]) -> Spec {
    let mut spec = Spec::default();
    let mut records: Vec<Value> =
        labels(calls).iter().map(|label| json!({"name": yaml::literal(label)})).collect();

    let mut forms: IndexMap<&Form, Vec<usize>> = IndexMap::new();
    for (index, call) in calls.iter().enumerate() {
        forms.entry(&call.problem.form).or_default().push(index);
    }
    let batches = calls.iter().filter_map(|call| call.problem.field(BATCH));
    if let [batch] = Vec::from_iter(batches.collect::<IndexSet<_>>())[..] {
        spec.vars.insert(BATCH.into(), batch.clone());
    }
    let names = numbered(forms.keys().map(|form| form.name.clone()));
    for ((form, members), name) in forms.iter().zip(names) {
        let problems = members.iter().map(|&index| &calls[index].problem).collect();
        let mut writer = FormWriter { problems, read: IndexSet::new() };
        let condition = (forms.len() > 1).then(|| format!("call.form == '{name}'"));
        writer.write(form, condition, &mut spec);
        spec.has_device_types |= form.has_device_types;
        for &index in members {
            if forms.len() > 1 {
                records[index]["form"] = name.as_str().into();
            }
            let fields = calls[index].problem.fields.iter();
            for (field, value) in fields.filter(|(field, _)| writer.read.contains(field)) {
                records[index][field] = form.respelled(value.clone());
            }
        }
    }

    let mut variable = |name: &str, values: Vec<Value>| {
        let mut value = values[0].clone();
        if values.iter().any(|other| *other != value) {
            records.iter_mut().zip(values).for_each(|(record, own)| record[name] = own);
            value = template(name);
        }
        spec.vars.insert(name.into(), value);
    };
    let types = calls.iter().map(|call| call.problem.type_name(call.problem.dtype));
    variable("dtype", types.collect());
    if calls.iter().any(|call| call.problem.layout != Layout::Nchw) {
        variable("layout", calls.iter().map(|call| json!(call.problem.layout)).collect());
    }
    records.iter_mut().zip(calls).for_each(|(record, call)| record["count"] = call.count.into());
    spec.weight = Some("call.count".into());
    spec.sweep.insert("call".into(), records.into());
    spec.apply(&calls[0].problem.settings);
    spec
}

fn template(field: &str) -> Value {
    format!("{{{{ call.{field} }}}}").into()
}

struct FormWriter<'a> {
    problems: Vec<&'a Problem>,
    /// The fields that the form takes from its records.
    read: IndexSet<&'static str>,
}

impl FormWriter<'_> {
    fn write(&mut self, form: &Form, condition: Option<String>, spec: &mut Spec) {
        let mut names = HashMap::new();
        for tensor in &form.tensors {
            let entry = form.respelled(tensor_entry(tensor, |term| self.sizes(term, &spec.vars)));
            names.insert(tensor.name, declare(&mut spec.tensors, tensor.name, entry));
        }
        for step in &form.steps {
            let mut keys = Map::new();
            for (key, term) in &step.keys {
                let value = match term {
                    Term::Tensor(name) => names.get(name).map_or(*name, String::as_str).into(),
                    Term::Field(field) => form.respelled(self.parameter(field)),
                    _ => self.sizes(term, &spec.vars),
                };
                keys.insert(key.to_string(), value);
            }
            let mut entry = step_entry(step, keys, &str::to_owned);
            if let Some(condition) = &condition {
                entry["if"] = condition.as_str().into();
            }
            spec.steps.push(entry);
        }
    }

    /// Sizes stay in the records even where they agree, so that a new call is one more record.
    fn sizes(&mut self, term: &Term, vars: &Map<String, Value>) -> Value {
        match term {
            Term::Fixed(value) => value.clone(),
            Term::Tensor(name) => (*name).into(),
            Term::Field(field) if vars.contains_key(*field) => (*field).into(),
            Term::Field(field) => {
                self.read.insert(field);
                match self.problems[0].field(field) {
                    Some(Value::Array(_)) => template(field),
                    _ => format!("call.{field}").into(),
                }
            }
            Term::List(terms) => terms.iter().map(|term| self.sizes(term, vars)).collect(),
        }
    }

    fn parameter(&mut self, field: &'static str) -> Value {
        let first = self.problems[0].field(field);
        if self.problems.iter().all(|problem| problem.field(field) == first) {
            return first.cloned().unwrap_or_default();
        }
        self.read.insert(field);
        template(field)
    }
}

/// Forms share a tensor that they define alike. Another definition gets a numbered name.
fn declare(tensors: &mut Map<String, Value>, name: &str, entry: Value) -> String {
    let chosen = free_name(name, '_', |name| tensors.get(name).is_none_or(|known| *known == entry));
    tensors.insert(chosen.clone(), entry);
    chosen
}
