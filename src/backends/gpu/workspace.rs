//! The scratch memory of libraries. One stream runs everything, so all steps can share it.

use std::cell::RefCell;
use std::rc::Rc;

use super::{Memory, Runtime};
use crate::backends::{Allocation, Result};

const SMALLEST_BYTES: usize = 1 << 20;

pub struct Workspace {
    runtime: Rc<dyn Runtime>,
    largest: RefCell<Option<Rc<Memory>>>,
}

impl Workspace {
    pub fn new(runtime: Rc<dyn Runtime>) -> Self {
        Self { runtime, largest: RefCell::default() }
    }

    /// Memory that has been outgrown lives on for as long as a program holds it.
    pub fn at_least(&self, bytes: usize) -> Result<Rc<Memory>> {
        let mut largest = self.largest.borrow_mut();
        if let Some(memory) = largest.as_ref().filter(|memory| memory.region().len >= bytes) {
            return Ok(memory.clone());
        }
        let memory = Memory::new(&self.runtime, bytes.max(SMALLEST_BYTES))?;
        Ok(largest.insert(Rc::new(memory)).clone())
    }
}
