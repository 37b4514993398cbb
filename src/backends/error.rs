//! How device work fails.

use crate::record::Status;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Each text is for the user: the cause, and the remedy where there is one.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A library or device is missing or unusable.
    #[error("{0}")]
    Unavailable(String),
    /// The problem is declined. This is a normal answer.
    #[error("{0}")]
    Unsupported(String),
    #[error("{0}")]
    Compile(String),
    /// The device refused the work and is still usable.
    #[error("{0}")]
    Launch(String),
    #[error("{0}")]
    OutOfMemory(String),
    /// The work faulted, and this process cannot use the device again.
    #[error("{0}")]
    Fault(String),
}

impl Error {
    pub fn status(&self) -> Status {
        match self {
            Self::Unavailable(_) | Self::Unsupported(_) => Status::Unsupported,
            Self::Compile(_) => Status::CompileError,
            Self::Launch(_) => Status::LaunchError,
            Self::OutOfMemory(_) => Status::OutOfMemory,
            Self::Fault(_) => Status::Crashed,
        }
    }
}
