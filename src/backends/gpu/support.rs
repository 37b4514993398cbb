//! The kernels that measurement itself needs, and the eviction of the caches.

use std::rc::Rc;

use super::kernels::Functions;
use super::{Memory, Properties, Runtime};
use crate::backends::{Allocation, Launch, Program, Result};
use crate::kernel::{Arg, Code, Kernel, Language, Source};

/// Caches do not replace strictly the oldest line, so reading their own size is not enough.
const EVICTED_CACHES: usize = 4;
const VECTOR_BYTES: usize = 16;

pub fn code(entry: &str) -> Code {
    let source = Source {
        text: include_str!("support.cu").into(),
        language: Some(Language::Cuda),
        file: "support.cu".into(),
        first_line: 1,
    };
    Code { source, entry: entry.into(), defines: Vec::new(), options: Vec::new() }
}

/// Enough blocks to reach every compute unit, as many as hipblaslt-sequence launches.
pub fn instruction_eviction(device: &Properties) -> Kernel {
    Kernel {
        code: code("opseq_evict_instructions"),
        grid: [device.processors * 60, 1, 1],
        block: [64, 1, 1],
        cluster: None,
        shared_bytes: 0,
        args: Vec::new(),
    }
}

#[derive(Clone)]
pub struct Eviction {
    launch: Rc<dyn Launch>,
    _zeros: Rc<Memory>,
}

impl Eviction {
    pub fn new(runtime: &Rc<dyn Runtime>, functions: &Functions) -> Result<Self> {
        let device = runtime.properties();
        let bytes = (EVICTED_CACHES * device.cache_bytes).max(32 << 20);
        let zeros = Memory::new(runtime, bytes)?;
        runtime.fill(zeros.region(), 0)?;
        let kernel = Kernel {
            code: code("opseq_evict"),
            grid: [device.processors * 8, 1, 1],
            block: [256, 1, 1],
            cluster: None,
            shared_bytes: 0,
            args: vec![Arg::Buffer(0), Arg::U64((bytes / VECTOR_BYTES) as u64)],
        };
        let launch = functions.program(&kernel)?.bind(&[zeros.region()])?;
        Ok(Self { launch: launch.into(), _zeros: Rc::new(zeros) })
    }
}

impl Launch for Eviction {
    fn enqueue(&self) -> Result<()> {
        self.launch.enqueue()
    }
}
