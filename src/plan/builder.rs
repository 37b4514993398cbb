//! Builds one case: binds each step's inputs, infers its outputs and counts its cost.

use std::collections::HashSet;

use super::buffers::Buffers;
use super::document::Document;
use super::heading::UniqueNames;
use super::implementation::Chooser;
use super::sequence::{self, Body, Draft, Sequence, Slot};
use super::tensors::{self, Defaults};
use super::{Action, Buffer, Case, Implementation, Reference, Step, Work, options};
use crate::ops::{Role, Written};
use crate::spec::{
    Context, CustomSpec, Fault, FlushedCache, NodeId, OutputSpec, Scope, StepSpec, suggest,
};
use crate::tensor::{DType, Fill, Layout, TensorDesc};

/// A case, without the parameters and the hash that only one that is run needs.
pub fn build(document: &Document, scope: &Scope) -> Result<Case, Fault> {
    let context = &Context::new(&document.tree, scope);
    sequence::default_compute(context)?;
    let mut sequence = Sequence::read(context, &document.steps)?;
    let mut builder = Builder::new(document, context, Some(Chooser::new(document, context)?))?;
    if context.variable("layout")? == Some(Layout::Nhwc) {
        builder.images = sequence.images();
    }
    let mut actions = builder.bind(sequence)?;
    if !actions.iter().any(|action| matches!(action, Action::Step(step) if !step.setup)) {
        let remedy = "check each `if` and `setup`, or leave the case out with `where`";
        return Err(Fault::new(document.spec.steps.node.key(), "no step is left to time", remedy));
    }
    if let Some(chooser) = builder.chooser {
        chooser.finish(&mut actions)?;
    }
    Ok(Case {
        spec: document.name.clone(),
        params: Default::default(),
        weight: context.get(&document.spec.weight)?.unwrap_or(1),
        problem: String::new(),
        warnings: options::warnings(document)?,
        buffers: builder.buffers.all,
        names: builder.buffers.names.into_iter().collect(),
        actions,
        measure: options::measure(document, context)?,
        verify: options::verify(document, context)?,
        threads: options::threads(context)?,
    })
}

struct Builder<'a> {
    document: &'a Document,
    context: &'a Context<'a>,
    /// `None` for a custom step's reference, which no device runs and which sees only the ports.
    chooser: Option<Chooser<'a>>,
    dtype: DType,
    /// The tensors that take the layout `nhwc`.
    images: HashSet<String>,
    buffers: Buffers,
    /// Inputs that wait for the fill that suits their first reader.
    unfilled: Vec<usize>,
    step_names: UniqueNames,
}

/// A step's input, once bound.
pub struct Bound<'a> {
    pub port: &'a str,
    pub buffer: usize,
    pub desc: TensorDesc,
    is_number: bool,
}

impl<'a> Builder<'a> {
    fn new(
        document: &'a Document,
        context: &'a Context<'a>,
        chooser: Option<Chooser<'a>>,
    ) -> Result<Self, Fault> {
        let dtype = context.variable("dtype")?.unwrap_or(DType::F32);
        let (images, buffers, unfilled, step_names) = Default::default();
        Ok(Self { document, context, chooser, dtype, images, buffers, unfilled, step_names })
    }

    fn bind(&mut self, mut sequence: Sequence) -> Result<Vec<Action>, Fault> {
        let action = |slot| match slot {
            Slot::Draft(index) => {
                Ok(Action::Step(Box::new(self.step(&mut sequence.drafts[index])?)))
            }
            Slot::Flush(FlushedCache::Data) => Ok(Action::FlushData),
            Slot::Flush(FlushedCache::Instruction) => Ok(Action::FlushInstructions),
        };
        sequence.order.into_iter().map(action).collect()
    }

    fn step(&mut self, draft: &mut Draft) -> Result<Step, Fault> {
        let (context, node) = (self.context, draft.node);
        let inputs = self.bind_inputs(draft)?;
        let (mut descs, required) = match &draft.body {
            Body::Op { name, op } => {
                let descs = op.outputs().map_err(|error| {
                    let place = context.tree.place_of(node, error.key);
                    Fault::new(place, error.cause, error.remedy).within(name)
                });
                (descs?, op.required_outputs())
            }
            Body::Custom { custom, .. } => (self.declared(custom, &inputs)?, custom.outputs.len()),
        };
        check_outs(draft, required, descs.len())?;
        descs.truncate(draft.outs.len());
        for (name, desc) in draft.outs.iter().zip(&descs) {
            tensors::check_size(name, desc, draft.keys.out.node)?;
        }

        let (work, flops, stated_bytes) = match &draft.body {
            Body::Op { name, op } => {
                inputs.iter().for_each(|input| self.fill(input, || op.fill(input.port)));
                (Work::Op { name: (*name).into(), keys: op.keys() }, op.flops(), None)
            }
            Body::Custom { custom, reference, .. } => {
                let reference = self.reference(custom, reference, &inputs, &descs)?;
                inputs.iter().for_each(|input| self.fill(input, || None));
                let flops = context.get(&custom.flops)?.unwrap_or(0);
                (Work::Custom { reference }, flops, context.get(&custom.bytes)?)
            }
        };
        let implementation = match (&mut self.chooser, &work) {
            (Some(chooser), _) => chooser.choose(draft, &inputs, &descs)?,
            (None, Work::Op { .. }) => Implementation::Auto,
            (None, Work::Custom { .. }) => {
                return Err(Fault::new(
                    node.key(),
                    "a reference has a custom step",
                    "use built-in ops",
                ));
            }
        };
        let bytes = stated_bytes.unwrap_or_else(|| traffic(draft, &inputs, &descs));
        let setup = context.get(&draft.keys.setup)?.unwrap_or(false);
        let name =
            self.step_names.take(context.get(&draft.keys.name)?.as_ref().unwrap_or(&draft.outs[0]));
        let inputs: Vec<usize> = inputs.iter().map(|input| input.buffer).collect();
        let bind = |(out, desc): (&String, _)| match setup || self.chooser.is_none() {
            true => self.buffers.add_lasting(out, desc, &inputs),
            false => self.buffers.add_output(out, desc, &inputs),
        };
        let outputs = draft.outs.iter().zip(descs).map(bind).collect();
        Ok(Step { name, work, inputs, outputs, setup, implementation, flops, bytes })
    }

    fn bind_inputs<'d>(&mut self, draft: &mut Draft<'d>) -> Result<Vec<Bound<'d>>, Fault> {
        let (tree, node) = (self.context.tree, draft.node);
        let keys = if draft.op_name() == "custom" { tree.place_of(node, "inputs") } else { node };
        let ports = draft.ports();
        // Tensors first, since a number takes its type from the first of them.
        let mut first_type = None;
        for (port, role, input) in &ports {
            if let Written::Name(name) = &input.written {
                let buffer =
                    self.tensor(name, *role).map_err(|f| f.or_at(tree.place_of(keys, port)))?;
                first_type.get_or_insert(self.buffers.all[buffer].desc.dtype);
            }
        }
        let mut bound = Vec::with_capacity(ports.len());
        for (position, (port, role, input)) in ports.into_iter().enumerate() {
            let buffer = match &input.written {
                Written::Name(name) => self.buffers.names[name],
                Written::Number(value) => {
                    let dtype = match (role, first_type) {
                        (Role::Fixed(dtype), _) => dtype,
                        (_, Some(dtype)) if dtype == DType::F64 || !dtype.is_float() => dtype,
                        _ => DType::F32,
                    };
                    let place = || tree.place_of(keys, port);
                    tensors::check_number(*value, dtype).map_err(|fault| fault.or_at(place()))?;
                    self.buffers.number(*value, dtype)
                }
            };
            let desc = self.buffers.all[buffer].desc.clone();
            input.bind(position, desc.clone());
            bound.push(Bound { port, buffer, desc, is_number: input.is_number() });
        }
        Ok(bound)
    }

    /// The buffer of a name's latest binding. An input gets one when it is first read.
    fn tensor(&mut self, name: &str, role: Role) -> Result<usize, Fault> {
        if let Some(buffer) = self.buffers.names.get(name) {
            return Ok(*buffer);
        }
        let declared = self.chooser.is_some().then_some(&self.document.spec.tensors);
        let Some(written) = declared.and_then(|tensors| tensors.get(name)) else {
            let mut known: Vec<_> = declared.into_iter().flat_map(|all| all.keys()).collect();
            known.extend(
                self.buffers.names.keys().filter(|n| !declared.is_some_and(|d| d.contains_key(*n))),
            );
            let remedy = match self.context.scope.find(name) {
                Some(_) => format!("for the variable's value, write \"{{{{ {name} }}}}\""),
                None if known.is_empty() => "give its shape under `tensors`".into(),
                None => suggest(name, &known),
            };
            return Err(Fault::new(NodeId::NONE, format!("unknown tensor `{name}`"), remedy));
        };
        let layout = if self.images.contains(name) { Layout::Nhwc } else { Layout::Nchw };
        let defaults = Defaults { role, dtype: self.dtype, layout };
        let buffer = tensors::input(self.document, self.context, (name, written.node), &defaults)?;
        self.unfilled.extend(buffer.contents.is_none().then_some(self.buffers.all.len()));
        Ok(self.buffers.add_input(buffer))
    }

    fn fill(&mut self, input: &Bound, suited: impl FnOnce() -> Option<Fill>) {
        if let Some(position) = self.unfilled.iter().position(|buffer| *buffer == input.buffer) {
            let buffer = &mut self.buffers.all[self.unfilled.swap_remove(position)];
            let fill = suited().unwrap_or(Fill::default_for(buffer.desc.dtype));
            buffer.contents = Some(tensors::filled(&buffer.name, fill));
        }
    }

    /// The outputs that a custom step declares.
    fn declared(&self, custom: &CustomSpec, inputs: &[Bound]) -> Result<Vec<TensorDesc>, Fault> {
        let first = inputs.iter().find(|input| !input.is_number);
        let dtype = first.map_or(self.dtype, |input| input.desc.dtype);
        let declare = |node| {
            let output: OutputSpec = self.context.at(node).short_for("shape")?.read()?;
            let layout = output.layout.unwrap_or_default();
            Ok(TensorDesc::with_layout(output.dtype.unwrap_or(dtype), &output.shape, layout))
        };
        custom.outputs.values().map(|output| declare(output.node)).collect()
    }

    fn reference(
        &mut self,
        custom: &CustomSpec,
        steps: &[StepSpec],
        inputs: &[Bound],
        descs: &[TensorDesc],
    ) -> Result<Option<Reference>, Fault> {
        if steps.is_empty() {
            return Ok(None);
        }
        let mut inner = Builder::new(self.document, self.context, None)?;
        for Bound { port, desc, .. } in inputs {
            let (name, desc) = ((*port).into(), desc.clone());
            let buffer =
                inner.buffers.add_input(Buffer { name, desc, contents: None, is_static: false });
            inner.unfilled.push(buffer);
        }
        let actions = inner.bind(Sequence::read(self.context, steps)?)?;
        // The reference's ops know what data suits the ports: an index in range, say.
        for (input, seen) in inputs.iter().zip(&mut inner.buffers.all) {
            if let Some(super::Contents::Fill { fill, .. }) = seen.contents.take() {
                self.fill(input, || Some(fill));
            }
        }
        let mut outputs = Vec::new();
        for ((port, written), desc) in custom.outputs.iter().zip(descs) {
            let Some(&buffer) = inner.buffers.names.get(port).filter(|b| **b >= inputs.len())
            else {
                let cause = format!("the reference never assigns `{port}`");
                return Err(Fault::new(
                    written.node.key(),
                    cause,
                    format!("end it with `out: {port}`"),
                ));
            };
            let (declared, given) = (&desc.shape, &inner.buffers.all[buffer].desc.shape);
            if declared != given {
                let cause = format!("`{port}` is {declared:?}, but the reference gives {given:?}");
                return Err(Fault::new(written.node, cause, "make the shapes agree"));
            }
            outputs.push(buffer);
        }
        let steps = actions.into_iter().filter_map(|action| match action {
            Action::Step(step) => Some(*step),
            _ => None,
        });
        Ok(Some(Reference { buffers: inner.buffers.all, steps: steps.collect(), outputs }))
    }
}

fn check_outs(draft: &Draft, required: usize, most: usize) -> Result<(), Fault> {
    let (outs, node) = (&draft.outs, draft.keys.out.node);
    if outs.is_empty() || !(required..=most).contains(&outs.len()) {
        let wanted =
            if required == most { most.to_string() } else { format!("{required} to {most}") };
        let cause = format!("{}: `out` names {} outputs", draft.op_name(), outs.len());
        return Err(Fault::new(node, cause, format!("name {wanted}")));
    }
    match outs.iter().enumerate().find(|(at, out)| out.is_empty() || outs[..*at].contains(out)) {
        Some(_) => Err(Fault::new(node, "an output has no name of its own", "give each one")),
        None => Ok(()),
    }
}

/// Each tensor that a step reads or writes, counted once.
fn traffic(draft: &Draft, inputs: &[Bound], outputs: &[TensorDesc]) -> u64 {
    let mut read: Vec<&Bound> = inputs.iter().filter(|input| !input.is_number).collect();
    if let Body::Op { op, .. } = &draft.body {
        read.retain(|input| op.reads(input.port));
    }
    read.sort_by_key(|input| input.buffer);
    read.dedup_by_key(|input| input.buffer);
    let descs = read.iter().map(|input| &input.desc).chain(outputs);
    descs.map(|desc| desc.data_bytes() as u64).fold(0, u64::saturating_add)
}
