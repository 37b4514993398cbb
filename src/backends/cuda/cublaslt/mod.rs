//! cuBLASLt: products with their epilogues, and matrix transforms (FFI).

mod api;
mod descriptors;
mod limits;

use std::rc::Rc;

use cudarc::cublaslt::sys::cublasLtMatmulAlgoConfigAttributes_t::CUBLASLT_ALGO_CONFIG_ID;

use super::driver::Context;
use crate::backends::discovery::library_info;
use crate::backends::gpu::Workspace;
use crate::backends::gpu::blas::lt::{Attributes, Descriptor, Lt, Problem, Session, Vendor};
use crate::backends::gpu::blas::{Arithmetic, Dialect};
use crate::backends::gpu::column_major::Matrix;
use crate::backends::{Library, Result};
use crate::primitive::{ActivationKind, Gemm};
use crate::record::LibraryInfo;
use crate::tensor::DType;
use api::{Api, Heuristic, Loaded};

pub fn info() -> LibraryInfo {
    let found = Loaded::get().map(|loaded| (loaded.library.path(), loaded.version()));
    library_info(Nvidia::NAME, found)
}

pub fn library(context: Rc<Context>, workspace: Rc<Workspace>) -> impl Library {
    let open = move || {
        let api = &Loaded::get()?.api;
        let vendor = Nvidia { api, capability: context.capability() };
        // SAFETY: the functions are cuBLASLt's, and the stream lives as long as its context.
        unsafe { Session::new(vendor, api.calls(), context.stream, context.clone()) }
    };
    Lt::new(open, workspace)
}

struct Nvidia {
    api: &'static Api,
    capability: u32,
}

impl Nvidia {
    fn algorithm_id(&self, choice: &Heuristic) -> i32 {
        let get = self.api.cublasLtMatmulAlgoConfigGetAttribute;
        let mut id = 0i32;
        let to = (&raw mut id).cast();
        // SAFETY: it writes no more than the size given, and one size.
        unsafe { get(&choice.algo, CUBLASLT_ALGO_CONFIG_ID, to, size_of::<i32>(), &mut 0) };
        id
    }
}

impl Vendor for Nvidia {
    type Choice = Heuristic;

    const NAME: &'static str = "cublaslt";
    const DIALECT: &'static Dialect = &api::DIALECT;
    const ATTRIBUTES: Attributes = descriptors::ATTRIBUTES;
    const CANDIDATES: usize = 16;
    /// What NVIDIA advises. Given far more, the heuristic splits k in large products, which slows them.
    const USUAL_WORKSPACE: usize = 32 << 20;
    const NUMBERS_ALGORITHMS: bool = false;
    const REHEARSES: bool = true;
    const HAS_BLOCK_SCALES: bool = true;

    fn arithmetics(gemm: &Gemm) -> Result<Vec<Arithmetic>, String> {
        let arithmetic = Arithmetic::of(gemm)?.check_unscaled(gemm)?;
        if arithmetic.sums == DType::F64 && gemm.activation.kind == ActivationKind::GeluTanh {
            return Err("its gelu_tanh is good to only nine digits in f64".into());
        }
        Ok(vec![arithmetic])
    }

    fn admit(&self, problem: &Problem) -> Result<(), String> {
        limits::admit(problem)
    }

    fn unread_c_type(problem: &Problem) -> DType {
        limits::unread_c_type(problem)
    }

    fn describe(&self, problem: &Problem, operation: &Descriptor) -> Result<()> {
        descriptors::describe(problem, operation)
    }

    fn prefer(problem: &Problem, preference: &Descriptor) -> Result<()> {
        descriptors::prefer(problem, preference)
    }

    fn trusts(&self, problem: &Problem, choice: &Heuristic) -> bool {
        !limits::rounds_early(problem, self.algorithm_id(choice))
    }

    /// `id66`, and `id66-2` for the next choice with that id, which differs in its tile or its split.
    fn names(&self, choices: &[Heuristic]) -> Vec<String> {
        let ids: Vec<_> = choices.iter().map(|choice| self.algorithm_id(choice)).collect();
        let name = |(position, id): (usize, &i32)| match ids[..position]
            .iter()
            .filter(|&at| at == id)
            .count()
        {
            0 => format!("id{id}"),
            earlier => format!("id{id}-{}", earlier + 1),
        };
        ids.iter().enumerate().map(name).collect()
    }

    fn hint(&self, problem: &Problem) -> &'static str {
        limits::hint(problem, self.capability)
    }

    fn transform_scale(&self, inputs: &[Matrix], out: Matrix) -> Result<DType, String> {
        limits::transform_scale(inputs[0].dtype, out.dtype)
    }
}
