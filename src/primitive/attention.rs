//! Scaled dot-product attention, and the rotary position embedding that precedes it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Operand;

/// Which keys a query sees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Causal {
    /// All of them.
    #[default]
    None,
    /// Query i sees keys 0 to i.
    TopLeft,
    /// The last query sees them all, and each earlier one sees one fewer: the mask for a cache of keys.
    BottomRight,
}

/// out = softmax(scale·q·kᵀ)·v, over the keys that each query sees. One that sees none gives zeros.
///
/// All four have one type, and are viewed as `[batch, heads, sequence, size]` whatever their order
/// in memory. Head h of `q` uses head `h / group()` of `k` and `v`, whose sizes may differ.
#[derive(Clone, Debug)]
pub struct Attention {
    pub q: Operand,
    pub k: Operand,
    pub v: Operand,
    pub out: Operand,
    pub scale: f64,
    pub causal: Causal,
}

impl Attention {
    pub fn queries(&self) -> usize {
        self.q.desc.shape[2]
    }

    pub fn keys(&self) -> usize {
        self.k.desc.shape[2]
    }

    /// How many heads of `q` share one of `k`.
    pub fn group(&self) -> usize {
        self.q.desc.shape[1] / self.k.desc.shape[1].max(1)
    }

    /// Query i sees the keys below i plus this.
    pub fn reach(&self) -> i64 {
        match self.causal {
            Causal::None => self.keys() as i64,
            Causal::TopLeft => 1,
            Causal::BottomRight => self.keys() as i64 - self.queries() as i64 + 1,
        }
    }

    /// How many keys this query sees. They are always the first ones.
    pub fn keys_seen(&self, query: usize) -> usize {
        (query as i64 + self.reach()).clamp(0, self.keys() as i64) as usize
    }
}

/// Turns each pair (a, b) among the first `rotated` elements of a head into
/// (a·cos − b·sin, a·sin + b·cos), and copies the rest.
///
/// `x` and `out` are viewed as `[batch, heads, sequence, size]`. The size and `rotated` are even.
#[derive(Clone, Debug)]
pub struct Rope {
    pub x: Operand,
    pub out: Operand,
    pub angles: Angles,
    pub rotated: usize,
    /// Pair i is elements 2i and 2i + 1, and not i and i + rotated/2.
    pub interleaved: bool,
}

#[derive(Clone, Debug)]
pub enum Angles {
    /// Pair i of token t turns by (offset + t)·base^(−2i/rotated).
    Computed { base: f64, offset: usize },
    /// Both are viewed as `[batch, rows, pairs]`. A token's row is its place in the sequence, or else
    /// its entry in `positions`, `[batch, sequence]`, brought into range.
    Tables { cos: Operand, sin: Operand, positions: Option<Operand> },
}
