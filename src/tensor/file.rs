//! Tensors in files: what `.npy` and safetensors have in common.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use super::{Bytes, DType, HostTensor, Layout, TensorDesc, npy, safetensors};

/// An `.npy` file, or one tensor of a safetensors file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorFile {
    pub path: PathBuf,
    pub tensor: Option<String>,
}

#[derive(Clone, Debug)]
pub struct FileHeader {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub(super) is_column_major: bool,
    pub(super) is_big_endian: bool,
}

impl TensorFile {
    /// Reads `FILE.npy` or `FILE.safetensors:NAME`.
    pub fn parse(text: &str, resolve: impl FnOnce(&str) -> PathBuf) -> Self {
        const MARK: &str = ".safetensors:";
        match text.to_ascii_lowercase().find(MARK).map(|start| start + MARK.len()) {
            Some(end) => Self { path: resolve(&text[..end - 1]), tensor: Some(text[end..].into()) },
            None => Self { path: resolve(text), tensor: None },
        }
    }

    /// Reads no data, but checks that the file holds all of it.
    pub fn header(&self) -> Result<FileHeader, String> {
        open(&self.path, self.tensor.as_deref()).map(|(header, _)| header)
    }
}

/// A file's header, and the file at the start of the data.
fn open(path: &Path, tensor: Option<&str>) -> Result<(FileHeader, BufReader<File>), String> {
    let open = || {
        let failed = |error| format!("{error}; check the path, which in a spec is relative to it");
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err("it is not a file; name an .npy or .safetensors file".into());
        }
        let mut file = BufReader::new(File::open(path).map_err(failed)?);
        let header = match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("safetensors") => {
                safetensors::read_header(&mut file, tensor)?
            }
            _ => npy::read_header(&mut file)?,
        };
        let left = metadata.len().saturating_sub(file.stream_position().map_err(failed)?);
        let desc = TensorDesc::packed(header.dtype, &header.shape);
        if !desc.is_addressable() || desc.storage_bytes() as u64 > left {
            return Err("its data is cut short; save it again".into());
        }
        Ok((header, file))
    };
    open().map_err(|reason: String| format!("cannot read {}: {reason}", path.display()))
}

/// Reads a tensor into this type and these strides. Floating data is rounded to the type.
pub fn read_file(
    path: &Path,
    tensor: Option<&str>,
    desc: &TensorDesc,
) -> Result<HostTensor, String> {
    let (header, mut file) = open(path, tensor)?;
    let shown = path.display();
    if header.shape != desc.shape {
        return Err(format!("{shown} holds {:?}, not {:?}", header.shape, desc.shape));
    }
    let mut stored = TensorDesc::packed(header.dtype, &header.shape);
    let mut bytes = Bytes::zeroed(stored.storage_bytes());
    file.read_exact(&mut bytes).map_err(|error| format!("cannot read {shown}: {error}"))?;
    if header.is_big_endian {
        bytes.chunks_mut(header.dtype.size()).for_each(<[u8]>::reverse);
    }
    if header.is_column_major {
        let reversed: Vec<usize> = (0..stored.rank()).rev().collect();
        stored =
            TensorDesc::packed(stored.dtype, &stored.permuted(&reversed).shape).permuted(&reversed);
    }
    if stored.dtype == desc.dtype && stored.has_layout(Layout::Nchw) {
        return Ok(HostTensor::from_packed(desc.clone(), bytes));
    }
    let stored = HostTensor { desc: stored, bytes };
    if !desc.dtype.is_float() && !header.dtype.is_float() {
        let lost = stored.values().into_iter().find(|value| desc.dtype.round(*value) != *value);
        if let Some(value) = lost {
            return Err(format!("{shown} holds {value}, which {} cannot", desc.dtype));
        }
    }
    Ok(HostTensor::generate(desc.clone(), |start, values| stored.read(start, values)))
}
