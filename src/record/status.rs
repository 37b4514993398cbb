//! How a case or step ended.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Ordered from best to worst.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Ran and was checked.
    Ok,
    /// Nothing checked it.
    #[default]
    Unverified,
    /// The device or the implementation declined it.
    Unsupported,
    Wrong,
    CompileError,
    LaunchError,
    OutOfMemory,
    Timeout,
    Crashed,
}

impl Status {
    pub fn is_failure(self) -> bool {
        self > Self::Unsupported
    }

    /// Whether a result with this status may have a time.
    pub fn ran(self) -> bool {
        self < Self::Unsupported
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
