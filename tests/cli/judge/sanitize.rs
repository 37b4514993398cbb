//! `--sanitize`

use std::process::Command;

use super::with_c_kernel;
use crate::support::{
    Folder, Output, assert_contains, left_out_unless_promised, message, project_argument, promised,
    promised_devices,
};

const BODY: &str = "measure: {samples: 3}\ntensors: {x: [5]}\nsteps: [{activation: {x: x, kind: abs}, impl: mine, out: y}]";

pub fn has_oclgrind() -> bool {
    let is_found = Command::new("oclgrind").arg("--version").output().is_ok();
    if !is_found {
        left_out_unless_promised("oclgrind", "there is no oclgrind");
    }
    is_found
}

#[test]
fn a_c_kernels_unused_read_just_past_the_end_is_found_with_its_line() {
    let run = |reach: &str, flags: &str| {
        let code = format!(
            "for (int i = 0; i < n; i++) out[i] = fabsf(x[i]);\nvolatile T unused = x[{reach}];"
        );
        let folder = with_c_kernel(BODY, "activation", "F32", &code, "");
        folder.opseq(&format!("run spec.yaml --device cpu --format json {flags}")).cases().remove(0)
    };
    // The slack that alignment leaves hides it from the fence.
    assert_eq!(run("n", "")["status"], "ok");
    let stray = run("n", "--sanitize");
    assert!(stray["status"] == "wrong" && stray["time_us"].is_null(), "{stray}");
    assert_contains(
        message(&stray),
        "step `y`: AddressSanitizer reports: heap-buffer-overflow, READ of size 4",
    );
    assert_contains(message(&stray), "mine.c:5");
    assert!(!run("n - 1", "--sanitize")["time_us"].is_null());
}

#[test]
fn a_candidate_that_crashed_in_a_kept_search_is_found_with_its_line() {
    let code = "for (int i = 0; i < n + PAST; i++) out[i] = fabsf(x[i]);";
    let folder = with_c_kernel(BODY, "activation", "F32", code, "tune: {PAST: [0, 2000]}");
    let run = |flags| folder.opseq(&format!("run spec.yaml --device cpu {flags}")).exits(0).stdout;
    assert_contains(&run(""), "SIGSEGV");
    assert_contains(&run("--sanitize"), "mine.c:4");
}

#[test]
fn an_opencl_race_is_named_by_its_lines() {
    let Some(device) = promised("opencl").filter(|_| has_oclgrind()) else { return };
    let spec = project_argument("tests/faults/opencl.yaml");
    let flags = format!("--device {device} --sanitize --check-only --format json");
    let cases = Folder::new().opseq(&format!("run {spec} {flags}")).exits(1).cases();
    let racy = cases.iter().find(|case| case["spec"] == "cl_sum_no_atomic").unwrap();
    assert_contains(message(racy), "data race at local memory, in cl_sum_no_atomic, at line 9");
}

#[test]
fn built_in_kernels_are_clean() {
    let spec = "tensors: {x: [5, 300], w: [300, 7]}
steps:
  - {softmax: {x: x}, out: p}
  - {gemm: {a: p, b: w}, out: y}";
    let is_served =
        |id: &String| id.starts_with("cuda") || (id.starts_with("opencl") && has_oclgrind());
    for device in promised_devices().into_iter().filter(is_served) {
        let flags = format!("--device {device} --set impl=builtin --sanitize --check-only");
        Folder::with_spec(spec).opseq(&format!("run spec.yaml {flags}")).exits(0);
    }
}

#[test]
fn a_missing_checker_is_an_error() {
    let folder = with_c_kernel(BODY, "activation", "F32", "", "");
    let mut command = folder.command("run spec.yaml --device cpu --sanitize");
    let error = Output::of(command.env("CC", "true")).exits(2).stderr;
    assert_contains(&error, "`--sanitize` needs a C compiler with AddressSanitizer");
}
