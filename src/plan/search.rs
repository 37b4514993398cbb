//! The choices that a run makes by measuring: a kernel's tuning values, a library's algorithm.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::UserKernel;
use crate::record::{Params, Removal, Strategy};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Algo {
    /// The library's own first choice.
    #[default]
    Default,
    Best,
    All,
    /// `hipblaslt:60`: an algorithm for when that library runs the step and has it.
    Preferred {
        library: String,
        name: String,
    },
    /// A name or a number. From the variable, it is ignored by a step that has no such choice.
    Named {
        name: String,
        from_variable: bool,
    },
}

/// A kernel with `tune`, made concrete for one step.
#[derive(Debug, Serialize, Deserialize)]
pub struct Space {
    pub name: String,
    /// Every combination, before the constraints.
    pub size: usize,
    pub removed: Vec<Removal>,
    /// Never empty.
    pub candidates: Vec<Candidate>,
    pub search: SearchOptions,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Candidate {
    pub values: Params,
    pub kernel: UserKernel,
}

#[derive(Clone, Copy, Debug, Default, Hash, Serialize, Deserialize)]
pub struct SearchOptions {
    pub strategy: Option<Strategy>,
    pub max_candidates: Option<usize>,
    pub max_time: Option<Duration>,
    pub seed: u64,
}
