//! Copies between the host and the device.
//!
//! The driver copies pageable memory on one thread. Here all cores fill or drain one pinned buffer
//! while the other is on the bus.

use std::rc::Rc;

use rayon::prelude::*;

use super::Runtime;
use super::handles::Pinned;
use crate::backends::{Region, Result};

const PIECE_BYTES: usize = 8 << 20;
const BYTES_A_THREAD: usize = 512 << 10;

pub struct Transfer {
    runtime: Rc<dyn Runtime>,
    stages: [Pinned; 2],
}

impl Transfer {
    pub fn new(runtime: &Rc<dyn Runtime>) -> Result<Self> {
        let stages = [Pinned::new(runtime, PIECE_BYTES)?, Pinned::new(runtime, PIECE_BYTES)?];
        Ok(Self { runtime: runtime.clone(), stages })
    }

    pub fn write(&mut self, to: Region, bytes: &[u8]) -> Result<()> {
        for (index, piece) in bytes.chunks(PIECE_BYTES).enumerate() {
            let stage = &mut self.stages[index % 2];
            copy_on_host(piece, &mut stage.bytes()[..piece.len()]);
            if index > 0 {
                self.runtime.synchronize()?;
            }
            let staged = stage.region.part(0, piece.len());
            self.runtime.copy(staged, to.part(index * PIECE_BYTES, piece.len()))?;
        }
        self.runtime.synchronize()
    }

    pub fn read(&mut self, from: Region, bytes: &mut [u8]) -> Result<()> {
        let from = from.part(0, bytes.len());
        self.fetch(from, 0)?;
        self.runtime.synchronize()?;
        for (index, piece) in bytes.chunks_mut(PIECE_BYTES).enumerate() {
            let is_fetching = self.fetch(from, index + 1)?;
            copy_on_host(&self.stages[index % 2].bytes()[..piece.len()], piece);
            if is_fetching {
                self.runtime.synchronize()?;
            }
        }
        Ok(())
    }

    /// Queues the copy of a piece to its stage, if the region has such a piece.
    fn fetch(&self, from: Region, index: usize) -> Result<bool> {
        let offset = index * PIECE_BYTES;
        let len = from.len.saturating_sub(offset).min(PIECE_BYTES);
        if len > 0 {
            self.runtime
                .copy(from.part(offset, len), self.stages[index % 2].region.part(0, len))?;
        }
        Ok(len > 0)
    }
}

fn copy_on_host(from: &[u8], to: &mut [u8]) {
    if from.len() <= BYTES_A_THREAD {
        return to.copy_from_slice(from);
    }
    let parts = to.par_chunks_mut(BYTES_A_THREAD).zip(from.par_chunks(BYTES_A_THREAD));
    parts.for_each(|(to, from)| to.copy_from_slice(from));
}
