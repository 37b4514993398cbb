//! Describes a problem to cuBLASLt and asks it for an algorithm (FFI).

use cudarc::cublaslt::sys::cublasLtMatmulAlgoConfigAttributes_t::CUBLASLT_ALGO_CONFIG_ID;
use cudarc::cublaslt::sys::cublasLtMatmulDescAttributes_t::*;
use cudarc::cublaslt::sys::cublasLtMatmulMatrixScale_t::CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
use cudarc::cublaslt::sys::cublasLtMatmulPreferenceAttributes_t::*;
use cudarc::cublaslt::sys::cublasLtMatrixLayoutAttribute_t::*;
use cudarc::cublaslt::sys::cublasLtReductionScheme_t::*;

use super::api::{Api, Heuristic, Object, check};
use super::epilogue::Epilogue;
use super::problem::Problem;
use crate::backends::cuda::blas_types::{data_type, operation};
use crate::backends::gpu::column_major::Matrix;
use crate::backends::{Error, Result};

/// Every buffer starts at a multiple of this.
const ALIGNMENT: usize = 256;

/// The layouts of A, B, C and D.
pub fn layouts(api: &Api, problem: &Problem) -> Result<[Object; 4]> {
    let layout = |matrix| layout(api, matrix, problem.batch);
    Ok([layout(problem.a)?, layout(problem.b)?, layout(problem.c_layout())?, layout(problem.d)?])
}

pub fn layout(api: &Api, matrix: Matrix, batch: usize) -> Result<Object> {
    let dtype = data_type(matrix.dtype).map_err(Error::Unsupported)?;
    let (rows, columns, leading) =
        (matrix.rows as u64, matrix.columns as u64, matrix.leading as i64);
    let set = api.cublasLtMatrixLayoutSetAttribute;
    // SAFETY: the three functions are those of a layout.
    unsafe {
        let create = |out| (api.cublasLtMatrixLayoutCreate)(out, dtype, rows, columns, leading);
        let layout = Object::new(create, api.cublasLtMatrixLayoutDestroy)?;
        if batch > 1 {
            let stride = matrix.batch_stride as i64;
            layout.set(set, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT as u32, batch as i32)?;
            layout.set(set, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET as u32, stride)?;
        }
        Ok(layout)
    }
}

/// The operation, which holds the addresses of the bias and the scales.
pub fn matmul(api: &Api, problem: &Problem, base: impl Fn(usize) -> usize) -> Result<Object> {
    let address = |buffer| base(buffer) + problem.offset(buffer);
    let data_type = |dtype| data_type(dtype).map_err(Error::Unsupported);
    let (compute, sums) = (problem.arithmetic.compute, data_type(problem.arithmetic.sums)?);
    let set = api.cublasLtMatmulDescSetAttribute;
    // SAFETY: the three functions are those of an operation.
    unsafe {
        let create = |out| (api.cublasLtMatmulDescCreate)(out, compute, sums);
        let matmul = Object::new(create, api.cublasLtMatmulDescDestroy)?;
        matmul.set(set, CUBLASLT_MATMUL_DESC_TRANSA as u32, operation(problem.a.is_transposed))?;
        matmul.set(set, CUBLASLT_MATMUL_DESC_TRANSB as u32, operation(problem.b.is_transposed))?;
        if problem.accumulates_fast {
            matmul.set(set, CUBLASLT_MATMUL_DESC_FAST_ACCUM as u32, 1i8)?;
        }
        describe_epilogue(api, &matmul, problem, address)?;
        for (scale, pointer, mode) in [
            (
                problem.scale_a,
                CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
                CUBLASLT_MATMUL_DESC_A_SCALE_MODE,
            ),
            (
                problem.scale_b,
                CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
                CUBLASLT_MATMUL_DESC_B_SCALE_MODE,
            ),
        ] {
            let Some(scale) = scale else { continue };
            matmul.set(set, pointer as u32, address(scale.buffer))?;
            if problem.has_vector_scales {
                matmul.set(set, mode as u32, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F)?;
            }
        }
        Ok(matmul)
    }
}

/// # Safety
/// `matmul` is an operation.
unsafe fn describe_epilogue(
    api: &Api,
    matmul: &Object,
    problem: &Problem,
    address: impl Fn(usize) -> usize,
) -> Result<()> {
    let Epilogue { kind, vector, aux, scale_out, amax } = problem.epilogue;
    // Addresses and strides take 8 bytes; types take 4, and only f8 products have a choice of them.
    let (mut wide, mut types) = (Vec::new(), Vec::new());
    if let Some(vector) = vector {
        wide.push((CUBLASLT_MATMUL_DESC_BIAS_POINTER, address(vector.buffer)));
        wide.push((CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, vector.batch_stride));
        types.push((CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, vector.dtype));
    }
    if let Some(aux) = aux {
        wide.push((CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, address(aux.buffer)));
        wide.push((CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, aux.leading));
        wide.push((CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, aux.batch_stride));
        types.push((CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, aux.dtype));
    }
    wide.extend(scale_out.map(|buffer| (CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, address(buffer))));
    wide.extend(amax.map(|buffer| (CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, address(buffer))));
    let set = api.cublasLtMatmulDescSetAttribute;
    // SAFETY: the caller vouches for the kind of object.
    unsafe {
        for (attribute, value) in wide {
            matmul.set(set, attribute as u32, value as u64)?;
        }
        for (attribute, dtype) in types.into_iter().filter(|_| problem.a.dtype.is_f8()) {
            matmul.set(set, attribute as u32, data_type(dtype).map_err(Error::Unsupported)?)?;
        }
        matmul.set(set, CUBLASLT_MATMUL_DESC_EPILOGUE as u32, kind)
    }
}

fn preference(api: &Api, problem: &Problem, workspace: usize) -> Result<Object> {
    // The other schemes keep the partial sums of a split k in the output's type.
    let schemes = if problem.d.dtype == problem.arithmetic.sums {
        CUBLASLT_REDUCTION_SCHEME_MASK
    } else {
        CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
    };
    let set = api.cublasLtMatmulPreferenceSetAttribute;
    // SAFETY: the three functions are those of a preference.
    unsafe {
        let create = |out| (api.cublasLtMatmulPreferenceCreate)(out);
        let preference = Object::new(create, api.cublasLtMatmulPreferenceDestroy)?;
        preference.set(set, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES as u32, workspace as u64)?;
        preference.set(set, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK as u32, schemes)?;
        for (attribute, matrix) in [
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, problem.a),
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, problem.b),
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, problem.c_layout()),
            (CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, problem.d),
        ] {
            // The later matrices of a batch are only as aligned as its stride.
            let offsets = ALIGNMENT
                | problem.offset(matrix.buffer)
                | (matrix.batch_stride * matrix.dtype.size());
            preference.set(set, attribute as u32, 1u32 << offsets.trailing_zeros())?;
        }
        Ok(preference)
    }
}

/// Up to `count` of the library's choices within this much workspace, its best first.
pub fn choose(
    api: &Api,
    session: &Object,
    problem: &Problem,
    workspace: usize,
    count: usize,
) -> Result<Vec<Heuristic>> {
    // The heuristic reads only the alignment of the addresses.
    let matmul = matmul(api, problem, |_| ALIGNMENT)?;
    let [a, b, c, d] = layouts(api, problem)?;
    let preference = preference(api, problem, workspace)?;
    let (mut choices, mut found) = (vec![Heuristic::blank(); count], 0);
    // SAFETY: the descriptors are alive, and there is room for the results asked for.
    check(unsafe {
        (api.cublasLtMatmulAlgoGetHeuristic)(
            session.handle,
            matmul.handle,
            a.handle,
            b.handle,
            c.handle,
            d.handle,
            preference.handle,
            count as i32,
            choices.as_mut_ptr(),
            &mut found,
        )
    })?;
    choices.truncate(found as usize);
    choices.retain(|choice| choice.status == 0 && !problem.rounds_early(algorithm_id(api, choice)));
    if choices.is_empty() { Err(Error::Unsupported(problem.refusal())) } else { Ok(choices) }
}

/// `id66`, and `id66-2` for the next choice with that id, which differs in its tile or its split.
pub fn names(api: &Api, choices: &[Heuristic]) -> Vec<String> {
    let ids: Vec<_> = choices.iter().map(|choice| algorithm_id(api, choice)).collect();
    let name =
        |(position, id): (usize, &i32)| match ids[..position].iter().filter(|&at| at == id).count()
        {
            0 => format!("id{id}"),
            earlier => format!("id{id}-{}", earlier + 1),
        };
    ids.iter().enumerate().map(name).collect()
}

fn algorithm_id(api: &Api, choice: &Heuristic) -> i32 {
    let (get, mut id) = (api.cublasLtMatmulAlgoConfigGetAttribute, 0i32);
    // SAFETY: it writes no more than the size given, and one size.
    unsafe {
        get(&choice.algo, CUBLASLT_ALGO_CONFIG_ID, (&raw mut id).cast(), size_of::<i32>(), &mut 0)
    };
    id
}
