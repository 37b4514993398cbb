//! The headers that user kernels can include. NVRTC comes with none.

use std::path::{Path, PathBuf};

use crate::backends::cuda::toolkit;
use crate::backends::discovery::Environment;
use crate::backends::gpu::headers;

const HIP_BF16: &str = "#include <cuda_bf16.h>\ntypedef __nv_bfloat16 __hip_bfloat16;\n";

/// Names and contents. Those of HIP lead to CUDA's own.
pub fn stand_ins() -> Vec<(&'static str, &'static str)> {
    let own = [("hip/hip_fp16.h", "#include <cuda_fp16.h>\n"), ("hip/hip_bf16.h", HIP_BF16)];
    [headers::STAND_INS, &own].concat()
}

/// The toolkit's include folders: those installed with this NVRTC, or else any others.
pub fn folders(nvrtc: &Path) -> Vec<PathBuf> {
    let file = nvrtc.canonicalize().unwrap_or_else(|_| nvrtc.into());
    // Debian puts the library one folder deeper than the toolkit, conda and the wheels do.
    let own = file.ancestors().skip(2).take(2).map(Path::to_owned);
    let wheels = Environment::of_process().site_packages().into_iter();
    let wheels = wheels.flat_map(|site| [site.join("nvidia/cu13"), site.join("nvidia")]);
    let mut sets = own.chain(toolkit::installations()).chain(wheels).map(|root| under(&root));
    sets.find(|set| set.iter().any(|at| at.join("cuda_fp16.h").is_file())).unwrap_or_default()
}

fn under(root: &Path) -> Vec<PathBuf> {
    // CUDA 13 keeps libcu++ in `cccl`; the wheels of CUDA 12 have a folder each.
    let folders = [
        "include",
        "include/cccl",
        "cuda_runtime/include",
        "cuda_nvcc/include",
        "cuda_cccl/include",
    ];
    folders.iter().map(|folder| root.join(folder)).filter(|folder| folder.is_dir()).collect()
}

pub fn option(folder: &Path) -> String {
    format!("--include-path={}", folder.display())
}

/// A user's options, with include folders taken as relative to the source.
pub fn resolved_options(options: &[String], beside: &Path) -> Vec<String> {
    let mut options = options.iter();
    let mut resolved = Vec::new();
    while let Some(written) = options.next() {
        let folder = ["-I", "--include-path"].iter().find_map(|flag| written.strip_prefix(flag));
        let folder = match folder.map(|folder| folder.trim_start_matches(['=', ' '])) {
            Some("") => options.next().map(String::as_str),
            joined => joined,
        };
        resolved.push(folder.map_or_else(|| written.clone(), |at| option(&beside.join(at))));
    }
    resolved
}
