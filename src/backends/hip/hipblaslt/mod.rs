//! hipBLASLt: products with their epilogues, matrix transforms and three ops on rows (FFI).

mod api;
mod block_scales;
mod descriptors;
mod extensions;
mod limits;
mod release;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use super::kernel_files::KernelFiles;
use super::rocm;
use super::runtime::Context;
use crate::backends::gpu::blas::lt::{
    Attributes, Descriptor, Lt, Problem, Scales, Session, Vendor,
};
use crate::backends::gpu::blas::{Arithmetic, Dialect};
use crate::backends::gpu::column_major::Matrix;
use crate::backends::gpu::{Runtime, Workspace};
use crate::backends::{Error, Library, Prepared, Request, Result};
use crate::primitive::{Gemm, Primitive, ScaledFactors};
use crate::record::LibraryInfo;
use crate::tensor::DType;
use api::{Api, Heuristic, Loaded};
use release::Version;

pub fn info() -> LibraryInfo {
    rocm::info(Amd::NAME, Loaded::get().map(|loaded| &loaded.library))
}

pub fn library(context: Rc<Context>, workspace: Rc<Workspace>) -> impl Library {
    Lt::new(move || open(&context), workspace)
}

fn open(context: &Rc<Context>) -> Result<Session<Amd>> {
    let Loaded { api, library } = Loaded::get()?;
    let architecture = context.architecture().to_owned();
    let files = KernelFiles::find(library.path(), "hipblaslt", "HIPBLASLT_TENSILE_LIBPATH");
    files.check_products(&architecture).map_err(Error::Unsupported)?;
    let extensions = files.check_extensions(&architecture);
    let vendor = Amd { api, architecture, extensions, version: Version::default() };
    // SAFETY: the functions are hipBLASLt's, and the stream lives as long as its context.
    let mut session =
        unsafe { Session::new(vendor, api.calls(), context.stream(), context.clone())? };
    let version = &mut session.vendor.version;
    // SAFETY: the handle is alive, and it writes one int.
    Amd::DIALECT.check(unsafe { (api.hipblasLtGetVersion)(session.handle, &mut version.0) })?;
    version.needs(release::ROCM_6_1, "it").map_err(Error::Unsupported)?;
    Ok(session)
}

struct Amd {
    api: &'static Api,
    architecture: String,
    /// Whether it has its extension ops for this GPU.
    extensions: Result<(), String>,
    version: Version,
}

impl Vendor for Amd {
    type Choice = Heuristic;

    const NAME: &'static str = "hipblaslt";
    const DIALECT: &'static Dialect = &api::DIALECT;
    const ATTRIBUTES: Attributes = descriptors::ATTRIBUTES;
    /// Asked for more than it ranks, the heuristic adds every other solution that fits. That is the
    /// only way in which C reaches one by its index.
    const CANDIDATES: usize = 1 << 16;
    const NUMBERS_ALGORITHMS: bool = true;
    /// It takes every size, and loads its kernels in the first call, which a capture would disturb.
    const REHEARSES: bool = false;
    const HAS_BLOCK_SCALES: bool = true;

    fn version(&self) -> Option<String> {
        let Version(number) = self.version;
        Some(format!("{}.{}.{}", number / 100_000, number / 100 % 1000, number % 100))
    }

    fn arithmetics(gemm: &Gemm) -> Result<Vec<Arithmetic>, String> {
        limits::arithmetics(gemm)
    }

    fn admit(&self, problem: &Problem) -> Result<(), String> {
        limits::admit(problem, self.version)
    }

    fn block_scales(&self, gemm: &Gemm, factors: &ScaledFactors) -> Result<[Scales; 2]> {
        block_scales::admit(gemm, factors, self.version, &self.architecture)
            .map_err(Error::Unsupported)
    }

    fn describe(&self, problem: &Problem, operation: &Descriptor) -> Result<()> {
        descriptors::describe(problem, operation, self.version)
    }

    fn names(&self, choices: &[Heuristic]) -> Vec<String> {
        choices.iter().map(|choice| choice.index().to_string()).collect()
    }

    fn hint(&self, problem: &Problem) -> &'static str {
        limits::hint(problem, &self.architecture)
    }

    fn transform_scale(&self, inputs: &[Matrix], out: Matrix) -> Result<DType, String> {
        limits::transform_scale(inputs, out, self.version)
    }

    fn has_extension(primitive: &Primitive) -> bool {
        extensions::has(primitive)
    }

    fn prepare_extension(
        session: &Rc<Session<Self>>,
        request: &Request,
        workspace: &Workspace,
    ) -> Result<Prepared> {
        extensions::prepare(session, request, workspace)
    }
}
