//! Fits a product to what cuBLASLt can state: its layouts, epilogues and scales.

use cudarc::cublaslt::sys::cublasLtEpilogue_t::{
    CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU,
};

use super::epilogue::{Epilogue, Vector};
use crate::backends::cuda::blas_types::{Arithmetic, Scalar, data_type};
use crate::backends::gpu::column_major::{self, Matrix, Product, View};
use crate::primitive::{ActivationKind, Compute, FusedGemm};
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
    pub epilogue: Epilogue,
    pub scale_a: Option<View>,
    pub scale_b: Option<View>,
    /// Whether A has a scale for each row of D and B one for each column, and not one number each.
    pub has_vector_scales: bool,
    pub accumulates_fast: bool,
    /// The buffers whose operands do not start at the beginning, with the bytes before them.
    pub offsets: Vec<(usize, usize)>,
}

/// The ways to state a product, the best first; or why there is none.
pub fn problems(fused: &FusedGemm) -> Result<Vec<Problem>, String> {
    let gemm = &fused.gemm;
    let arithmetic = Arithmetic::of(gemm)?;
    for operand in [&gemm.a, &gemm.b, &gemm.out] {
        data_type(operand.desc.dtype)?;
    }
    if arithmetic.sums == DType::F64 && gemm.activation.kind == ActivationKind::GeluTanh {
        return Err("its gelu_tanh is good to only nine digits in f64".into());
    }
    let mut attempts = Vec::new();
    for product in column_major::products(gemm)? {
        attempts.push(Problem::new(fused, arithmetic, &product, gemm.beta));
        // A bias that the epilogue does not take can be added as C, if that is free.
        if product.c.is_none() && product.bias.is_some() {
            let product = Product { c: product.bias, bias: None, ..product };
            attempts.push(Problem::new(fused, arithmetic, &product, 1.0));
        }
    }
    match &attempts[0] {
        Err(reason) if attempts.iter().all(Result::is_err) => Err(reason.clone()),
        _ => Ok(attempts.into_iter().flatten().collect()),
    }
}

impl Problem {
    fn new(
        fused: &FusedGemm,
        arithmetic: Arithmetic,
        product: &Product,
        beta: f64,
    ) -> Result<Self, String> {
        let Product { batch, a, b, d, scale_a, scale_b, .. } = *product;
        let gemm = &fused.gemm;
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
            epilogue: Epilogue::new(fused, product)?,
            accumulates_fast: gemm.compute == Compute::F32Fast,
            offsets: Vec::new(),
            scale_a,
            scale_b,
            has_vector_scales: has_vector_scales(product)?,
        };
        problem.check_addends()?;
        Ok(problem)
    }

    /// The library wants C described even when it is not read, and never in 8 bits.
    pub fn c_layout(&self) -> Matrix {
        let dtype = match self
            .epilogue
            .vector
            .map(|bias| bias.dtype)
            .or(self.epilogue.aux.map(|aux| aux.dtype))
        {
            _ if !self.d.dtype.is_f8() => self.d.dtype,
            Some(DType::F16) => DType::F16,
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
        if self.arithmetic.sums == DType::I32 && self.epilogue.kind != CUBLASLT_EPILOGUE_DEFAULT {
            return Err("its integer products have no bias or activation".into());
        }
        let wanted = if self.a.dtype.is_f8() && c == DType::F32 { DType::Bf16 } else { c };
        if let Some(Vector { dtype, .. }) = self.epilogue.vector.filter(|bias| bias.dtype != wanted)
        {
            return Err(format!("it needs this product's bias in {wanted}, not {dtype}"));
        }
        if let Some(Matrix { dtype, .. }) = self.epilogue.aux.filter(|aux| aux.dtype != c) {
            return Err(format!("it needs this product's pre-activation in {c}, not {dtype}"));
        }
        Ok(())
    }

    /// Algorithms 23 and 24, which serve unaligned 16-bit products, often give results that were
    /// rounded before their epilogue. Where a bias cancels the sum, few digits are then left.
    pub fn rounds_early(&self, algorithm: i32) -> bool {
        let is_exact =
            matches!(self.epilogue.kind, CUBLASLT_EPILOGUE_DEFAULT | CUBLASLT_EPILOGUE_RELU);
        matches!(algorithm, 23 | 24) && self.d.dtype.size() == 2 && !is_exact
    }

    /// How many bytes into its buffer an operand starts.
    pub fn offset(&self, buffer: usize) -> usize {
        self.offsets.iter().find(|(moved, _)| *moved == buffer).map_or(0, |(_, bytes)| *bytes)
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
