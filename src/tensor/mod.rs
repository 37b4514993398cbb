//! Element types, shapes, strides, host storage and seeded fills.

mod desc;
mod dtype;
mod file;
mod fill;
mod host;
mod minifloat;

pub use desc::{Layout, MAX_RANK, TensorDesc, broadcast_shapes};
pub use dtype::DType;
pub use file::{read_file, write_npy};
pub use fill::{Fill, random_bits};
pub use host::{Bytes, HostTensor};
