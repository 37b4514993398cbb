//! oneDNN as the CPU's `vendor`. `OPSEQ_TEST_ONEDNN` names the folder of the library.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::planted::{message, statuses};
use crate::support::{Folder, Output, assert_contains, left_out};

const OPS: &str = "gemm fully_connected conv conv_transpose conv_backward_data conv_backward_filter pool \
    batch_norm lrn softmax layer_norm activation add sub mul div min max exp sqrt permute";

/// Forms in f32, which every processor has, that the ops' samples give only in other types.
const FORMS: &str = "
tensors:
  a: [2, 19, 33]
  w: {shape: [70, 33], static: true}
  c: [2, 19, 70]
  row: [70]
  column: [19, 1]
  image: [2, 16, 9, 9]
  filters: {shape: [16, 8, 3, 3], static: true}
  shift: [16]
steps:
  - {out: fused, gemm: {a: a, b: w, trans_b: true, c: c, beta: 1, bias: row, activation: gelu}}
  - {out: scaled, gemm: {a: a, b: w, trans_b: true, c: c, alpha: 0.5, beta: -3, bias: row, scale_a: column}}
  - {out: difference, sub: {a: fused, b: row}}
  - {out: product, mul: {a: column, b: scaled}}
  - {out: larger, max: {a: difference, b: product}}
  - {out: packed, conv: {x: image, w: filters, groups: 2, padding: 1, bias: shift, activation: relu}}
  - {out: joined, conv: {x: packed, w: filters, groups: 2, padding: 1, residual: image}}
  - {out: wider, conv_transpose: {x: joined, w: filters, groups: 2, stride: 2, bias: shift}}
";

/// `None` if no library is promised.
fn run(folder: &Folder, arguments: &str) -> Option<Output> {
    let Some(library) = std::env::var_os("OPSEQ_TEST_ONEDNN") else {
        left_out("OPSEQ_TEST_ONEDNN names no folder with oneDNN");
        return None;
    };
    let mut command =
        folder.command(&format!("run {arguments} --device cpu --set impl=onednn --format json"));
    Some(Output::of(command.env("OPSEQ_LIBRARY_PATH", library)))
}

/// Its relu, min, max and exp do not pass NaN on, and opseq rightly says so.
pub fn only_drops_nan(case: &Value) -> bool {
    let mut failed = steps(case).filter(|step| step["status"] != "ok");
    case["status"] == "wrong"
        && failed.all(|step| step["impl"] == "onednn" && message(step).contains("expected NaN"))
}

fn steps(case: &Value) -> impl Iterator<Item = &Value> {
    case["steps"].as_array().into_iter().flatten()
}

#[test]
fn every_op_that_it_has_passes_samples_on_it() {
    let folder = Folder::with_spec(FORMS);
    let mut files = String::from("spec.yaml");
    for op in OPS.split_whitespace() {
        folder.write(&format!("{op}.yaml"), folder.opseq(&format!("ops {op} --samples")).stdout);
        files += &format!(" {op}.yaml");
    }
    let Some(output) = run(&folder, &format!("{files} --check-only")) else { return };
    let cases = output.cases();
    for case in &cases {
        let passes = ["ok", "unsupported"].iter().any(|status| case["status"] == *status);
        assert!(
            passes || only_drops_nan(case),
            "{} {}: {}",
            case["spec"],
            case["params"],
            message(case)
        );
    }
    let ran = cases
        .iter()
        .flat_map(steps)
        .filter(|step| step["impl"] == "onednn" && step["status"] == "ok");
    let ran: BTreeSet<_> = ran.filter_map(|step| step["op"].as_str()).collect();
    let missing: Vec<_> = OPS.split_whitespace().filter(|op| !ran.contains(op)).collect();
    assert!(missing.is_empty(), "never ran {missing:?}; {}", message(&cases[0]));
}

#[test]
fn only_static_weights_are_packed_outside_the_time_for_any_threads_and_copy() {
    let folder = Folder::with_spec(
        "sweep: {fixed: [true, false], threads: [1, 3]}
vars: {cache: rotate}
measure: {max_time: 20ms, rotate_size: 1MiB}
tensors: {x: [2, 32, 14, 14], w: {shape: [32, 32, 3, 3], static: fixed}}
steps: [{conv: {x: x, w: w}, out: y}]",
    );
    let Some(output) = run(&folder, "spec.yaml") else { return };
    let cases = output.exits(0).cases();
    assert_eq!(statuses(&cases), ["ok"; 4]);
    let is_packed =
        |case: &Value| case["steps"][0]["algo"].as_str().unwrap().ends_with("prepacked");
    assert_eq!(cases.iter().map(is_packed).collect::<Vec<_>>(), [true, true, false, false]);
}

#[test]
fn its_log_goes_to_standard_error_and_shows_the_threads() {
    let folder = Folder::with_spec("tensors: {a: [64, 64]}\nsteps: [{gemm: {a: a, b: a}, out: c}]");
    let Some(output) = run(&folder, "spec.yaml --once --onednn-verbose --set threads=3") else {
        return;
    };
    assert_eq!(statuses(&output.cases()), ["ok"]);
    assert_contains(&output.stderr, "exec,cpu,matmul");
    assert_contains(&output.stderr, "nthr:3");
}

#[test]
fn version_2_is_named_with_what_to_install() {
    let folder = Folder::new();
    folder.write(
        "old.c",
        "const int *dnnl_version(void) { static const int v[8] = {2, 6, 3}; return v; }",
    );
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "old.c", "-o", "libdnnl.so.2"]).current_dir(folder.path());
    Output::of(&mut compile).exits(0);
    let mut devices = folder.command("devices --format json");
    let listed = Output::of(devices.env("OPSEQ_LIBRARY_PATH", folder.path())).json();
    let libraries = listed["backends"][0]["libraries"].as_array().unwrap();
    match libraries.iter().find(|library| library["name"] == "onednn").unwrap()["problem"].as_str()
    {
        Some(problem) => assert_contains(
            problem,
            "is version 2.6, which has another interface; install oneDNN 3",
        ),
        None => left_out("oneDNN 3 is installed, and is preferred"),
    }
}
