//! The problems on which kernel writers are ranked, each as a custom step with its solutions.
//!
//! The spec names the problem's files. The package's `_problems` draws their inputs and calls them.

pub mod definition;
pub mod kernelbench;
mod workloads;

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Source;
use super::write::{Spec, free_name, yaml};
use crate::plan::TORCH;
use crate::spec::{Diagnostic, KernelSpec};

/// The spec may be saved anywhere.
fn absolute(path: &Path) -> Result<Value, Diagnostic> {
    let unreadable =
        |error| Diagnostic::new(format!("cannot read {}: {error}", path.display()), "");
    Ok(yaml::literal(&path.canonicalize().map_err(unreadable)?.to_string_lossy()))
}

fn read_json<T: DeserializeOwned>(source: &Source, what: &str) -> Result<T, Diagnostic> {
    let (text, _) = source.whole_text(what)?;
    serde_json::from_str(&text.text).map_err(|error| {
        Diagnostic::new(format!("{} is not {what}: {error}", source.path.display()), "")
    })
}

/// Adds the axis `impl`: the problem's own code, and then each solution by its name.
fn compare(spec: &mut Spec, solutions: &[(String, &Path)]) -> Result<(), Diagnostic> {
    let mut kernels = Map::new();
    for (wanted, file) in solutions {
        let wanted = yaml::one_line(wanted).replace('{', "(").replace('}', ")");
        let is_free = |name: &String| {
            let mut reserved = KernelSpec::RESERVED.iter().chain(&TORCH).chain(&["reference", ""]);
            !kernels.contains_key(name) && !reserved.any(|taken| taken == name)
        };
        let name = free_name(&wanted, '#', is_free);
        kernels
            .insert(name, json!({"op": "custom", "file": absolute(file)?, "language": "python"}));
    }
    let names = ["torch"].into_iter().chain(kernels.keys().map(String::as_str));
    spec.sweep.insert("impl".into(), names.collect());
    spec.kernels = kernels;
    Ok(())
}
