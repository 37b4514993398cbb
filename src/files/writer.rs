//! The one rule for what a command may replace.
//!
//! Never one of its inputs. Any other file that holds something only with `--overwrite`, or where it
//! is plainly opseq's own earlier output of the same kind.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

/// Enough for the header of a tensor's file.
const HEAD_BYTES: u64 = 1024;
const SEAL: &str = "# `opseq import` may replace this file until it is edited: ";

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    /// Measurements cannot be made again, so they never give way unasked.
    Results,
    /// Under `--resume`, which keeps what the file holds.
    ResumedResults,
    Trace,
    Dump,
    /// A spec that ends with the line that [`sealed`] adds, or is one of these suites.
    Import(&'a [String]),
    Weights,
    Starter,
    Schema,
    /// A file that is to hold this text.
    Text(&'a str),
}

#[derive(Clone, Debug, Default)]
pub struct Writer {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
    overwrite: bool,
}

impl Writer {
    pub fn new(inputs: impl IntoIterator<Item = PathBuf>, overwrite: bool) -> Self {
        Self { inputs: inputs.into_iter().collect(), outputs: Vec::new(), overwrite }
    }

    /// Reserves `path` for an output, or says why it may not be written. Ask before any work.
    pub fn claim(&mut self, path: &Path, kind: Kind) -> Result<(), String> {
        let name = path.display();
        let found = path.metadata().ok();
        if found.as_ref().is_some_and(|found| !found.is_file() && !found.is_dir()) {
            return Ok(());
        }
        self.refuse_input(path)?;
        let place = writable_place(path)
            .map_err(|error| format!("cannot write {name}: {error}; write somewhere else"))?;
        if self.outputs.contains(&place) {
            return Err(format!("{name} is named for two outputs; give one another name"));
        }
        if found.is_some_and(|found| found.len() > 0) && !self.overwrite && !kind.owns(path) {
            return Err(format!("{name} exists{}", kind.remedy()));
        }
        self.outputs.push(place);
        Ok(())
    }

    /// For inputs that come to light only as another is read. None may have been claimed.
    pub fn add_inputs(&mut self, inputs: &[PathBuf]) -> Result<(), String> {
        self.inputs.extend_from_slice(inputs);
        self.outputs.iter().try_for_each(|output| self.refuse_input(output))
    }

    fn refuse_input(&self, path: &Path) -> Result<(), String> {
        let file = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
        let output = file(path);
        if output.is_some() && self.inputs.iter().any(|input| file(input) == output) {
            let name = path.display();
            return Err(format!("{name} is the input of this command; write somewhere else"));
        }
        Ok(())
    }
}

/// The path with no link in it, if a file can be put there.
fn writable_place(path: &Path) -> std::io::Result<PathBuf> {
    let place = match path.canonicalize() {
        Ok(place) => File::options().append(true).open(&place).map(|_| place)?,
        Err(_) => {
            let whole = std::path::absolute(path)?;
            whole.with_file_name("").canonicalize()?.join(whole.file_name().unwrap_or_default())
        }
    };
    tempfile::tempfile_in(place.with_file_name("")).map(|_| place)
}

/// A spec's text, with a last line by which an edit shows.
pub fn sealed(text: &str) -> String {
    format!("{text}{SEAL}{:016x}\n", xxh3_64(text.as_bytes()))
}

impl Kind<'_> {
    fn owns(self, path: &Path) -> bool {
        let mut head = Vec::new();
        let _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
        let head = String::from_utf8_lossy(&head);
        match self {
            Self::Results | Self::Starter => false,
            Self::ResumedResults => true,
            Self::Trace => head.starts_with("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n"),
            // NumPy ends its header with `), }`.
            Self::Dump => {
                let header = head.split_once("{'descr'").and_then(|(_, rest)| rest.split_once('}'));
                header.is_some_and(|(keys, _)| keys.ends_with(", )") || keys.ends_with("()"))
            }
            Self::Import(suites) => fs::read_to_string(path).is_ok_and(|whole| {
                suites.contains(&whole)
                    || whole.rsplit_once(SEAL).is_some_and(|(text, _)| sealed(text) == whole)
            }),
            Self::Weights => head.contains(r#"{"__metadata__":{"written_by":"opseq import"}"#),
            Self::Schema => fs::read_to_string(path).is_ok_and(|whole| {
                ["$schema", "tensors", "steps"]
                    .iter()
                    .all(|key| whole.contains(&format!("{key:?}:")))
            }),
            Self::Text(text) => super::holds(path, text.as_bytes()),
        }
    }

    fn remedy(self) -> String {
        let own = match self {
            Self::Results | Self::ResumedResults => {
                return "; add `--resume` to go on with it or `--overwrite` to replace it".into();
            }
            Self::Trace => " and is no trace of opseq's",
            Self::Dump => " and is no dump of opseq's",
            Self::Import(_) => " and is no unedited import",
            Self::Weights => " and holds no imported weights",
            Self::Starter => "",
            Self::Schema => " and is not opseq's schema",
            Self::Text(_) => " with other contents",
        };
        format!("{own}; write somewhere else, or add `--overwrite` to replace it")
    }
}
