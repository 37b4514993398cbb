//! cuBLASLt: products with their epilogues (FFI).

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
use crate::primitive::{Gemm, Primitive};
use crate::record::LibraryInfo;
use api::{Api, Heuristic, Loaded, Object, TITLE};
use problem::Problem;

const NAME: &str = "cublaslt";
/// How many of the heuristic's choices `algo` can take.
const CANDIDATES: usize = 16;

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

    /// The first statement of the product that the library takes, with up to `count` algorithms.
    fn offer(
        &self,
        gemm: &Gemm,
        workspace: usize,
        count: usize,
    ) -> Result<(Problem, Vec<Heuristic>)> {
        let Session { api, handle, .. } = &**self.session()?;
        let problems = problem::problems(gemm).map_err(Error::Unsupported)?;
        for problem in &problems {
            let choose = |count| descriptors::choose(api, handle, problem, workspace, count);
            let mut choices = match choose(1) {
                Err(Error::Unsupported(_)) => continue,
                first => first?,
            };
            // Asked for several, the heuristic need not put the same one first.
            if count > 1 {
                let first = choices[0].algo.data;
                choices.extend(choose(count)?.into_iter().filter(|other| other.algo.data != first));
            }
            return Ok((problem.clone(), choices));
        }
        Err(Error::Unsupported(problems[0].refusal()))
    }
}

fn product<'a>(request: &Request<'a>) -> Result<&'a Gemm> {
    match request.primitive {
        Primitive::Gemm(gemm) => Ok(gemm),
        _ => Err(Error::Unsupported("it has only products".into())),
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
        let (gemm, session) = (product(request)?, self.session()?);
        if gemm.out.desc.elements() == 0 {
            return Ok(Nothing::prepared());
        }
        let count = if request.algo.is_some() { CANDIDATES } else { 1 };
        let (problem, choices) = self.offer(gemm, request.workspace, count)?;
        let names = descriptors::names(session.api, &choices);
        let is_wanted = |(name, _): &(&String, _)| request.algo.is_none_or(|algo| algo == *name);
        let (name, choice) = names.iter().zip(choices).find(is_wanted).ok_or_else(|| {
            Error::Unsupported(format!("its algorithms for this product are {}", names.join(", ")))
        })?;
        let plan = Plan {
            session: session.clone(),
            layouts: descriptors::layouts(session.api, &problem)?,
            workspace: self.workspace.at_least(choice.workspace)?,
            problem,
            choice,
        };
        let program = Box::new(Rc::new(plan));
        Ok(Prepared { program, algo: Some(name.clone()), workspace: choice.workspace })
    }

    fn algorithms(&self, request: &Request) -> Result<Vec<String>> {
        let gemm = product(request)?;
        if gemm.out.desc.elements() == 0 {
            return Ok(Vec::new());
        }
        let (_, choices) = self.offer(gemm, request.workspace, CANDIDATES)?;
        Ok(descriptors::names(self.session()?.api, &choices))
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
