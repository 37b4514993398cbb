//! The two orders of a tensor that is divided into heads.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{Input, OpError};
use crate::primitive::Operand;

/// The order of the axes.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum HeadOrder {
    /// Batch, heads, sequence, size.
    #[default]
    Bhsd,
    /// Batch, sequence, heads, size.
    Bshd,
}

impl HeadOrder {
    /// The view whose axes are batch, heads, sequence and size.
    pub fn by_head(self, operand: &Operand) -> Operand {
        match self {
            Self::Bhsd => operand.clone(),
            Self::Bshd => operand.viewed_as(operand.desc.permuted(&[0, 2, 1, 3])),
        }
    }

    /// The input's batch, heads, sequence and size.
    pub fn sizes(self, key: &'static str, input: &Input) -> Result<[usize; 4], OpError> {
        match (self, &input.shape[..]) {
            (Self::Bhsd, &[batch, heads, sequence, size])
            | (Self::Bshd, &[batch, sequence, heads, size]) => Ok([batch, heads, sequence, size]),
            _ => {
                let axes = if self == Self::Bhsd { "heads, sequence" } else { "sequence, heads" };
                let cause = format!("{key} is {:?}, and needs four axes", input.shape);
                Err(OpError::new(key, cause, format!("reshape it to [batch, {axes}, size]")))
            }
        }
    }

    /// The row-major position, in a tensor of these sizes, of one head of one token.
    pub fn position(self, sizes: &[usize], batch: usize, head: usize, token: usize) -> usize {
        let (heads, sequence, size) = (sizes[1], sizes[2], sizes[3]);
        match self {
            Self::Bhsd => ((batch * heads + head) * sequence + token) * size,
            Self::Bshd => ((batch * sequence + token) * heads + head) * size,
        }
    }
}
