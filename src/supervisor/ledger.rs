//! The results file of `--out`: a header line, then each case as it ends.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::record::{CaseRecord, Header};

pub struct Ledger {
    path: PathBuf,
    file: File,
    intact_bytes: u64,
}

impl Ledger {
    /// Whether writing to `path` would lose something.
    pub fn holds_data(path: &Path) -> bool {
        path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
    }

    /// Starts the file with `cases`. One that holds data is replaced only once they are safely written.
    pub fn create<'a>(
        path: &Path,
        header: &Header,
        cases: impl Iterator<Item = &'a CaseRecord>,
    ) -> Result<Self, String> {
        let start = || -> io::Result<File> {
            let existing = OpenOptions::new().append(true).create(true).open(path)?;
            claim(&existing)?;
            if !Self::holds_data(path) {
                write_all(&existing, header, cases)?;
                return Ok(existing);
            }
            let target = path.canonicalize()?;
            let replacement = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
            replacement.as_file().set_permissions(existing.metadata()?.permissions())?;
            claim(replacement.as_file())?;
            write_all(replacement.as_file(), header, cases)?;
            replacement.as_file().sync_all()?;
            Ok(replacement.persist(target)?)
        };
        let file = start().map_err(|error| {
            format!("cannot write {}: {error}; choose another `--out`", path.display())
        })?;
        Ok(Self {
            path: path.into(),
            intact_bytes: file.metadata().map_or(0, |found| found.len()),
            file,
        })
    }

    pub fn append(&mut self, case: &CaseRecord) -> Result<(), String> {
        match line(case).and_then(|line| self.file.write_all(&line).map(|()| line.len())) {
            Ok(written) => {
                self.intact_bytes += written as u64;
                Ok(())
            }
            Err(error) => {
                let _ = self.file.set_len(self.intact_bytes);
                Err(format!(
                    "cannot write {}: {error}; the earlier cases are saved, so make room and add `--resume`",
                    self.path.display()
                ))
            }
        }
    }
}

/// Keeps two runs from mixing their lines. A file system without locks is used without them.
fn claim(file: &File) -> io::Result<()> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) if file.metadata()?.is_file() => {
            Err(io::Error::other("another run is writing to it"))
        }
        _ => Ok(()),
    }
}

fn write_all<'a>(
    file: &File,
    header: &Header,
    mut cases: impl Iterator<Item = &'a CaseRecord>,
) -> io::Result<()> {
    let mut out = BufWriter::new(file);
    out.write_all(&line(header)?)?;
    cases.try_for_each(|case| out.write_all(&line(case)?))?;
    out.flush()
}

fn line(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    Ok(line)
}
