//! What the runtime tells of a GPU (FFI).

use std::ffi::{c_char, c_int};

use super::Hip;
use super::api::hipDeviceProp_tR0600;
use crate::backends::gpu::Properties;
use crate::backends::{Error, Result};
use crate::kernel::Family;
use crate::record::DeviceInfo;

pub struct Card {
    pub(super) hip: &'static Hip,
    pub(super) ordinal: c_int,
    pub(super) properties: Properties,
    /// All but the libraries.
    pub(super) info: DeviceInfo,
}

impl Card {
    pub fn new(ordinal: usize) -> Result<Self> {
        let hip = Hip::get()?;
        let last = hip.count()? - 1;
        if ordinal > last {
            return Err(Error::Unavailable(format!(
                "there is no hip:{ordinal}; the last is hip:{last}"
            )));
        }
        let ordinal = ordinal as c_int;
        let mut told = hipDeviceProp_tR0600::default();
        // SAFETY: it writes one such struct.
        let status = unsafe { (hip.api.hipGetDevicePropertiesR0600)(&mut told, ordinal) };
        hip.check(status, "query the GPU")?;
        // Code that is compiled without the features after the colon runs under any of them.
        let architecture = text(&told.gcnArchName).split(':').next().unwrap_or("").to_owned();
        let sizes = |sizes: [c_int; 3]| sizes.map(|size| size as u32 as usize);
        let properties = Properties {
            processors: told.multiProcessorCount as usize,
            cache_bytes: infinity_cache_bytes(&architecture).max(told.l2CacheSize as usize),
            block_threads: told.maxThreadsPerBlock as usize,
            block: sizes(told.maxThreadsDim),
            grid: sizes(told.maxGridSize),
            shared_bytes: told.sharedMemPerBlock,
            most_shared_bytes: told.sharedMemPerBlock,
            axis_threads: u32::MAX as usize,
            has_clusters: false,
            family: Family::Other,
            can_evict_instructions: true,
        };
        // The memory's clock gives no peak: how much moves in a cycle depends on its kind.
        let info = DeviceInfo {
            id: format!("hip:{ordinal}"),
            name: text(&told.name),
            architecture,
            processors: properties.processors,
            memory_bytes: told.totalGlobalMem,
            cache_bytes: properties.cache_bytes,
            ..DeviceInfo::default()
        };
        Ok(Self { hip, ordinal, properties, info })
    }

    /// Loads the libraries, to learn their versions.
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo { libraries: crate::backends::hip::libraries(), ..self.info.clone() }
    }
}

/// The cache behind L2, which HIP does not report: the most that a card of this architecture has.
/// One that is not listed gets the largest there is, since too little would leave the cache warm.
fn infinity_cache_bytes(architecture: &str) -> usize {
    let mebibytes = match architecture {
        "gfx1030" => 128,
        "gfx1031" | "gfx1100" => 96,
        "gfx1101" | "gfx1201" => 64,
        "gfx1032" | "gfx1102" | "gfx1151" | "gfx1200" => 32,
        "gfx1034" => 16,
        "gfx1033" | "gfx1035" | "gfx1036" | "gfx1103" | "gfx1150" | "gfx1152" => 0,
        older if ["gfx8", "gfx90", "gfx101"].iter().any(|start| older.starts_with(start)) => 0,
        _ => 256,
    };
    mebibytes << 20
}

fn text(characters: &[c_char]) -> String {
    let bytes: &[u8] = bytemuck::cast_slice(characters);
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_level_of_cache_is_known_or_taken_to_be_large() {
        let mebibytes = |name| infinity_cache_bytes(name) >> 20;
        assert_eq!(["gfx90a", "gfx942", "gfx1100", "gfx1300"].map(mebibytes), [0, 256, 96, 256]);
    }
}
