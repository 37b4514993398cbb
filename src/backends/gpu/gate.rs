//! Keeps the host out of a measurement: work is queued behind a spinning kernel, then let go at once.
//!
//! A launch blocks when the driver's queue is full, and behind a shut gate that queue never drains.
//! So work is let go in chunks, and the gate gives up by itself if the host does not come back.

use std::cell::Cell;
use std::rc::Rc;

use super::handles::Pinned;
use super::kernels::{Function, Functions};
use super::{Geometry, Runtime, support};
use crate::backends::Result;

/// The gate kernel's name, by which a trace tells it from the work.
pub const KERNEL: &str = "opseq_gate";

/// The queue holds about a thousand launches; an item may be a few kernels and an event.
pub const CHUNK_ITEMS: usize = 128;

/// The words that the kernel shares with the host.
const OPENED: usize = 0;
const GAVE_UP: usize = 1;

pub struct Gate {
    function: Rc<Function>,
    words: Pinned,
    last_ticket: Cell<u64>,
}

impl Gate {
    pub fn new(runtime: &Rc<dyn Runtime>, functions: &Functions) -> Result<Self> {
        let gate = Self {
            function: functions.get(&support::code(KERNEL))?,
            words: Pinned::new(runtime, 2 * size_of::<u64>())?,
            last_ticket: Cell::new(0),
        };
        gate.mark()?;
        Ok(gate)
    }

    /// Queues a gate that is already open: a kernel that does nothing.
    pub fn mark(&self) -> Result<()> {
        self.launch(0)
    }

    /// Queues work through a [`Feed`], which gates nothing unless `is_gating`.
    pub fn feed(&self, is_gating: bool) -> Feed<'_> {
        self.words.store(GAVE_UP, 0);
        Feed { gate: self, is_gating, waiting_items: None }
    }

    /// Whether any gate of the last feed gave up. The stream is idle.
    pub fn gave_up(&self) -> bool {
        self.words.load(GAVE_UP) != 0
    }

    fn shut(&self) -> Result<()> {
        self.last_ticket.set(self.last_ticket.get() + 1);
        self.launch(self.last_ticket.get())
    }

    fn open(&self) {
        self.words.store(OPENED, self.last_ticket.get());
    }

    fn launch(&self, ticket: u64) -> Result<()> {
        let words = self.words.region.address();
        let one_thread = Geometry { grid: [1; 3], block: [1; 3], cluster: None, shared_bytes: 0 };
        self.function.launch(one_thread, &[(&raw const words).cast(), (&raw const ticket).cast()])
    }
}

/// Cuts work into chunks. Dropping it lets the last chunk go, after an error too.
pub struct Feed<'a> {
    gate: &'a Gate,
    is_gating: bool,
    waiting_items: Option<usize>,
}

impl Feed<'_> {
    /// Makes room for items that must run without a pause between them.
    pub fn admit(&mut self, items: usize) -> Result<()> {
        match &mut self.waiting_items {
            _ if !self.is_gating => {}
            Some(waiting) if *waiting + items <= CHUNK_ITEMS => *waiting += items,
            waiting => {
                *waiting = Some(items);
                self.gate.open();
                self.gate.shut()?;
            }
        }
        Ok(())
    }
}

impl Drop for Feed<'_> {
    fn drop(&mut self) {
        self.gate.open();
    }
}
