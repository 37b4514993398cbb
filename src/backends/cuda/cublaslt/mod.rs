//! cuBLASLt: products with their epilogues, by the library's first choice of algorithm (FFI).

mod api;
mod descriptors;
mod problem;

use std::cell::OnceCell;
use std::rc::Rc;

use super::blas_types::{Nothing, check_launch};
use super::driver::Context;
use crate::backends::discovery::library_info;
use crate::backends::gpu::{Memory, Workspace};
use crate::backends::{
    Allocation, Error, Launch, Library, Prepared, Program, Region, Request, Result,
};
use crate::primitive::Primitive;
use crate::record::LibraryInfo;
use api::{Api, Heuristic, Loaded, Object, TITLE};
use problem::Problem;

const NAME: &str = "cublaslt";

pub fn info() -> LibraryInfo {
    library_info(NAME, Loaded::get().map(|loaded| (loaded.library.path(), loaded.version())))
}

pub struct CublasLt {
    context: Rc<Context>,
    workspace: Rc<Workspace>,
    session: OnceCell<Rc<Session>>,
}

struct Session {
    api: &'static Api,
    handle: Object,
    context: Rc<Context>,
}

impl CublasLt {
    pub fn new(context: Rc<Context>, workspace: Rc<Workspace>) -> Self {
        Self { context, workspace, session: OnceCell::new() }
    }

    fn session(&self) -> Result<&Rc<Session>> {
        if let Some(session) = self.session.get() {
            return Ok(session);
        }
        let api = &Loaded::get()?.api;
        // SAFETY: the two functions are those of a library handle.
        let handle = unsafe { Object::new(|out| (api.cublasLtCreate)(out), api.cublasLtDestroy)? };
        let context = self.context.clone();
        Ok(self.session.get_or_init(|| Rc::new(Session { api, handle, context })))
    }

    fn plan(&self, session: &Rc<Session>, problem: &Problem, workspace: usize) -> Result<Prepared> {
        let choice = descriptors::choose(session.api, &session.handle, problem, workspace)?;
        let plan = Plan {
            session: session.clone(),
            problem: problem.clone(),
            layouts: descriptors::layouts(session.api, problem)?,
            workspace: self.workspace.at_least(choice.workspace)?,
            choice,
        };
        Ok(Prepared {
            algo: descriptors::algorithm_id(session.api, &plan.choice).map(|id| id.to_string()),
            workspace: plan.choice.workspace,
            program: Box::new(Rc::new(plan)),
        })
    }
}

impl Library for CublasLt {
    fn name(&self) -> &'static str {
        NAME
    }

    fn implements(&self, primitive: &Primitive) -> bool {
        matches!(primitive, Primitive::Gemm(_))
    }

    fn prepare(&self, request: &Request) -> Result<Prepared> {
        let Primitive::Gemm(gemm) = request.primitive else {
            return Err(Error::Unsupported("it has only products".into()));
        };
        let session = self.session()?;
        if gemm.out.desc.elements() == 0 {
            return Ok(Nothing::prepared());
        }
        let problems = problem::problems(gemm).map_err(Error::Unsupported)?;
        let mut plans =
            problems.iter().map(|problem| self.plan(session, problem, request.workspace));
        let accepted = plans.find(|plan| !matches!(plan, Err(Error::Unsupported(_))));
        accepted.unwrap_or_else(|| Err(Error::Unsupported(problems[0].refusal())))
    }
}

struct Plan {
    session: Rc<Session>,
    problem: Problem,
    /// Of A, B, C and D.
    layouts: [Object; 4],
    choice: Heuristic,
    workspace: Rc<Memory>,
}

impl Program for Rc<Plan> {
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>> {
        let address = |buffer: usize| buffers[buffer].address();
        let Problem { a, b, c, d, .. } = self.problem;
        // An unread C may be D itself, but only if the two have one type.
        let unread = if d.dtype.is_f8() { 0 } else { address(d.buffer) };
        let c = c.map_or(unread, |c| address(c.buffer));
        Ok(Box::new(Matmul {
            plan: self.clone(),
            operation: descriptors::matmul(self.session.api, &self.problem, address)?,
            addresses: [address(a.buffer), address(b.buffer), c, address(d.buffer)],
        }))
    }
}

struct Matmul {
    plan: Rc<Plan>,
    operation: Object,
    /// Of A, B, C and D.
    addresses: [usize; 4],
}

impl Launch for Matmul {
    fn enqueue(&self) -> Result<()> {
        let Plan { session, problem, layouts, choice, workspace } = &*self.plan;
        // SAFETY: the descriptors are alive, and each buffer holds the matrix that its layout states.
        let status = unsafe {
            (session.api.cublasLtMatmul)(
                session.handle.handle,
                self.operation.handle,
                problem.alpha.pointer(),
                self.addresses[0],
                layouts[0].handle,
                self.addresses[1],
                layouts[1].handle,
                problem.beta.pointer(),
                self.addresses[2],
                layouts[2].handle,
                self.addresses[3],
                layouts[3].handle,
                &choice.algo,
                workspace.region().address(),
                choice.workspace,
                session.context.stream,
            )
        };
        check_launch(TITLE, status, &*session.context)
    }
}
