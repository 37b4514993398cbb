//! Element types, shapes, strides, host storage and seeded fills.

mod data_set;
mod desc;
mod dtype;
mod file;
mod fill;
mod host;
mod minifloat;
mod npy;
mod probabilities;
mod safetensors;

pub use data_set::{DataSet, Hard};
pub use desc::{Layout, MAX_RANK, TensorDesc, broadcast_shapes};
pub use dtype::DType;
pub use file::{FileHeader, TensorFile, read_file};
pub use fill::{Fill, random_bits, whole_between};
pub use host::{Bytes, HostTensor};
pub use npy::write_npy;
pub use probabilities::Probabilities;
