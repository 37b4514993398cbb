//! The machine that a run used.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::CacheMode;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Environment {
    /// opseq's version.
    pub opseq: String,
    /// The command line, word by word.
    pub command: Vec<String>,
    /// Seconds since 1970 at the start of the run.
    pub started: u64,
    pub os: String,
    pub devices: Vec<DeviceInfo>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    Cpu,
    Cuda,
    Hip,
    Opencl,
}

impl Backend {
    pub const ALL: [Self; 4] = [Self::Cpu, Self::Cuda, Self::Hip, Self::Opencl];

    /// CUDA or HIP. An OpenCL device may be anything.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Cuda | Self::Hip)
    }
}

/// A device as `--device` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct DeviceId {
    pub backend: Backend,
    pub ordinal: usize,
}

/// What `opseq devices` says of one back end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BackendInfo {
    pub backend: Backend,
    pub devices: Vec<DeviceInfo>,
    /// Why it has no device, and what to do about it.
    pub problem: Option<String>,
    /// What its users should know before they trust it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caveat: Option<String>,
    /// Listed even when there is no device.
    pub libraries: Vec<LibraryInfo>,
    /// What `OPSEQ_LIBRARY_PATH` named in vain.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl BackendInfo {
    pub fn empty(backend: Backend) -> Self {
        let (devices, libraries, warnings) = Default::default();
        Self { backend, devices, problem: None, caveat: None, libraries, warnings }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeviceInfo {
    /// `cuda:0`, say.
    pub id: String,
    pub name: String,
    /// `sm_90`, say.
    pub architecture: String,
    /// It is an OpenCL device that is no CPU.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_accelerator: bool,
    pub processors: usize,
    pub memory_bytes: usize,
    /// The last level of cache.
    pub cache_bytes: usize,
    /// Bytes a second that its memory cannot exceed, where that is known.
    pub peak_bandwidth: Option<f64>,
    /// FLOP/s that no type can exceed on it, where that is known.
    pub peak_flops: Option<f64>,
    /// What `opseq devices --measure` last found for this kind of device.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<super::Peaks>,
    /// The driver, compilers and libraries.
    pub libraries: Vec<LibraryInfo>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LibraryInfo {
    /// In lower case, as `impl` names it.
    pub name: String,
    pub version: Option<String>,
    pub path: Option<String>,
    /// Why it cannot be used, and how to get it.
    pub problem: Option<String>,
}

/// The state of a device at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Conditions {
    pub clock_mhz: Option<u32>,
    pub memory_clock_mhz: Option<u32>,
    pub temperature_celsius: Option<u32>,
    /// Why the clock is held down; idleness is no reason.
    pub throttled_by: Vec<String>,
    /// Processes other than this one that are using the device.
    pub other_processes: usize,
    /// The GPU also serves a display or another program's graphics.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub draws_graphics: bool,
    /// On the CPU, the cores that other work took while these threads waited for one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lost_cores: Option<f64>,
    /// On the CPU, other work kept a quarter of the machine busy, or more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub beside_other_work: bool,
    /// Several threads ran in a virtual machine, whose host may have put two of them on one core.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub parallel_in_vm: bool,
}

impl Conditions {
    /// Whether that is enough to move a median. One rival on one core takes half of it.
    pub fn is_crowded(&self) -> bool {
        self.lost_cores.is_some_and(|cores| cores > 0.4)
    }
}

impl Environment {
    pub fn device(&self, id: &str) -> Option<&DeviceInfo> {
        self.devices.iter().find(|device| device.id == id)
    }
}

impl DeviceInfo {
    /// What `cache: auto` means. In a model, a GPU's cache has lost a step's weights by its next use.
    pub fn default_cache(&self) -> CacheMode {
        let is_gpu = self.id.parse().is_ok_and(|id: DeviceId| id.backend.is_gpu());
        if is_gpu || self.is_accelerator { CacheMode::Flush } else { CacheMode::Warm }
    }

    /// The name and version of each library that can be used and tells its version.
    pub fn versions(&self) -> impl Iterator<Item = (&str, &str)> {
        let usable = self.libraries.iter().filter(|library| library.problem.is_none());
        usable.filter_map(|library| Some((library.name.as_str(), library.version.as_deref()?)))
    }
}

impl DeviceId {
    pub const CPU: Self = Self { backend: Backend::Cpu, ordinal: 0 };
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for DeviceId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.backend {
            Backend::Cpu => f.write_str("cpu"),
            backend => write!(f, "{backend}:{}", self.ordinal),
        }
    }
}

impl FromStr for DeviceId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_lowercase();
        let (kind, ordinal) = lower.split_once(':').unwrap_or((&lower, "0"));
        let backend = Backend::ALL.into_iter().find(|backend| backend.to_string() == kind);
        match (backend, ordinal.parse()) {
            (Some(backend), Ok(ordinal)) if backend != Backend::Cpu || ordinal == 0 => {
                Ok(Self { backend, ordinal })
            }
            _ => Err(format!("unknown device `{text}`; write cpu, cuda:N, hip:N or opencl:N")),
        }
    }
}

impl TryFrom<String> for DeviceId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<DeviceId> for String {
    fn from(id: DeviceId) -> Self {
        id.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_gpu_is_flushed_by_default_and_no_cpu_is() {
        let mode = |id: &str, is_accelerator| {
            DeviceInfo { id: id.into(), is_accelerator, ..DeviceInfo::default() }.default_cache()
        };
        assert_eq!(
            [mode("cuda:1", false), mode("hip:0", false), mode("opencl:0", true)],
            [CacheMode::Flush; 3]
        );
        assert_eq!([mode("cpu", false), mode("opencl:0", false)], [CacheMode::Warm; 2]);
    }
}
