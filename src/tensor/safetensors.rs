//! safetensors files. Only the header and the one tensor are read, since a model's file is huge.

use std::io::{Read, Seek};

use ::safetensors::tensor::Metadata;

use super::FileHeader;

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// Leaves the file at the start of the tensor's data. A file of one tensor needs no name.
pub(super) fn read_header(
    file: &mut (impl Read + Seek),
    name: Option<&str>,
) -> Result<FileHeader, String> {
    let damaged = |_| "it is not a safetensors file, or is damaged; fetch or save it again";
    let mut length = [0; 8];
    file.read_exact(&mut length).map_err(damaged)?;
    let length = u64::from_le_bytes(length);
    let header = file.take(if length <= MAX_HEADER_BYTES { length } else { 0 });
    let metadata: Metadata = serde_json::from_reader(header).map_err(|e| damaged(e.into()))?;

    let names = metadata.offset_keys();
    let wanted = name.or(names.first().map(String::as_str).filter(|_| names.len() == 1));
    let Some(info) = wanted.and_then(|name| metadata.info(name)) else {
        let distance = |other: &&String| strsim::osa_distance(name.unwrap_or(""), other);
        let nearest = names.iter().min_by_key(distance).map_or("NAME", String::as_str);
        return Err(match name {
            Some(name) => format!("it has no tensor `{name}`; did you mean `{nearest}`?"),
            None => format!("it has {} tensors; name one, as in FILE:{nearest}", names.len()),
        });
    };
    let code = info.dtype.to_string();
    let dtype = code.replace("F8_", "F8").parse().map_err(|_| {
        format!("opseq has no type like its {code}; save it as another, such as F32 or I64")
    })?;
    let start = i64::try_from(info.data_offsets.0).unwrap_or(i64::MAX);
    file.seek_relative(start).map_err(damaged)?;
    Ok(FileHeader {
        dtype,
        shape: info.shape.clone(),
        is_column_major: false,
        is_big_endian: false,
    })
}
