//! A GPU with one stream, as a [`Runtime`] (FFI).
//!
//! Every handle passed in came from this context, and its owner in `gpu` keeps it alive. Releases
//! ignore errors: they fail only after a fault, which the next other call reports.

use std::cell::OnceCell;
use std::ffi::{CString, c_void};
use std::ptr::null_mut;

use super::Card;
use super::api::*;
use crate::backends::cache::Compiled;
use crate::backends::gpu::host::HostFunction;
use crate::backends::gpu::{Binary, Geometry, Handle, Properties, Runtime, Tracer};
use crate::backends::hip::host_toolchain;
use crate::backends::hip::{Compiler, roctx};
use crate::backends::{Error, Region, Result};
use crate::kernel::Code;
use crate::record::{Conditions, DeviceInfo};

/// Calls the runtime. `$action` completes "cannot …".
macro_rules! call {
    ($card:expr, $action:expr, $function:ident($($argument:expr),*)) => {
        $card.hip.check(($card.hip.api.$function)($($argument),*), $action)
    };
}

pub struct Context {
    card: Card,
    stream: Handle,
    compiler: OnceCell<Result<Compiler>>,
    info: OnceCell<DeviceInfo>,
}

impl Context {
    /// Makes the GPU current on this thread.
    pub fn new(card: Card) -> Result<Self> {
        let mut stream = null_mut();
        // Many extensions of PyTorch launch on the default stream, which only a blocking one orders.
        let flags = if crate::process::PYTHON.get().is_some() { 0 } else { hipStreamNonBlocking };
        // SAFETY: the device exists, and the second call writes one handle.
        let opened = unsafe {
            call!(card, "open the GPU", hipSetDevice(card.ordinal)).and_then(|()| {
                call!(card, "make a stream", hipStreamCreateWithFlags(&mut stream, flags))
            })
        };
        opened.map_err(|error| Error::Unavailable(format!("{error}; check `rocminfo`")))?;
        Ok(Self { card, stream, compiler: OnceCell::new(), info: OnceCell::new() })
    }

    /// `gfx942`, say.
    pub fn architecture(&self) -> &str {
        &self.card.info.architecture
    }

    fn api(&self) -> &Api {
        &self.card.hip.api
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: whatever uses the stream holds the context.
        unsafe { (self.api().hipStreamDestroy)(self.stream) };
    }
}

fn pointer(region: Region) -> *mut c_void {
    region.address() as *mut c_void
}

impl Runtime for Context {
    fn info(&self) -> DeviceInfo {
        self.info.get_or_init(|| self.card.info()).clone()
    }

    fn properties(&self) -> Properties {
        self.card.properties
    }

    fn conditions(&self) -> Option<Conditions> {
        None
    }

    fn tracer(&self) -> Option<&dyn Tracer> {
        None
    }

    fn push_range(&self, name: &str) {
        roctx::push(name);
    }

    fn pop_range(&self) {
        roctx::pop();
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { call!(self.card, "finish the queued work", hipStreamSynchronize(self.stream)) }
    }

    fn free_memory(&self) -> Result<usize> {
        let mut free = 0;
        let mut total = 0;
        // SAFETY: it writes two sizes.
        unsafe { call!(self.card, "query the memory", hipMemGetInfo(&mut free, &mut total))? };
        Ok(free)
    }

    fn allocate(&self, bytes: usize) -> Result<usize> {
        let action = format!("allocate {bytes} bytes on the GPU");
        let mut address = null_mut();
        // SAFETY: it writes one address.
        unsafe { call!(self.card, &action, hipMalloc(&mut address, bytes))? };
        Ok(address as usize)
    }

    fn free(&self, address: usize) {
        let _ = self.synchronize();
        // SAFETY: the address is an allocation's, and no work is left that uses it.
        unsafe { (self.api().hipFree)(address as *mut c_void) };
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<(*mut u8, usize)> {
        let action = "pin host memory";
        let mut host = null_mut();
        let mut address = null_mut();
        // Only in coherent memory does the running gate see the host's writes.
        let flags = hipHostMallocMapped | hipHostMallocCoherent;
        // SAFETY: each call writes one address.
        unsafe {
            call!(self.card, action, hipHostMalloc(&mut host, bytes.max(1), flags))?;
            call!(self.card, action, hipHostGetDevicePointer(&mut address, host, 0))?;
        }
        Ok((host.cast(), address as usize))
    }

    fn free_pinned(&self, host: *mut u8) {
        let _ = self.synchronize();
        // SAFETY: as for `free`.
        unsafe { (self.api().hipHostFree)(host.cast()) };
    }

    fn copy(&self, from: Region, to: Region) -> Result<()> {
        let len = from.len;
        let from = pointer(from);
        let to = pointer(to.part(0, len));
        let action = "copy memory";
        let kind = hipMemcpyDefault;
        // SAFETY: both regions hold `len` bytes of live allocations.
        unsafe { call!(self.card, action, hipMemcpyAsync(to, from, len, kind, self.stream)) }
    }

    fn fill(&self, region: Region, byte: u8) -> Result<()> {
        let at = pointer(region);
        let byte = byte.into();
        let len = region.len;
        // SAFETY: the region lies in a live allocation.
        unsafe { call!(self.card, "fill memory", hipMemsetAsync(at, byte, len, self.stream)) }
    }

    fn compile(&self, code: &Code) -> Result<Compiled<Binary>> {
        let compiler = self.compiler.get_or_init(|| Compiler::new(self.architecture()));
        compiler.as_ref().map_err(Error::clone)?.compile(code)
    }

    fn build_host_function(&self, code: &Code) -> Result<HostFunction> {
        HostFunction::build(&host_toolchain(), self.architecture(), code)
    }

    fn stream(&self) -> Handle {
        self.stream
    }

    fn load_module(&self, image: &[u8]) -> Result<Handle> {
        let image = image.as_ptr().cast();
        let mut module = null_mut();
        // SAFETY: it is a whole code object, from the compiler or under the cache's checksum, and
        // the module's owner keeps it.
        unsafe { call!(self.card, "load the kernel", hipModuleLoadData(&mut module, image))? };
        Ok(module)
    }

    fn unload_module(&self, module: Handle) {
        let _ = self.synchronize();
        // SAFETY: no work is left that uses the module.
        unsafe { (self.api().hipModuleUnload)(module) };
    }

    fn function(&self, module: Handle, symbol: &str) -> Result<Handle> {
        let action = format!("find the kernel {symbol}");
        let mut function = null_mut();
        let name = CString::new(symbol).unwrap_or_default();
        // SAFETY: the name ends in a zero, and the call writes one handle.
        unsafe {
            call!(self.card, &action, hipModuleGetFunction(&mut function, module, name.as_ptr()))?;
        }
        Ok(function)
    }

    fn function_threads(&self, function: Handle) -> Result<usize> {
        let action = "query the kernel";
        let mut most = 0;
        let threads = HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        // SAFETY: it writes one int.
        unsafe { call!(self.card, action, hipFuncGetAttribute(&mut most, threads, function))? };
        Ok(most as usize)
    }

    /// A block gets all of it without asking.
    fn allow_shared_bytes(&self, _function: Handle, _dynamic_bytes: usize) -> Result<()> {
        Ok(())
    }

    fn launch(&self, function: Handle, geometry: Geometry, arguments: &[*const u8]) -> Result<()> {
        let Geometry { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes, .. } = geometry;
        let launch = self.api().hipModuleLaunchKernel;
        let stream = self.stream;
        let values = if arguments.is_empty() { null_mut() } else { arguments.as_ptr() }.cast();
        // SAFETY: the arguments have the number and sizes of the parameters, and are copied now.
        let status = unsafe {
            launch(function, gx, gy, gz, bx, by, bz, shared_bytes, stream, values, null_mut())
        };
        self.card.hip.check(status, "launch the kernel")
    }

    fn create_event(&self) -> Result<Handle> {
        // With its fence, each event would write the caches back between two steps.
        let mut event = null_mut();
        let flags = hipEventDisableSystemFence;
        // SAFETY: it writes one handle.
        unsafe { call!(self.card, "make an event", hipEventCreateWithFlags(&mut event, flags))? };
        Ok(event)
    }

    fn destroy_event(&self, event: Handle) {
        // SAFETY: the runtime keeps an event until the work before it is done.
        unsafe { (self.api().hipEventDestroy)(event) };
    }

    fn record(&self, event: Handle) -> Result<()> {
        // SAFETY: it takes only handles.
        unsafe { call!(self.card, "record an event", hipEventRecord(event, self.stream)) }
    }

    fn elapsed_us(&self, start: Handle, end: Handle) -> Result<f64> {
        let mut millis = 0.0;
        // SAFETY: it writes one float.
        unsafe { call!(self.card, "read an event", hipEventElapsedTime(&mut millis, start, end))? };
        Ok(f64::from(millis) * 1e3)
    }

    fn begin_capture(&self) -> Result<()> {
        let mode = hipStreamCaptureModeThreadLocal;
        // SAFETY: the stream is alive.
        unsafe { call!(self.card, "capture a graph", hipStreamBeginCapture(self.stream, mode)) }
    }

    fn end_capture(&self) -> Result<Handle> {
        let action = "capture a graph";
        let mut graph = null_mut();
        let mut ready = null_mut();
        // SAFETY: each call writes at most one handle, and an instance does not need its graph.
        unsafe {
            call!(self.card, action, hipStreamEndCapture(self.stream, &mut graph))?;
            let made = call!(self.card, action, hipGraphInstantiateWithFlags(&mut ready, graph, 0));
            (self.api().hipGraphDestroy)(graph);
            made?;
            // Left to the first launch, the upload might wait for the device from behind the gate.
            call!(self.card, action, hipGraphUpload(ready, self.stream))
                .inspect_err(|_| self.destroy_graph(ready))?;
        }
        Ok(ready)
    }

    fn launch_graph(&self, graph: Handle) -> Result<()> {
        // SAFETY: the graph's owner borrows the launches in it, whose users keep their buffers.
        unsafe { call!(self.card, "launch a graph", hipGraphLaunch(graph, self.stream)) }
    }

    fn destroy_graph(&self, graph: Handle) {
        let _ = self.synchronize();
        // SAFETY: none of its launches is left.
        unsafe { (self.api().hipGraphExecDestroy)(graph) };
    }
}
