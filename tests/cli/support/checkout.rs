//! The binary under test and the files of the checkout.

use std::path::{Path, PathBuf};

pub fn binary() -> PathBuf {
    let named = std::env::var_os("OPSEQ_TEST_BINARY").map(PathBuf::from);
    std::path::absolute(named.unwrap_or_else(|| env!("CARGO_BIN_EXE_opseq").into())).unwrap()
}

/// A file of the checkout, as an absolute path.
pub fn project_file(path: &str) -> String {
    std::path::absolute(path).unwrap().to_str().unwrap().into()
}

/// The same, quoted for a command line.
pub fn project_argument(path: &str) -> String {
    shlex::try_quote(&project_file(path)).unwrap().into()
}

pub fn project_text(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The files at any depth.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
