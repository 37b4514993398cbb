//! A GPU as a [`Device`].

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::gate::Gate;
use super::host::{HostFunction, HostProgram};
use super::kernels::Functions;
use super::support::{Eviction, instruction_eviction};
use super::transfer::Transfer;
use super::{Memory, Runtime, timers};
use crate::backends::cache::Loaded;
use crate::backends::{
    Allocation, Device, Error, Item, Launch, Library, Program, Region, Result, Sampler,
};
use crate::kernel::{Family, Kernel, Language, Limits};
use crate::record::{Conditions, DeviceInfo, LaunchMode};

pub struct Gpu {
    runtime: Rc<dyn Runtime>,
    libraries: Vec<Rc<dyn Library>>,
    limits: Limits,
    functions: Functions,
    host_functions: Loaded<HostFunction>,
    transfer: RefCell<Transfer>,
    gate: OnceCell<Gate>,
    eviction: OnceCell<Eviction>,
    /// Whether samplers use the runtime's tracer when it has one.
    pub may_trace: bool,
}

impl Gpu {
    pub fn new(runtime: Rc<dyn Runtime>, libraries: Vec<Rc<dyn Library>>) -> Result<Self> {
        Ok(Self {
            may_trace: may_trace()?,
            libraries,
            limits: narrowed(runtime.properties().limits())?,
            functions: Functions::new(&runtime),
            host_functions: Loaded::default(),
            transfer: RefCell::new(Transfer::new(&runtime)?),
            gate: OnceCell::new(),
            eviction: OnceCell::new(),
            runtime,
        })
    }
}

fn may_trace() -> Result<bool> {
    match &*std::env::var_os("OPSEQ_TIMER").unwrap_or_default().to_string_lossy() {
        "" | "auto" => Ok(true),
        "events" => Ok(false),
        other => Err(Error::Unavailable(format!("OPSEQ_TIMER is `{other}`; write auto or events"))),
    }
}

/// `OPSEQ_BUILTIN` makes `builtin` choose its kernels as it would on a lesser GPU.
fn narrowed(limits: Limits) -> Result<Limits> {
    let family = match &*std::env::var_os("OPSEQ_BUILTIN").unwrap_or_default().to_string_lossy() {
        "" | "auto" => return Ok(limits),
        "sm_80" => Family::Ampere,
        "portable" => Family::Other,
        other => {
            let remedy = "write auto, sm_80 or portable";
            return Err(Error::Unavailable(format!("OPSEQ_BUILTIN is `{other}`; {remedy}")));
        }
    };
    // No GPU from sm_80 on has less.
    let most_shared_bytes = limits.most_shared_bytes.min(99 << 10);
    Ok(Limits { family: family.min(limits.family), most_shared_bytes, ..limits })
}

pub(super) fn get_or_make<T>(cell: &OnceCell<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}

impl Device for Gpu {
    fn info(&self) -> DeviceInfo {
        self.runtime.info()
    }

    fn limits(&self) -> Option<Limits> {
        Some(self.limits)
    }

    fn free_memory(&self) -> Result<usize> {
        self.runtime.free_memory()
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(Memory::new(&self.runtime, bytes)?))
    }

    fn allocate_fenced(&self, bytes: usize) -> Result<Option<Box<dyn Allocation>>> {
        self.runtime.allocate_fenced(bytes)
    }

    fn write(&self, to: Region, bytes: &[u8]) -> Result<()> {
        self.transfer.borrow_mut().write(to, bytes)
    }

    fn read(&self, from: Region, bytes: &mut [u8]) -> Result<()> {
        self.transfer.borrow_mut().read(from, bytes)
    }

    fn fill(&self, region: Region, byte: u8) -> Result<()> {
        if region.len == 0 { Ok(()) } else { self.runtime.fill(region, byte) }
    }

    fn copy(&self, from: Region, to: Region) -> Result<Box<dyn Launch>> {
        Ok(Box::new(DeviceCopy { runtime: self.runtime.clone(), from, to: to.part(0, from.len) }))
    }

    fn compile(&self, kernel: &Kernel) -> Result<Box<dyn Program>> {
        let code = &kernel.code;
        if code.source.language != Some(Language::GpuHost) {
            return Ok(Box::new(self.functions.program(kernel)?));
        }
        let function =
            self.host_functions.get_or_load(code, || self.runtime.build_host_function(code))?;
        Ok(Box::new(HostProgram::new(&self.runtime, function, kernel)?))
    }

    fn libraries(&self) -> &[Rc<dyn Library>] {
        &self.libraries
    }

    fn evict_data(&self) -> Result<Box<dyn Launch>> {
        let make = || Eviction::new(&self.runtime, &self.functions);
        Ok(Box::new(get_or_make(&self.eviction, make)?.clone()))
    }

    fn release_persisting_lines(&self) -> Result<()> {
        self.runtime.release_persisting_lines()
    }

    fn evict_instructions(&self) -> Result<Option<Box<dyn Launch>>> {
        let device = self.runtime.properties();
        let launch = || self.functions.program(&instruction_eviction(&device))?.bind(&[]);
        device.can_evict_instructions.then(launch).transpose()
    }

    fn stream(&self) -> Option<usize> {
        Some(self.runtime.stream() as usize)
    }

    fn attach_tracer(&self) {
        if self.may_trace {
            self.runtime.tracer();
        }
    }

    fn synchronize(&self) -> Result<()> {
        self.runtime.synchronize()
    }

    fn sampler<'a>(
        &'a self,
        passes: Vec<Vec<Item<'a>>>,
        mode: LaunchMode,
    ) -> Result<Box<dyn Sampler + 'a>> {
        let gate = get_or_make(&self.gate, || Gate::new(&self.runtime, &self.functions))?;
        timers::sampler(&self.runtime, gate, &passes, mode, self.may_trace)
    }

    fn conditions(&self) -> Option<Conditions> {
        self.runtime.conditions()
    }

    fn energy_joules(&self) -> Result<f64> {
        self.runtime.energy_joules()
    }

    fn counters(&self, names: &[String], passes: &[Vec<Item>]) -> Result<Vec<Vec<f64>>> {
        self.runtime.counters(names, passes)
    }

    fn push_range(&self, name: &str) {
        self.runtime.push_range(name);
    }

    fn pop_range(&self) {
        self.runtime.pop_range();
    }
}

struct DeviceCopy {
    runtime: Rc<dyn Runtime>,
    from: Region,
    to: Region,
}

impl Launch for DeviceCopy {
    fn enqueue(&self) -> Result<()> {
        if self.from.len == 0 { Ok(()) } else { self.runtime.copy(self.from, self.to) }
    }
}
