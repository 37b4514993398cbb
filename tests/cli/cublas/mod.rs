//! The fused epilogues, grouped products and transforms of cuBLASLt and cuBLAS, checked and timed.

use serde_json::Value;

use crate::support::{Folder, assert_each_case, promised};

#[test]
fn the_libraries_serve_what_the_manual_says() {
    let folder = Folder::with_spec(include_str!("problems.yaml"));
    folder.opseq("validate spec.yaml").exits(0);
    let Some(device) = promised("cuda") else { return };
    let cases = folder.opseq(&format!("run spec.yaml --device {device} --format json")).cases();
    assert_each_case(&cases, |case| {
        let is_served = |step: &Value| step["impl"] == case["params"]["impl"];
        case["status"] == "ok" && case["steps"].as_array().unwrap().iter().all(is_served)
    });
}

/// One call launches a kernel or two, and cuBLASLt one for each of the 128 groups.
#[test]
fn many_small_groups_go_to_the_library_that_takes_them_in_one_call() {
    let folder = Folder::with_spec(
        "sweep: {impl: [auto, vendor]}
vars: {dtype: bf16, sizes: '{{ [1] * 128 }}'}
tensors: {x: [128, 256], w: [128, 192, 256]}
steps: [{grouped_gemm: {a: x, b: w, trans_b: true, sizes: sizes}, out: y}]",
    );
    folder.opseq("validate spec.yaml").exits(0);
    let Some(device) = promised("cuda") else { return };
    let run = format!("run spec.yaml --device {device} --check-only --format json");
    assert_each_case(&folder.opseq(&run).exits(0).cases(), |case| {
        let runner = &case["steps"][0]["impl"];
        runner == "cublas" || runner == "builtin" && case["params"]["impl"] == "auto"
    });
}
