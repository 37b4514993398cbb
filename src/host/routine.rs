//! An op's CPU code, ready to run.

use std::cell::RefCell;
use std::rc::Rc;

use super::Threads;

/// Below this many bytes a function is not worth a change of thread.
const TINY: usize = 16 << 10;

/// A step's buffers during one launch, by the numbers that its operands give them.
pub struct Buffers<'a> {
    pub inputs: Vec<&'a [u8]>,
    pub outputs: Vec<&'a mut [u8]>,
}

impl<'a> Buffers<'a> {
    pub fn input(&self, buffer: usize) -> &'a [u8] {
        self.inputs[buffer]
    }

    /// Each output can be had once.
    pub fn output(&mut self, buffer: usize) -> &'a mut [u8] {
        std::mem::take(&mut self.outputs[buffer - self.inputs.len()])
    }
}

/// A part of a routine, which hands it its buffers.
pub type Body = Box<dyn FnMut(Buffers)>;

type SharedBody = Rc<RefCell<dyn FnMut(Buffers)>>;

/// Its bindings share one closure, and so the scratch that the closure owns.
#[derive(Clone)]
pub struct Routine {
    pub first_output: usize,
    body: SharedBody,
}

impl Routine {
    /// `body` may write the buffers from `first_output` on, and read those before it.
    pub fn new(first_output: usize, body: impl FnMut(Buffers) + 'static) -> Self {
        Self { first_output, body: Rc::new(RefCell::new(body)) }
    }

    pub fn run(&self, buffers: Buffers) {
        self.body.borrow_mut()(buffers);
    }

    /// For a function of the inputs' and the outputs' bytes. Where it uses rayon, it gets these threads.
    pub fn parallel(
        first_output: usize,
        threads: &Threads,
        function: impl Fn(&[&[u8]], &mut [&mut [u8]]) + Sync + 'static,
    ) -> Self {
        let threads = threads.clone();
        Self::new(first_output, move |Buffers { inputs, mut outputs }| {
            let read: usize = inputs.iter().map(|bytes| bytes.len()).sum();
            let written: usize = outputs.iter().map(|bytes| bytes.len()).sum();
            if read + written < TINY {
                function(&inputs, &mut outputs);
            } else {
                threads.pool().install(|| function(&inputs, &mut outputs));
            }
        })
    }
}
