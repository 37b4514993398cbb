//! Tests on a real GPU. They run, and fail without one, when `OPSEQ_TEST_DEVICES` names it.

mod counters;
mod device;
mod products;
mod timing;

use std::io::Write;
use std::sync::{Mutex, PoisonError};

use crate::backends::Result;
use crate::backends::gpu::Gpu;
use crate::kernel::{Arg, Code, Kernel, Language, Source};

/// Runs a test with the GPU to itself, since a trace would hold other threads' kernels too.
fn on_gpu(test: impl FnOnce(&mut Gpu)) {
    static TURN: Mutex<()> = Mutex::new(());
    let promised = std::env::var("OPSEQ_TEST_DEVICES").unwrap_or_default();
    let Some(ordinal) = promised.split(',').find_map(|id| id.strip_prefix("cuda:")) else {
        let reason = "OPSEQ_TEST_DEVICES names no cuda device";
        return writeln!(std::io::stderr(), "left out a test of CUDA: {reason}").unwrap();
    };
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    test(&mut super::open(ordinal.parse().unwrap()).unwrap());
}

/// A library that needs no GPU. It may be missing unless `OPSEQ_TEST_LIBRARIES` names it.
pub fn library<T>(name: &str, found: Result<T>) -> Option<T> {
    let is_promised = std::env::var("OPSEQ_TEST_LIBRARIES").is_ok_and(|list| list.contains(name));
    let found = found.inspect_err(|error| {
        assert!(!is_promised, "{error}");
        writeln!(std::io::stderr(), "left out a test of {name}: {error}").unwrap();
    });
    found.ok()
}

/// A kernel of one thread.
fn kernel(entry: &str, text: &str, args: Vec<Arg>) -> Kernel {
    let language = Some(Language::Cuda);
    let source = Source { text: text.into(), language, file: "test.cu".into(), first_line: 1 };
    let code = Code { source, entry: entry.into(), defines: Vec::new(), options: Vec::new() };
    Kernel { code, grid: [1; 3], block: [1; 3], cluster: None, shared_bytes: 0, args }
}
