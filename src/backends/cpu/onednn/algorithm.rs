//! oneDNN's numbers for the functions that its primitives compute (`dnnl_alg_kind_t`).

pub const RELU: i32 = 32;
pub const TANH: i32 = 33;
pub const ELU: i32 = 34;
pub const ABS: i32 = 36;
pub const SQRT: i32 = 37;
pub const LINEAR: i32 = 38;
pub const SIGMOID: i32 = 41;
pub const EXP: i32 = 42;
pub const GELU_TANH: i32 = 43;
pub const SWISH: i32 = 44;
pub const CLIP: i32 = 46;
pub const GELU: i32 = 49;

pub const MAX_POOL: i32 = 0x1ff;
pub const PADDED_AVERAGE_POOL: i32 = 0x2ff;
pub const AVERAGE_POOL: i32 = 0x3ff;
pub const LRN_ACROSS: i32 = 0xaff;
pub const LRN_WITHIN: i32 = 0xbff;
pub const ADD: i32 = 0x1fff0;
pub const MULTIPLY: i32 = 0x1fff1;
pub const MAX: i32 = 0x1fff2;
pub const MIN: i32 = 0x1fff3;
pub const DIVIDE: i32 = 0x1fff4;
pub const SUBTRACT: i32 = 0x1fff5;
