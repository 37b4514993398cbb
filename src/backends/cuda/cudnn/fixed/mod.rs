//! The part of cuDNN that has one call for each op (FFI).

pub mod batch_norm;
pub mod conv;
pub mod dropout;
mod epilogue;
pub mod lrn;
pub mod maps;
pub mod pool;
pub mod softmax;

use std::ffi::c_int;
use std::rc::Rc;

use super::api::{Api, Status};
use super::session::{Object, Session};
use super::views::{data_type, decline};
use crate::backends::cuda::blas_types::Scalar;
use crate::backends::gpu::{Handle, Memory};
use crate::backends::{Allocation, Error, Launch, Method, Prepared, Program, Region, Result};
use crate::primitive::Operand;
use crate::tensor::DType;

/// No step that comes here has more buffers.
const MOST_BUFFERS: usize = 16;
const ALIGNMENT: usize = 256;

/// A call that is being described.
pub struct Call<'a> {
    api: &'static Api,
    session: &'a Rc<Session>,
    workspace_limit: usize,
    workspace: usize,
    method: Method,
    largest_tensor: usize,
}

struct Tensor {
    descriptor: Object,
    buffer: usize,
}

/// Where a launch finds its memory.
struct Places {
    handle: Handle,
    buffers: Vec<usize>,
    workspace: usize,
}

struct Routine {
    session: Rc<Session>,
    run: Box<dyn Fn(&Places) -> Status>,
    workspace: Rc<Memory>,
    method: Method,
}

impl<'a> Call<'a> {
    pub fn new(session: &'a Rc<Session>, workspace_limit: usize) -> Self {
        let (api, method) = (session.api, Method::Direct);
        Self { api, session, workspace_limit, workspace: 0, method, largest_tensor: 0 }
    }

    fn tensor(&mut self, operand: &Operand) -> Result<Tensor> {
        let (api, desc) = (self.api, &operand.desc);
        self.makes_use_of(operand)?;
        let dtype = data_type(desc.dtype)?;
        let (shape, strides) = (ints(desc.shape.clone())?, ints(desc.strides.clone())?);
        // SAFETY: the functions are those of a tensor, and both lists have the length given.
        unsafe {
            let create = |out| (api.cudnnCreateTensorDescriptor)(out);
            let descriptor = Object::new(api, create, api.cudnnDestroyTensorDescriptor)?;
            api.check((api.cudnnSetTensorNdDescriptor)(
                descriptor.raw(),
                dtype,
                shape.len() as c_int,
                shape.as_ptr(),
                strides.as_ptr(),
            ))?;
            Ok(Tensor { descriptor, buffer: operand.buffer })
        }
    }

    fn makes_use_of(&mut self, operand: &Operand) -> Result<()> {
        self.largest_tensor = self.largest_tensor.max(operand.desc.storage_bytes());
        ints([operand.desc.elements()]).map(drop)
    }

    /// These calls decline only when they are made, so one is made now, on memory of no meaning.
    fn finish(self, run: impl Fn(&Places) -> Status + 'static) -> Result<Prepared> {
        let Self { session, method, .. } = self;
        let workspace = session.workspace(self.workspace, self.workspace_limit)?;
        let routine = Routine { session: session.clone(), run: Box::new(run), workspace, method };
        match session.allocate(self.largest_tensor + MOST_BUFFERS * ALIGNMENT) {
            Ok(memory) => {
                let start = memory.region().address();
                let buffers = (0..MOST_BUFFERS).map(|buffer| start + buffer * ALIGNMENT);
                session.check_launch((routine.run)(&routine.places(buffers.collect())))?;
            }
            // The step's own buffers may fit all the same.
            Err(Error::OutOfMemory(_)) => {}
            Err(error) => return Err(error),
        }
        Ok(Prepared { program: Box::new(Rc::new(routine)), algo: None, workspace: self.workspace })
    }
}

impl Tensor {
    fn raw(&self) -> Handle {
        self.descriptor.raw()
    }
}

impl Places {
    fn of(&self, tensor: &Tensor) -> usize {
        self.buffers[tensor.buffer]
    }
}

impl Routine {
    fn places(&self, buffers: Vec<usize>) -> Places {
        Places { handle: self.session.raw(), buffers, workspace: self.workspace.region().address() }
    }
}

impl Program for Rc<Routine> {
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>> {
        let places = self.places(buffers.iter().map(|buffer| buffer.address()).collect());
        Ok(Box::new(BoundRoutine { routine: self.clone(), places }))
    }

    fn method(&self) -> Method {
        self.method
    }
}

struct BoundRoutine {
    routine: Rc<Routine>,
    places: Places,
}

impl Launch for BoundRoutine {
    fn enqueue(&self) -> Result<()> {
        self.routine.session.check_launch((self.routine.run)(&self.places))
    }
}

fn ints(sizes: impl IntoIterator<Item = usize>) -> Result<Vec<c_int>> {
    let narrow = |size| c_int::try_from(size).or_else(|_| decline("it counts to only 2^31 here"));
    sizes.into_iter().map(narrow).collect()
}

/// Alphas and betas in the type that the library reads for this tensor.
fn factors<const N: usize>(operand: &Operand, values: [f32; N]) -> [Scalar; N] {
    let is_double = operand.desc.dtype == DType::F64;
    values.map(|value| if is_double { Scalar::F64(value.into()) } else { Scalar::F32(value) })
}
