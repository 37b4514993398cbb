//! `--layers`: each distinct layer as a case of its own, with seeded data.

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::{Layer, Net};
use crate::import::Options;
use crate::import::call::{Call, Problem, Term, joined};
use crate::import::write::{self, Spec};

/// Ops whose keys say nothing of the number of channels, and whose vectors run along those.
const PER_CHANNEL: [&str; 6] = ["pool", "batch_norm", "scale", "lrn", "activation", "concat"];
/// Ops whose keys say nothing of it either, and whose inputs line up at their last axes.
const BROADCASTING: [&str; 5] = ["add", "sub", "mul", "div", "clip"];

/// A call's names are static, and a model has few of them.
fn lasting(name: String) -> &'static str {
    name.leak()
}

impl Net {
    /// `general` holds the variables.
    pub(super) fn by_layer(
        &self,
        general: Spec,
        options: &Options,
        report: &mut Vec<String>,
    ) -> Result<Spec, String> {
        let is_named = |layer: &Layer, name: &String| {
            [layer.op, &layer.kind].iter().any(|own| own.eq_ignore_ascii_case(name))
        };
        // A reshape moves no data.
        let chosen = |layer: &&Layer| {
            options.only.as_ref().map_or(layer.op != "reshape", |name| is_named(layer, name))
        };
        let mut calls: IndexMap<Problem, Call> = IndexMap::new();
        let mut count = 0;
        for layer in self.layers.iter().filter(chosen) {
            let call = self.call(layer, options.pad.map_or(1, usize::from));
            calls.entry(call.problem.clone()).and_modify(|known| known.count += 1).or_insert(call);
            count += 1;
        }
        if calls.is_empty() {
            let ops: IndexSet<&str> = self.layers.iter().map(|layer| layer.op).collect();
            let ops = Vec::from_iter(ops).join(", ");
            return Err(format!("no layer is chosen; --only takes one of {ops}"));
        }
        report.push(format!(
            "{count} of {} layers chosen, {} distinct",
            self.layers.len(),
            calls.len()
        ));
        let mut spec = write::sweep(&Vec::from_iter(calls.values()));
        spec.vars = general.vars.into_iter().chain(spec.vars).collect();
        Ok(Spec { conditions: general.conditions, warnings: general.warnings, ..spec })
    }

    fn call(&self, layer: &Layer, multiple: usize) -> Call {
        let mut layer = layer.clone();
        let shapes = self.padded_shapes(&mut layer, multiple);
        let tensors = Vec::from_iter(layer.reads().map(|name| &self.tensors[name]));
        let is_variable =
            |input: usize, axis: usize| tensors[input].written_shape()[axis].is_string();
        let label = |input: usize| {
            let written = tensors[input].written_shape();
            let size = |(axis, size): (usize, &usize)| match written[axis].as_str() {
                // The first axis is the batch, which all layers share.
                Some(formula) => (axis > 0).then(|| format!("({formula})")),
                None => Some(size.to_string()),
            };
            joined(&Vec::from_iter(shapes[input].iter().enumerate().filter_map(size)))
        };
        let mut sizes = label(0);
        if matches!(layer.op, "conv" | "conv_transpose" | "gemm" | "fully_connected") {
            sizes += &format!(" by {}", label(1));
        }
        let kind = layer.keys.get("kind").and_then(Value::as_str);
        let form = kind.filter(|_| layer.op == "activation").unwrap_or(layer.op);
        let mut call = Call::new(form, sizes, self.dtype());
        let outs = Vec::from_iter(
            (1..=layer.out.len()).map(|n| if n == 1 { "y" } else { lasting(format!("y{n}")) }),
        );
        call.step(layer.op, &outs);

        let mut listed = Vec::new();
        for (input, (port, source)) in layer.inputs.iter().enumerate() {
            let is_list = layer.keys.get(*port).is_none_or(Value::is_array);
            let name = if is_list { lasting(format!("x{}", input + 1)) } else { port };
            let written = tensors[input].written_shape();
            let size = |(axis, size): (usize, &usize)| match is_variable(input, axis) {
                true => Term::Fixed(written[axis].clone()),
                false => call.field(lasting(format!("{name}_{axis}")), size),
            };
            let shape = Vec::from_iter(shapes[input].iter().enumerate().map(size));
            call.input(port, name, shape, tensors[input].desc.dtype).is_static =
                self.is_weight(source);
            if is_list {
                listed.extend(call.form().steps[0].keys.pop().map(|(_, tensor)| tensor));
            }
        }
        for (key, value) in &layer.keys {
            match layer.general_keys.get(key) {
                _ if key == "inputs" => call.key("inputs", Term::List(std::mem::take(&mut listed))),
                _ if layer.input(key).is_some() => {}
                Some(general) => call.key(lasting(key.clone()), Term::Fixed(general.clone())),
                None => call.parameter(lasting(key.clone()), value),
            }
        }
        call
    }

    /// Each input's shape, with its channel counts rounded up. A depthwise layer stays depthwise.
    fn padded_shapes(&self, layer: &mut Layer, multiple: usize) -> Vec<Vec<usize>> {
        let mut shapes =
            Vec::from_iter(layer.reads().map(|name| self.tensors[name].desc.shape.clone()));
        let round = |size: &mut usize| *size = size.next_multiple_of(multiple);
        let round_unless_one = |size: &mut usize| {
            if *size != 1 {
                round(size)
            }
        };
        let rank = shapes[0].len();
        let is_broadcast = BROADCASTING.contains(&layer.op);
        if layer.op == "conv" {
            let groups = layer.keys.get("groups").and_then(Value::as_u64).unwrap_or(1) as usize;
            let channels = shapes[0][1];
            let filters = shapes[1][0];
            let is_depthwise = groups > 1 && groups == channels;
            let new_groups = if is_depthwise { groups.next_multiple_of(multiple) } else { groups };
            let padded = |size: usize| {
                let whole = |each: &usize| (each * new_groups).is_multiple_of(multiple);
                (size / groups..).find(whole).unwrap_or_default() * new_groups
            };
            let channels = padded(channels);
            let filters = padded(filters);
            for (shape, (port, _)) in shapes.iter_mut().zip(&layer.inputs) {
                match *port {
                    "x" => shape[1] = channels,
                    "w" => (shape[0], shape[1]) = (filters, channels / new_groups),
                    "bias" => shape[0] = filters,
                    _ => shape[1] = filters,
                }
            }
            layer.keys.extend(is_depthwise.then(|| ("groups".into(), new_groups.into())));
        } else if layer.op == "gemm" {
            let inner = rank - 1 - usize::from(layer.keys.contains_key("trans_a"));
            round_unless_one(&mut shapes[0][inner]);
            shapes[1].iter_mut().rev().take(2).for_each(round_unless_one);
            shapes[2..].iter_mut().filter_map(|shape| shape.last_mut()).for_each(round_unless_one);
        } else if rank > 2 && (is_broadcast || PER_CHANNEL.contains(&layer.op)) {
            let rank = shapes.iter().map(Vec::len).fold(rank, usize::max);
            for shape in &mut shapes {
                let axis = if is_broadcast || shape.len() == rank {
                    (shape.len() + 1).checked_sub(rank)
                } else {
                    Some(0)
                };
                axis.and_then(|axis| shape.get_mut(axis)).into_iter().for_each(round_unless_one);
            }
        }
        shapes
    }
}
