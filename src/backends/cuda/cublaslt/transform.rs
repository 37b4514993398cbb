//! cuBLASLt's matrix transform: out = alpha·op(a) + beta·op(b), into any type and order (FFI).

use std::ptr::null_mut;
use std::rc::Rc;

use cudarc::cublaslt::sys::cublasLtMatrixTransformDescAttributes_t::*;

use super::api::{Object, TITLE};
use super::{Session, descriptors};
use crate::backends::cuda::blas_types::{
    Scalar, Status, check_launch, data_type, operation, rehearse,
};
use crate::backends::gpu::column_major::{self, Matrix};
use crate::backends::{Error, Launch, Program, Region, Result};
use crate::primitive::Map;
use crate::tensor::DType;

pub struct Transform {
    session: Rc<Session>,
    operation: Object,
    factors: [Scalar; 2],
    /// One or two, each with its layout.
    inputs: Vec<(Matrix, Object)>,
    out: (Matrix, Object),
}

impl Transform {
    /// `anywhere` is a MiB of the device's memory. Nothing is written to it.
    pub fn new(
        session: &Rc<Session>,
        map: &Map,
        factors: [f64; 2],
        anywhere: Region,
    ) -> Result<Self> {
        let (api, scale) = (session.api, scale_type(map).map_err(Error::Unsupported)?);
        let (batch, inputs, out) = column_major::elementwise(map).map_err(Error::Unsupported)?;
        let scale_type = data_type(scale).map_err(Error::Unsupported)?;
        let flags = [CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB];
        // SAFETY: the three functions are those of a transform.
        let operation = unsafe {
            let create = |out| (api.cublasLtMatrixTransformDescCreate)(out, scale_type);
            let object = Object::new(create, api.cublasLtMatrixTransformDescDestroy)?;
            for (flag, input) in flags.into_iter().zip(&inputs) {
                let set = api.cublasLtMatrixTransformDescSetAttribute;
                object.set(set, flag as u32, operation(input.is_transposed))?;
            }
            object
        };
        let with_layout = |matrix| Ok((matrix, descriptors::layout(api, matrix, batch)?));
        let transform = Self {
            session: session.clone(),
            operation,
            factors: factors.map(|factor| Scalar::of(scale, factor)),
            inputs: inputs.into_iter().map(with_layout).collect::<Result<_>>()?,
            out: with_layout(out)?,
        };
        // The library does not transpose in place, so the addresses must differ.
        let apart: Vec<_> = (0..=out.buffer).map(|buffer| anywhere.part(buffer << 16, 0)).collect();
        rehearse(TITLE, &*session.context, || transform.call(&apart))?;
        Ok(transform)
    }

    fn call(&self, buffers: &[Region]) -> Status {
        let located =
            |(matrix, layout): &(Matrix, Object)| (buffers[matrix.buffer].address(), layout.handle);
        let (a, out) = (located(&self.inputs[0]), located(&self.out));
        let b = self.inputs.get(1).map_or((0, null_mut()), located);
        // SAFETY: each buffer holds the matrix that its layout states; without a b, beta is 0.
        unsafe {
            (self.session.api.cublasLtMatrixTransform)(
                self.session.handle.handle,
                self.operation.handle,
                self.factors[0].pointer(),
                a.0,
                a.1,
                self.factors[1].pointer(),
                b.0,
                b.1,
                out.0,
                out.1,
                self.session.context.stream,
            )
        }
    }
}

fn scale_type(map: &Map) -> Result<DType, String> {
    let (input, out) = (map.inputs[0].desc.dtype, map.out.desc.dtype);
    // It takes i8 too, but truncates where the op rounds.
    let is_narrow = |dtype| matches!(dtype, DType::F32 | DType::F16);
    match (input, out) {
        _ if map.inputs.iter().any(|other| other.desc.dtype != input) => {
            Err("it needs a and b in one type".into())
        }
        (DType::F64, DType::F64) => Ok(DType::F64),
        _ if is_narrow(input) && is_narrow(out) => Ok(DType::F32),
        _ => Err(format!("it does not transform {input} to {out}")),
    }
}

impl Program for Rc<Transform> {
    fn bind(&self, buffers: &[Region]) -> Result<Box<dyn Launch>> {
        Ok(Box::new(Bound { transform: self.clone(), buffers: buffers.to_vec() }))
    }
}

struct Bound {
    transform: Rc<Transform>,
    buffers: Vec<Region>,
}

impl Launch for Bound {
    fn enqueue(&self) -> Result<()> {
        check_launch(TITLE, self.transform.call(&self.buffers), &*self.transform.session.context)
    }
}
