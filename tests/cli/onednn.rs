//! oneDNN as the CPU's `vendor`. `OPSEQ_TEST_ONEDNN` names the folder of the library.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{
    Folder, Output, assert_contains, left_out, message, promised_onednn, statuses,
};

fn run(folder: &Folder, arguments: &str) -> Option<Output> {
    let mut command =
        folder.command(&format!("run {arguments} --device cpu --set impl=onednn --format json"));
    Some(Output::of(command.envs(promised_onednn()?)))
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
fn quantised_weights_run_from_version_3_11_and_what_it_gets_wrong_is_declined() {
    let folder = Folder::with_spec(include_str!("conformance/onednn-quantised.yaml"));
    let Some(output) = run(&folder, "spec.yaml --check-only") else { return };
    let cases = output.cases();
    let is_too_old = message(&cases[0]).contains("need version 3.11");
    for case in &cases {
        match case["spec"].as_str().unwrap() {
            _ if is_too_old => assert_contains(message(case), "need version 3.11"),
            "weights" | "integer factors" => assert_eq!(case["status"], "ok", "{case}"),
            "misread" => assert_contains(message(case), "onednn: its "),
            _ => assert!(case["status"] == "ok" || case["status"] == "unsupported", "{case}"),
        }
    }
    if is_too_old {
        left_out("quantised weights need oneDNN 3.11");
    }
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
fn its_generated_code_is_named_for_perf() {
    let folder = Folder::with_spec("tensors: {a: [64, 64]}\nsteps: [{softmax: {x: a}, out: y}]");
    let Some(variables) = promised_onednn() else { return };
    let mut command = folder.command("run spec.yaml --device cpu --once --jit-profile jitdump");
    command.envs(variables).env("JITDUMPDIR", folder.path());
    Output::of(&mut command).exits(0);
    // The dump's name gives the worker's process id, which the map's name has too.
    let only_entry = |at: PathBuf| at.read_dir().unwrap().next().unwrap().unwrap().path();
    let dump = only_entry(only_entry(folder.path().join(".debug/jit")));
    let process = dump.file_stem().unwrap().to_str().unwrap().trim_start_matches("jit-");
    let map = format!("/tmp/perf-{process}.map");
    let names = std::fs::read_to_string(&map).unwrap();
    std::fs::remove_file(map).unwrap();
    assert_contains(&names, "softmax");
}

#[test]
fn version_2_is_named_with_what_to_install() {
    let folder = Folder::new();
    folder.write_library(
        "libdnnl.so.2",
        "const int *dnnl_version(void) { static const int v[8] = {2, 6, 3}; return v; }",
    );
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

#[test]
fn auto_passes_over_its_unoptimised_code() {
    let folder = Folder::with_spec(
        "sweep: {impl: [onednn, auto]}
tensors: {x: {shape: [2, 5, 3, 3], strides: [100, 20, 6, 2]}}
steps: [{lrn: {x: x, size: 3}, out: y}]",
    );
    let Some(variables) = promised_onednn() else { return };
    let mut command = folder.command("run spec.yaml --device cpu --check-only --format json");
    let cases = Output::of(command.envs(variables)).exits(0).cases();
    assert_contains(&cases[0]["warnings"].to_string(), "unoptimised");
    assert_eq!(cases[1]["steps"][0]["impl"], "builtin");
    assert_contains(cases[1]["steps"][0]["fallback"].as_str().unwrap(), "unoptimised");
}

#[test]
fn verbose_names_the_files_that_were_tried_and_why_a_library_declined() {
    let folder = Folder::with_spec(
        "tensors: {x: [8, 8], wide: {shape: [8, 8], dtype: f64}}
steps: [{gemm: {a: x, b: x}, name: plain, out: y}, {gemm: {a: wide, b: wide}, name: wide, out: z}]",
    );
    let Some(variables) = promised_onednn() else { return };
    let run = |flags: &str| {
        let mut command =
            folder.command(&format!("run spec.yaml --device cpu --check-only {flags}"));
        Output::of(command.envs(variables.clone())).exits(0).stderr
    };
    let log = run("--verbose");
    for part in ["oneDNN: trying /", "plain: onednn takes it", "wide: onednn declines: "] {
        assert_contains(&log, part);
    }
    assert!(!run("").contains("takes it"));
}
