//! Tensors in files.

use std::path::Path;

use super::{HostTensor, TensorDesc};

pub fn read_file(_: &Path, _: Option<&str>, _: &TensorDesc) -> Result<HostTensor, String> {
    Err("tensor files cannot be read yet".into())
}

pub fn write_npy(_: &Path, _: &HostTensor) -> Result<(), String> {
    Err("tensor files cannot be written yet".into())
}
