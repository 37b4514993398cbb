//! What a search over a kernel's tuning values or a library's algorithms found.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Accuracy, Params, Status, Time};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tuning {
    /// Every combination of the tuning values, or every algorithm under `algo: best`.
    pub space: usize,
    /// What each constraint and device limit took away, in the order applied.
    pub removed: Vec<Removal>,
    /// The candidates left after constraints and device limits.
    pub valid: usize,
    pub strategy: Strategy,
    pub tried: usize,
    /// Those that failed in any way.
    pub rejected: usize,
    /// Those that were right, but so slow that timing ended early.
    pub dropped: usize,
    /// The winner's values, or its `algo`. Null when every candidate was rejected.
    pub best: Option<Params>,
    /// The winner first.
    pub leaders: Vec<Leader>,
    /// One example of each way in which candidates failed.
    pub rejections: Vec<Rejection>,
    /// An earlier run did the search.
    pub reused: bool,
}

/// The order in which candidates are tried.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// In written order.
    #[default]
    Exhaustive,
    /// In a seeded random order.
    Random,
    /// Those that the times so far make promising.
    Learn,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Removal {
    /// A condition as the spec wrote it, or a limit of the device.
    pub by: String,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Leader {
    pub values: Params,
    /// The step's time; inside the whole sequence if it was close enough to the best to be measured afresh.
    pub time_us: Option<Time>,
    /// It cannot be told from the winner. The winner has this too if another has.
    pub tied: bool,
    pub resources: Option<Resources>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rejection {
    pub status: Status,
    /// How many candidates ended with this status.
    pub count: usize,
    /// The first of them, with its message.
    pub values: Params,
    pub message: String,
}

/// What a compiled kernel takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resources {
    /// For each thread, as are the spills and the stack.
    pub registers: usize,
    pub spill_bytes: usize,
    pub stack_bytes: usize,
    /// For each block. A compiler knows only the static part; a leader's has the dynamic part too.
    pub shared_bytes: usize,
}

/// One algorithm of a step under `algo: all`, checked and timed by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AlgoRecord {
    pub name: String,
    pub status: Status,
    pub message: Option<String>,
    /// Null unless it ran and was right.
    pub time_us: Option<Time>,
    pub workspace: Option<usize>,
    pub error: Option<Accuracy>,
    /// The library would have chosen it.
    pub first_choice: bool,
}
