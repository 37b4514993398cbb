//! Refuses a `--set` or an `--input` that would change nothing.

use super::document::Document;
use super::expansion::Expansion;
use super::options::SPECIAL_VARIABLES;
use super::{Supplied, idle_axes};
use crate::spec::{Axis, Diagnostic, suggest};

pub fn check_supplied(supplied: &Supplied, documents: &[Document]) -> Result<(), Diagnostic> {
    let tensors = || documents.iter().flat_map(|document| document.spec.tensors.keys());
    match supplied.iter().find(|(name, _)| !tensors().any(|tensor| tensor == name)) {
        None => Ok(()),
        Some((name, _)) => Err(Diagnostic::new(
            format!("--input {name}: `tensors` has no `{name}`"),
            suggest(name, &tensors().collect::<Vec<_>>()),
        )),
    }
}

/// The settings that no spec reads as variables.
pub fn unread(mut settings: Vec<Axis>, expansions: &[Expansion]) -> Vec<Axis> {
    settings.retain(|axis| !expansions.iter().any(|each| each.set_axes.contains(&axis.name)));
    settings
}

/// Refuses an unread setting that has replaced no `tune` axis either.
pub fn check_settings(unread: &[Axis], expansions: &[Expansion]) -> Result<(), Diagnostic> {
    let documents = || expansions.iter().map(|expansion| &expansion.document);
    let tuning = || documents().flat_map(|document| document.tuning_settings());
    let is_tuning = |name: &str| tuning().any(|axis| *axis.name == *name);
    let Some(name) = unread.iter().map(|axis| &axis.name).find(|name| !is_tuning(name)) else {
        return Ok(());
    };
    if let Some(reason) = idle_axes::why_built_in_is_idle(name) {
        let cause = format!("--set {name}: `{name}` changes nothing, since {reason}");
        return Err(Diagnostic::new(cause, "leave it out"));
    }
    let specs = documents().map(|document| &document.spec);
    let mut kernels = specs.clone().flat_map(|spec| &spec.kernels);
    if let Some((kernel, _)) = kernels.find(|(_, kernel)| kernel.vars.contains_key(&**name)) {
        let cause = format!("--set {name}: `{name}` belongs to the kernel `{kernel}`");
        return Err(Diagnostic::new(
            cause,
            "move it to the spec's `vars`, or make it a `tune` axis",
        ));
    }
    let declared = specs.flat_map(|spec| spec.sweep.keys().chain(spec.vars.keys()));
    let declared = declared.chain(documents().flat_map(|document| document.tuning_axes()));
    let mut known: Vec<&str> = declared.map(String::as_str).chain(SPECIAL_VARIABLES).collect();
    let mut seen = std::collections::HashSet::from([&**name]);
    known.retain(|other| seen.insert(other));
    Err(Diagnostic::new(format!("--set {name}: nothing reads `{name}`"), suggest(name, &known)))
}
