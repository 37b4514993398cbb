//! Made-up results files, so that tests of reports know every figure.

use serde_json::{Value, json};

use crate::support::Folder;

/// Text that some format or other would take for its own syntax.
pub const AWKWARD: &str = "a, \"b\" | <script>window.ran=1</script> `c`\nd \u{1b}[31m 行列";

/// A product of 2·10⁹ FLOPs in the spec `demo` on `cuda:0`, its median known to 0.2%.
pub fn case(params: Value, median: f64) -> Value {
    json!({
        "index": 0, "spec": "demo", "problem": "p", "device": "cuda:0", "weight": 1,
        "params": params, "status": "ok", "message": null, "flops": 2_000_000_000, "bytes": 4_000_000,
        "time_us": {
            "median": median, "ci95": [median * 0.998, median * 1.002],
            "samples": [median * 0.99, median, median * 1.02],
        },
        "steps": [step("product", median)],
        "measurement": {"timer": "cupti", "cache": "warm", "launch": "stream"},
    })
}

pub fn step(name: &str, median: f64) -> Value {
    json!({
        "name": name, "op": "gemm", "impl": "cublaslt", "algo": "66", "status": "ok",
        "flops": 2_000_000_000, "bytes": 4_000_000, "time_us": {"median": median},
        "error": {"relative": 2.5e-4, "of_bound": 0.3, "checked": 1.0}, "kernels": ["tile_128"],
    })
}

/// `value` with some fields replaced.
pub fn with(mut value: Value, fields: Value) -> Value {
    value.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    value
}

/// The lines of a run that compares `impl` where it has that axis. Cases are numbered in order.
pub fn lines(cases: impl IntoIterator<Item = Value>) -> Vec<String> {
    let cases: Vec<_> =
        (0..).zip(cases).map(|(index, case)| with(case, json!({"index": index}))).collect();
    let libraries = json!([{"name": "cublaslt", "version": "13.1"}]);
    let device = json!({"id": "cuda:0", "name": "Test GPU", "libraries": libraries});
    let header =
        json!({"version": 1, "planned": cases.len(), "environment": {"devices": [device]}});
    [header].iter().chain(&cases).map(|line| format!("{line}\n")).collect()
}

/// A folder that holds `results.jsonl`.
pub fn folder(cases: impl IntoIterator<Item = Value>) -> Folder {
    let folder = Folder::new();
    folder.write("results.jsonl", lines(cases).concat());
    folder
}

/// What `opseq report` prints of these cases.
#[track_caller]
pub fn report(cases: impl IntoIterator<Item = Value>, flags: &str) -> String {
    folder(cases).opseq(&format!("report results.jsonl {flags}")).exits(0).stdout
}

/// The words of the first line that has `part`.
#[track_caller]
pub fn row(text: &str, part: &str) -> String {
    let line = text.lines().find(|line| line.contains(part));
    let line = line.unwrap_or_else(|| panic!("{part:?} is not in:\n{text}"));
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}
