//! `opseq compile`, with the real hipRTC.

use super::with_rocm;
use crate::support::{Folder, Output, assert_contains, project_file};

const SPEC: &str = "\
tensors: {x: [256]}
steps: [{add: {a: x, b: x}, impl: twice, out: y}]
kernels:
  twice: {op: add, file: twice.cu, entry: 'mine::twice<256>', grid: [1], block: [256], args: [a, out]}
";

/// Written for CUDA.
const SOURCE: &str = "\
#include <cassert>
#include <cfloat>
#include <cstdint>
#include <cuda_fp16.h>
#include <hip/hip_runtime.h>
#include \"near.h\"
namespace mine {
template <int THREADS> __global__ void twice(const float* x, float* y) {
    __shared__ float tile[THREADS];
    const std::uint32_t i = threadIdx.x;
    assert(i < THREADS);
    tile[i] = __shfl_xor_sync(0xffffffff, fminf(x[i], FLT_MAX), 1);
    __syncwarp();
    y[i] = __half2float(__float2half(FACTOR)) * fmaxf(tile[i ^ 1], -INFINITY);
}
}
";

fn compile(folder: &Folder, inputs: &str, architecture: &str) -> Option<Output> {
    let arguments = format!("compile {inputs} --target hip:{architecture}");
    Some(Output::of(&mut with_rocm(folder, &arguments)?))
}

fn user_kernel(spec: &str, source: &str, architecture: &str) -> Option<Output> {
    let folder = Folder::new();
    folder.write("café au lait/spec.yaml", spec);
    folder.write("café au lait/twice.cu", source);
    folder.write("café au lait/near.h", "#define FACTOR 2.0f\n");
    compile(&folder, "'café au lait/spec.yaml'", architecture)
}

/// The variants of a source differ in their defines. `OPSEQ_TEST_VARIANTS` asks for more than one.
#[test]
fn every_portable_and_example_kernel_compiles_for_each_architecture() {
    let folder = Folder::new();
    let catalogue = folder.opseq("ops --format json").exits(0).json();
    let mut inputs = Vec::from(
        ["examples/cuda-kernel.yaml", "specs/sgemm-ladder.yaml"]
            .map(|spec| format!("'{}'", project_file(spec))),
    );
    for op in catalogue.as_array().unwrap().iter().map(|op| op["name"].as_str().unwrap()) {
        let samples = folder.opseq(&format!("ops {op} --samples")).exits(0).stdout;
        folder.write(&format!("{op}.yaml"), samples);
        inputs.push(format!("{op}.yaml"));
    }
    // The kernels that measurement needs, as a user's.
    let support = project_file("src/backends/gpu/support.cu");
    folder.write(
        "support.yaml",
        format!(
            "steps: [{{custom: {{kernel: flush, outputs: {{y: [1]}}}}, out: y}}]
kernels:
  flush: {{op: custom, file: '{support}', entry: opseq_evict_instructions, grid: [1], block: [64], args: []}}"
        ),
    );
    let variants = std::env::var("OPSEQ_TEST_VARIANTS").unwrap_or("1".into());
    let inputs = format!("{} support.yaml --variants {variants}", inputs.join(" "));
    for architecture in ["gfx90a", "gfx942", "gfx1100"] {
        let Some(output) = compile(&folder, &inputs, architecture) else { return };
        let output = output.exits(0);
        assert_eq!(output.stderr, "");
        assert_contains(&output.stdout, &format!(" kernels for {architecture}, hipRTC "));
        for kernel in ["gemm", "normalise", "tiled<32>", "warp_tiles", "opseq_evict_instructions"] {
            assert_contains(&output.stdout, &format!(" {kernel} "));
        }
    }
}

#[test]
fn a_cuda_template_compiles_and_its_resources_are_read() {
    let Some(output) = user_kernel(SPEC, SOURCE, "gfx942") else { return };
    let table = output.exits(0).stdout;
    let cells: Vec<_> = table.lines().last().unwrap().split_whitespace().collect();
    assert_eq!(cells[1], "mine::twice<256>");
    assert!((1..32).contains(&cells[4].parse::<u32>().unwrap()), "{table}");
    assert_eq!(cells[5..], ["0", "B", "0", "B", "1024", "B"]);
}

#[test]
fn each_slip_is_named_with_its_place() {
    let Some(output) = user_kernel(SPEC, &SOURCE.replace("x[i]", "z[i]"), "gfx90a") else { return };
    let message = output.exits(1).stderr;
    assert_contains(&message, "twice.cu:12:49: error: use of undeclared identifier 'z'");
    for (right, wrong, cause) in [
        ("[a, out]", "[a, {i32: 1}]", "argument 2 of mine::twice<256>"),
        ("mine::twice", "thrice", "has no kernel `thrice<256>`"),
        ("grid:", "options: [--offload-arch=gfx9999], grid:", "names an architecture"),
    ] {
        let output = user_kernel(&SPEC.replace(right, wrong), SOURCE, "gfx90a").unwrap();
        assert_contains(&output.exits(1).stderr, cause);
    }
}

#[test]
fn an_unknown_architecture_is_an_error_and_no_crash() {
    for architecture in ["gfx9999", "sm_90", "gfx942:bogus+", ""] {
        let Some(output) = user_kernel(SPEC, SOURCE, architecture) else { return };
        let message = output.exits(2).stderr;
        assert_contains(&message, &format!("does not know the architecture `{architecture}`"));
        assert_contains(&message, " gfx90a ");
    }
}
