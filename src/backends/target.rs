//! Compiling for a GPU that need not be present.

use super::gpu::Resources;
use super::{Error, Result, cuda, signature};
use crate::kernel::{Kernel, Limits};

pub struct Target {
    compiler: cuda::Compiler,
}

impl Target {
    /// `cuda:sm_90`, say.
    pub fn named(name: &str) -> Result<Self> {
        match name.to_lowercase().split_once(':') {
            Some(("cuda", architecture)) => {
                Ok(Self { compiler: cuda::Compiler::for_target(architecture)? })
            }
            _ => Err(Error::Unavailable(format!(
                "unknown target `{name}`; write cuda: and an architecture, as in cuda:sm_90"
            ))),
        }
    }

    pub fn description(&self) -> String {
        self.compiler.description()
    }

    /// Those of a large GPU, since an architecture does not fix the number of processors.
    pub fn limits(&self) -> Limits {
        Limits { processors: 132, block_threads: 1024, shared_bytes: 48 << 10 }
    }

    /// Also checks the kernel's arguments against its signature.
    pub fn compile(&self, kernel: &Kernel) -> Result<Resources> {
        let binary = self.compiler.compile(&kernel.code)?.note;
        signature::check(kernel, &binary.parameters).map(|()| binary.resources)
    }
}
