//! The fused epilogues, grouped products and transforms of cuBLASLt and cuBLAS, checked and timed.

use crate::support::{Folder, promised};

#[test]
fn the_libraries_serve_what_the_manual_says() {
    let folder = Folder::with_spec(include_str!("cublas.yaml"));
    folder.opseq("validate spec.yaml").exits(0);
    let Some(device) = promised("cuda") else { return };
    let cases = folder.opseq(&format!("run spec.yaml --device {device} --format json")).cases();
    let is_served = |case: &serde_json::Value| {
        let mut steps = case["steps"].as_array().unwrap().iter();
        case["status"] == "ok" && steps.all(|step| step["impl"] == case["params"]["impl"])
    };
    let faults: Vec<_> = (cases.iter().filter(|case| !is_served(case)))
        .map(|case| format!("{} {}: {}", case["spec"], case["params"], case["message"]))
        .collect();
    assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}
