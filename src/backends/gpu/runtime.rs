//! What a vendor's runtime provides: one device, with one stream.

use std::ffi::c_void;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::host::HostFunction;
use crate::backends::cache::Compiled;
use crate::backends::signature::Parameter;
use crate::backends::{Allocation, Error, Item, Region, Result};
use crate::kernel::{Code, Family, Limits, TensorMap};
pub use crate::record::Resources;
use crate::record::{Conditions, DeviceInfo};

/// A module, function, event or graph of the runtime.
pub type Handle = *mut c_void;

#[derive(Clone, Copy, Debug)]
pub struct Properties {
    pub processors: usize,
    pub cache_bytes: usize,
    pub block_threads: usize,
    pub block: [usize; 3],
    pub grid: [usize; 3],
    /// Shared memory that a block gets without asking.
    pub shared_bytes: usize,
    /// Shared memory that a block may ask for.
    pub most_shared_bytes: usize,
    /// The threads of a whole grid along one axis.
    pub axis_threads: usize,
    pub has_clusters: bool,
    pub family: Family,
    /// Whether a kernel can empty the instruction cache.
    pub can_evict_instructions: bool,
}

impl Properties {
    pub fn limits(&self) -> Limits {
        let Self { processors, block_threads, shared_bytes, most_shared_bytes, family, .. } = *self;
        Limits { processors, block_threads, shared_bytes, most_shared_bytes, family }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub cluster: Option<[u32; 3]>,
    pub shared_bytes: u32,
}

/// What a compiler tells of a kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binary {
    /// The entry's name in the image.
    pub symbol: String,
    pub parameters: Vec<Parameter>,
    pub resources: Resources,
}

/// A kernel, copy or memset, as the device ran it.
#[derive(Clone, Debug)]
pub struct Activity {
    pub name: Arc<str>,
    pub start_ns: u64,
    pub end_ns: u64,
}

/// A profiling interface that records what the device runs.
pub trait Tracer {
    /// The timer's name in results.
    fn name(&self, is_ungated: bool) -> &'static str;

    /// Starts to keep records.
    fn start(&self);

    /// What has run since `start`, in any order, and perhaps some of what ran between that and the
    /// `collect` before it. The stream is idle.
    fn collect(&self) -> Result<Vec<Activity>>;
}

/// Work is queued on the stream unless a method says that it waits.
pub trait Runtime {
    fn info(&self) -> DeviceInfo;
    fn properties(&self) -> Properties;
    fn conditions(&self) -> Option<Conditions>;
    /// Attaches the tracer, if there is one and it is free.
    fn tracer(&self) -> Option<&dyn Tracer>;
    /// As the methods of `Device` with these names.
    fn counters(&self, _names: &[String], _passes: &[Vec<Item>]) -> Result<Vec<Vec<f64>>> {
        Err(Error::Unsupported("only CUDA devices have them".into()))
    }
    fn energy_joules(&self) -> Result<f64> {
        Err(Error::no_energy_counter("only CUDA devices have one"))
    }
    fn push_range(&self, _name: &str) {}
    fn pop_range(&self) {}
    fn synchronize(&self) -> Result<()>;
    /// Also waits for other streams, where a tracer would record them.
    fn synchronize_all(&self) -> Result<()> {
        self.synchronize()
    }
    /// A library's codes hide an earlier fault: gives that, if there is one, in place of its error.
    fn fault_behind(&self, error: Error) -> Error {
        match self.synchronize() {
            Err(fault @ Error::Fault(_)) => fault,
            _ => error,
        }
    }

    fn free_memory(&self) -> Result<usize>;
    fn allocate(&self, bytes: usize) -> Result<usize>;
    /// As the methods of `Device` with these names.
    fn allocate_fenced(&self, _bytes: usize) -> Result<Option<Box<dyn Allocation>>> {
        Ok(None)
    }
    fn release_persisting_lines(&self) -> Result<()> {
        Ok(())
    }
    /// Takes effect after the queued work.
    fn free(&self, address: usize);
    /// Page-locked host memory, with the address at which the device sees it.
    fn allocate_pinned(&self, bytes: usize) -> Result<(*mut u8, usize)>;
    fn free_pinned(&self, host: *mut u8);
    /// Either side may be pinned memory.
    fn copy(&self, from: Region, to: Region) -> Result<()>;
    fn fill(&self, region: Region, byte: u8) -> Result<()>;

    fn compile(&self, code: &Code) -> Result<Compiled<Binary>>;
    fn build_host_function(&self, code: &Code) -> Result<HostFunction>;
    fn stream(&self) -> Handle;
    /// Loads PTX or a cubin, and learns of its entry what a compiler would have told.
    fn load_prebuilt(&self, code: &Code) -> Result<(Handle, Binary)> {
        Err(Error::foreign_kernel(&code.entry, code.source.language.expect("it is prebuilt")))
    }
    fn load_module(&self, image: &[u8]) -> Result<Handle>;
    fn unload_module(&self, module: Handle);
    /// Loads the function now, and not at its first launch.
    fn function(&self, module: Handle, symbol: &str) -> Result<Handle>;
    /// The largest block that the function's registers and launch bounds allow.
    fn function_threads(&self, function: Handle) -> Result<usize>;
    fn allow_shared_bytes(&self, function: Handle, dynamic_bytes: usize) -> Result<()>;
    /// `arguments` point to values that match the function's parameters.
    fn launch(&self, function: Handle, geometry: Geometry, arguments: &[*const u8]) -> Result<()>;

    fn encode_tensor_map(&self, _map: &TensorMap, _address: usize) -> Result<Vec<i64>> {
        Err(Error::Unsupported("only CUDA devices have tensor maps".into()))
    }

    fn create_event(&self) -> Result<Handle>;
    fn destroy_event(&self, event: Handle);
    fn record(&self, event: Handle) -> Result<()>;
    fn elapsed_us(&self, start: Handle, end: Handle) -> Result<f64>;

    fn begin_capture(&self) -> Result<()>;
    /// A graph of the work queued since `begin_capture`, ready to launch.
    fn end_capture(&self) -> Result<Handle>;
    fn launch_graph(&self, graph: Handle) -> Result<()>;
    fn destroy_graph(&self, graph: Handle);
}
