//! cuBLAS: plain products, batched or not, matrix-vector products and grouped ones (FFI).

mod api;
mod grouped;
mod problem;

use std::cell::OnceCell;
use std::ffi::c_int;
use std::rc::Rc;

use cudarc::cublas::sys::cublasGemmAlgo_t::CUBLAS_GEMM_DFALT;

use super::blas_types::{Nothing, Status, check_launch, operation, rehearse};
use super::driver::Context;
use crate::backends::discovery::library_info;
use crate::backends::gpu::{Memory, Runtime, Workspace};
use crate::backends::{
    Allocation, Error, Launch, Library, Prepared, Program, Region, Request, Result,
};
use crate::primitive::Primitive;
use crate::record::LibraryInfo;
use crate::tensor::DType;
use api::{Loaded, Session, TITLE};
use grouped::Grouped;
use problem::{MatrixVector, Problem};

const NAME: &str = "cublas";
/// The most that NVIDIA recommends for any GPU. The library does not tell how much it uses.
const USEFUL_WORKSPACE: usize = 32 << 20;

pub fn info() -> LibraryInfo {
    library_info(NAME, Loaded::get().map(|loaded| (loaded.library.path(), loaded.version())))
}

pub struct Cublas {
    context: Rc<Context>,
    workspace: Rc<Workspace>,
    session: OnceCell<Rc<Session>>,
}

impl Cublas {
    pub fn new(context: Rc<Context>, workspace: Rc<Workspace>) -> Self {
        Self { context, workspace, session: OnceCell::new() }
    }

    fn session(&self) -> Result<Rc<Session>> {
        if let Some(session) = self.session.get() {
            return Ok(session.clone());
        }
        let session = Rc::new(Session::new(self.context.clone())?);
        Ok(self.session.get_or_init(|| session).clone())
    }
}

impl Library for Cublas {
    fn name(&self) -> &'static str {
        NAME
    }

    fn implements(&self, primitive: &Primitive) -> bool {
        matches!(primitive, Primitive::Gemm(_) | Primitive::GroupedGemm(_))
    }

    fn prepare(&self, request: &Request) -> Result<Prepared> {
        let (gemm, groups) = match request.primitive {
            Primitive::Gemm(gemm) => (&**gemm, None),
            Primitive::GroupedGemm(grouped) => (&grouped.gemm, Some(grouped)),
            _ => return Err(Error::Unsupported("it has only products".into())),
        };
        if gemm.out.desc.elements() == 0 {
            return Loaded::get().map(|_| Nothing::prepared());
        }
        let workspace_bytes = request.workspace.min(USEFUL_WORKSPACE);
        let resources = || Ok((self.session()?, self.workspace.at_least(workspace_bytes)?));
        let (program, algo): (Box<dyn Program>, _) = if let Some(groups) = groups {
            let (session, workspace) = resources()?;
            (
                Box::new(Rc::new(Grouped::new(session, groups, workspace, workspace_bytes)?)),
                "grouped",
            )
        } else {
            let problem = Problem::new(gemm).map_err(Error::Unsupported)?;
            let algo = if problem.as_vector.is_some() { "gemv" } else { "gemm" };
            let (session, workspace) = resources()?;
            let anywhere = vec![workspace.region(); gemm.out.buffer + 1];
            let plan = Plan { session, problem, workspace, workspace_bytes };
            rehearse(TITLE, &*self.context, || plan.multiply(&anywhere))?;
            (Box::new(Rc::new(plan)), algo)
        };
        Ok(Prepared { program, algo: Some(algo.into()), workspace: workspace_bytes })
    }
}

struct Plan {
    session: Rc<Session>,
    problem: Problem,
    workspace: Rc<Memory>,
    workspace_bytes: usize,
}

impl Plan {
    fn multiply(&self, buffers: &[Region]) -> Status {
        let Session { api, handle, .. } = *self.session;
        let workspace = self.workspace.region().address();
        // SAFETY: the workspace has at least this size and outlives the plan's launches.
        match unsafe { (api.cublasSetWorkspace_v2)(handle, workspace, self.workspace_bytes) } {
            0 => match self.problem.as_vector {
                Some(vector) => self.gemv(vector, buffers),
                None => self.gemm(buffers),
            },
            failure => failure,
        }
    }

    fn gemv(&self, vector: MatrixVector, buffers: &[Region]) -> Status {
        let (Session { api, handle, .. }, problem) = (&*self.session, &self.problem);
        let matrix = vector.matrix;
        let gemv = if matrix.dtype == DType::F64 { api.cublasDgemv_v2 } else { api.cublasSgemv_v2 };
        // SAFETY: the scalars have the matrix's type, and each buffer holds what its sizes state.
        unsafe {
            gemv(
                *handle,
                operation(matrix.is_transposed),
                matrix.rows as c_int,
                matrix.columns as c_int,
                problem.alpha.pointer(),
                buffers[matrix.buffer].address(),
                matrix.leading as c_int,
                buffers[vector.x_buffer].address(),
                vector.x_stride as c_int,
                problem.beta.pointer(),
                buffers[problem.d.buffer].address(),
                vector.y_stride as c_int,
            )
        }
    }

    fn gemm(&self, buffers: &[Region]) -> Status {
        let problem @ Problem { a, b, d, .. } = &self.problem;
        // SAFETY: the scalars have the type of the sums, and each buffer holds what its sizes state.
        unsafe {
            (self.session.api.cublasGemmStridedBatchedEx)(
                self.session.handle,
                operation(a.is_transposed),
                operation(b.is_transposed),
                d.rows as c_int,
                d.columns as c_int,
                problem.k() as c_int,
                problem.alpha.pointer(),
                buffers[a.buffer].address(),
                problem.input_type,
                a.leading as c_int,
                a.batch_stride as i64,
                buffers[b.buffer].address(),
                problem.input_type,
                b.leading as c_int,
                b.batch_stride as i64,
                problem.beta.pointer(),
                buffers[d.buffer].address(),
                problem.output_type,
                d.leading as c_int,
                d.batch_stride as i64,
                problem.batch as c_int,
                problem.arithmetic.compute,
                CUBLAS_GEMM_DFALT as c_int,
            )
        }
    }
}

impl Program for Rc<Plan> {
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>> {
        Ok(Box::new(Multiply { plan: self.clone(), buffers: buffers.to_vec() }))
    }
}

struct Multiply {
    plan: Rc<Plan>,
    buffers: Vec<Region>,
}

impl Launch for Multiply {
    fn enqueue(&self) -> Result<()> {
        let (context, problem) = (&*self.plan.session.context, &self.plan.problem);
        if let Some((c, bytes)) = problem.c {
            context.copy(self.buffers[c].part(0, bytes), self.buffers[problem.d.buffer])?;
        }
        check_launch(TITLE, self.plan.multiply(&self.buffers), context)
    }
}
