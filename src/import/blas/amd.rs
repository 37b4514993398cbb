//! What the inputs of hipBLASLt and rocBLAS share: the names of types, and some remarks.

use crate::import::fields::Fields;
use crate::primitive::Compute;
use crate::tensor::DType;

pub const TYPES: &[&str] = &[
    "f64_r",
    "f32_r",
    "f16_r",
    "bf16_r",
    "f8_r",
    "bf8_r",
    "f8_fnuz_r",
    "bf8_fnuz_r",
    "i8_r",
    "i32_r",
];
pub const COMPUTE_TYPES: &[&str] =
    &["f32_r", "xf32_r", "f32_f16_r", "f32_bf16_r", "f64_r", "i32_r"];

/// The types that are the FNUZ ones on gfx942, and OCP's on later GPUs.
pub const DEVICE_TYPES: &[&str] = &["f8_r", "bf8_r"];

/// What hipblaslt-bench and hipblaslt-sequence allow, unless they are told otherwise.
pub const USUAL_WORKSPACE: u64 = 128 << 20;

pub const SOLUTION_INDEX: &str =
    "a solution index belongs to one build of an AMD library: the default algorithm runs";
pub const INITIALIZATION: &str = "the data are opseq's own, whatever the initialization";
pub const YAML_FILE: &str = "import that file itself";

/// Where the fields of a call come from, which decides some defaults.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Command,
    BenchLog,
    ProfileLog,
    ProblemFile,
}

impl Origin {
    pub fn is_log(self) -> bool {
        matches!(self, Self::BenchLog | Self::ProfileLog)
    }
}

/// The keys of a problem file that steer the tools' tests, timing and printing.
pub const TEST_KEYS: &[&str] = &[
    "name",
    "category",
    "known_bug_platforms",
    "gpu_arch",
    "gpu_arch_exclude",
    "os_flags",
    "pad",
    "threads",
    "streams",
    "devices",
    "timing",
    "unit_check",
    "norm_check",
    "norm_check_assert",
    "allclose_check",
    "ulp_check",
    "res_check",
    "repeatability_check",
    "graph_test",
    "cleanup",
    "fortran",
    "api",
    "algo",
    "use_ext",
    "use_ext_setproblem",
    "pointer_mode_host",
    "pointer_mode_device",
    "print_solution_found",
    "requested_solution_num",
    "min_iters",
    "max_iters",
    "workspace_size",
    "incx",
    "incy",
    "stride_scale",
    // Only complex types have these, and those are refused.
    "alphai",
    "betai",
];

/// The types of A, B, C and D, each `precision` unless it has its own.
pub fn types(
    fields: &mut Fields,
    precision: DType,
    dtype: fn(&str) -> Result<DType, String>,
) -> Result<[DType; 4], String> {
    let mut own = |name| fields.take(name, dtype).map(|given| given.unwrap_or(precision));
    Ok([own("a_type")?, own("b_type")?, own("c_type")?, own("d_type")?])
}

pub fn dtype(name: &str) -> Result<DType, String> {
    Ok(match name {
        "f64_r" | "d" => DType::F64,
        "f32_r" | "s" => DType::F32,
        "f16_r" | "h" => DType::F16,
        "bf16_r" => DType::Bf16,
        "f8_r" | "f8_ocp_r" => DType::F8E4M3,
        "bf8_r" | "bf8_ocp_r" => DType::F8E5M2,
        "f8_fnuz_r" => DType::F8E4M3Fnuz,
        "bf8_fnuz_r" => DType::F8E5M2Fnuz,
        "i8_r" | "i8" => DType::I8,
        "u8_r" => DType::U8,
        "i32_r" | "i" => DType::I32,
        "f6_r" | "bf6_r" | "f4_r" | "i4_r" => return Err(crate::import::NARROW_TYPES.into()),
        "f16_c" | "bf16_c" | "f32_c" | "f64_c" | "c" | "z" => {
            return Err(crate::import::COMPLEX_TYPES.into());
        }
        "f64" | "f32" | "f16" | "bf16" | "f8" | "bf8" => {
            return Err(format!("unknown type; did you mean `{name}_r`?"));
        }
        _ => return Err("unknown type".into()),
    })
}

/// `None` stands for sums in f16. Profile logs put `c_` before the names.
pub fn compute(name: &str) -> Result<Option<Compute>, String> {
    Ok(Some(match &*name.strip_prefix("c_").unwrap_or(name).replace("_pedantic", "") {
        "f64_r" | "d" => Compute::F64,
        "f32_r" | "s" | "" => Compute::F32,
        "xf32_r" | "x" => Compute::Tf32,
        "f32_f16_r" | "f32_fast_f16_r" => Compute::F32F16,
        "f32_bf16_r" | "f32_fast_bf16_r" => Compute::F32Bf16,
        "i32_r" | "i" => Compute::I32,
        "f16_r" | "h" => return Ok(None),
        _ => return Err("unknown compute type".into()),
    }))
}

impl super::Gemm {
    /// Takes what [`compute`] gives.
    pub(super) fn set_compute(&mut self, compute: Option<Compute>) {
        self.compute = compute;
        if compute.is_none() {
            self.notes.push(super::HALF_SUMS.into());
        }
    }
}
