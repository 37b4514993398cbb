//! The catalogue. An op is one file here and one line in the list below.

mod catalogue;
mod expected;
mod op;
mod port;
mod product;

pub use catalogue::{AnyOp, Entry, find, output_operands, rebuild};
pub use expected::{Expected, Sink};
pub use op::{Definition, Op, OpError};
pub use port::{Data, Input, Port, Role, Written};

pub static CATALOGUE: &[Entry] = &[];
