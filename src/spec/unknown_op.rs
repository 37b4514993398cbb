//! What someone who names an op that does not exist may have meant.

use serde::Deserialize;
use serde_json::Value;

use super::{Fault, NodeId};
use crate::ops::CATALOGUE;
use crate::primitive::ActivationKind;

const PRODUCTS: [&str; 5] = ["matmul", "mm", "bmm", "linear", "dense"];

/// `others` are the names that may stand here beside the catalogue's.
pub fn unknown_op(node: NodeId, name: &str, others: &[&str]) -> Fault {
    let typed: String = name.to_lowercase().chars().take(64).collect();
    let likeness = |known: &str| strsim::jaro_winkler(&typed, known);
    let known = CATALOGUE.iter().map(|entry| entry.name).chain(others.iter().copied());
    let nearest = known.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let guess = match nearest.filter(|known| likeness(known) > 0.8) {
        _ if name == "custom" => {
            "a `custom` step states its own ports: see docs/kernels.md; ".into()
        }
        _ if PRODUCTS.contains(&&*typed) => "did you mean `gemm`? ".into(),
        _ if ActivationKind::deserialize(Value::from(&*typed)).is_ok() => {
            format!("did you mean `activation` with `kind: {typed}`? ")
        }
        Some(known) => format!("did you mean `{known}`? "),
        None => String::new(),
    };
    Fault::new(node, format!("unknown op `{name}`"), format!("{guess}`opseq ops` lists the ops"))
}
