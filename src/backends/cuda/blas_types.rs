//! What cuBLAS and cuBLASLt share: types, scalars and error codes.

use std::ffi::c_void;

use cudarc::cublaslt::sys::cublasComputeType_t::{self, *};
use cudarc::cublaslt::sys::cublasStatus_t::{self, *};
use cudarc::cublaslt::sys::cudaDataType_t::{self, *};

use crate::backends::gpu::Runtime;
use crate::backends::{Error, Launch, Prepared, Program, Region, Result};
use crate::primitive::{Compute, Gemm};
use crate::tensor::DType;

/// A `cublasStatus_t`, kept as a number since a newer library may add codes.
pub type Status = u32;

pub fn data_type(dtype: DType) -> Result<cudaDataType_t, String> {
    Ok(match dtype {
        DType::F64 => CUDA_R_64F,
        DType::F32 => CUDA_R_32F,
        DType::F16 => CUDA_R_16F,
        DType::Bf16 => CUDA_R_16BF,
        DType::F8E4M3 => CUDA_R_8F_E4M3,
        DType::F8E5M2 => CUDA_R_8F_E5M2,
        DType::I8 => CUDA_R_8I,
        DType::I32 => CUDA_R_32I,
        _ => return Err(format!("it has no {dtype}")),
    })
}

/// A `cublasOperation_t`.
pub fn operation(is_transposed: bool) -> u32 {
    u32::from(is_transposed)
}

/// The precision in which a product's sums are made.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    pub compute: cublasComputeType_t,
    /// The type of the sums, and of alpha and beta.
    pub sums: DType,
}

impl Arithmetic {
    pub fn of(gemm: &Gemm) -> Result<Self, String> {
        use DType::{Bf16, F16, F32, F64, I8, I32};
        let [a, b, out] = [&gemm.a, &gemm.b, &gemm.out].map(|operand| operand.desc.dtype);
        let both_f8 = a.is_f8() && b.is_f8();
        if a != b && !both_f8 {
            return Err(format!("it does not multiply {a} by {b}"));
        }
        let (compute, sums) = match (a, out, gemm.compute) {
            (F64, F64, _) => (CUBLAS_COMPUTE_64F, F64),
            (_, _, Compute::F64) => return Err(format!("it does not sum {a} into {out} in f64")),
            (I8, I32, _) => (CUBLAS_COMPUTE_32I, I32),
            (_, _, Compute::I32) => return Err(format!("it does not sum {a} into {out} in i32")),
            (F32, F32, Compute::Tf32) => (CUBLAS_COMPUTE_32F_FAST_TF32, F32),
            (F32, F32, Compute::F32F16) => (CUBLAS_COMPUTE_32F_FAST_16F, F32),
            (F32, F32, Compute::F32Bf16) => (CUBLAS_COMPUTE_32F_FAST_16BF, F32),
            (F32 | F16 | Bf16 | I8, F32, _) | (F16, F16, _) | (Bf16, Bf16, _) => {
                (CUBLAS_COMPUTE_32F, F32)
            }
            _ if both_f8 && out.is_float() && out != F64 => (CUBLAS_COMPUTE_32F, F32),
            _ => return Err(format!("it has no product of {a} that gives {out}")),
        };
        Ok(Self { compute, sums })
    }

    pub fn scalar(self, value: f64) -> Result<Scalar, String> {
        if self.sums == DType::I32 && value != 0.0 && value != 1.0 {
            return Err("its integer products take only 0 and 1 for alpha and beta".into());
        }
        Ok(Scalar::of(self.sums, value))
    }
}

/// Alpha or beta, in the type that the library reads.
#[derive(Clone, Copy)]
pub enum Scalar {
    F64(f64),
    F32(f32),
    I32(i32),
}

impl Scalar {
    pub fn of(dtype: DType, value: f64) -> Self {
        match dtype {
            DType::F64 => Self::F64(value),
            DType::I32 => Self::I32(value as i32),
            _ => Self::F32(value as f32),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::F64(value) => bytemuck::bytes_of(value),
            Self::F32(value) => bytemuck::bytes_of(value),
            Self::I32(value) => bytemuck::bytes_of(value),
        }
    }

    pub fn pointer(&self) -> *const c_void {
        self.bytes().as_ptr().cast()
    }
}

pub fn check(library: &str, status: Status) -> Result<()> {
    let is = |code: cublasStatus_t| status == code as Status;
    Err(match status {
        0 => return Ok(()),
        _ if is(CUBLAS_STATUS_NOT_SUPPORTED) || is(CUBLAS_STATUS_INVALID_VALUE) => {
            Error::Unsupported("it has no kernel for these types, sizes and strides".into())
        }
        _ if is(CUBLAS_STATUS_ARCH_MISMATCH) => {
            Error::Unsupported("it has no kernel for this product on this GPU".into())
        }
        _ if is(CUBLAS_STATUS_ALLOC_FAILED) => {
            Error::OutOfMemory(format!("{library} ran out of memory"))
        }
        _ => Error::Launch(format!("{library} failed with status {status}")),
    })
}

/// As [`check`], for a launch. The library's codes hide an earlier fault, so the driver is asked.
pub fn check_launch(library: &str, status: Status, runtime: &dyn Runtime) -> Result<()> {
    check(library, status).map_err(|error| match runtime.synchronize() {
        Err(fault @ Error::Fault(_)) => fault,
        _ => error,
    })
}

/// Some functions decline only when called. So they are called into a graph that is never launched,
/// for which any aligned address will do.
pub fn rehearse(library: &str, runtime: &dyn Runtime, call: impl FnOnce() -> Status) -> Result<()> {
    runtime.begin_capture()?;
    let status = call();
    let graph = runtime.end_capture().map(|graph| runtime.destroy_graph(graph));
    check(library, status).and(graph)
}

/// The program of a step whose output has no elements.
pub struct Nothing;

impl Nothing {
    pub fn prepared() -> Prepared {
        Prepared { program: Box::new(Self), algo: None, workspace: 0 }
    }
}

impl Program for Nothing {
    fn bind(&self, _: &[Region]) -> Result<Box<dyn Launch>> {
        Ok(Box::new(Self))
    }
}

impl Launch for Nothing {
    fn enqueue(&self) -> Result<()> {
        Ok(())
    }
}
