//! Lists the devices of all platforms, numbered in the loader's order.

use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, Device};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::platform::{Platform, get_platforms};

use crate::backends::{Error, Result};
use crate::kernel::{Family, Limits};
use crate::record::{Backend, DeviceId, DeviceInfo, LibraryInfo};

/// GPU drivers report their first cache, not their last. So a size that covers most is assumed.
const ASSUMED_GPU_CACHE_BYTES: usize = 128 << 20;
const GET_A_DRIVER: &str =
    "your GPU's OpenCL driver, or PoCL for the CPU (pocl-opencl-icd on Debian)";

#[derive(Clone)]
pub struct Found {
    pub device: Device,
    pub info: DeviceInfo,
    pub limits: Limits,
}

/// At least one device, or else the reason.
pub fn find() -> Result<Vec<Found>> {
    let platforms = match list_platforms() {
        Ok(platforms) => platforms,
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            return Err(Error::Unavailable(format!(
                "libOpenCL.so.1 was not found; install it (ocl-icd-libopencl1 on Debian) and {GET_A_DRIVER}"
            )));
        }
        Err(error) => {
            return Err(Error::Unavailable(format!("OpenCL cannot list its platforms: {error}")));
        }
    };
    let mut found = Vec::new();
    // One broken driver must not hide the others.
    for platform in &platforms {
        for id in platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default() {
            found.extend(describe(platform, Device::new(id), found.len()).ok());
        }
    }
    if found.is_empty() {
        return Err(Error::Unavailable(format!("OpenCL finds no device; install {GET_A_DRIVER}")));
    }
    Ok(found)
}

/// Some loaders cut their list of drivers apart in place, and workers would inherit only the first.
fn list_platforms() -> opencl3::Result<Vec<Platform>> {
    const DRIVERS: &str = "OCL_ICD_FILENAMES";
    let before = std::env::var_os(DRIVERS);
    let platforms = get_platforms();
    if let Some(whole) = before.filter(|whole| std::env::var_os(DRIVERS).as_ref() != Some(whole)) {
        // SAFETY: devices are listed before any work starts. The variable exists, so only its own entry
        // is replaced, and the loader has just written to that itself.
        unsafe { std::env::set_var(DRIVERS, whole) };
    }
    platforms
}

fn describe(platform: &Platform, device: Device, ordinal: usize) -> opencl3::Result<Found> {
    let processors = device.max_compute_units()? as usize;
    let is_accelerator = device.dev_type()? & CL_DEVICE_TYPE_CPU == 0;
    let least_cache = if is_accelerator { ASSUMED_GPU_CACHE_BYTES } else { 0 };
    let version = format!("{} {}", platform.name()?.trim(), device.driver_version()?.trim());
    let info = DeviceInfo {
        id: DeviceId { backend: Backend::Opencl, ordinal }.to_string(),
        name: device.name()?.trim().into(),
        // Vendors add their own words after `OpenCL 3.0`.
        architecture: device.version()?.split_whitespace().take(2).collect::<Vec<_>>().join(" "),
        is_accelerator,
        processors,
        memory_bytes: device.global_mem_size()? as usize,
        cache_bytes: (device.global_mem_cache_size()? as usize).max(least_cache),
        libraries: vec![LibraryInfo {
            name: "opencl".into(),
            version: Some(version),
            ..Default::default()
        }],
        ..Default::default()
    };
    // Drivers for CPUs offer far more than portable kernels are written for.
    let shared_bytes = (device.local_mem_size()? as usize).min(48 << 10);
    let limits = Limits {
        processors,
        block_threads: device.max_work_group_size()?.min(1024),
        shared_bytes,
        most_shared_bytes: shared_bytes,
        family: Family::Other,
    };
    Ok(Found { device, info, limits })
}
