//! rocblas-bench command lines, which rocBLAS's bench log holds too, and its profile log.

use super::amd::Origin;
use super::{A, B, C, D, Gemm, IN_PLACE, LEADING, STRIDES, amd, transposed};
use crate::import::call::Call;
use crate::import::fields::{Aliases, Fields, bytes};
use crate::import::log::{self, Dialect};
use crate::primitive::Compute;
use crate::tensor::DType;

pub const COMMAND: Dialect = Dialect {
    is_logged,
    ..Dialect::of_commands("rocblas-bench", |arguments| {
        let origin = if is_logged(arguments) { Origin::BenchLog } else { Origin::Command };
        Ok(vec![call(Fields::of_command(arguments, ALIASES)?, origin)?])
    })
};

pub const PROFILE: Dialect = Dialect::of_records(
    |line| log::profile_entry(line, &["rocblas_function"]),
    |entry| Ok(vec![call(Fields::of_profile(entry, ALIASES)?, Origin::ProfileLog)?]),
);

fn is_logged(arguments: &str) -> bool {
    log::is_as_logged(arguments, &["--transposeA", "--transposeB", "--lda", "--alpha", "--beta"])
}

pub const ALIASES: Aliases = &[
    ("M", "m"),
    ("N", "n"),
    ("K", "k"),
    ("--sizem", "m"),
    ("--sizen", "n"),
    ("--sizek", "k"),
    ("--transposeA", "transA"),
    ("--transposeB", "transB"),
    ("--batch", "batch_count"),
    ("-f", "function"),
    ("-r", "precision"),
    ("-v", "verify"),
    ("-i", "iters"),
    ("-j", "cold_iters"),
    ("-t", "test"),
    ("rocblas_function", "function"),
    ("user_allocated_workspace", "workspace"),
    ("--c_noalias_d", "outofplace"),
];

const NO_PART_OF_THE_PROBLEM: &[&str] = &[
    "device",
    "verify",
    "test",
    "atomics_mode",
    "atomics_allowed",
    "atomics_not_allowed",
    "log_function_name",
    "log_datatype",
    "use_hipblaslt",
    "parallel_devices",
    "function_filter",
    "name_filter",
    "HMM",
    "c_noalias_d",
];

struct Function {
    /// The type that the name's first letter gives.
    dtype: Option<DType>,
    batched: bool,
    strided: bool,
    /// The `_ex` functions have a D apart from C.
    extended: bool,
}

impl Function {
    fn named(name: &str) -> Result<Self, String> {
        let name = name.trim_start_matches("rocblas_").trim_end_matches("_64");
        let others = || "of rocBLAS, only the gemm functions are imported".to_owned();
        let (letter, variant) = name.split_once("gemm").ok_or_else(others)?;
        let plain = variant.strip_suffix("_ex").unwrap_or(variant);
        if !matches!(plain, "" | "_batched" | "_strided_batched") {
            return Err(others());
        }
        Ok(Self {
            dtype: (!letter.is_empty()).then(|| amd::dtype(letter)).transpose()?,
            batched: !plain.is_empty(),
            strided: plain == "_strided_batched",
            extended: plain != variant,
        })
    }
}

/// Why a function is not imported, if it is not.
pub fn check_function(name: &str) -> Result<(), String> {
    Function::named(name).map(drop)
}

pub fn call(mut fields: Fields, origin: Origin) -> Result<Call, String> {
    fields.only("yaml", &[], amd::YAML_FILE)?;
    let function = fields.take("function", Function::named)?.ok_or("it has no `-f`")?;
    let has_device_types = fields.has_value(amd::DEVICE_TYPES);
    let mut size = |name| fields.size(name).map(|size| size.unwrap_or(128));
    let sizes = [size("m")?, size("n")?, size("k")?];
    let precision = fields.take("precision", amd::dtype)?.or(function.dtype).unwrap_or(DType::F32);
    let types = amd::types(&mut fields, precision, amd::dtype)?;
    let mut gemm = Gemm::new(sizes, types);
    gemm.has_device_types = has_device_types;
    gemm.batch = fields.size("batch_count")?.filter(|_| function.batched).unwrap_or(1);

    let alpha = fields.number("alpha")?;
    let beta = fields.number("beta")?;
    (gemm.alpha, gemm.beta) = (alpha.unwrap_or(1.0), beta.unwrap_or(0.0));
    match fields.take("compute_type", amd::compute)? {
        Some(compute) => gemm.set_compute(compute),
        None if precision == DType::F16 => gemm.set_compute(None),
        None => {}
    }
    let xf32 = fields.switch("math_mode")?;
    if xf32 && types[A] == DType::F32 {
        gemm.compute = Some(Compute::Tf32);
    }
    for (which, name) in [(A, "transA"), (B, "transB")] {
        gemm.matrices[which].transposed = fields.take(name, transposed)?.unwrap_or(false);
    }
    read_strides(&function, &mut fields, origin, &mut gemm)?;

    let is_profile = origin == Origin::ProfileLog;
    let notes = [
        (is_profile && beta.is_none(), "the entry has no beta: 0 is assumed"),
        (
            is_profile && [alpha, beta].contains(&Some(2.0)),
            "a profile log writes 2 for any alpha or beta but -1, 0 and 1: 2 is used",
        ),
        (!fields.switch("outofplace")? && gemm.beta != 0.0, IN_PLACE),
        (function.batched && !function.strided, "an array of pointers runs as a strided batch"),
        (fields.skip(&["solution_index"]), amd::SOLUTION_INDEX),
        (fields.skip(&["iters", "cold_iters"]), crate::import::ITERATIONS),
        (fields.skip(&["initialization"]), amd::INITIALIZATION),
        (
            fields.size("flush_batch_count")?.is_some_and(|copies| copies > 1),
            "--flush_batch_count is not carried over: use --set cache=rotate",
        ),
        (
            fields.text("flags")?.is_some_and(|flags| !matches!(flags, "0" | "none")),
            "rocBLAS's gemm flags are not carried over",
        ),
    ];
    let mut call = gemm.call()?;
    call.note_all(&notes);
    call.count = fields.size("call_count")?.unwrap_or(1);
    let rotated = fields.take("flush_memory_size", bytes)?.filter(|bytes| *bytes > 0);
    call.problem.settings.rotate_mib = rotated.map(|bytes| bytes.div_ceil(1 << 20));
    call.problem.settings.workspace = fields.take("workspace", bytes)?.filter(|bytes| *bytes > 0);
    fields.skip(amd::TEST_KEYS);
    fields.skip(NO_PART_OF_THE_PROBLEM);
    fields.finish().map(|()| call)
}

fn read_strides(
    function: &Function,
    fields: &mut Fields,
    origin: Origin,
    gemm: &mut Gemm,
) -> Result<(), String> {
    let any_stride = fields.switch("any_stride")?;
    let is_command = matches!(origin, Origin::Command | Origin::BenchLog);
    for which in A..=D {
        let ld = fields.size(LEADING[which])?;
        let stride = fields.size(STRIDES[which])?;
        // The command's defaults, where the matrix fits in them.
        let default = |value, least| (is_command && value >= least).then_some(value);
        gemm.set_ld_or_least(which, ld.or(default(128, gemm.least_ld(which))));
        if function.strided {
            gemm.matrices[which].stride = stride.or(default(16384, gemm.usual_stride(which)));
        }
        let is_output = which == D || which == C && !function.extended;
        // A program may interleave its outputs or share one C, which the bench would not.
        let is_raised = match origin.is_log() {
            true => is_output && overlaps(gemm, which),
            false => which >= C && !any_stride,
        };
        let usual = gemm.usual_stride(which);
        let short = gemm.matrices[which].stride.take_if(|stride| is_raised && *stride < usual);
        let is_seen = if which == D { function.extended } else { is_output || gemm.is_used(C) };
        if short.is_some() && gemm.batch > 1 && is_seen {
            let name = STRIDES[which];
            gemm.notes.push(format!(
                "{name} is less than one matrix: it is raised, as rocblas-bench does"
            ));
        }
        if which == D && (!function.extended || ld.is_none() && stride.is_none()) {
            gemm.matrices[D] = super::Matrix { dtype: gemm.matrices[D].dtype, ..gemm.matrices[C] };
        }
    }
    Ok(())
}

/// Whether a batch of C or D neither follows one another nor lies side by side.
fn overlaps(gemm: &Gemm, which: usize) -> bool {
    let ld = gemm.ld(which);
    let span = |step: u64, count: u64| step.saturating_mul(count.max(1) - 1).saturating_add(gemm.m);
    gemm.matrices[which].stride.is_some_and(|stride| {
        stride < span(ld, gemm.n) && (stride < gemm.m || span(stride, gemm.batch) > ld)
    })
}
