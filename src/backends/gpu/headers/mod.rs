//! Stand-ins for the headers that a run-time compiler lacks, or cannot take from the host.

const INTEGERS: &str = include_str!("stdint.h");
const LIMITS: &str = include_str!("limits.h");
const MATH: &str = include_str!("math.h");

/// Host headers that kernels commonly include. The empty ones declare only what is built in.
pub const STAND_INS: &[(&str, &str)] = &[
    ("stdint.h", INTEGERS),
    ("cstdint", INTEGERS),
    ("float.h", LIMITS),
    ("cfloat", LIMITS),
    ("limits.h", LIMITS),
    ("climits", LIMITS),
    ("math.h", MATH),
    ("cmath", MATH),
    ("assert.h", ""),
    ("cassert", ""),
    ("stddef.h", ""),
    ("cstddef", ""),
    ("stdio.h", ""),
    ("cstdio", ""),
    ("stdlib.h", ""),
    ("cstdlib", ""),
    ("cuda_runtime.h", ""),
    ("device_launch_parameters.h", ""),
    ("hip/hip_runtime.h", ""),
];
