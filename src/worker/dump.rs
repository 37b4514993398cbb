//! Writes a case's named tensors as `.npy` files.

use std::path::Path;

use super::trial::Trial;
use crate::backends::{Error, Result};
use crate::tensor;

pub fn write_tensors(trial: &mut Trial, folder: &Path) -> Result<()> {
    for (name, id) in &trial.case.names {
        trial.tensors.fetch(*id)?;
        let path = folder.join(format!("{}.npy", file_stem(name)));
        tensor::write_npy(&path, trial.tensors.host(*id))
            .map_err(|error| Error::Launch(format!("cannot write {}: {error}", path.display())))?;
    }
    Ok(())
}

/// Percent-encodes whatever a file system or a shell might take for something else.
fn file_stem(name: &str) -> String {
    let encode = |character: char| match character {
        '_' | '-' | '.' => character.to_string(),
        _ if character.is_alphanumeric() => character.to_string(),
        _ => character.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
    };
    name.chars().map(encode).collect()
}
