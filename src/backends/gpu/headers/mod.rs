//! Stand-ins for the headers that a run-time compiler lacks, or cannot take from the host.

const INTEGERS: &str = include_str!("stdint.h");
const LIMITS: &str = include_str!("limits.h");
const MATH: &str = include_str!("math.h");
/// hipRTC refuses a header that is quite empty.
pub const NOTHING: &str = "\n";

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
    ("assert.h", NOTHING),
    ("cassert", NOTHING),
    ("stddef.h", NOTHING),
    ("cstddef", NOTHING),
    ("stdio.h", NOTHING),
    ("cstdio", NOTHING),
    ("stdlib.h", NOTHING),
    ("cstdlib", NOTHING),
    ("cuda_runtime.h", NOTHING),
    ("device_launch_parameters.h", NOTHING),
    ("hip/hip_runtime.h", NOTHING),
];
