//! One library call: the form of its tensors and steps, and the named values that fill the form in.
//! Calls of one form share their tensors and steps in a spec, and differ by one record each.

use std::rc::Rc;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::primitive::ActivationKind;
use crate::tensor::{DType, Layout};

/// This port takes a tensor that states no type for bool, and not for the spec's type.
pub const MASK: &str = "mask";

#[derive(Clone, Debug)]
pub struct Call {
    pub problem: Problem,
    /// What the file calls it.
    pub name: Option<String>,
    /// How many times it was made.
    pub count: u64,
    /// Each way in which the spec departs from the call.
    pub notes: Vec<String>,
    /// What its tool allows by default. It holds only for a file in which all calls agree on it.
    pub usual_workspace: Option<u64>,
}

/// What equal calls have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub form: Rc<Form>,
    /// The main sizes, as a row of the table shows them.
    pub sizes: String,
    pub fields: Vec<(&'static str, Value)>,
    pub dtype: DType,
    pub layout: Layout,
    pub settings: Settings,
}

/// How to measure. Calls that differ here go into separate specs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Settings {
    pub rotate_mib: Option<u64>,
    pub workspace: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Form {
    /// Such as `NT bias` or `conv`.
    pub name: String,
    pub tensors: Vec<Tensor>,
    pub steps: Vec<Step>,
    /// Its f8e4m3 and f8e5m2 stand for AMD's `f8_r` and `bf8_r`, which depend on the GPU.
    pub has_device_types: bool,
}

impl Form {
    /// A part of a spec, with the names that this form's types have there.
    pub fn respelled(&self, value: Value) -> Value {
        match value {
            _ if !self.has_device_types => value,
            Value::String(name) if name == DType::F8E4M3.name() => "f8_r".into(),
            Value::String(name) if name == DType::F8E5M2.name() => "bf8_r".into(),
            Value::Object(entries) => {
                entries.into_iter().map(|(key, value)| (key, self.respelled(value))).collect()
            }
            _ => value,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tensor {
    pub name: &'static str,
    pub shape: Term,
    /// Absent where it is the call's type.
    pub dtype: Option<DType>,
    pub strides: Option<Term>,
    pub is_static: bool,
}

impl Tensor {
    /// Without one, a mask is bool and a scale or zero point f32, whatever the spec's type.
    pub fn must_state_its_type(&self) -> bool {
        let is_scale = self.name.starts_with("scale_") || self.name.starts_with("zero_");
        self.name == MASK || (is_scale && self.dtype.is_some_and(|dtype| dtype != DType::F32))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Step {
    pub op: &'static str,
    pub keys: Vec<(&'static str, Term)>,
    pub out: Vec<&'static str>,
    pub setup: bool,
    pub algo: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Fixed(Value),
    Field(&'static str),
    Tensor(&'static str),
    List(Vec<Term>),
}

impl From<Vec<Term>> for Term {
    fn from(terms: Vec<Term>) -> Self {
        Self::List(terms)
    }
}

impl Term {
    pub fn one() -> Self {
        Self::Fixed(1.into())
    }

    /// The value in one call. `rename` gives a tensor's name in the spec.
    pub fn value(&self, problem: &Problem, rename: &dyn Fn(&str) -> String) -> Value {
        match self {
            Self::Fixed(value) => value.clone(),
            Self::Field(name) => problem.field(name).cloned().unwrap_or_default(),
            Self::Tensor(name) => rename(name).into(),
            Self::List(terms) => terms.iter().map(|term| term.value(problem, rename)).collect(),
        }
    }
}

impl Problem {
    /// A type as the spec names it.
    pub fn type_name(&self, dtype: DType) -> Value {
        self.form.respelled(to_value(dtype))
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.fields.iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }
}

impl Step {
    fn new(op: &'static str, out: &[&'static str]) -> Self {
        Self { op, keys: Vec::new(), out: out.to_vec(), setup: false, algo: None }
    }

    pub fn keys_in(
        &self,
        problem: &Problem,
        rename: &dyn Fn(&str) -> String,
    ) -> Map<String, Value> {
        self.keys.iter().map(|(key, term)| (key.to_string(), term.value(problem, rename))).collect()
    }
}

pub fn to_value(plain: impl Serialize) -> Value {
    serde_json::to_value(plain).expect("numbers, names and lists of them serialise")
}

/// The word that a spec has for a choice.
pub fn name_of(choice: impl Serialize) -> String {
    to_value(choice).as_str().unwrap_or_default().into()
}

/// Such as `64x3x7x7`.
pub fn joined(sizes: &[impl ToString]) -> String {
    sizes.iter().map(ToString::to_string).collect::<Vec<_>>().join("x")
}

impl Call {
    pub fn new(form: impl Into<String>, sizes: String, dtype: DType) -> Self {
        let problem = Problem {
            form: Rc::new(Form { name: form.into(), ..Form::default() }),
            sizes,
            fields: Vec::new(),
            dtype,
            layout: Layout::Nchw,
            settings: Settings::default(),
        };
        Self::of(problem)
    }

    pub fn of(problem: Problem) -> Self {
        Self { problem, name: None, count: 1, notes: Vec::new(), usual_workspace: None }
    }

    pub fn form(&mut self) -> &mut Form {
        Rc::make_mut(&mut self.problem.form)
    }

    /// Adds a word, such as `bias`, to the form's name.
    pub fn qualify(&mut self, word: &str) {
        self.form().name += &format!(" {word}");
    }

    /// A value that may differ between calls of this form.
    pub fn field(&mut self, name: &'static str, value: impl Serialize) -> Term {
        if self.problem.field(name).is_none() {
            self.problem.fields.push((name, to_value(value)));
        }
        Term::Field(name)
    }

    /// Keeps the notes that apply.
    pub fn note_all(&mut self, notes: &[(bool, &str)]) {
        let applying = notes.iter().filter(|(applies, _)| *applies);
        self.notes.extend(applying.map(|(_, note)| note.to_string()));
    }

    /// Starts a step. The methods below add to the latest one.
    pub fn step(&mut self, op: &'static str, out: &[&'static str]) {
        self.form().steps.push(Step::new(op, out));
    }

    /// Starts the gradient of the step so far, which then runs untimed. It reads that step's `at`
    /// and a new tensor `dy`.
    pub fn backward_step(
        &mut self,
        op: &'static str,
        out: &[&'static str],
        at: &'static str,
        dy: impl Into<Term>,
    ) -> &mut Tensor {
        self.form().steps.iter_mut().for_each(|step| step.setup = true);
        self.qualify("backward");
        self.step(op, out);
        self.key(at, Term::Tensor(at));
        self.input("dy", "dy", dy, self.problem.dtype)
    }

    pub fn output(&mut self, name: &'static str) {
        self.form().steps.last_mut().expect("a step was started").out.push(name);
    }

    pub fn algo(&mut self, algo: String) {
        self.form().steps.last_mut().expect("a step was started").algo = Some(algo);
    }

    pub fn key(&mut self, key: &'static str, term: Term) {
        self.form().steps.last_mut().expect("a step was started").keys.push((key, term));
    }

    pub fn parameter(&mut self, key: &'static str, value: impl Serialize) {
        let term = self.field(key, value);
        self.key(key, term);
    }

    /// A parameter that is left out where it has no value.
    pub fn optional_parameter(&mut self, key: &'static str, value: Option<impl Serialize>) {
        if let Some(value) = value {
            self.parameter(key, value);
        }
    }

    /// Declares a packed tensor, and gives it to a port.
    pub fn input(
        &mut self,
        port: &'static str,
        name: &'static str,
        shape: impl Into<Term>,
        dtype: DType,
    ) -> &mut Tensor {
        self.key(port, Term::Tensor(name));
        let mut tensor = Tensor {
            name,
            shape: shape.into(),
            dtype: Some(dtype),
            strides: None,
            is_static: false,
        };
        if dtype == self.problem.dtype && port != MASK && !tensor.must_state_its_type() {
            tensor.dtype = None;
        }
        self.form().tensors.push_mut(tensor)
    }

    /// Fuses an activation into the step.
    pub fn activation(&mut self, kind: ActivationKind, alpha: Option<f64>) {
        self.qualify(&name_of(kind));
        self.parameter("activation", kind);
        self.optional_parameter("activation_alpha", alpha);
    }

    /// Empties the instruction cache before the other steps.
    pub fn flush_instructions(&mut self) {
        let keys = vec![("cache", Term::Fixed("instruction".into()))];
        self.form().steps.insert(0, Step { keys, ..Step::new("flush", &[]) });
    }
}
