//! Empties the data caches with a kernel that reads a buffer larger than they are.

use std::rc::Rc;

use crate::backends::{Allocation, Device, Launch, Result};
use crate::kernel::{Arg, Code, Kernel, Language, Source};

const BYTES_A_THREAD: usize = 16;
const LEAST_BYTES: usize = 32 << 20;

pub struct Sweep {
    launch: Box<dyn Launch>,
    _buffer: Box<dyn Allocation>,
}

impl Sweep {
    pub fn new(device: &dyn Device) -> Result<Self> {
        let block = device.limits().map_or(1, |limits| limits.block_threads.min(256));
        let blocks = (2 * device.info().cache_bytes).max(LEAST_BYTES) / (block * BYTES_A_THREAD);
        let buffer = device.allocate(blocks * block * BYTES_A_THREAD)?;
        device.fill(buffer.region(), 1)?;
        let source = Source::of_file("evict.cl", include_str!("evict.cl"), Some(Language::Opencl));
        let kernel = Kernel {
            code: Code { source, entry: "evict".into(), defines: Vec::new(), options: Vec::new() },
            grid: [blocks, 1, 1],
            block: [block, 1, 1],
            cluster: None,
            shared_bytes: 0,
            args: vec![Arg::Buffer(0)],
        };
        Ok(Self { launch: device.compile(&kernel)?.bind(&[buffer.region()])?, _buffer: buffer })
    }
}

impl Launch for Rc<Sweep> {
    fn enqueue(&self) -> Result<()> {
        self.launch.enqueue()
    }
}
