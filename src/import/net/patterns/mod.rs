//! `--fuse`: finds the ops that an exporter has spelt out.
//!
//! A rule looks back from one layer, and gives a step that computes the same output from earlier
//! tensors. Whatever nothing reads after that is pruned.

mod activations;
mod attention;
mod norms;
mod rope;

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{Layer, Net, Origin};

/// An op and its keys.
type Step = (&'static str, Value);
type Rule = fn(&mut Finder, &Layer) -> Option<Step>;

/// Each rule sees what those before it have made of the layer.
const RULES: [Rule; 10] = [
    activations::gelu,
    activations::silu,
    norms::rms_norm,
    norms::layer_norm,
    norms::without_widening,
    norms::with_weight,
    rope::rope,
    attention::attention,
    attention::without_copies,
    attention::one_permute,
];

struct Finder<'a> {
    net: &'a mut Net,
    readers: HashMap<String, usize>,
    /// The half of each table of rope's that has been cut out.
    halves: HashMap<String, String>,
}

impl Net {
    pub(super) fn find_patterns(&mut self) {
        self.skip_renamings();
        let mut finder = Finder { readers: self.readers(), net: self, halves: HashMap::new() };
        for mut layer in std::mem::take(&mut finder.net.layers) {
            for rule in RULES {
                finder.net.kind.clone_from(&layer.kind);
                let step = rule(&mut finder, &layer);
                layer = step.and_then(|step| finder.in_place_of(&layer, step)).unwrap_or(layer);
            }
            finder.net.layers.push(layer);
        }
        self.prune();
        self.skip_renamings();
    }

    /// Lets each layer read the tensor that its input is only another name of.
    fn skip_renamings(&mut self) {
        let mut sources: HashMap<String, String> = HashMap::new();
        for layer in &mut self.layers {
            for (port, name) in &mut layer.inputs {
                let Some(source) = sources.get(name) else { continue };
                let written = match layer.keys.get_mut("inputs") {
                    Some(Value::Array(list)) => list.iter_mut().find(|entry| *entry == name),
                    _ => layer.keys.get_mut(*port),
                };
                *written.expect("a key names each input") = source.as_str().into();
                name.clone_from(source);
            }
            let rank = self.tensors[&layer.out[0]].desc.rank();
            if layer.op == "reshape"
                && layer.keys["shape"] == json!(vec![0; rank])
                && !layer.keys.contains_key("allowzero")
                && self.tensors[&layer.inputs[0].1].desc.rank() == rank
            {
                sources.insert(layer.out[0].clone(), layer.inputs[0].1.clone());
            }
        }
        self.prune();
    }
}

impl Finder<'_> {
    /// The step as a layer, if its op takes the inputs and gives the old layer's shape and type.
    fn in_place_of(&self, old: &Layer, (op, keys): Step) -> Option<Layer> {
        let [out] = &old.out[..] else { return None };
        let mut new = Layer { kind: op.into(), ..self.net.layer(op, keys, &[out]) };
        let descs = self.net.bind(&mut new).ok()?.outputs().ok()?;
        (descs[0] == self.net.tensors[out].desc).then_some(new)
    }

    /// Adds a step that the one in the making needs.
    fn add(&mut self, goal: &str, op: &'static str, keys: Value) -> Option<String> {
        self.net.add_towards(goal, op, keys).ok()
    }

    fn shape(&self, name: &str) -> &[usize] {
        &self.net.tensors[name].desc.shape
    }

    fn is_read_once(&self, name: &str) -> bool {
        self.readers.get(name).is_none_or(|count| *count == 1)
    }

    fn maker(&self, name: &str) -> Option<&Layer> {
        let is_computed = self.net.tensors[name].origin == Origin::Layer;
        is_computed.then(|| self.net.layers.iter().rfind(|layer| layer.out[0] == name))?
    }

    fn made_by(&self, name: &str, op: &str) -> Option<&Layer> {
        self.maker(name).filter(|layer| layer.op == op)
    }

    /// The x of which a tensor is this function: an op, or a `kind` of one.
    fn argument(&self, name: &str, function: &str) -> Option<&str> {
        let is_it = |layer: &&Layer| match layer.op {
            "activation" | "math" => layer.keys["kind"] == function,
            op => op == function,
        };
        self.maker(name).filter(is_it)?.input("x")
    }

    /// The tensor and the number of which a tensor is the sum.
    fn shifted(&self, name: &str) -> Option<(&str, f64)> {
        let sum = self.made_by(name, "add")?;
        [["a", "b"], ["b", "a"]]
            .into_iter()
            .find_map(|[x, number]| Some((sum.input(x)?, self.net.number_at(sum, number)?)))
    }

    /// The same for a product or a quotient.
    fn scaled<'l>(&self, layer: &'l Layer) -> Option<(&'l str, f64)> {
        let split = |x, number| Some((layer.input(x)?, self.net.number_at(layer, number)?));
        match layer.op {
            "mul" => split("a", "b").or_else(|| split("b", "a")),
            "div" => split("a", "b").map(|(x, divisor)| (x, divisor.recip())),
            _ => None,
        }
    }

    /// A tensor without the numbers that multiply it, and their product.
    fn unscaled<'n>(&'n self, mut name: &'n str) -> (&'n str, f64) {
        let mut product = 1.0;
        while let Some((x, factor)) = self.maker(name).and_then(|layer| self.scaled(layer)) {
            name = x;
            product *= factor;
        }
        (name, product)
    }
}

impl Layer {
    /// The two tensors of a layer of this op, in both orders.
    fn either_way(&self, op: &str) -> Vec<[&str; 2]> {
        match [self.input("a"), self.input("b")] {
            [Some(a), Some(b)] if self.op == op => vec![[a, b], [b, a]],
            _ => Vec::new(),
        }
    }
}
