//! Compiling for a GPU that need not be present.

use super::gpu::Resources;
use super::gpu::host::HostFunction;
use super::{Error, Result, cuda, hip, signature};
use crate::kernel::{Family, Kernel, Language, Limits};

pub struct Target(Compiler);

enum Compiler {
    Cuda(cuda::Compiler),
    Hip(hip::Compiler),
}

impl Target {
    /// `cuda:sm_90` or `hip:gfx942`, say.
    pub fn named(name: &str) -> Result<Self> {
        let compiler = match name.to_lowercase().split_once(':') {
            Some(("cuda", architecture)) => {
                cuda::Compiler::for_target(architecture).map(Compiler::Cuda)
            }
            Some(("hip", architecture)) => hip::Compiler::new(architecture).map(Compiler::Hip),
            _ => Err(Error::Unavailable(format!(
                "unknown target `{name}`; write cuda: or hip: and an architecture, as in cuda:sm_90 \
                 or hip:gfx942"
            ))),
        };
        compiler.map(Self)
    }

    pub fn description(&self) -> String {
        match &self.0 {
            Compiler::Cuda(compiler) => compiler.description(),
            Compiler::Hip(compiler) => compiler.description(),
        }
    }

    /// Those of a large GPU, since an architecture does not fix the number of processors.
    pub fn limits(&self) -> Limits {
        let family = match &self.0 {
            Compiler::Cuda(compiler) => compiler.family(),
            Compiler::Hip(_) => Family::Other,
        };
        let [processors, usual_kib, most_kib] = match (&self.0, family) {
            (Compiler::Hip(_), _) => [304, 64, 64],
            (_, Family::Hopper) => [132, 48, 227],
            (_, Family::Ampere) => [132, 48, 99],
            (_, Family::Other) => [132, 48, 48],
        };
        Limits {
            processors,
            block_threads: 1024,
            shared_bytes: usual_kib << 10,
            most_shared_bytes: most_kib << 10,
            family,
        }
    }

    /// Also checks the kernel's arguments against its signature.
    pub fn compile(&self, kernel: &Kernel) -> Result<Resources> {
        match (kernel.code.source.language, &self.0) {
            (Some(Language::GpuHost), _) => return self.compile_for_the_host(kernel),
            // Only the driver can say more.
            (Some(Language::Ptx | Language::Cubin), Compiler::Cuda(_)) => {
                return Ok(Resources::default());
            }
            _ => {}
        }
        let compiled = match &self.0 {
            Compiler::Cuda(compiler) => compiler.compile(&kernel.code),
            Compiler::Hip(compiler) => compiler.compile(&kernel.code),
        };
        let binary = compiled?.note;
        signature::check(kernel, &binary.parameters).map(|()| binary.resources)
    }

    /// Host code may launch any number of kernels, so it has no resources of its own.
    fn compile_for_the_host(&self, kernel: &Kernel) -> Result<Resources> {
        let (toolchain, architecture) = match &self.0 {
            Compiler::Cuda(compiler) => (cuda::host_toolchain(), &compiler.architecture),
            Compiler::Hip(compiler) => (hip::host_toolchain(), &compiler.architecture),
        };
        let function = HostFunction::build(&toolchain, architecture, &kernel.code)?;
        signature::check(kernel, &function.parameters).map(|()| Resources::default())
    }
}
