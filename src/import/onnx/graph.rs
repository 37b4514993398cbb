//! Walks a graph's nodes, and keeps the account of those that opseq cannot take.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::converter;
use super::file::{Attribute, Graph, ModelFile};
use super::node::Conversion;
use crate::import::net::{Dim, Model, ModelInput, Net};
use crate::spec::head;
use crate::tensor::TensorDesc;

impl Model for ModelFile {
    fn inputs(&self) -> &[ModelInput] {
        &self.inputs
    }

    fn build(&self, net: &mut Net) -> Result<(), Vec<String>> {
        add_initializers(&self.graph, net).map_err(|reason| vec![reason])?;
        let mut symbols = HashMap::new();
        self.learn_symbols(self.inputs.iter().map(|input| &input.name), net, &mut symbols);
        // The nodes that fail, by their type and reason.
        let mut failures: IndexMap<(&str, String), Vec<&str>> = IndexMap::new();
        let mut unreached = 0;
        let mut read_in_gaps = Vec::new();
        for node in &self.graph.nodes {
            let lacks_input = node.inputs.iter().any(|name| !name.is_empty() && !net.has(name));
            if lacks_input && !failures.is_empty() && converter(&node.op_type).is_some() {
                unreached += usize::from(node.op_type != "Shape");
            } else if let Err(reason) = Conversion::run(node, self.opset, net) {
                failures.entry((&node.op_type, reason)).or_default().push(&node.name);
            } else {
                self.learn_symbols(&node.outputs, net, &mut symbols);
                continue;
            }
            read_in_gaps.extend(&node.inputs);
            for name in &node.outputs {
                if let Some(desc) = self.stated_desc(name, &symbols).filter(|_| !net.has(name)) {
                    net.stand_in(name, desc).map_err(|reason| vec![reason])?;
                }
            }
        }
        let mut reasons = Vec::from_iter(failures.into_iter().map(describe));
        if reasons.is_empty() {
            let mut outputs = self.graph.outputs.iter();
            return outputs.try_for_each(|name| net.output(name)).map_err(|reason| vec![reason]);
        } else if !net.is_by_layer {
            reasons.push("--layers leaves these out, and times the other nodes one by one".into());
            return Err(reasons);
        } else if unreached > 0 {
            reasons.push(format!(
                "{unreached} more after those, whose shapes the file does not state; \
                 onnx.shape_inference can add them"
            ));
        }
        read_in_gaps.extend(&self.graph.outputs);
        net.keep_loose_ends(&read_in_gaps);
        net.left_out = reasons;
        Ok(())
    }
}

impl ModelFile {
    /// Notes the size that each symbol has in the stated shapes of these tensors.
    fn learn_symbols<'a>(
        &'a self,
        names: impl IntoIterator<Item = &'a String>,
        net: &Net,
        symbols: &mut HashMap<&'a str, usize>,
    ) {
        for name in names {
            let (Some(stated), Ok(desc)) = (self.stated.get(name), net.desc(name)) else {
                continue;
            };
            for (dim, size) in stated.dims.iter().zip(&desc.shape) {
                if let Dim::Symbol(symbol) = dim
                    && !symbol.is_empty()
                {
                    symbols.entry(symbol).or_insert(*size);
                }
            }
        }
    }

    fn stated_desc(&self, name: &str, symbols: &HashMap<&str, usize>) -> Option<TensorDesc> {
        let stated = self.stated.get(name)?;
        let size = |dim: &Dim| match dim {
            Dim::Fixed(size) => Some(*size),
            Dim::Symbol(symbol) => symbols.get(symbol.as_str()).copied(),
        };
        let shape: Vec<usize> = stated.dims.iter().map(size).collect::<Option<_>>()?;
        Some(TensorDesc::packed(stated.dtype, &shape))
    }
}

fn describe(((op_type, reason), names): ((&str, String), Vec<&str>)) -> String {
    let first = Vec::from_iter(names.iter().take(3).map(|name| head(name, 60))).join(", ");
    let more =
        if names.len() > 3 { format!(" and {} more", names.len() - 3) } else { String::new() };
    format!("{} ({first}{more}): {reason}", head(op_type, 60))
}

fn add_initializers(graph: &Graph, net: &mut Net) -> Result<(), String> {
    graph.initializers.iter().try_for_each(|(name, constant)| net.constant(name, constant.clone()))
}

/// An `If` whose condition is known beforehand becomes the nodes of one branch.
pub fn branch(c: &mut Conversion) -> Result<(), String> {
    let branches = [c.attribute("else_branch"), c.attribute("then_branch")];
    let holds = c.value(0)? != Some(0.0);
    let Some(Attribute::Graph(graph)) = &branches[usize::from(holds)] else {
        return Err("it lacks a branch".into());
    };
    add_initializers(graph, c.net)?;
    for node in &graph.nodes {
        Conversion::run(node, c.opset, c.net)
            .map_err(|reason| format!("{} in its branch: {reason}", head(&node.op_type, 60)))?;
    }
    for (inner, outer) in graph.outputs.iter().zip(&c.node.outputs) {
        c.net.rename(inner, outer)?;
    }
    Ok(())
}
