//! What the driver tells of a GPU without a context (FFI).

use std::ffi::{CStr, c_char, c_int};

use cudarc::driver::sys::CUdevice;
use cudarc::driver::sys::CUdevice_attribute::{self, *};

use super::Driver;
use super::api::Status;
use crate::backends::gpu::Properties;
use crate::backends::{Error, Result};
use crate::kernel::Family;
use crate::record::DeviceInfo;

pub struct Card {
    pub(super) driver: &'static Driver,
    pub(super) device: CUdevice,
    pub(super) pci_bus_id: String,
    pub(super) properties: Properties,
    /// The compute capability: 90 for sm_90.
    pub capability: u32,
    /// All but the libraries.
    info: DeviceInfo,
}

impl Card {
    pub fn new(ordinal: usize) -> Result<Self> {
        let driver = Driver::get()?;
        let count = driver.count()?;
        if ordinal >= count {
            let last = count - 1;
            return Err(Error::Unavailable(format!(
                "there is no cuda:{ordinal}; the last is cuda:{last}"
            )));
        }
        let api = &driver.api;
        let mut device = 0;
        let mut memory_bytes = 0;
        // SAFETY: each call writes one value of the type given.
        unsafe {
            driver.check((api.cuDeviceGet)(&mut device, ordinal as c_int), "find the GPU")?;
            driver.check((api.cuDeviceTotalMem_v2)(&mut memory_bytes, device), "query the GPU")?;
        }
        let attribute = |attribute: CUdevice_attribute| {
            let mut value = 0;
            // SAFETY: it writes one int, and leaves it 0 if the driver lacks the attribute.
            unsafe { (api.cuDeviceGetAttribute)(&mut value, attribute, device) };
            value as usize
        };
        let major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
        let capability = major * 10 + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
        let properties = properties(capability, attribute);
        let hertz = |clock| attribute(clock) as f64 * 1e3;
        let bus_bytes = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) as f64 / 8.0;
        // Memory moves data on both edges of its clock.
        let bandwidth = 2.0 * hertz(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) * bus_bytes;
        let cycles = properties.processors as f64 * hertz(CU_DEVICE_ATTRIBUTE_CLOCK_RATE);
        let info = DeviceInfo {
            id: format!("cuda:{ordinal}"),
            name: text(api.cuDeviceGetName, device),
            architecture: format!("sm_{capability}"),
            processors: properties.processors,
            memory_bytes,
            cache_bytes: properties.cache_bytes,
            peak_bandwidth: Some(bandwidth).filter(|&peak| peak > 0.0),
            peak_flops: flops_a_cycle(capability)
                .map(|flops| flops * cycles)
                .filter(|&peak| peak > 0.0),
            ..DeviceInfo::default()
        };
        let pci_bus_id = text(api.cuDeviceGetPCIBusId, device);
        Ok(Self { driver, device, pci_bus_id, properties, capability: capability as u32, info })
    }

    /// Loads the libraries, to learn their versions.
    pub fn info(&self) -> DeviceInfo {
        let libraries = crate::backends::cuda::libraries(Some(self.capability));
        DeviceInfo { libraries, ..self.info.clone() }
    }
}

fn properties(capability: usize, attribute: impl Fn(CUdevice_attribute) -> usize) -> Properties {
    let block = [
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
    ];
    let grid = [
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
    ];
    Properties {
        processors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        cache_bytes: attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
        block_threads: attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        block: block.map(&attribute),
        grid: grid.map(&attribute),
        shared_bytes: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK),
        most_shared_bytes: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        axis_threads: usize::MAX,
        has_clusters: attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) != 0,
        family: Family::of_capability(capability as u32),
        can_evict_instructions: false,
    }
}

/// An upper bound on the dense operations of one multiprocessor, in its fastest type of 8 bits or more.
fn flops_a_cycle(capability: usize) -> Option<f64> {
    match capability {
        ..=70 => Some(1024.0),
        // They do 2048, but GeForce cards run up to a quarter above the clock that they report.
        72 | 75 | 86 | 89 | 120 | 121 => Some(2560.0),
        80 | 87 => Some(4096.0),
        90 => Some(8192.0),
        100..=110 => Some(16384.0),
        _ => None,
    }
}

type TextQuery = unsafe extern "C" fn(*mut c_char, c_int, CUdevice) -> Status;

fn text(query: TextQuery, device: CUdevice) -> String {
    let mut buffer = [0 as c_char; 256];
    // SAFETY: the query writes no more than the length given, which spares the last zero.
    unsafe {
        query(buffer.as_mut_ptr(), buffer.len() as c_int - 1, device);
        CStr::from_ptr(buffer.as_ptr()).to_string_lossy().into()
    }
}

#[cfg(test)]
mod tests {
    use super::flops_a_cycle;

    /// Multiprocessors, boost clock in GHz and dense int8 TOP/s, from NVIDIA's data sheets.
    #[test]
    fn the_bound_is_near_each_cards_rated_speed() {
        for (capability, processors, clock, rated) in [
            (75, 40.0, 1.59, 130.0),
            (80, 108.0, 1.41, 623.0),
            (89, 128.0, 2.52, 660.0),
            (120, 170.0, 2.41, 838.0),
        ] {
            let bound = flops_a_cycle(capability).unwrap() * processors * clock / 1e3;
            assert!((rated..1.3 * rated).contains(&bound), "sm_{capability}: {bound}");
        }
    }
}
