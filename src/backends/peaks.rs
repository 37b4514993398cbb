//! Keeps each device's measured peaks beside the compile cache, for later runs to quote.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use xxhash_rust::xxh3::xxh3_64;

use super::cache::Cache;
use crate::record::{DeviceInfo, Peaks};

/// Named after the kind of device and not its number, since machines may share a home folder.
fn file(device: &DeviceInfo) -> Option<PathBuf> {
    let kind = format!("{} {} {}", device.name, device.architecture, device.processors);
    Some(Cache::of_user().folder()?.join(format!("{:016x}.peaks", xxh3_64(kind.as_bytes()))))
}

/// A missing or damaged file is a device that has not been measured.
pub fn load(device: &DeviceInfo) -> Option<Peaks> {
    serde_json::from_slice(&fs::read(file(device)?).ok()?).ok()
}

pub fn store(device: &DeviceInfo, peaks: &Peaks) -> io::Result<()> {
    let path = file(device).ok_or_else(|| io::Error::other("there is no cache folder"))?;
    let folder = path.with_file_name("");
    fs::create_dir_all(&folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&serde_json::to_vec(peaks)?)?;
    Ok(draft.persist(path).map(drop)?)
}
