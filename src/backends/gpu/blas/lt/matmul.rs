//! Launches the library's products (FFI).

use std::rc::Rc;

use super::{Choice, Descriptor, Problem, Session, Vendor};
use crate::backends::gpu::Memory;
use crate::backends::gpu::column_major::Matrix;
use crate::backends::gpu::ffi::Address;
use crate::backends::{Allocation, Launch, Program, Region, Result};

pub struct Plan<V: Vendor> {
    session: Rc<Session<V>>,
    problem: Problem,
    /// Of A, B, C and D.
    layouts: [Descriptor; 4],
    choice: V::Choice,
    workspace: Rc<Memory>,
}

impl<V: Vendor> Plan<V> {
    pub fn new(
        session: &Rc<Session<V>>,
        problem: Problem,
        choice: V::Choice,
        workspace: Rc<Memory>,
    ) -> Result<Rc<Self>> {
        let layouts = session.layouts(&problem)?;
        Ok(Rc::new(Self { session: session.clone(), problem, layouts, choice, workspace }))
    }
}

/// One product after another.
impl<V: Vendor> Program for Vec<Rc<Plan<V>>> {
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>> {
        Ok(Box::new(
            self.iter().map(|plan| Matmul::new(plan, buffers)).collect::<Result<Vec<_>>>()?,
        ))
    }
}

impl<V: Vendor> Launch for Vec<Matmul<V>> {
    fn enqueue(&self) -> Result<()> {
        self.iter().try_for_each(Matmul::enqueue)
    }
}

struct Matmul<V: Vendor> {
    plan: Rc<Plan<V>>,
    operation: Descriptor,
    /// Of A, B, C and D.
    addresses: [Address; 4],
}

impl<V: Vendor> Matmul<V> {
    fn new(plan: &Rc<Plan<V>>, buffers: &[Region]) -> Result<Self> {
        let base = |buffer: usize| buffers[buffer].address();
        let address = |matrix: Matrix| base(matrix.buffer) + plan.problem.offset(matrix.buffer);
        let Problem { a, b, c, d, .. } = plan.problem;
        // An unread C may be D itself, but only if the two have one type.
        let unread = if V::unread_c_type(&plan.problem) == d.dtype { address(d) } else { 0 };
        Ok(Self {
            plan: plan.clone(),
            operation: plan.session.operation(&plan.problem, base)?,
            addresses: [address(a), address(b), c.map_or(unread, address), address(d)]
                .map(|at| at as Address),
        })
    }

    fn enqueue(&self) -> Result<()> {
        let Plan { session, problem, layouts, choice, workspace } = &*self.plan;
        // SAFETY: the descriptors are alive, and each buffer holds the matrix that its layout states.
        let status = unsafe {
            (session.calls.run_matmul)(
                session.handle,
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
                choice.algorithm(),
                workspace.region().address() as Address,
                choice.workspace(),
                session.stream,
            )
        };
        V::DIALECT.check_launch(status, &*session.runtime)
    }
}
