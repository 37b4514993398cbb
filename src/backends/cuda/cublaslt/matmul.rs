//! Launches cuBLASLt's products (FFI).

use std::rc::Rc;

use super::api::{Heuristic, Object, TITLE};
use super::problem::Problem;
use super::{Session, descriptors};
use crate::backends::cuda::blas_types::check_launch;
use crate::backends::gpu::Memory;
use crate::backends::gpu::column_major::Matrix;
use crate::backends::{Allocation, Launch, Program, Region, Result};

pub struct Plan {
    session: Rc<Session>,
    problem: Problem,
    /// Of A, B, C and D.
    layouts: [Object; 4],
    choice: Heuristic,
    workspace: Rc<Memory>,
}

impl Plan {
    pub fn new(
        session: &Rc<Session>,
        problem: Problem,
        choice: Heuristic,
        workspace: Rc<Memory>,
    ) -> Result<Rc<Self>> {
        let layouts = descriptors::layouts(session.api, &problem)?;
        Ok(Rc::new(Self { session: session.clone(), problem, layouts, choice, workspace }))
    }
}

/// One product after another.
impl Program for Vec<Rc<Plan>> {
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>> {
        Ok(Box::new(
            self.iter().map(|plan| Matmul::new(plan, buffers)).collect::<Result<Vec<_>>>()?,
        ))
    }
}

impl Launch for Vec<Matmul> {
    fn enqueue(&self) -> Result<()> {
        self.iter().try_for_each(Matmul::enqueue)
    }
}

struct Matmul {
    plan: Rc<Plan>,
    operation: Object,
    /// Of A, B, C and D.
    addresses: [usize; 4],
}

impl Matmul {
    fn new(plan: &Rc<Plan>, buffers: &[Region]) -> Result<Self> {
        let base = |buffer: usize| buffers[buffer].address();
        let address = |matrix: Matrix| base(matrix.buffer) + plan.problem.offset(matrix.buffer);
        let Problem { a, b, c, d, .. } = plan.problem;
        // An unread C may be D itself, but only if the two have one type.
        let unread = if d.dtype.is_f8() { 0 } else { address(d) };
        Ok(Self {
            plan: plan.clone(),
            operation: descriptors::matmul(plan.session.api, &plan.problem, base)?,
            addresses: [address(a), address(b), c.map_or(unread, address), address(d)],
        })
    }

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
