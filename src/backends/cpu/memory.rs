//! Page-aligned allocations, and the one place where regions become slices.

use memmap2::{MmapMut, MmapRaw};

use super::routine::Buffers;
use crate::backends::{Allocation, Error, Region, Result};

pub struct Pages {
    map: MmapRaw,
    len: usize,
}

impl Pages {
    pub fn new(len: usize) -> Result<Self> {
        let map = MmapMut::map_anon(len.max(1)).map_err(|error| {
            Error::OutOfMemory(format!("cannot allocate {len} bytes: {error}; use smaller sizes"))
        })?;
        // Only advice. NumPy gives the same, and strided access is much slower without it.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self { map: map.into(), len })
    }
}

impl Allocation for Pages {
    fn region(&self) -> Region {
        Region { base: self.map.as_mut_ptr() as usize, offset: 0, len: self.len }
    }
}

/// Regions of which the outputs overlap nothing.
pub struct Bound {
    inputs: Vec<Region>,
    outputs: Vec<Region>,
}

impl Bound {
    pub fn new(regions: &[Region], first_output: usize) -> Result<Self> {
        let overlap = |a: &Region, b: &Region| {
            a.address().max(b.address()) < (a.address() + a.len).min(b.address() + b.len)
        };
        for (index, output) in regions.iter().enumerate().skip(first_output) {
            if regions[..index].iter().any(|earlier| overlap(earlier, output)) {
                return Err(Error::Launch("an output overlaps another buffer of its step".into()));
            }
        }
        let (inputs, outputs) = regions.split_at(first_output);
        Ok(Self { inputs: inputs.to_vec(), outputs: outputs.to_vec() })
    }

    pub fn lend(&self, work: impl FnOnce(Buffers)) {
        // SAFETY: a region's user keeps its allocation alive. The device runs one piece of work at a
        // time, the slices end with it, and none of them overlaps an output.
        let read =
            |region: &Region| unsafe { std::slice::from_raw_parts(start(region), region.len) };
        // SAFETY: likewise.
        let write =
            |region: &Region| unsafe { std::slice::from_raw_parts_mut(start(region), region.len) };
        work(Buffers {
            inputs: self.inputs.iter().map(read).collect(),
            outputs: self.outputs.iter().map(write).collect(),
        });
    }
}

/// An empty region may have any address, but its slice must be aligned and not null.
fn start(region: &Region) -> *mut u8 {
    if region.len == 0 {
        std::ptr::dangling_mut::<u64>().cast()
    } else {
        region.address() as *mut u8
    }
}

/// The size of the last cache as the C library reads it from the processor.
pub fn reported_cache_bytes() -> Option<usize> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `sysconf` only answers a question.
    let bytes = unsafe { libc::sysconf(libc::_SC_LEVEL3_CACHE_SIZE) };
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let bytes = 0i64;
    usize::try_from(bytes).ok().filter(|bytes| *bytes > 0)
}
