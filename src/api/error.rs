//! The one error type.

use std::fmt;

/// Why something could not be loaded, started or read. It displays as the command line would print it.
///
/// A case that fails is no error: it is a result with that [`Status`](crate::Status).
#[derive(thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A spec, another file or a setting is wrong.
    Input,
    /// There is no program to serve as the workers.
    Worker,
    /// The run could not start or finish: a device is missing, say, or the results cannot be saved.
    Run,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    pub(crate) fn input(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn run(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Run, message)
    }

    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

/// `unwrap` and a `main` that returns an error show this form, so it keeps the message's lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}
