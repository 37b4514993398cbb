//! What cuDNN must serve, its algorithms, and when it is loaded.

use crate::support::served::assert_serves_its_manuals_ops;
use crate::support::{Folder, Output, list, promised};

#[test]
fn each_op_that_it_claims_runs_on_it() {
    assert_serves_its_manuals_ops("cudnn", "cuda", include_str!("problems.yaml"), "docs/cudnn.md");
}

#[test]
fn winograd_and_fft_pass_and_a_declined_algorithm_keeps_its_row() {
    let folder = Folder::with_spec(
        "tensors: {x: [4, 32, 14, 14], w: [32, 32, 3, 3]}
steps: [{conv: {x: x, w: w, padding: 1}, out: y, impl: cudnn, algo: all}]",
    );
    folder.opseq("validate spec.yaml").exits(0);
    let Some(device) = promised("cuda") else { return };
    let cases =
        folder.opseq(&format!("run spec.yaml --device {device} --format json")).exits(0).cases();
    let algos = list(&cases[0]["steps"][0]["algos"]);
    let status = |name: &str| &algos.iter().find(|algo| algo["name"] == name).unwrap()["status"];
    for name in ["implicit_gemm", "fft", "fft_tiling", "winograd_nonfused"] {
        assert_eq!(status(name), "ok", "{name}");
    }
    assert_eq!(status("direct"), "unsupported");
    // An engine that used TF32 would be wrong.
    assert!(algos.iter().all(|algo| algo["status"] != "wrong"), "{algos:#?}");
    assert_eq!(algos.iter().filter(|algo| algo["first_choice"] == true).count(), 1);
}

#[test]
fn it_is_loaded_only_for_a_step_that_it_may_serve() {
    let Some(device) = promised("cuda") else { return };
    let loads_it = |step: &str| {
        let folder = Folder::with_spec(&format!("tensors: {{a: [8, 8]}}\nsteps: [{step}]"));
        let mut command = folder.command(&format!("run spec.yaml --device {device} --check-only"));
        // The loader writes one file for each process.
        Output::of(command.env("LD_DEBUG", "files").env("LD_DEBUG_OUTPUT", "loads")).exits(0);
        let mut files = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        files.any(|file| std::fs::read_to_string(file).is_ok_and(|log| log.contains("libcudnn")))
    };
    assert!(!loads_it("{gemm: {a: a, b: a}, out: y}"));
    assert!(!loads_it("{softmax: {x: a}, out: y}"));
    assert!(loads_it("{softmax: {x: a}, impl: vendor, out: y}"));
}

#[test]
fn its_elementwise_engines_take_millions_of_elements_or_decline_them() {
    let folder = Folder::with_spec(
        "sweep: {n: [3211264, 3000017]} # the second is prime
tensors: {x: [n]}
steps: [{activation: {x: x, kind: gelu}, out: y}]
---
tensors: {x: [1000000, 8], row: [8]}
steps: [{div: {a: x, b: row}, out: y}]",
    );
    folder.opseq("validate spec.yaml").exits(0);
    let Some(device) = promised("cuda") else { return };
    let command =
        format!("run spec.yaml --device {device} --set impl=cudnn --check-only --format json");
    let cases = folder.opseq(&command).exits(0).cases();
    assert_eq!([&cases[0]["status"], &cases[1]["status"]], ["ok", "unsupported"]);
}

#[test]
fn auto_takes_builtin_where_that_is_the_faster() {
    let folder = Folder::with_spec(
        "vars: {dtype: bf16}
tensors: {small: [8, 64], large: [4096, 4096], image: [1, 8, 9, 9], depthwise: [8, 1, 3, 3], full: [8, 8, 3, 3]}
steps:
  - {add: {a: small, b: small}, out: a}
  - {add: {a: large, b: large}, out: b}
  - {rms_norm: {x: large}, out: c}
  - {conv: {x: image, w: depthwise, groups: 8, activation: relu}, out: d}
  - {conv: {x: image, w: full}, out: e}",
    );
    folder.opseq("validate spec.yaml").exits(0);
    let Some(device) = promised("cuda") else { return };
    let command = format!("run spec.yaml --device {device} --check-only --format json");
    let case = folder.opseq(&command).exits(0).cases().remove(0);
    let runners = [0, 1, 2, 3, 4].map(|step| &case["steps"][step]["impl"]);
    assert_eq!(runners, ["cudnn", "builtin", "builtin", "builtin", "cudnn"]);
}
