//! hipblaslt-bench command lines, which hipBLASLt's bench log holds too, and its profile log.

use super::amd::Origin;
use super::epilogue::{Epilogue, Summed};
use super::{A, B, D, Gemm, IN_PLACE, LEADING, STRIDES, Scale, amd, transposed};
use crate::import::call::Call;
use crate::import::fields::{self, Aliases, Fields, OFF};
use crate::import::log::{self, Dialect};
use crate::primitive::{ActivationKind, Compute};
use crate::tensor::DType;

pub const COMMAND: Dialect = Dialect {
    is_logged,
    ..Dialect::of_commands("hipblaslt-bench", |arguments| {
        let origin = if is_logged(arguments) { Origin::BenchLog } else { Origin::Command };
        Ok(vec![call(Fields::of_command(arguments, ALIASES)?, origin)?])
    })
};

pub const PROFILE: Dialect = Dialect::of_records(
    |line| log::profile_entry(line, &["function", "hipblaslt_function"]),
    |entry| Ok(vec![call(Fields::of_profile(entry, ALIASES)?, Origin::ProfileLog)?]),
);

fn is_logged(arguments: &str) -> bool {
    let flags = ["--lda", "--ldd", "--stride_d", "--alpha", "--d_type", "--compute_type"];
    log::is_as_logged(arguments, &flags)
}

const USUAL_SIZE: u64 = 128;

pub const ALIASES: Aliases = &[
    ("M", "m"),
    ("N", "n"),
    ("K", "k"),
    ("--sizem", "m"),
    ("--sizen", "n"),
    ("--sizek", "k"),
    ("--batch", "batch_count"),
    ("-f", "function"),
    ("-r", "precision"),
    ("-v", "verify"),
    ("-i", "iters"),
    ("-j", "cold_iters"),
    ("hipblaslt_function", "function"),
    ("user_allocated_workspace", "workspace"),
    ("gsu_vector", "splitk"),
    ("wgm_vector", "wgm"),
    ("swizzle_a", "swizzleA"),
    ("swizzle_b", "swizzleB"),
];

/// What steers the benchmark's own checking, timing and printing.
const NO_PART_OF_THE_PROBLEM: &[&str] = &[
    "api_method",
    "device",
    "ulp",
    "use_user_args",
    "log_function_name",
    "function_filter",
    "algo_method",
    "requested_solution",
    "solution_Name",
    "solution_name",
    "kernel_name",
    "scale_type",
    "int4_encoding",
    "skip_slow_solution_ratio",
    "dump_matrix",
];

const KERNEL_CHOICES: &[&str] = &[
    "splitk",
    "wgm",
    "sm_count_target",
    "hybrid_assignment_policy",
    "streamk_tile_scheduling",
    "uniform_summation_order",
    "HMM",
    "tensile_solution_selection_method",
];

pub fn call(mut fields: Fields, origin: Origin) -> Result<Call, String> {
    fields.only("yaml", &[], amd::YAML_FILE)?;
    fields.only("function", &["matmul"], "only matmul is imported")?;
    refuse_what_gemm_lacks(&mut fields)?;

    let (sizes, groups) = read_sizes(&mut fields)?;
    let has_device_types = fields.has_value(amd::DEVICE_TYPES);
    let precision = fields.take("precision", dtype)?.unwrap_or(DType::F16);
    let types = amd::types(&mut fields, precision, dtype)?;
    let mut gemm = Gemm::new(sizes, types);
    gemm.has_device_types = has_device_types;
    gemm.batch = fields.size("batch_count")?.unwrap_or(1);
    gemm.alpha = fields.number("alpha")?.unwrap_or(1.0);
    gemm.beta = fields.number("beta")?.unwrap_or(0.0);
    if let Some(compute) = fields.take("compute_type", amd::compute)? {
        gemm.set_compute(compute);
    }
    read_input_rounding(&mut fields, &mut gemm)?;
    for (which, trans, scale) in [(A, "transA", "scaleA"), (B, "transB", "scaleB")] {
        gemm.matrices[which].transposed = fields.take(trans, transposed)?.unwrap_or(false);
        gemm.matrices[which].scale = fields.take(scale, scale_mode)?.flatten();
    }
    if fields.switch("scaleAlpha_vector")? {
        if gemm.matrices[A].scale.replace(Scale::Vector).is_some() {
            return Err("gemm has no vector alpha beside a scale of A".into());
        }
        gemm.notes.push("a vector alpha runs as a vector scale of A".into());
    }
    match &groups {
        Some(groups) => check_groups_are_packed(&mut fields, &gemm, groups)?,
        None => read_strides(&mut fields, &mut gemm)?,
    }
    read_epilogue(&mut fields, &mut gemm, origin)?;

    let notes = [
        (fields.switch("c_equal_d")? && gemm.beta != 0.0, IN_PLACE),
        (fields.switch("batch_mode")?, "an array of pointers runs as a strided batch"),
        (fields.skip(&["solution_index"]), amd::SOLUTION_INDEX),
        (
            fields.skip(KERNEL_CHOICES),
            "options that steer hipBLASLt's kernels are not carried over",
        ),
        (fields.skip(&["iters", "cold_iters"]), crate::import::ITERATIONS),
        (fields.skip(&["initialization"]), amd::INITIALIZATION),
    ];
    let mut call = match groups {
        Some(groups) => gemm.grouped_call(groups)?,
        None => gemm.call()?,
    };
    call.note_all(&notes);
    if fields.switch("flush")? {
        call.flush_instructions();
    }
    call.count = fields.size("call_count")?.unwrap_or(1);
    call.problem.settings.rotate_mib =
        fields.take("rotating", fields::count)?.filter(|mib| *mib > 0);
    call.problem.settings.workspace =
        fields.take("workspace", fields::bytes)?.filter(|bytes| *bytes > 0);
    call.usual_workspace = (!origin.is_log()).then_some(amd::USUAL_WORKSPACE);
    // A word after one of these switches, such as `$SIZES`, is not its value.
    for name in ["verify", "use_gpu_timer", "print_kernel_info"] {
        fields.switch(name)?;
    }
    fields.skip(amd::TEST_KEYS);
    fields.skip(NO_PART_OF_THE_PROBLEM);
    fields.skip_starting("adaptive");
    fields.finish().map(|()| call)
}

/// `[m, n, k]`. For a grouped product also each group's n, of which that n is the sum.
fn read_sizes(fields: &mut Fields) -> Result<([u64; 3], Option<Vec<u64>>), String> {
    if !fields.switch("grouped_gemm")? {
        let mut size = |name| fields.size(name).map(|size| size.unwrap_or(USUAL_SIZE));
        return Ok(([size("m")?, size("n")?, size("k")?], None));
    }
    let mut sizes = |name| fields.take_all(name, fields::size);
    let mut lists = [sizes("m")?, sizes("n")?, sizes("k")?];
    let groups = lists.iter().map(Vec::len).fold(1, usize::max);
    for list in &mut lists {
        list.resize(groups, list.last().copied().unwrap_or(USUAL_SIZE));
    }
    let [m, n, k] = lists;
    if [&m, &k].iter().any(|list| list.iter().any(|size| *size != list[0])) {
        return Err("the groups of grouped_gemm differ only in n".into());
    }
    Ok(([m[0], n.iter().copied().fold(0, u64::saturating_add), k[0]], Some(n)))
}

fn refuse_what_gemm_lacks(fields: &mut Fields) -> Result<(), String> {
    let lacking = [
        ("amaxScaleA", "gemm does not compute its own scales"),
        ("amaxScaleB", "gemm does not compute its own scales"),
        ("swizzleA", "swizzled layouts have no strides"),
        ("swizzleB", "swizzled layouts have no strides"),
        ("scaleE", "gemm does not scale its auxiliary output"),
    ];
    // Some releases spell the block of mode 3 out.
    for (name, size) in [
        ("scaleABlockRowSize", "32"),
        ("scaleABlockColSize", "1"),
        ("scaleBBlockRowSize", "1"),
        ("scaleBBlockColSize", "32"),
    ] {
        fields.only(name, &["0", size], crate::import::BLOCK_SCALES)?;
    }
    lacking.into_iter().try_for_each(|(name, why)| fields.only(name, OFF, why))
}

fn dtype(name: &str) -> Result<DType, String> {
    if name == "f4_r" { Ok(DType::F4E2M1) } else { amd::dtype(name) }
}

fn scale_mode(mode: &str) -> Result<Option<Scale>, String> {
    let micro = |terms, dtype, is_tiled| Ok(Some(Scale::Micro { terms, dtype, is_tiled }));
    match mode {
        "0" | "false" | "none" => Ok(None),
        "" | "1" | "s" | "true" | "Scalar" => Ok(Some(Scale::Scalar)),
        "2" | "v" | "Vector" => Ok(Some(Scale::Vector)),
        "3" | "Block" | "Block_32_UE8M0" => micro(32, DType::F8E8M0, false),
        "4" | "Block_16_UE8M0" => micro(16, DType::F8E8M0, false),
        "5" | "Block_32_UE4M3" => micro(32, DType::F8E4M3, false),
        "6" | "Block_16_UE4M3" => micro(16, DType::F8E4M3, false),
        "1001" | "Block_32_UE8M0_32_8_EXT" => micro(32, DType::F8E8M0, true),
        _ => Err(crate::import::BLOCK_SCALES.into()),
    }
}

/// `compute_input_typeA` and `B` name the types that the operands are rounded to.
fn read_input_rounding(fields: &mut Fields, gemm: &mut Gemm) -> Result<(), String> {
    let own = [A, B].map(|which| gemm.matrices[which].dtype);
    let a = fields.take("compute_input_typeA", dtype)?.unwrap_or(own[A]);
    let b = fields.take("compute_input_typeB", dtype)?.unwrap_or(own[B]);
    match [a, b] {
        rounded if rounded == own => {}
        [DType::F16, DType::F16] => gemm.compute = Some(Compute::F32F16),
        [DType::Bf16, DType::Bf16] => gemm.compute = Some(Compute::F32Bf16),
        _ => return Err(format!("gemm cannot round its inputs to {a} and {b}")),
    }
    Ok(())
}

fn read_strides(fields: &mut Fields, gemm: &mut Gemm) -> Result<(), String> {
    let any_stride = fields.switch("any_stride")?;
    for which in A..=D {
        gemm.set_ld_or_least(which, fields.size(LEADING[which])?);
        match fields.size(STRIDES[which])? {
            Some(stride) if !any_stride && stride < gemm.usual_stride(which) => {
                if gemm.batch > 1 && gemm.is_used(which) {
                    gemm.notes.push(format!(
                        "{} is less than one matrix: it is raised, as hipblaslt-bench does \
                         without --any_stride",
                        STRIDES[which]
                    ));
                }
            }
            stride => gemm.matrices[which].stride = stride,
        }
    }
    Ok(())
}

/// Each group has its own leading dimensions. With one product a group, its strides mean nothing.
fn check_groups_are_packed(fields: &mut Fields, gemm: &Gemm, groups: &[u64]) -> Result<(), String> {
    for (which, name) in LEADING.into_iter().enumerate() {
        let given = fields.take_all(name, fields::size)?;
        let each = given.iter().chain(given.last().into_iter().cycle());
        let least = |n: u64| match gemm.axes(which) {
            [_, ("n", _)] => n.max(1),
            [_, (_, size)] => size,
        };
        if gemm.is_used(which) && each.zip(groups).any(|(ld, n)| *ld > least(*n)) {
            return Err(format!("grouped_gemm takes packed matrices, and {name} pads"));
        }
    }
    fields.skip(&STRIDES);
    fields.skip(&["any_stride", "lde"]);
    Ok(())
}

fn read_epilogue(fields: &mut Fields, gemm: &mut Gemm, origin: Origin) -> Result<(), String> {
    let bound = |text: &str| text.parse::<f64>().map_err(|_| "expected a number".to_owned());
    let floor = fields.take("activation_arg1", fields::number)?.unwrap_or(0.0);
    let mut ceiling = fields.take("activation_arg2", bound)?;
    if origin.is_log() && ceiling.is_none() && fields.has_value(&["clamp"]) {
        gemm.notes.push("hipBLASLt does not log a clamp's bounds: 0 and 6 are assumed".into());
        ceiling = Some(6.0);
    }
    let ceiling = ceiling.filter(|bound| bound.is_finite());
    let activation = fields.take("activation_type", |name| match name {
        "none" => Ok(ActivationKind::Identity),
        "relu" => Ok(ActivationKind::Relu),
        "gelu" => Ok(ActivationKind::GeluTanh),
        "swish" => Ok(ActivationKind::Silu),
        "sigmoid" => Ok(ActivationKind::Sigmoid),
        "clamp" if floor != 0.0 => Err("gemm clamps only from 0".into()),
        "clamp" if ceiling.is_none() => Ok(ActivationKind::Relu),
        "clamp" => Ok(ActivationKind::ClippedRelu),
        _ => Err("unknown activation".into()),
    })?;
    let activation = activation.unwrap_or_default();
    let summed = fields.take("bias_source", |source| match source {
        "a" => Ok(Summed::A),
        "b" => Ok(Summed::B),
        "d" => Ok(Summed::D),
        _ => Err("expected a, b or d".into()),
    })?;
    let bias = fields.switch("bias_vector")?;
    let gradient = fields.switch("gradient")?;
    let uses_e = fields.switch("use_e")?;
    // Logs name these types, valid or not, even where nothing has them.
    let type_if =
        |is_used: bool, name| (is_used && name != "default").then(|| amd::dtype(name)).transpose();
    if origin.is_log() && gemm.matrices[D].dtype.is_f8() && !fields.has("amaxD") {
        gemm.notes
            .push("hipBLASLt does not log whether a call asks for amax: none is taken".into());
    }
    gemm.epilogue = Epilogue {
        bias: bias && !gradient,
        bias_per_batch: fields.size("bias_stride")?.is_some_and(|stride| stride > 0) && bias,
        activation,
        ceiling: ceiling.filter(|_| activation == ActivationKind::ClippedRelu),
        aux: uses_e && !gradient,
        derivative: gradient && activation != ActivationKind::Identity,
        aux_type: fields.take("aux_type", |name| type_if(uses_e, name))?.flatten(),
        bias_gradient: (bias && gradient).then(|| summed.unwrap_or(Summed::D)),
        scaled: fields.switch("scaleD")?,
        amax: fields.switch("amaxD")?,
    };
    let bias_type = fields.take("bias_type", |name| type_if(bias, name))?.flatten();
    gemm.bias_type = bias_type.unwrap_or(usual_bias_type(gemm));
    gemm.note_aux_layout(fields.size("lde")?);
    gemm.note_scale_of_c(fields.switch("scaleC")?);
    fields.skip(&["stride_e"]);
    Ok(())
}

/// What hipblaslt-bench takes when it is given no `--bias_type`.
fn usual_bias_type(gemm: &Gemm) -> DType {
    let [a, b, _, d] = gemm.matrices.map(|matrix| matrix.dtype);
    match d {
        _ if gemm.compute == Some(Compute::I32) => DType::I32,
        _ if !(a.is_f8() && b.is_f8()) => d,
        DType::F32 | DType::Bf16 => DType::Bf16,
        _ => DType::F16,
    }
}
