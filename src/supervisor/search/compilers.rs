//! Compiler processes, one a core, so that a compiler's crash or hang costs one candidate.

use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::Scope;
use std::time::Duration;

use crate::kernel::Kernel;
use crate::protocol::{Compiled, Reply, Request};
use crate::record::{DeviceId, Status};
use crate::supervisor::child::{Silence, Worker};
use crate::supervisor::{Program, Stop};

/// The processes end when this is dropped, each after the kernel that it has in hand.
pub struct Compilers {
    orders: Sender<(usize, Kernel)>,
    results: Receiver<(usize, Compiled)>,
}

#[derive(Clone, Copy)]
pub struct Toolchain<'a> {
    pub program: &'a Program,
    pub device: DeviceId,
    pub architecture: &'a str,
    pub timeout: Duration,
    pub stop: &'a Stop,
}

impl Compilers {
    pub fn start<'s>(scope: &'s Scope<'s, '_>, count: usize, toolchain: Toolchain<'s>) -> Self {
        let (orders, queue) = mpsc::channel::<(usize, Kernel)>();
        let (done, results) = mpsc::channel();
        let queue = Arc::new(Mutex::new(queue));
        for _ in 0..count {
            let queue = queue.clone();
            let done = done.clone();
            scope.spawn(move || {
                let next = || queue.lock().ok()?.recv().ok();
                let mut worker = None;
                while next().is_some_and(|(entrant, kernel)| {
                    done.send((entrant, toolchain.compile(&mut worker, kernel))).is_ok()
                }) {}
            });
        }
        Self { orders, results }
    }

    pub fn order(&self, entrant: usize, kernel: Kernel) {
        let _ = self.orders.send((entrant, kernel));
    }

    /// Waits for whichever order is done first.
    pub fn next(&self) -> Option<(usize, Compiled)> {
        self.results.recv().ok()
    }
}

impl Toolchain<'_> {
    fn compile(self, slot: &mut Option<Worker>, kernel: Kernel) -> Compiled {
        let start = || Worker::start(self.program, self.device, Some(self.architecture), self.stop);
        // Without one the device's own worker compiles, and says what is wrong if it cannot either.
        let Some(mut worker) = slot.take().or_else(|| Some(start().ok()?.0)) else {
            return Ok(None);
        };
        worker.send(&Request::Compile(kernel));
        match worker.receive(Some(self.timeout), self.stop) {
            Ok(Reply::Compiled(compiled)) => {
                *slot = Some(worker);
                compiled
            }
            Err(Silence::Died(how)) => Err((Status::Crashed, format!("the compiler {how}"))),
            _ => {
                Err((Status::Timeout, format!("no end after {:.1?} while compiling", self.timeout)))
            }
        }
    }
}
