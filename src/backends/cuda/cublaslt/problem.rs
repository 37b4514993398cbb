//! Fits a product to what cuBLASLt can state: its layouts, epilogues and scales.

use cudarc::cublaslt::sys::cublasLtEpilogue_t::{self, *};

use crate::backends::cuda::blas_types::{Arithmetic, Scalar, data_type};
use crate::backends::gpu::column_major::{self, Matrix, Product, View};
use crate::primitive::{ActivationKind, Gemm};
use crate::tensor::DType;

/// D = epilogue(alpha·op(A)·op(B) + beta·C + bias), in column-major terms.
#[derive(Clone)]
pub struct Problem {
    pub arithmetic: Arithmetic,
    pub batch: usize,
    pub a: Matrix,
    pub b: Matrix,
    pub c: Option<Matrix>,
    pub d: Matrix,
    pub alpha: Scalar,
    pub beta: Scalar,
    pub epilogue: cublasLtEpilogue_t,
    pub bias: Option<View>,
    pub scale_a: Option<View>,
    pub scale_b: Option<View>,
    /// Whether A has a scale for each row of D and B one for each column, and not one number each.
    pub has_vector_scales: bool,
}

/// The ways to state a product, the best first; or why there is none.
pub fn problems(gemm: &Gemm) -> Result<Vec<Problem>, String> {
    let arithmetic = Arithmetic::of(gemm)?;
    for operand in [&gemm.a, &gemm.b, &gemm.out] {
        data_type(operand.desc.dtype)?;
    }
    if arithmetic.sums == DType::F64 && gemm.activation.kind == ActivationKind::GeluTanh {
        return Err("its gelu_tanh is good to only nine digits in f64".into());
    }
    let mut attempts = Vec::new();
    for product in column_major::products(gemm)? {
        attempts.push(Problem::new(gemm, arithmetic, &product, gemm.beta));
        // A bias that the epilogue does not take can be added as C, if that is free.
        if product.c.is_none() && product.bias.is_some() {
            let product = Product { c: product.bias, bias: None, ..product };
            attempts.push(Problem::new(gemm, arithmetic, &product, 1.0));
        }
    }
    match &attempts[0] {
        Err(reason) if attempts.iter().all(Result::is_err) => Err(reason.clone()),
        _ => Ok(attempts.into_iter().flatten().collect()),
    }
}

impl Problem {
    fn new(
        gemm: &Gemm,
        arithmetic: Arithmetic,
        product: &Product,
        beta: f64,
    ) -> Result<Self, String> {
        let Product { batch, a, b, d, bias, scale_a, scale_b, .. } = *product;
        let c = product.c.map(|c| {
            c.columns_or_repeated().ok_or("c is not contiguous along the same axis as the output")
        });
        let problem = Self {
            arithmetic,
            batch,
            a,
            b,
            c: c.transpose()?,
            d,
            alpha: arithmetic.scalar(gemm.alpha)?,
            beta: arithmetic.scalar(if product.c.is_some() { beta } else { 0.0 })?,
            epilogue: epilogue(gemm.activation.kind, bias.is_some())?,
            bias,
            scale_a,
            scale_b,
            has_vector_scales: has_vector_scales(product)?,
        };
        problem.check_addends()?;
        Ok(problem)
    }

    /// The library wants C described even when it is not read, and never in 8 bits.
    pub fn c_layout(&self) -> Matrix {
        let dtype = match self.bias {
            _ if !self.d.dtype.is_f8() => self.d.dtype,
            Some(View { dtype: DType::F16, .. }) => DType::F16,
            _ => DType::Bf16,
        };
        self.c.unwrap_or(Matrix { dtype, ..self.d })
    }

    /// The heuristic does not look at all of these, and would then read the wrong bytes.
    fn check_addends(&self) -> Result<(), String> {
        let (c, out) = (self.c_layout().dtype, self.d.dtype);
        let c_fits = if out.is_f8() { matches!(c, DType::F16 | DType::Bf16) } else { c == out };
        if !c_fits {
            return Err(format!("it does not add {c} to an output of {out}"));
        }
        if self.arithmetic.sums == DType::I32 && self.epilogue != CUBLASLT_EPILOGUE_DEFAULT {
            return Err("its integer products have no bias or activation".into());
        }
        let Some(bias) = self.bias else { return Ok(()) };
        let wanted = if self.a.dtype.is_f8() && c == DType::F32 { DType::Bf16 } else { c };
        if bias.dtype != wanted {
            return Err(format!("it needs this product's bias in {wanted}, not {}", bias.dtype));
        }
        if !bias.is_one_a_row() {
            return Err("its bias must run along the output's contiguous axis".into());
        }
        if !(bias.batch_stride * bias.dtype.size()).is_multiple_of(16) {
            return Err("each batch's bias must start at a multiple of 16 bytes".into());
        }
        Ok(())
    }

    /// What to say when the heuristic finds nothing.
    pub fn refusal(&self) -> String {
        let (a, b, out) = (self.a.dtype, self.b.dtype, self.d.dtype);
        let hint = if a.size() > 1 {
            ""
        } else if !self.a.is_transposed || self.b.is_transposed {
            "; 8-bit kernels want k contiguous in both a and b: store b as [n, k] and set trans_b"
        } else {
            "; 8-bit kernels want sizes and strides that are multiples of 16"
        };
        format!("it has no kernel for {a} × {b} → {out} with these sizes and this epilogue{hint}")
    }
}

fn epilogue(activation: ActivationKind, has_bias: bool) -> Result<cublasLtEpilogue_t, String> {
    Ok(match (activation, has_bias) {
        (ActivationKind::Identity, false) => CUBLASLT_EPILOGUE_DEFAULT,
        (ActivationKind::Identity, true) => CUBLASLT_EPILOGUE_BIAS,
        (ActivationKind::Relu, false) => CUBLASLT_EPILOGUE_RELU,
        (ActivationKind::Relu, true) => CUBLASLT_EPILOGUE_RELU_BIAS,
        (ActivationKind::GeluTanh, false) => CUBLASLT_EPILOGUE_GELU,
        (ActivationKind::GeluTanh, true) => CUBLASLT_EPILOGUE_GELU_BIAS,
        _ => return Err("it fuses only the activations relu and gelu_tanh".into()),
    })
}

fn has_vector_scales(product: &Product) -> Result<bool, String> {
    let scales = || [product.scale_a, product.scale_b].into_iter().flatten();
    if scales().any(|scale| !product.a.dtype.is_f8() || scale.dtype != DType::F32) {
        return Err("it takes scales only in f32, and only for f8 inputs".into());
    }
    match (product.scale_a, product.scale_b) {
        _ if scales().all(View::is_one_number) => Ok(false),
        (Some(a), Some(b)) if product.batch == 1 && a.is_one_a_row() && b.is_one_a_column() => {
            Ok(true)
        }
        _ => Err("its scales must be single numbers, or both vectors without a batch".into()),
    }
}
