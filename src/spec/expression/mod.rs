//! A spec's text as an expression or a template, compiled once.

mod faults;

use std::sync::OnceLock;

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, Value};

use super::helpers::ENVIRONMENT;
use super::{Fault, Scope, literal};
use faults::{explain, failed_lookup, fault, is_global, undefined};

/// minijinja's compiler recurses once for each operator of a chain.
const MAX_LENGTH: usize = 2000;
const MAX_VALUES: usize = 1_000_000;
const MAX_DEPTH: usize = 64;

pub struct Text {
    text: Box<str>,
    is_template: bool,
    program: OnceLock<Box<Result<Program, Fault>>>,
}

enum Program {
    /// A bare expression, or a template that is exactly one.
    Typed(Expression),
    /// Each expression with the text before it, then the text after the last.
    Joined(Vec<(String, Expression)>, String),
    /// A template with `{% %}` blocks.
    Blocks,
}

struct Expression {
    source: String,
    code: minijinja::Expression<'static, 'static>,
    /// The variables that must be defined, whichever branch is taken.
    names: Vec<String>,
}

impl Clone for Text {
    fn clone(&self) -> Self {
        Self::new(&self.text)
    }
}

impl Text {
    pub fn new(text: &str) -> Self {
        let is_template = text.contains("{{") || text.contains("{%");
        Self { text: text.into(), is_template, program: OnceLock::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_template(&self) -> bool {
        self.is_template
    }

    /// Evaluates a template, or else the whole text as an expression.
    pub fn evaluate(&self, scope: &Scope) -> Result<Value, Fault> {
        if let Some(value) = scope.read(&self.text) {
            return Ok(value);
        }
        match &**self.program.get_or_init(|| Box::new(self.compile())) {
            Err(fault) => Err(fault.clone()),
            Ok(Program::Typed(expression)) => expression.evaluate(scope),
            Ok(Program::Joined(parts, end)) => {
                let mut joined = String::new();
                for (text, expression) in parts {
                    joined += text;
                    joined += &spell(&expression.evaluate(scope)?);
                    if joined.len() > MAX_VALUES {
                        return Err(explain(&ErrorKind::OutOfFuel.into()));
                    }
                }
                Ok(Value::from(joined + end))
            }
            Ok(Program::Blocks) => {
                let template =
                    ENVIRONMENT.template_from_str(&self.text).map_err(|e| explain(&e))?;
                template.render(scope.as_value()).map(Value::from).map_err(|error| {
                    undefined(template.undeclared_variables(true), scope)
                        .unwrap_or_else(|| explain(&error))
                })
            }
        }
    }

    /// The variables and fields that it reads, such as `a.dtype`, with their values, as written.
    pub fn readings(&self, scope: &Scope) -> Vec<(String, Value)> {
        let Some(Ok(Program::Typed(expression))) = self.program.get().map(|program| &**program)
        else {
            return Vec::new();
        };
        let mut paths = Vec::from_iter(expression.code.undeclared_variables(true));
        paths.sort_by_cached_key(|path| (self.text.find(path), path.clone()));
        let reading = |path: String| {
            let mut parts = path.split('.');
            let variable = scope.find(parts.next()?)?.value.clone();
            let value = parts.try_fold(variable, |value, field| value.get_attr(field).ok())?;
            (!value.is_undefined()).then_some((path, value))
        };
        paths.into_iter().filter_map(reading).collect()
    }

    fn compile(&self) -> Result<Program, Fault> {
        if !self.is_template {
            return Expression::compile(&self.text).map(Program::Typed);
        }
        if self.text.contains("{%") {
            return check_length(&self.text).map(|()| Program::Blocks);
        }
        let mut parts = Vec::new();
        let mut rest = &*self.text;
        while let Some((text, inside)) = rest.split_once("{{") {
            let end = closing_braces(inside)
                .ok_or_else(|| fault("this template's `{{` is not closed", "end it with `}}`"))?;
            parts.push((text.to_owned(), Expression::compile(&inside[..end])?));
            rest = &inside[end + 2..];
        }
        Ok(match &parts[..] {
            [(text, _)] if text.trim().is_empty() && rest.trim().is_empty() => {
                Program::Typed(parts.remove(0).1)
            }
            _ => Program::Joined(parts, rest.into()),
        })
    }
}

impl Expression {
    fn compile(source: &str) -> Result<Self, Fault> {
        let source = source.trim().to_owned();
        check_length(&source)?;
        let code = ENVIRONMENT.compile_expression_owned(source.clone()).map_err(|e| explain(&e))?;
        let mut names: Vec<String> = code.undeclared_variables(false).into_iter().collect();
        let words = || source.split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_guarded = words().any(|word| matches!(word, "default" | "defined" | "undefined"));
        names.retain(|name| !is_guarded && !is_global(name));
        Ok(Self { source, code, names })
    }

    fn evaluate(&self, scope: &Scope) -> Result<Value, Fault> {
        // minijinja lets some uses of an undefined name pass, even in its strict mode.
        let result = match self.names.iter().all(|name| scope.find(name).is_some()) {
            true => self.code.eval(scope.as_value()),
            false => Err(ErrorKind::UndefinedError.into()),
        };
        let mut room = MAX_VALUES;
        let value = result.and_then(|value| check(&value, 0, &mut room).map(|()| value));
        let value = value.map_err(|error| {
            let is_undefined = error.kind() == ErrorKind::UndefinedError;
            undefined(self.code.undeclared_variables(true), scope)
                .or_else(|| failed_lookup(&self.source, scope).filter(|_| is_undefined))
                .unwrap_or_else(|| explain(&error))
        })?;
        // `/` always gives a float, yet 768 / 2 is to be a whole number.
        let is_quotient = value.is_number() && !value.is_integer() && self.source.contains('/');
        let quotient = is_quotient.then(|| f64::try_from(value.clone()).ok()).flatten();
        Ok(quotient.and_then(literal::whole).map_or(value, Value::from))
    }
}

/// A value as it stands in a text.
pub fn spell(value: &Value) -> String {
    match value.kind() {
        ValueKind::Bool => value.is_true().to_string(),
        _ => value.to_string(),
    }
}

fn check_length(source: &str) -> Result<(), Fault> {
    match source.len() {
        ..=MAX_LENGTH => Ok(()),
        _ => Err(fault(
            "this expression is past the limit of 2,000 characters",
            "name its parts in `vars`",
        )),
    }
}

/// Where the `}}` stands that ends an expression, past its own braces and strings.
fn closing_braces(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    let mut quote = None;
    let mut escaped = false;
    for (at, character) in text.char_indices() {
        match (quote, character) {
            _ if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) => quote = (character != open).then_some(open),
            (_, '"' | '\'') => quote = Some(character),
            (_, '{') => depth += 1,
            (_, '}') if depth == 0 && text[at..].starts_with("}}") => return Some(at),
            (_, '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// Refuses a result that is undefined in any part, too large, or not data.
fn check(value: &Value, depth: usize, room: &mut usize) -> Result<(), Error> {
    let cost = 1 + value.as_str().map_or(0, str::len);
    *room = room.checked_sub(cost).filter(|_| depth <= MAX_DEPTH).ok_or(ErrorKind::OutOfFuel)?;
    let invalid = |detail| Err(Error::new(ErrorKind::InvalidOperation, detail));
    match value.kind() {
        ValueKind::Undefined => Err(ErrorKind::UndefinedError.into()),
        ValueKind::Number if value.is_integer() && value.as_i64().is_none() => {
            invalid(format!("unable to calculate {value}"))
        }
        ValueKind::None | ValueKind::Bool | ValueKind::Number | ValueKind::String => Ok(()),
        ValueKind::Seq | ValueKind::Iterable => {
            value.try_iter()?.try_for_each(|item| check(&item, depth + 1, room))
        }
        ValueKind::Map => {
            value.try_iter()?.try_for_each(|key| check(&value.get_item(&key)?, depth + 1, room))
        }
        _ => invalid("it names a function and does not call it".into()),
    }
}

#[cfg(test)]
mod tests;
