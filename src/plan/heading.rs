//! What a spec says of itself: its name, its description and how it is reported.

use std::collections::HashSet;
use std::sync::Arc;

use super::PlannedSpec;
use super::document::Document;
use super::expansion::{Expansion, was_read};
use super::unique_names::UniqueNames;
use crate::record::{ReportOptions, SpecRecord, label};
use crate::spec::{Axis, Context, Diagnostic, Fault, Form, Scope, WrittenAxis, suggest};

/// One file may not use a name twice. Two files may, as their authors need not know of each other.
pub fn make_names_unique(documents: &mut [Document]) -> Result<(), Diagnostic> {
    let mut names = UniqueNames::default();
    let mut written = HashSet::new();
    for document in documents {
        let Document { tree, root, spec, name, .. } = document;
        if spec.name.is_some() && !written.insert((Arc::as_ptr(tree), name.clone())) {
            let cause = format!("two specs in this file are named `{name}`");
            let fault = Fault::new(tree.place_of(*root, "name"), cause, "rename one of them");
            return Err(tree.diagnose(fault));
        }
        *name = names.take(name);
    }
    Ok(())
}

pub fn describe(expansion: &Expansion, first_case: usize) -> Result<PlannedSpec, Fault> {
    let Document { tree, spec, name, .. } = &*expansion.document;
    let axes = &expansion.sweep.0;
    let is_unread_sweep = |axis: &Axis| axis.values.len() > 1 && !was_read(axis);
    Ok(PlannedSpec {
        record: SpecRecord {
            name: name.clone(),
            description: tree.verbatim(spec.description.node)?,
            report: report(expansion)?,
            ..SpecRecord::default()
        },
        cases: first_case..first_case + expansion.kept.len(),
        axes: axes.iter().map(|axis| (axis.name.to_string(), axis.shown.clone())).collect(),
        sweeps_threads: axes.iter().any(|axis| &*axis.name == "threads" && is_unread_sweep(axis)),
        set_axes: expansion.set_axes.iter().map(|name| name.to_string()).collect(),
    })
}

fn report(expansion: &Expansion) -> Result<ReportOptions, Fault> {
    let Document { tree, root, spec, .. } = &*expansion.document;
    let scope = Scope::default();
    let written = &spec.report;
    let context = Context::new(tree, &scope);
    let mut options =
        ReportOptions { compare: written.compare.clone(), baseline: None, metric: written.metric };
    let reader = context.at(written.baseline.node);
    let baseline = Some(reader.value()?.1).filter(|value| !value.is_null());
    options.baseline = baseline.as_ref().map(label);
    let Some(compare) = written.compare.as_deref().filter(|name| *name != "device") else {
        return Ok(options);
    };
    let axes = &expansion.sweep.0;
    let Some(axis) = axes.iter().find(|axis| *axis.name == *compare) else {
        let known: Vec<&str> = axes.iter().map(|axis| &*axis.name).chain(["device"]).collect();
        let node = tree.place_of(tree.place_of(*root, "report"), "compare");
        return Err(Fault::unknown(node, "axis", compare, &known));
    };
    let Some(baseline) = baseline else { return Ok(options) };

    let as_typed = if let Form::Text(text) = reader.form()? { Some(text) } else { None };
    let matches = |value: &&serde_json::Value| {
        label(value) == label(&baseline)
            || as_typed.as_deref() == Some(&label(value))
            || value.is_number() && value.as_f64() == baseline.as_f64()
    };
    options.baseline = axis.shown.iter().find(matches).map(label);
    if options.baseline.is_some() {
        return Ok(options);
    }
    // The baseline may be sound, and `--set` have taken it away.
    let Some(own) = spec.sweep.get(compare) else { return Ok(options) };
    let own_values = WrittenAxis::read(context.at(own.node))?.make(compare)?.shown;
    if own_values.iter().any(|value| matches(&value)) {
        return Ok(options);
    }
    let baseline = label(&baseline);
    let labels = own_values.iter().map(label).collect::<Vec<_>>();
    let cause = format!("the axis `{compare}` has no value `{baseline}`");
    Err(Fault::new(written.baseline.node, cause, suggest(&baseline, &labels)))
}
