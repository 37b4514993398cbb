//! Builds one case: binds each step's inputs, infers its outputs and counts its cost.

mod custom;
mod inputs;
mod serving;
mod widening;

use std::collections::HashSet;
use std::sync::Arc;

use self::widening::Widening;
use super::algo::Algos;
use super::buffers::{Buffers, StepInput};
use super::document::Document;
use super::implementation::Chooser;
use super::sequence::{self, Body, Draft, Sequence, Slot};
use super::unique_names::UniqueNames;
use super::{Action, Algo, Case, Implementation, Step, UserKernel, Work, options, tensors};
use crate::record::DeviceInfo;
use crate::spec::{Context, Fault, FlushedCache, Scope};
use crate::tensor::{DType, Layout, TensorDesc};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Finds every mistake, but leaves out the ops' keys, fills and costs, which are costly.
    Check,
    Use,
}

/// What `sm_count` is where there is no device: an H100's.
const NOMINAL_SM_COUNT: usize = 132;

/// A case, without its parameters and its hash.
pub fn build(
    document: &Arc<Document>,
    scope: &Scope,
    purpose: Purpose,
    device: Option<&DeviceInfo>,
) -> Result<Case, Fault> {
    let context = &Context::new(&document.tree, scope);
    sequence::default_compute(context)?;
    let mut sequence = Sequence::read(context, &document.steps)?;
    let threads = options::threads(context)?;
    let sm_count = match device {
        Some(cpu) if cpu.id == "cpu" => threads.unwrap_or(cpu.processors),
        other => other.map_or(NOMINAL_SM_COUNT, |device| device.processors),
    };
    let chooser = Chooser::new(document, context, sm_count)?;
    let mut builder = Builder::new(document, context, purpose, Some(chooser))?;
    if builder.layout.is_some() {
        builder.images = sequence.images();
    }
    let mut actions = builder.bind(sequence)?;
    if actions.iter().filter_map(Action::step).all(|step| step.setup) {
        let remedy = "check each `if` and `setup`, or leave the case out with `where`";
        return Err(Fault::new(document.spec.steps.node.key(), "no step is left to time", remedy));
    }
    builder.algos.finish(&mut actions)?;
    if let Some(chooser) = builder.chooser {
        chooser.finish(&mut actions)?;
    }
    let mut warnings = options::warnings(document)?;
    warnings.extend(builder.widening.warning);
    for step in actions.iter().filter_map(Action::step) {
        let Implementation::Tuned(space) = &step.implementation else { continue };
        for warning in &space.warnings {
            if !warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
    }
    let (verify, data) = options::verify(document, context)?;
    Ok(Case {
        spec: document.name.clone(),
        params: Default::default(),
        weight: context.get(&document.spec.weight)?.unwrap_or(1),
        problem: String::new(),
        warnings,
        buffers: builder.buffers.all,
        names: builder.buffers.names.into_iter().collect(),
        actions,
        measure: options::measure(document, context)?,
        verify,
        data,
        threads,
    })
}

struct Builder<'a> {
    document: &'a Document,
    context: &'a Context<'a>,
    purpose: Purpose,
    /// `None` for a custom step's reference, which no device runs and which sees only the ports.
    chooser: Option<Chooser<'a>>,
    algos: Algos<'a>,
    dtype: DType,
    layout: Option<Layout>,
    widening: Widening,
    /// The tensors that take that layout.
    images: HashSet<String>,
    buffers: Buffers,
    /// Inputs that wait for the fill that suits their first reader.
    unfilled: Vec<usize>,
    step_names: UniqueNames,
}

impl<'a> Builder<'a> {
    fn new(
        document: &'a Document,
        context: &'a Context<'a>,
        purpose: Purpose,
        chooser: Option<Chooser<'a>>,
    ) -> Result<Self, Fault> {
        Ok(Self {
            document,
            context,
            purpose,
            chooser,
            dtype: context.variable("dtype")?.unwrap_or(DType::F32),
            algos: Algos::new(context)?,
            layout: context.variable("layout")?,
            widening: Widening::default(),
            images: HashSet::new(),
            buffers: Buffers::default(),
            unfilled: Vec::new(),
            step_names: UniqueNames::default(),
        })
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
        let context = self.context;
        let node = draft.node;
        let mut inputs = self.bind_inputs(draft)?;
        self.check_storage_types(draft, inputs.iter().map(|input| (input.port, &input.desc)))?;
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
        self.check_storage_types(draft, descs.iter().map(|desc| ("out", desc)))?;
        self.steer(draft, &inputs)?;
        inputs.extend(self.bind_tables(draft));

        let (work, flops, stated_bytes) = match &draft.body {
            Body::Op { name, .. } if self.purpose == Purpose::Check => {
                (Work::Op { name: (*name).into(), keys: Default::default() }, 0, Some(0))
            }
            Body::Op { name, op } => {
                for input in &inputs {
                    self.fill(input, op.probabilities(input.port), || op.fill(input.port));
                }
                (Work::Op { name: (*name).into(), keys: op.keys() }, op.flops(), None)
            }
            Body::Custom { custom, reference, .. } => {
                let reference = self.reference(custom, reference, &inputs, &descs)?;
                inputs.iter().for_each(|input| self.fill(input, None, || None));
                let flops = context.get(&custom.flops)?.unwrap_or(0);
                (Work::Custom { reference }, flops, context.get(&custom.bytes)?)
            }
        };
        let implementation = match (&mut self.chooser, &work) {
            _ if draft.is_implied => Implementation::Auto,
            (Some(chooser), _) => chooser.choose(draft, &inputs, &descs)?,
            (None, Work::Op { .. }) => Implementation::Auto,
            (None, Work::Custom { .. }) => {
                let cause = "a reference has a custom step";
                return Err(Fault::new(node.key(), cause, "use built-in ops"));
            }
        };
        let user_kernel = implementation.user_kernel();
        user_kernel.map_or(Ok(()), |kernel| self.check_shortcuts(kernel, &work))?;
        // A user's kernel needs an output of its own, as does a step of a reference.
        let is_view = matches!(&draft.body, Body::Op { op, .. } if op.is_view())
            && self.chooser.is_some()
            && user_kernel.is_none();
        let bytes = match is_view {
            true => 0,
            false => stated_bytes.unwrap_or_else(|| traffic(draft, &inputs, &descs)),
        };
        let setup = draft.is_implied || context.get(&draft.keys.setup)?.unwrap_or(false);
        let own_name = context.get(&draft.keys.name)?.filter(|_| !draft.is_implied);
        let name = self.step_names.take(own_name.as_ref().unwrap_or(&draft.outs[0]));
        if self.chooser.is_some() {
            self.widening.follow(self.dtype, draft, &inputs, &descs)?;
        }
        let inputs: Vec<usize> = inputs.iter().map(|input| input.buffer).collect();
        let bind = |(out, desc): (&String, _)| match setup || self.chooser.is_none() {
            _ if is_view => self.buffers.add_view(out, desc, inputs[0], setup),
            true => self.buffers.add_lasting(out, desc, &inputs),
            false => self.buffers.add_output(out, desc, &inputs),
        };
        let outputs: Vec<usize> = draft.outs.iter().zip(descs).map(bind).collect();
        if user_kernel.is_some() {
            // Each timed pass is checked at its end, by what these then hold.
            inputs.iter().chain(&outputs).for_each(|&buffer| self.buffers.pin(buffer));
        }
        Ok(Step {
            name,
            work,
            inputs,
            outputs,
            setup,
            implementation,
            algo: if draft.is_implied { Algo::Default } else { self.algos.of(draft)? },
            flops,
            bytes,
        })
    }

    fn check_shortcuts(&self, kernel: &UserKernel, work: &Work) -> Result<(), Fault> {
        let Some(idle) = kernel.shortcuts.iter().find(|&&shortcut| !work.suits(shortcut)) else {
            return Ok(());
        };
        let node = self.document.spec.kernels[&kernel.name].shortcuts.node;
        let cause = format!("`{idle}` is no shortcut of this {} step", work.op_name());
        Err(Fault::new(node, cause, "remove it"))
    }
}

fn check_outs(draft: &Draft, required: usize, most: usize) -> Result<(), Fault> {
    let outs = &draft.outs;
    let node = draft.keys.out.node;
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
fn traffic(draft: &Draft, inputs: &[StepInput], outputs: &[TensorDesc]) -> u64 {
    let mut read: Vec<&StepInput> = inputs.iter().filter(|input| !input.is_number).collect();
    let op = match &draft.body {
        Body::Op { op, .. } => Some(op),
        Body::Custom { .. } => None,
    };
    read.retain(|input| op.is_none_or(|op| op.reads(input.port)));
    read.sort_by_key(|input| input.buffer);
    read.dedup_by_key(|input| input.buffer);
    let needed = |input: &StepInput| {
        let part = op.and_then(|op| op.bytes_read(input.port));
        part.unwrap_or(usize::MAX).min(input.desc.data_bytes())
    };
    let bytes = read.into_iter().map(needed).chain(outputs.iter().map(TensorDesc::data_bytes));
    bytes.map(|bytes| bytes as u64).fold(0, u64::saturating_add)
}
