//! The forms of a step: an op, a custom kernel, a repeated block or a flush.

use std::borrow::Cow;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::keys::{check_keys, keys_of};
use super::lazy::{Either, Lazy, OneOrMany};
use super::tree::Node;
use super::{Context, Fault, FunctionSpec, NodeId, unknown_op};
use crate::ops::{self, CATALOGUE, Input};
use crate::tensor::{DType, Layout};

pub struct StepSpec {
    /// The value of the key that says what the step is.
    pub node: NodeId,
    pub condition: Lazy<Option<bool>>,
    pub kind: StepKind,
}

pub enum StepKind {
    Op { entry: &'static ops::Entry, has_compute: bool, keys: StepKeys },
    Custom { custom: Box<CustomSpec>, reference: Vec<StepSpec>, keys: StepKeys },
    Repeat(Vec<StepSpec>),
    Flush(Lazy<Option<FlushedCache>>),
}

/// What stands beside an op.
#[derive(Deserialize, JsonSchema)]
pub struct StepKeys {
    /// The name of the output, or a list for several. A name may be assigned again.
    pub out: Lazy<OneOrMany<String>>,
    /// The step's name in results; its first output by default.
    #[serde(default)]
    pub name: Lazy<Option<String>>,
    /// `auto`, `vendor`, `builtin`, one library, `torch`, `torch_compile` or a user kernel.
    #[serde(default, rename = "impl")]
    pub implementation: Lazy<Option<String>>,
    /// The library's algorithm: `default`, `best` (search, verify, keep the fastest), `all` (a row
    /// for each), a name or a number. `hipblaslt:60` holds only where that library has it.
    #[serde(default)]
    pub algo: Lazy<Option<Either<String, usize>>>,
    /// Run once, checked but not timed.
    #[serde(default)]
    pub setup: Lazy<Option<bool>>,
}

/// Runs a user kernel that has no built-in twin.
#[derive(Deserialize, JsonSchema)]
pub struct CustomSpec {
    /// A kernel whose `op` is `custom`; by default, the one that `impl` names.
    #[serde(default)]
    pub kernel: Lazy<Option<String>>,
    /// Each port that the kernel's `args` name, with its tensor.
    #[serde(default)]
    pub inputs: IndexMap<String, Lazy<Input>>,
    /// Each output's port with its shape, in the order of the step's `out`.
    pub outputs: IndexMap<String, Lazy<Either<Vec<usize>, OutputSpec>>>,
    /// The work that rates are computed from; 0 by default.
    #[serde(default)]
    pub flops: Lazy<Option<u64>>,
    /// The memory traffic; each input and output once by default.
    #[serde(default)]
    pub bytes: Lazy<Option<u64>>,
    /// Built-in steps that read the input ports and assign the output ports, or a PyTorch function
    /// that returns the outputs. Without one the step is `unverified`.
    #[serde(default)]
    pub reference: Lazy<Either<Vec<StepSpec>, FunctionSpec>>,
}

/// An output of a custom step.
#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Output")]
pub struct OutputSpec {
    pub shape: Vec<usize>,
    /// The first input's type by default.
    pub dtype: Option<DType>,
    /// The memory order of an image.
    pub layout: Option<Layout>,
}

#[derive(Deserialize, JsonSchema)]
struct RepeatKeys {
    /// The block that is repeated.
    steps: Lazy<Vec<StepSpec>>,
}

/// Evicts a cache between two steps, outside the time.
#[derive(Deserialize, JsonSchema)]
struct FlushSpec {
    /// The data caches by default.
    #[serde(default)]
    cache: Lazy<Option<FlushedCache>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FlushedCache {
    Data,
    Instruction,
}

/// What may stand beside a step of any form.
#[derive(Deserialize, JsonSchema)]
struct Condition {
    /// A step whose condition is false is left out, and binds nothing.
    #[serde(default, rename = "if")]
    condition: Lazy<Option<bool>>,
}

const OTHER_FORMS: [&str; 3] = ["custom", "repeat", "flush"];

impl StepSpec {
    pub(super) fn read_all(context: &Context, list: NodeId) -> Result<Vec<Self>, Fault> {
        match context.tree.node(list) {
            Node::List(items) if !items.is_empty() => {
                items.iter().map(|item| Self::read(context, *item)).collect()
            }
            _ => {
                let remedy = "start each step with a dash, as in `- gemm: {a: a, b: b}`";
                Err(Fault::new(list.key(), "expected a list of at least one step", remedy))
            }
        }
    }

    fn read(context: &Context, step: NodeId) -> Result<Self, Fault> {
        let beside = keys_of(|probe| drop(StepKeys::deserialize(probe)));
        let (form, node) = find_form(context, step, beside)?;
        let reader = context.at(step);
        let (condition, others): (Vec<_>, Vec<_>) = (reader.entries()?.into_iter())
            .filter(|(key, _)| key != form)
            .partition(|(key, _)| key == "if");
        let condition = reader.with_entries(condition).read::<Condition>()?.condition;
        let others = reader.with_entries(others);
        let allow = |keys: &[&str]| reader.known_entries(&[&[form, "if"], keys].concat());
        let kind = match (form, ops::find(form)) {
            (_, Some(entry)) => {
                let op_keys = keys_of(|probe| {
                    drop((entry.read)(&mut <dyn erased_serde::Deserializer>::erase(probe)));
                });
                let misplaced = |fault, keys: &[&str], remedy: String| {
                    advise(context, fault, keys, remedy).within(form)
                };
                allow(beside).map_err(|fault| {
                    misplaced(fault, op_keys, format!("put it inside `{form}`"))
                })?;
                if !context.tree.entries(node).is_empty() {
                    let remedy = || format!("put it beside `{form}`, not inside it");
                    (context.at(node).known_entries(op_keys))
                        .map_err(|fault| misplaced(fault, &[beside, &["if"]].concat(), remedy()))?;
                }
                StepKind::Op {
                    entry,
                    has_compute: op_keys.contains(&"compute"),
                    keys: others.read()?,
                }
            }
            ("repeat", _) => {
                allow(&["steps"])?;
                StepKind::Repeat(Self::read_all(context, others.read::<RepeatKeys>()?.steps.node)?)
            }
            ("flush", _) => {
                allow(&[])?;
                StepKind::Flush(context.at(node).read::<FlushSpec>()?.cache)
            }
            _ => {
                allow(beside)?;
                let custom: Box<CustomSpec> = context.at(node).read()?;
                for output in custom.outputs.values() {
                    check_keys::<OutputSpec>(context, output.node)?;
                }
                let reference = match custom.reference.node {
                    NodeId::NONE => Vec::new(),
                    function
                        if context.tree.entries(function).iter().any(FunctionSpec::has_key) =>
                    {
                        context.at(function).read::<FunctionSpec>()?.check(function)?;
                        Vec::new()
                    }
                    list => Self::read_all(context, list)?,
                };
                StepKind::Custom { custom, reference, keys: others.read()? }
            }
        };
        Ok(Self { node, condition, kind })
    }
}

/// The one key that says what a step is, with its value.
fn find_form<'a>(
    context: &Context<'a>,
    step: NodeId,
    beside: &[&str],
) -> Result<(&'a str, NodeId), Fault> {
    let entries = context.tree.entries(step);
    let is_form = |key: &str| OTHER_FORMS.contains(&key) || ops::find(key).is_some();
    let mut found = entries.iter().filter(|(key, _)| is_form(key));
    let is_unknown = |key: &str| !beside.contains(&key) && key != "if" && key != "steps";
    match (found.next(), found.next()) {
        (Some((form, node)), None) => Ok((form, *node)),
        (Some((first, _)), Some((second, node))) => {
            let cause = format!("this step has both `{first}` and `{second}`");
            Err(Fault::new(node.key(), cause, "start each step with its own dash"))
        }
        _ => Err(match entries.iter().find(|(key, _)| is_unknown(key)) {
            Some((key, node)) if &**key == "op" => {
                let remedy = "make the op's name the key, as in `gemm: {a: a, b: b}`";
                Fault::new(node.key(), "unknown key `op`", remedy)
            }
            Some((key, node)) => unknown_op(node.key(), key, &OTHER_FORMS),
            None => {
                Fault::new(step, "this step names no op", "add one, as in `gemm: {a: a, b: b}`")
            }
        }),
    }
}

/// Changes the remedy for an unknown key that is one of these, and so is only in the wrong place.
fn advise(context: &Context, mut fault: Fault, keys: &[&str], remedy: String) -> Fault {
    if let Node::Text(key) = context.tree.node(fault.node)
        && keys.contains(&key.as_str())
    {
        fault.remedy = remedy;
    }
    fault
}

impl JsonSchema for StepSpec {
    fn schema_name() -> Cow<'static, str> {
        "Step".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut flush = FlushSpec::json_schema(generator);
        flush.insert("type".into(), ["object", "null"].into());
        let repeat = json_schema!({
            "description": "Runs `steps` this many times.", "type": "integer", "minimum": 0,
        });
        let mut forms: Vec<(&str, Schema, &str)> =
            CATALOGUE.iter().map(|entry| (entry.name, (entry.schema)(generator), "out")).collect();
        forms.push(("custom", CustomSpec::json_schema(generator), "out"));
        forms.extend([("repeat", repeat, "steps"), ("flush", flush, "flush")]);

        let mut properties = serde_json::Map::new();
        let mut choices = Vec::new();
        for (name, schema, partner) in forms {
            properties.insert(name.into(), schema.into());
            let required = if name == partner { vec![name] } else { vec![name, partner] };
            choices.push(json_schema!({"required": required}));
        }
        for beside in [StepKeys::json_schema, RepeatKeys::json_schema, Condition::json_schema] {
            let keys = beside(generator).remove("properties");
            properties.extend(keys.and_then(|keys| keys.as_object().cloned()).unwrap_or_default());
        }
        json_schema!({"type": "object", "properties": properties, "oneOf": choices})
    }
}
