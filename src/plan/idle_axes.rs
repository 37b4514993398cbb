//! Axes that change nothing. Their columns would bear values that the cases did not run with.

use regex_lite::Regex;

use super::Plan;
use super::expansion::{Expansion, is_idle};
use super::options::SPECIAL_VARIABLES;
use crate::spec::{Diagnostic, Fault, is_near_miss};

pub fn why_built_in_is_idle(name: &str) -> Option<&'static str> {
    Some(match name {
        "dtype" => "every tensor has a type of its own",
        "layout" => "no image op reads a tensor that leaves its layout open",
        "impl" => "every step names its own implementation",
        "algo" => "every step names its own algorithm",
        "compute" => "no step leaves the key `compute` open",
        _ => return None,
    })
}

impl Plan {
    /// A warning for each axis that is only a label, or an error for one that was meant to be more.
    pub(super) fn check_axes(&self) -> Result<Vec<Diagnostic>, Diagnostic> {
        let mut warnings = Vec::new();
        for expansion in &self.expansions {
            for axis in expansion.sweep.0.iter().filter(|axis| is_idle(axis)) {
                let diagnose = |fault| expansion.document.tree.diagnose(fault);
                warnings.push(judge(expansion, &axis.name).map(diagnose).map_err(diagnose)?);
            }
        }
        Ok(warnings)
    }
}

fn judge(expansion: &Expansion, name: &str) -> Result<Fault, Fault> {
    let document = &expansion.document;
    let node = document.spec.sweep[name].node.key();
    if let Some(reason) = why_built_in_is_idle(name) {
        let cause = format!("the axis `{name}` changes nothing, since {reason}");
        return Err(Fault::new(node, cause, "remove it, or let it apply"));
    }
    let cause = format!("nothing reads the axis `{name}`");
    let text = &document.tree.source.text;
    let uses = Regex::new(&format!(r"\b{}\b", regex_lite::escape(name))).ok();
    // A step that these cases leave out may read it, and then it is spelt as was meant.
    let is_read_elsewhere = uses.is_some_and(|uses| {
        let keys = ["steps", "kernels", "tensors"].into_iter();
        let mut parts = keys.filter_map(|key| document.tree.find(document.root, key));
        parts.any(|node| uses.is_match(&document.tree.canonical_text(node)))
    });
    let optional = Regex::new(r"(\w+)\s*(\|\s*d(efault)?\b|is\s+(not\s+)?(un)?defined)");
    let optional = optional.expect("a valid pattern");
    let optional = optional.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()));
    let read = expansion.sweep.0.iter().filter(|axis| !is_idle(axis)).map(|axis| &*axis.name);
    let declared = document.spec.vars.keys().chain(document.tuning_axes()).map(String::as_str);
    let mut in_use = SPECIAL_VARIABLES.into_iter().chain(read).chain(declared).chain(optional);
    match in_use.find(|other| *other != name && is_near_miss(name, other)) {
        Some(meant) if !is_read_elsewhere => {
            Err(Fault::new(node, cause, format!("did you mean `{meant}`?")))
        }
        _ => Ok(Fault::new(node, cause, "it only labels cases that are otherwise the same")),
    }
}
