//! Launches a plain product, or a matrix-vector product where one side is a vector (FFI).

use std::ffi::c_int;
use std::rc::Rc;

use super::problem::{MatrixVector, Problem};
use super::{Scratch, Session};
use crate::backends::gpu::ffi::{Address, Status};
use crate::backends::{Launch, Program, Region, Result};
use crate::tensor::DType;

pub struct Plan {
    pub session: Rc<Session>,
    pub problem: Problem,
    pub scratch: Scratch,
}

impl Plan {
    pub fn multiply(&self, buffers: &[Region]) -> Status {
        self.session.with(&self.scratch, || match self.problem.as_vector {
            Some(vector) => self.gemv(vector, buffers),
            None => self.gemm(buffers),
        })
    }

    fn gemv(&self, vector: MatrixVector, buffers: &[Region]) -> Status {
        let (Session { calls, handle, dialect, .. }, problem) = (&*self.session, &self.problem);
        let matrix = vector.matrix;
        let gemv = if matrix.dtype == DType::F64 { calls.gemv_f64 } else { calls.gemv_f32 };
        // SAFETY: the scalars have the matrix's type, and each buffer holds what its sizes state.
        unsafe {
            gemv(
                *handle,
                dialect.operation(matrix.is_transposed),
                matrix.rows as c_int,
                matrix.columns as c_int,
                problem.alpha.pointer(),
                buffers[matrix.buffer].address() as Address,
                matrix.leading as c_int,
                buffers[vector.x_buffer].address() as Address,
                vector.x_stride as c_int,
                problem.beta.pointer(),
                buffers[problem.d.buffer].address() as Address,
                vector.y_stride as c_int,
            )
        }
    }

    fn gemm(&self, buffers: &[Region]) -> Status {
        let problem @ Problem { a, b, d, .. } = &self.problem;
        let Session { calls, handle, dialect, .. } = &*self.session;
        // SAFETY: the scalars have the type of the sums, and each buffer holds what its sizes state.
        unsafe {
            (calls.gemm)(
                *handle,
                dialect.operation(a.is_transposed),
                dialect.operation(b.is_transposed),
                d.rows as c_int,
                d.columns as c_int,
                problem.k() as c_int,
                problem.alpha.pointer(),
                buffers[a.buffer].address() as Address,
                problem.input_type,
                a.leading as c_int,
                a.batch_stride as i64,
                buffers[b.buffer].address() as Address,
                problem.input_type,
                b.leading as c_int,
                b.batch_stride as i64,
                problem.beta.pointer(),
                buffers[d.buffer].address() as Address,
                problem.output_type,
                d.leading as c_int,
                d.batch_stride as i64,
                problem.batch as c_int,
                (dialect.compute_type)(problem.arithmetic.compute),
                calls.default_algorithm,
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
        let (Session { runtime, dialect, .. }, problem) = (&*self.plan.session, &self.plan.problem);
        if let Some((c, bytes)) = problem.c {
            runtime.copy(self.buffers[c].part(0, bytes), self.buffers[problem.d.buffer])?;
        }
        dialect.check_launch(self.plan.multiply(&self.buffers), &**runtime)
    }
}
