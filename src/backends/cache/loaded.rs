//! Compiled code in memory, so that equal steps and the cases of a sweep load it once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::backends::Result;
use crate::kernel::Code;

/// Past this many, those that no step uses are dropped: a sweep over defines may make thousands.
const KEPT: usize = 256;

pub struct Loaded<T>(RefCell<HashMap<Code, Rc<T>>>);

impl<T> Default for Loaded<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Loaded<T> {
    pub fn get_or_load(&self, code: &Code, load: impl FnOnce() -> Result<T>) -> Result<Rc<T>> {
        let mut known = self.0.borrow_mut();
        if let Some(found) = known.get(code) {
            return Ok(found.clone());
        }
        if known.len() >= KEPT {
            known.retain(|_, loaded| Rc::strong_count(loaded) > 1);
        }
        let loaded = Rc::new(load()?);
        known.insert(code.clone(), loaded.clone());
        Ok(loaded)
    }
}
