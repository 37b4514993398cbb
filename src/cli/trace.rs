//! The file of `--trace`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::Refusal;
use crate::record::{self, Results};
use crate::report;

/// Refuses, before any work, a path that cannot be written, holds results or is otherwise in use.
pub fn check<'a>(
    path: &Path,
    in_use: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<(), Refusal> {
    let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    if path.is_file() && record::read(path).is_ok() {
        return Err(format!("{} holds results; give --trace another name", path.display()).into());
    }
    if in_use.into_iter().any(|other| place(other) == place(path)) {
        return Err(format!("{} is named twice; give --trace another name", path.display()).into());
    }
    File::options()
        .append(true)
        .create(true)
        .open(path)
        .map(drop)
        .map_err(|error| unwritable(path, error))
}

pub fn save(path: &Path, results: &Results) -> Result<(), Refusal> {
    let written = File::create(path).map(BufWriter::new).and_then(|mut file| {
        report::write_trace(&mut file, results)?;
        file.flush()
    });
    written.map_err(|error| unwritable(path, error))
}

fn unwritable(path: &Path, error: io::Error) -> Refusal {
    format!("cannot write {}: {error}; choose another --trace", path.display()).into()
}
