//! Reads a value as the kind that its place expects, or says what was found instead.

use super::reader::{Entry, Form, Reader};
use super::tree::Node;
use super::{Fault, Scope, head, literal};

impl<'a> Reader<'a> {
    pub(super) fn number(self, expected: &str) -> Result<Form<'a>, Fault> {
        let is_literal = !matches!(self.written(), Some(Node::Text(_)));
        let reader = self.evaluated()?;
        match reader.typed_form()? {
            number @ (Form::Int(_) | Form::Float(_)) => Ok(number),
            Form::Bool(condition) if !is_literal => Ok(Form::Int(condition.into())),
            text @ Form::Text(_) => {
                let remedy = "a result is not evaluated again: where this text is defined, put \
                              the whole expression in \"{{ }}\"";
                Err(reader.mismatch(expected, &text, remedy))
            }
            other => Err(reader.mismatch(expected, &other, "write a number or an expression")),
        }
    }

    pub(super) fn integer(self, lowest: i64, highest: i64) -> Result<i64, Fault> {
        let node = self.node;
        let whole = match self.number("a whole number")? {
            Form::Int(whole) => Ok(whole),
            Form::Float(number) => literal::whole(number).ok_or(number),
            _ => Err(f64::NAN),
        };
        let (cause, remedy) = match whole {
            Ok(whole) if (lowest..=highest).contains(&whole) => return Ok(whole),
            Ok(whole) if whole < 0 && lowest == 0 => {
                (format!("{whole} is negative"), "it must be 0 or more".into())
            }
            Ok(whole) => {
                (format!("{whole} is out of range"), format!("keep it from {lowest} to {highest}"))
            }
            Err(number) if number.fract() == 0.0 => {
                (format!("{number:e} does not fit in 64 bits"), "use a smaller number".into())
            }
            Err(number) => (
                format!("{number} is not a whole number"),
                "round it: `a // b` rounds down and `cdiv(a, b)` up".into(),
            ),
        };
        Err(Fault::new(node, cause, remedy))
    }

    pub(super) fn condition(self) -> Result<bool, Fault> {
        if let Some(Node::Text(text)) = self.written()
            && let Some(value) = literal::old_truth(text.as_str())
            && !self.has_variable(text.as_str())
        {
            return Ok(value);
        }
        let reader = self.evaluated()?;
        let form = reader.typed_form()?;
        let value = match &form {
            Form::Bool(value) => Some(*value),
            Form::Int(number @ (0 | 1)) => Some(*number == 1),
            Form::Text(text) => literal::old_truth(text),
            _ => None,
        };
        let remedy = "write true, false or a comparison such as `x != 0`";
        value.ok_or_else(|| reader.mismatch("true or false", &form, remedy))
    }

    /// What a condition that has been evaluated read: `m is 100 and a.dtype is "f16"`.
    pub fn readings(&self, scope: &Scope) -> Option<String> {
        let Some(Node::Text(text)) = self.written() else { return None };
        let told = |(path, value)| {
            Some(match self.computed(value).value().ok()?.1 {
                serde_json::Value::Null => format!("{path} is none"),
                value => format!("{path} is {}", head(&value.to_string(), 80)),
            })
        };
        let mut told: Vec<_> = text.readings(scope).into_iter().filter_map(told).collect();
        let last = told.pop()?;
        Some(if told.is_empty() { last } else { format!("{} and {last}", told.join(", ")) })
    }

    pub(super) fn list(self) -> Result<Vec<Self>, Fault> {
        let reader = self.evaluated()?;
        match reader.form()? {
            Form::List(items) => Ok(items),
            other => Err(reader.mismatch("a list", &other, "write it in brackets: [a, b]")),
        }
    }

    /// Refuses a key that is not one of these.
    pub(super) fn known_entries(&self, keys: &[&str]) -> Result<Vec<Entry<'a>>, Fault> {
        let entries = self.entries()?;
        let Some((key, value)) = entries.iter().find(|(key, _)| !keys.contains(&&**key)) else {
            return Ok(entries);
        };
        let mut fault = Fault::unknown(value.key_node(), "key", key, keys);
        if key.contains(':') {
            fault.remedy = "put a space after the colon".into();
        }
        Err(fault)
    }
}
