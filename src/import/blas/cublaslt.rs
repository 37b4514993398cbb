//! cuBLASLt's trace log, which also records the products that cuBLAS hands to it.

use std::borrow::Cow;

use super::epilogue::Epilogue;
use super::{A, B, C, D, Gemm, IN_PLACE, Matrix, NAMES, Scale};
use crate::import::call::Call;
use crate::import::fields::{self, Fields, OFF};
use crate::import::log::Dialect;
use crate::import::{BLOCK_SCALES, COMPLEX_TYPES, NARROW_TYPES};
use crate::primitive::{ActivationKind, Compute};
use crate::tensor::DType;

pub const TRACE: Dialect = Dialect::of_records(find, |pairs| Ok(vec![call(pairs)?]));

/// The pairs of a product's line, with each address reduced to whether it is null.
fn find(line: &str) -> Option<Cow<'_, str>> {
    let (_, rest) = line.split_once("][Trace][cublasLt")?;
    let (function, mut rest) = rest.split_once(']')?;
    if !function.ends_with("Matmul") {
        return None;
    }
    let mut pairs = String::with_capacity(rest.len());
    while let Some(sign) =
        rest.as_bytes().windows(3).position(|three| matches!(three, b"=0X" | b"=0x"))
    {
        let before = &rest[..=sign];
        let address = &rest[sign + 3..];
        let (digits, after) =
            address.split_at(address.bytes().take_while(u8::is_ascii_hexdigit).count());
        pairs.extend([before, if digits == "0" { "0" } else { "1" }]);
        rest = after;
    }
    Some((pairs + rest).into())
}

/// Reads `key=value key=[key=value …]`.
fn pairs(mut text: &str) -> Result<Fields<'_>, String> {
    let mut fields = Fields::default();
    while let Some((key, rest)) = text.split_once('=') {
        let (value, rest) = match rest.strip_prefix('[') {
            Some(inner) => inner.split_once(']').ok_or("the line is cut off: it has no `]`")?,
            None => rest.split_once(' ').unwrap_or((rest, "")),
        };
        // A report may set a value in bold.
        fields.push(key.trim(), value.trim_matches('*'), &[]);
        text = rest;
    }
    Ok(fields)
}

fn required<T>(name: &str, value: Option<T>) -> Result<T, String> {
    value.ok_or_else(|| format!("the line is cut off or damaged: it has no `{name}`"))
}

struct Layout {
    matrix: Matrix,
    /// Rows and columns as stored, before a transpose.
    shape: [u64; 2],
    batch: u64,
}

fn layout(text: &str) -> Result<Layout, String> {
    let mut fields = pairs(text)?;
    let shape = [required("rows", fields.size("rows")?)?, required("cols", fields.size("cols")?)?];
    let row_major = fields.take("order", |order| match order {
        "ORDER_COL" => Ok(false),
        "ORDER_ROW" => Ok(true),
        _ => Err("tiled layouts have no strides".into()),
    })?;
    let matrix = Matrix {
        dtype: required("type", fields.take("type", dtype)?)?,
        transposed: row_major.unwrap_or(false),
        ld: fields.size("ld")?,
        // The log leaves defaults out, and this one is 0.
        stride: fields.size("stridedBatchOffset")?.or(Some(0)),
        scale: None,
    };
    let batch = fields.size("batchCount")?.unwrap_or(1);
    fields.finish().map(|()| Layout { matrix, shape, batch })
}

/// A matrix's type is logged by its name, and any other by its number in `cudaDataType`.
fn dtype(name: &str) -> Result<DType, String> {
    Ok(match name {
        "R_64F" | "1" => DType::F64,
        "R_32F" | "0" => DType::F32,
        "R_16F" | "2" => DType::F16,
        "R_16BF" | "14" => DType::Bf16,
        "R_8F_E4M3" | "28" => DType::F8E4M3,
        "R_8F_E5M2" | "29" => DType::F8E5M2,
        "R_4F_E2M1" | "33" => DType::F4E2M1,
        "R_8I" | "3" => DType::I8,
        "R_8U" | "8" => DType::U8,
        "R_32I" | "10" => DType::I32,
        _ if name.starts_with("R_4") || name.starts_with("R_6F") => return Err(NARROW_TYPES.into()),
        _ if name.starts_with("C_") => return Err(COMPLEX_TYPES.into()),
        _ => return Err("unknown type".into()),
    })
}

fn call(text: &str) -> Result<Call, String> {
    let mut fields = pairs(text)?;
    let mut read = |name| layout(required(name, fields.text(name)?)?);
    let layouts = [read("Adesc")?, read("Bdesc")?, read("Cdesc")?, read("Ddesc")?];
    let mut options = pairs(required("computeDesc", fields.text("computeDesc")?)?)?;

    let mut matrices = layouts.each_ref().map(|layout| layout.matrix);
    let mut shapes = layouts.each_ref().map(|layout| layout.shape);
    for (which, name) in [(A, "transa"), (B, "transb")] {
        let transposed = |op: &str| super::transposed(op.trim_start_matches("OP_"));
        if options.take(name, transposed)? == Some(true) {
            shapes[which].reverse();
            matrices[which].transposed ^= true;
        }
    }
    let ([m, k], n) = (shapes[A], shapes[B][1]);
    if shapes[B][0] != k || shapes[D] != [m, n] {
        return Err("the sizes of its matrices do not fit together".into());
    }
    let mut gemm = Gemm::new([m, n, k], matrices.map(|matrix| matrix.dtype));
    (gemm.matrices, gemm.batch) = (matrices, layouts[D].batch);

    let beta = |text| if text == "?" { Ok(None) } else { fields::number(text).map(Some) };
    gemm.beta = required("beta", fields.take("beta", beta)?)?.unwrap_or_else(|| {
        gemm.notes.push("beta lay in device memory and is not logged: 0 is assumed".into());
        0.0
    });
    read_options(options, &mut gemm)?;
    if !fields.switch("outOfPlace")? && gemm.beta != 0.0 {
        gemm.notes.push(IN_PLACE.into());
    }
    gemm.notes.push("the logged algorithm and workspace are not carried over".into());
    fields.skip(&NAMES);
    fields.skip(&["algo", "workSpace", "workSpaceSizeInBytes", "stream"]);
    fields.finish()?;
    gemm.call()
}

fn scale_mode(name: &str) -> Result<Scale, String> {
    Ok(match name.trim_start_matches("MATMUL_MATRIX_SCALE_") {
        "SCALAR_32F" => Scale::Scalar,
        "OUTER_VEC_32F" => Scale::Vector,
        "VEC128_32F" => Scale::Runs,
        "BLK128x128_32F" => Scale::Squares,
        "VEC16_UE4M3" => Scale::Micro { terms: 16, dtype: DType::F8E4M3, is_tiled: true },
        "VEC32_UE8M0" => Scale::Micro { terms: 32, dtype: DType::F8E8M0, is_tiled: true },
        _ => return Err(BLOCK_SCALES.into()),
    })
}

/// Reads `computeDesc`.
fn read_options(mut options: Fields, gemm: &mut Gemm) -> Result<(), String> {
    let compute = options.take("computeType", |name| match name.trim_end_matches("_PEDANTIC") {
        "COMPUTE_64F" => Ok(Some(Compute::F64)),
        "COMPUTE_32F" => Ok(Some(Compute::F32)),
        "COMPUTE_32F_FAST_TF32" => Ok(Some(Compute::Tf32)),
        "COMPUTE_32F_FAST_16F" => Ok(Some(Compute::F32F16)),
        "COMPUTE_32F_FAST_16BF" => Ok(Some(Compute::F32Bf16)),
        "COMPUTE_32I" => Ok(Some(Compute::I32)),
        "COMPUTE_16F" => Ok(None),
        _ => Err("unknown compute type".into()),
    })?;
    gemm.set_compute(required("computeType", compute)?);

    let epilogue = |name: &str| Epilogue::named(name.trim_start_matches("EPILOGUE_"));
    gemm.epilogue = options.take("epilogue", epilogue)?.unwrap_or_default();
    // An 8-bit D takes a bias of 16 bits.
    let usual_bias = match [C, D].map(|which| gemm.matrices[which].dtype) {
        [_, d] if !d.is_f8() => d,
        [DType::F16, _] => DType::F16,
        _ => DType::Bf16,
    };
    gemm.bias_type = options.take("biasDataType", dtype)?.unwrap_or(usual_bias);

    for (which, pointer, mode) in
        [(A, "aScalePointer", "aScaleMode"), (B, "bScalePointer", "bScaleMode")]
    {
        let scale = options.take(mode, scale_mode)?.unwrap_or(Scale::Scalar);
        gemm.matrices[which].scale = options.switch(pointer)?.then_some(scale);
    }
    for name in ["cScaleMode", "dScaleMode", "dOutScaleMode", "epilogueAuxScaleMode"] {
        let scalar = ["SCALAR_32F", "MATMUL_MATRIX_SCALE_SCALAR_32F"];
        options.only(name, &scalar, "gemm has no block scales of its output")?;
    }
    options.only("dOutScalePointer", OFF, "gemm has no block scales of its output")?;
    // cuBLASLt 12 misspells the last of these.
    for name in ["epilogueAuxScalePointer", "epilogueAuxAmaxPointer", "epilgoueAuxAmaxPointer"] {
        match gemm.epilogue.aux {
            true => options.only(name, OFF, "gemm has no scale or amax of its auxiliary output")?,
            false => drop(options.skip(&[name])),
        }
    }
    gemm.epilogue.bias_per_batch = options.skip(&["biasBatchStride"]);
    gemm.epilogue.scaled = options.switch("dScalePointer")?;
    gemm.epilogue.amax = options.switch("amaxDPointer")?;
    gemm.epilogue.aux_type = options.take("epilogueAuxDataType", dtype)?;
    gemm.note_aux_layout(options.size("epilogueAuxLd")?);
    gemm.note_scale_of_c(options.switch("cScalePointer")?);
    let Epilogue { activation, aux, derivative, .. } = gemm.epilogue;
    if activation == ActivationKind::Relu && (aux || derivative) {
        gemm.notes.push("ReLU's bit mask is a whole tensor here".into());
    }
    let scalars = ["MODE_HOST", "MODE_DEVICE", "POINTER_MODE_HOST", "POINTER_MODE_DEVICE"];
    options.only("pointerMode", &scalars, "gemm has no vector alpha")?;
    if options.skip(&["fastAccumulationFlag", "fastAccum", "fastAccumulationMode"]) {
        gemm.compute = Some(Compute::F32Fast);
    }
    options.skip(&["scaleType", "smCountTarget", "biasPointer"]);
    options.skip(&["epilogueAuxPointer", "epilogueAuxBatchStride"]);
    options.finish()
}
