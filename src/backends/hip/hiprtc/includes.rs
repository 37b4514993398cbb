//! The headers that user kernels can include. hipRTC has HIP's runtime and `__half` built in.

use std::path::{Path, PathBuf};

use crate::backends::gpu::headers::{self, NOTHING};
use crate::backends::hip::rocm;

const CUDA_BF16: &str = "#include <hip/hip_bf16.h>
typedef __hip_bfloat16 __nv_bfloat16;
typedef __hip_bfloat162 __nv_bfloat162;
";

/// Names and contents.
pub fn stand_ins() -> Vec<(&'static str, &'static str)> {
    let own = [
        ("cuda_fp16.h", NOTHING),
        ("hip/hip_fp16.h", NOTHING),
        ("hip/hip_bfloat16.h", NOTHING),
        ("cuda_bf16.h", CUDA_BF16),
    ];
    [headers::STAND_INS, &own].concat()
}

/// HIP's include folder: the one installed with this hipRTC, or else any other.
pub fn folder(hiprtc: &Path) -> Option<PathBuf> {
    let file = hiprtc.canonicalize().unwrap_or_else(|_| hiprtc.into());
    // Debian puts the library one folder deeper than ROCm does.
    let own = file.ancestors().skip(2).take(2).map(Path::to_owned);
    let mut folders = own.chain(rocm::installations()).map(|root| root.join("include"));
    folders.find(|folder| folder.join("hip/hip_bf16.h").is_file())
}
