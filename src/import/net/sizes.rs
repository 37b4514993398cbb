//! A model's symbolic sizes, and its batch size, as variables.
//!
//! The model is built with numbers, several times. A number that differs between the builds is
//! written as a formula of the variables that gives it in all of them.

use std::mem::discriminant;
use std::path::Path;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::fit::Fit;
use super::{Constant, Model, Net, Origin};
use crate::import::Options;
use crate::import::write::Spec;
use crate::plan::Supplied;
use crate::spec::{Axis, Diagnostic};
use crate::tensor::{DType, MAX_RANK, TensorDesc};

pub const BATCH: &str = "batch";
/// For a size other than the batch that nothing gives.
const USUAL_SIZE: usize = 128;

pub struct ModelInput {
    pub name: String,
    pub dtype: DType,
    pub dims: Vec<Dim>,
}

#[derive(Clone, PartialEq)]
pub enum Dim {
    Fixed(usize),
    /// The name is empty for a size that is only unknown.
    Symbol(String),
}

struct Variable {
    name: String,
    /// The model's own name for the batch size, or the size that it fixes.
    stands_for: Dim,
    /// What the command line asks for, or else one default.
    values: Vec<usize>,
    /// Each input and axis that has this size.
    places: Vec<(usize, usize)>,
}

/// A name that expressions can use, and that has no other meaning in a spec.
fn identifier(symbol: &str) -> String {
    const TAKEN: &str = "dtype layout impl algo compute cache launch threads device call min max range \
                         cdiv round_up and or not if else in is none true false None True False";
    let name = symbol.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let is_free = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && TAKEN.split(' ').all(|word| word != name);
    if is_free { name } else { format!("size_{name}") }
}

fn variables(inputs: &[ModelInput]) -> Vec<Variable> {
    let batch = inputs.iter().find(|input| input.dims.len() > 1).map(|input| &input.dims[0]);
    let mut variables: IndexMap<String, Variable> = IndexMap::new();
    for (index, input) in inputs.iter().enumerate() {
        for (axis, dim) in input.dims.iter().enumerate() {
            let is_batch = Some(dim) == batch;
            let name = match dim {
                Dim::Symbol(symbol) if is_batch && !symbol.is_empty() => BATCH.into(),
                _ if is_batch && axis == 0 && input.dims.len() > 1 && *dim != Dim::Fixed(0) => {
                    BATCH.into()
                }
                Dim::Fixed(_) => continue,
                Dim::Symbol(symbol) if symbol.is_empty() => {
                    identifier(&format!("{}_{axis}", input.name))
                }
                Dim::Symbol(symbol) => identifier(symbol),
            };
            let new = Variable {
                name: name.clone(),
                stands_for: dim.clone(),
                values: vec![],
                places: vec![],
            };
            variables.entry(name).or_insert(new).places.push((index, axis));
        }
    }
    variables.into_values().collect()
}

impl Variable {
    /// What the model calls it, which is `name` for all but the batch size.
    fn own_name(&self) -> String {
        match &self.stands_for {
            Dim::Symbol(own) if !own.is_empty() => identifier(own),
            _ => self.name.clone(),
        }
    }

    /// From `--set`, else from the shape of a supplied input.
    fn asked_for(
        &self,
        inputs: &[ModelInput],
        settings: &[Axis],
        supplied: &Supplied,
    ) -> Vec<usize> {
        let is_own = |axis: &&Axis| *axis.name == self.name || *axis.name == self.own_name();
        let values = settings.iter().filter(is_own).flat_map(|axis| &axis.values);
        let set: Vec<usize> = values.filter_map(|(value, _)| value.as_usize()).collect();
        let of_file = |&(input, axis): &(usize, usize)| {
            let (_, file) = supplied.iter().find(|(name, _)| *name == inputs[input].name)?;
            file.header().ok()?.shape.get(axis).copied()
        };
        if set.is_empty() { Vec::from_iter(self.places.iter().find_map(of_file)) } else { set }
    }
}

/// Another value of a size, from a small factor.
type Probe = fn(usize, usize) -> usize;

struct Builder<'a> {
    model: &'a dyn Model,
    options: &'a Options,
    supplied: Supplied,
    variables: Vec<Variable>,
}

/// The net, and a spec that has its variables.
pub fn general_net(
    model: &dyn Model,
    path: &Path,
    options: &Options,
) -> Result<(Net, Spec), Diagnostic> {
    let path = path.display();
    let mut spec = Spec::default();
    let mut variables = variables(model.inputs());
    let settings = options.overrides.settings()?;
    let supplied = options.overrides.supplied()?;
    for variable in &mut variables {
        variable.values = variable.asked_for(model.inputs(), &settings, &supplied);
        if variable.values.is_empty() {
            variable.values.push(match (&variable.stands_for, variable.name.as_str()) {
                (Dim::Fixed(size), _) => *size,
                (_, BATCH) => 1,
                (_, name) => {
                    spec.warnings.push(format!(
                        "the model leaves `{name}` open: it is {USUAL_SIZE} unless --set changes it"
                    ));
                    USUAL_SIZE
                }
            });
        }
    }
    let builder = Builder { model, options, supplied, variables };
    let base: Vec<usize> = builder.variables.iter().map(|variable| variable.values[0]).collect();
    let mut net = builder.build(&base).map_err(|mut reasons| {
        let is_as_exported =
            |variable: &Variable| variable.stands_for == Dim::Fixed(variable.values[0]);
        let names_a_shape = reasons.iter().any(|reason| reason.contains('['));
        if names_a_shape && !builder.variables.iter().all(is_as_exported) {
            let size = |variable: &Variable| format!("{}={}", variable.name, variable.values[0]);
            let sizes = Vec::from_iter(builder.variables.iter().map(size)).join(", ");
            reasons.retain(|reason| !reason.starts_with("--layers"));
            reasons.push(format!(
                "that is with {sizes}. An exporter may fix its example's sizes inside the model: \
                 give those with --set, or export it with dynamic shapes"
            ));
        }
        let error = Diagnostic::new(format!("{path} cannot be imported"), "");
        reasons.into_iter().fold(error, Diagnostic::note)
    })?;

    let all = Vec::from_iter(0..base.len());
    let batch =
        Vec::from_iter(builder.variables.iter().position(|variable| variable.name == BATCH));
    // A table of positions limits a length, which only the smaller sizes then stay within.
    let larger: Probe = |size, factor| size.max(1).saturating_mul(factor);
    let smaller: Probe =
        |size, factor| if size < 32 { size.max(1) * factor } else { size / factor };
    let free = [(&all, larger), (&all, smaller), (&batch, larger)]
        .into_iter()
        .find(|(free, probe)| builder.generalise(&mut net, &base, free, *probe).is_some())
        .map(|(free, _)| free);
    for (index, variable) in builder.variables.iter().enumerate() {
        let name = variable.own_name();
        let value = base[index];
        let is_free = free.as_ref().is_some_and(|free| free.contains(&index));
        if !is_free && variable.values.iter().any(|other| *other != value) {
            let cause = format!("{path}: the model's shapes are no simple function of `{name}`");
            return Err(Diagnostic::new(cause, format!("give --set {name} one value at a time")));
        }
        spec.vars.insert(variable.name.clone(), value.into());
        if name != variable.name {
            spec.vars.insert(name.clone(), format!("{{{{ {BATCH} }}}}").into());
        }
        if !is_free {
            spec.conditions.push(format!("{name} == {value}"));
        }
    }
    Ok((net, spec))
}

impl Builder<'_> {
    fn build(&self, values: &[usize]) -> Result<Net, Vec<String>> {
        let mut net = Net { supplied: self.supplied.iter().cloned().collect(), ..Net::default() };
        net.is_by_layer = self.options.is_by_layer();
        let size = |dim: &Dim| if let Dim::Fixed(size) = dim { *size } else { 0 };
        let inputs = self.model.inputs();
        let mut shapes: Vec<Vec<usize>> =
            inputs.iter().map(|input| input.dims.iter().map(size).collect()).collect();
        for (variable, &value) in self.variables.iter().zip(values) {
            variable.places.iter().for_each(|&(input, axis)| shapes[input][axis] = value);
            if let Dim::Fixed(original) = variable.stands_for {
                net.changed_batch = (original != value).then_some((original, value));
            }
        }
        for (input, shape) in inputs.iter().zip(shapes) {
            let desc = TensorDesc::packed(input.dtype, &shape);
            net.declare(&input.name, desc, Origin::Input).map_err(|reason| vec![reason])?;
        }
        self.model.build(&mut net)?;
        net.prune();
        if self.options.fuse {
            net.find_patterns();
        }
        if net.layers.is_empty() {
            Err([vec!["it has no layer that computes an output".into()], net.left_out].concat())
        } else {
            Ok(net)
        }
    }

    /// Gives `net` its formulas in the `free` variables, or leaves it as it is.
    fn generalise(
        &self,
        net: &mut Net,
        base: &[usize],
        free: &[usize],
        probe: Probe,
    ) -> Option<()> {
        let with = |index: usize, value| [&base[..index], &[value], &base[index + 1..]].concat();
        // Each variable alone shows what depends on it. The other points test the formulas.
        let mut points = vec![base.to_vec()];
        points.extend(free.iter().map(|&index| with(index, probe(base[index], 3))));
        let mut together = base.to_vec();
        for (&index, factor) in free.iter().zip(4..) {
            together[index] = probe(base[index], factor);
            points
                .extend(self.variables[index].values[1..].iter().map(|&value| with(index, value)));
        }
        points.push(together);
        let others: Vec<Net> =
            points[1..].iter().map(|point| self.build(point).ok()).collect::<Option<_>>()?;
        let nets = Vec::from_iter([&*net].into_iter().chain(&others));
        if others.iter().any(|other| outline(other) != outline(net)) {
            return None;
        }
        let fit =
            Fit { names: self.variables.iter().map(Variable::own_name).collect(), free, points };

        let mut shapes = Vec::new();
        for (index, tensor) in net.tensors.values().enumerate() {
            let samples: Vec<Value> =
                nets.iter().map(|net| json!(net.tensors[index].desc.shape)).collect();
            let is_written = net.is_by_layer || tensor.origin != Origin::Layer;
            let general = fit.value(&Vec::from_iter(&samples), &|formula| formula);
            let general = if is_written { general? } else { general.unwrap_or(json!([])) };
            shapes.push(general.as_array().filter(|_| general != samples[0]).cloned());
        }
        let template = |formula| format!("{{{{ {formula} }}}}");
        let mut sizes = Vec::new();
        for (index, name) in net.tensors.keys().enumerate() {
            let constants = Vec::from_iter(nets.iter().filter_map(|net| net.given(name)));
            if constants.iter().any(|constant| constant.elements != constants[0].elements) {
                let samples: Vec<Value> =
                    constants.into_iter().map(few_wholes).collect::<Option<_>>()?;
                sizes.push((index, fit.value(&Vec::from_iter(&samples), &template)?));
            }
        }
        let mut keys = Vec::new();
        for (index, layer) in net.layers.iter().enumerate() {
            for (key, value) in &layer.keys {
                let samples: Vec<&Value> = nets
                    .iter()
                    .map(|net| net.layers[index].keys.get(key))
                    .collect::<Option<_>>()?;
                let general = fit.value(&samples, &template)?;
                keys.extend((general != *value).then(|| (index, key.clone(), general)));
            }
        }
        for (tensor, shape) in net.tensors.values_mut().zip(shapes) {
            tensor.general_shape = shape;
        }
        for (index, values) in sizes {
            net.tensors[index].origin = Origin::Sizes(values);
        }
        for (index, key, general) in keys {
            net.layers[index].general_keys.insert(key, general);
        }
        Some(())
    }
}

fn few_wholes(constant: &Constant) -> Option<Value> {
    let values = constant.few_values(2 * MAX_RANK)?;
    values.into_iter().map(|value| (value.fract() == 0.0).then_some(json!(value as i64))).collect()
}

/// The tensors and steps of a build, without their numbers.
fn outline(net: &Net) -> impl PartialEq {
    let tensors = net.tensors.iter().map(|(name, tensor)| (name, discriminant(&tensor.origin)));
    let steps = net.layers.iter().map(|layer| (layer.op, layer.keys.len()));
    (Vec::from_iter(tensors), Vec::from_iter(steps))
}
