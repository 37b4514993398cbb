//! What every device provides. All its work goes through one in-order queue.

use std::rc::Rc;

use super::{Error, Item, Library, Result, Sampler};
use crate::host::Threads;
use crate::kernel::{Kernel, Limits};
use crate::record::{Conditions, DeviceInfo, LaunchMode};
use crate::tensor::DType;

/// Bytes of an [`Allocation`]. Its user keeps that alive for as long as the region is in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The allocation's address, or its handle where a back end has no addresses.
    pub base: usize,
    pub offset: usize,
    pub len: usize,
}

impl Region {
    pub fn part(self, offset: usize, len: usize) -> Self {
        assert!(offset + len <= self.len, "a part lies within its region");
        Self { base: self.base, offset: self.offset + offset, len }
    }

    pub fn address(self) -> usize {
        self.base + self.offset
    }
}

/// Device memory, aligned to at least 256 bytes and freed when dropped.
pub trait Allocation {
    fn region(&self) -> Region;
}

/// Compiled or planned work that lacks only its buffers.
pub trait Program {
    /// `buffers` are the step's inputs, outputs and scratch. Each is aligned to 256 bytes
    /// and may be empty. A program is bound once for each rotated copy.
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>>;

    fn method(&self) -> Method {
        Method::Direct
    }

    /// Why its time may mislead.
    fn caveat(&self) -> Option<&'static str> {
        None
    }

    /// The same, as far as only running it has shown.
    fn remarks(&self) -> Vec<String> {
        Vec::new()
    }
}

/// How a program reaches its result, where the checker must know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// By the op's definition, with the sums in any order.
    Direct,
    /// A convolution through Fourier transforms.
    Fft,
    /// A convolution through Winograd's transforms of input tiles with this side.
    Winograd { tile: usize },
    /// A dropout whose mask comes from the library's own generator.
    OwnMask,
    /// By several calls, whose results are each rounded to this type.
    Rounding(DType),
}

/// Work that is ready to run. It keeps alive whatever it needs of its program.
pub trait Launch {
    /// Never allocates device memory, compiles, asks a heuristic or synchronises, unless it is host code.
    fn enqueue(&self) -> Result<()>;

    /// Whether it runs code that is not opseq's, which may launch anything on any stream.
    fn is_host_code(&self) -> bool {
        false
    }

    /// What must follow it outside the time: the copy of a function's results to the outputs.
    fn completion(&self) -> Option<&dyn Launch> {
        None
    }
}

pub trait Device {
    fn info(&self) -> DeviceInfo;

    /// `None` where portable kernels do not run: on the CPU.
    fn limits(&self) -> Option<Limits>;

    /// Tells compilers of user kernels apart, where `info` does not give that one's version.
    fn compiler_identity(&self) -> String {
        String::new()
    }

    fn free_memory(&self) -> Result<usize>;

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>>;

    /// Memory that ends where an inaccessible page begins, if the device has such pages. `bytes` is
    /// a multiple of 256.
    fn allocate_fenced(&self, _bytes: usize) -> Result<Option<Box<dyn Allocation>>> {
        Ok(None)
    }

    /// Memory whose ends the device's sanitizer knows.
    fn allocate_sanitized(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        self.allocate(bytes)
    }

    /// Ordered after the queued work and complete on return, as is `read`.
    fn write(&self, to: Region, bytes: &[u8]) -> Result<()>;

    fn read(&self, from: Region, bytes: &mut [u8]) -> Result<()>;

    /// Queues the setting of every byte.
    fn fill(&self, region: Region, byte: u8) -> Result<()>;

    /// A copy between regions of one length.
    fn copy(&self, from: Region, to: Region) -> Result<Box<dyn Launch>>;

    /// Compiles a kernel or takes it from the cache, and checks its arguments against its signature.
    /// A language that does not suit the device is [`Error::Unsupported`].
    fn compile(&self, kernel: &Kernel) -> Result<Box<dyn Program>>;

    /// Those that routines run on, if this is the CPU. A routine is a [`Program`] there.
    fn threads(&self) -> Option<Threads> {
        None
    }

    /// The libraries that this kind of device can have, loaded or not, in order of preference.
    fn libraries(&self) -> &[Rc<dyn Library>];

    /// Sets how many threads later work uses, `None` for all. Only the CPU has the choice.
    fn set_threads(&self, _threads: Option<usize>) -> Result<()> {
        Ok(())
    }

    /// Work that leaves nothing of the buffers in the data caches. All share one buffer.
    fn evict_data(&self) -> Result<Box<dyn Launch>>;

    /// Makes cache lines that a kernel marked as persisting evictable again. The queue is idle.
    fn release_persisting_lines(&self) -> Result<()> {
        Ok(())
    }

    /// Work that empties the instruction cache, where the device can do that.
    fn evict_instructions(&self) -> Result<Option<Box<dyn Launch>>> {
        Ok(None)
    }

    /// The queue's handle, on which host code launches.
    fn stream(&self) -> Option<usize> {
        None
    }

    /// Attaches the timers' tracer now, so that it sees into any graph that host code goes on to make.
    fn attach_tracer(&self) {}

    /// Waits for the queue and reports what failed in it.
    fn synchronize(&self) -> Result<()>;

    /// Prepares to time `passes`, which are taken in turn: one for each rotated copy of the buffers,
    /// all of one form. Every launch in them has run before. Several samplers may exist at once.
    fn sampler<'a>(
        &'a self,
        passes: Vec<Vec<Item<'a>>>,
        mode: LaunchMode,
    ) -> Result<Box<dyn Sampler + 'a>>;

    /// Clocks, throttling and other users right now, where they can be read.
    fn conditions(&self) -> Option<Conditions> {
        None
    }

    /// What the whole card has used since its driver started.
    fn energy_joules(&self) -> Result<f64> {
        Err(Error::no_energy_counter("only CUDA devices have one"))
    }

    /// Reads hardware counters over passes like a sampler's: for each timed item, a value for each
    /// name. `Unsupported` and `Unavailable` leave the device usable.
    fn counters(&self, _names: &[String], _passes: &[Vec<Item>]) -> Result<Vec<Vec<f64>>> {
        Err(Error::Unsupported("only CUDA devices have them".into()))
    }

    /// Opens a range that an outside profiler shows under this name. Ranges nest.
    fn push_range(&self, _name: &str) {}

    fn pop_range(&self) {}
}
