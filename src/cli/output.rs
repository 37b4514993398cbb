//! The standard streams. `println!` panics on a closed pipe, so nothing here uses it.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;

use super::Refusal;
use super::escaping::Escaping;

/// Writes to standard output. A reader that has left, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Refusal> {
    let mut stdout = Escaping::new(BufWriter::new(io::stdout().lock()));
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Whether one reader gets both streams: on a terminal, or after `2>&1`.
pub fn streams_meet() -> bool {
    let identity = |stream: BorrowedFd| {
        let file = File::from(stream.try_clone_to_owned().ok()?).metadata().ok()?;
        Some((file.dev(), file.ino()))
    };
    let out = identity(io::stdout().as_fd());
    let error = identity(io::stderr().as_fd());
    io::stdout().is_terminal() || (out.is_some() && out == error)
}

pub fn warn(warning: impl Display) {
    note(format_args!("warning: {warning}"));
}

/// Writes a line to standard error. If that fails, there is nowhere left to say so.
pub fn note(line: impl Display) {
    let _ = Escaping::new(io::stderr().lock()).write_all(format!("{line}\n").as_bytes());
}
