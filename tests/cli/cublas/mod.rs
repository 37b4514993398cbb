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
