//! Every op's samples, on the CPU and on each promised device, under every implementation.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Folder, left_out, promised_devices};

/// Most of the time goes to compilers, which use one core each.
const MOST_PROCESSES: usize = 8;

#[test]
fn every_ops_samples_pass_on_every_device() {
    let folder = Folder::new();
    let catalogue = folder.opseq("ops --format json").exits(0).json();
    let ops: Vec<&str> = catalogue.as_array().unwrap().iter().map(|op| text(&op["name"])).collect();
    for op in &ops {
        folder.write(
            &format!("{op}.yaml"),
            folder.opseq(&format!("ops {op} --samples")).exits(0).stdout,
        );
    }
    let mut devices = promised_devices();
    if devices.is_empty() {
        left_out("every device but the CPU: OPSEQ_TEST_DEVICES names none");
    }
    devices.insert(0, "cpu".into());

    let mut failures = Vec::new();
    for device in &devices {
        let builtin = run_samples(&folder, &ops, device, "builtin");
        failures.extend(
            builtin.iter().filter(|case| !passes(case)).map(|case| describe(case, "builtin")),
        );
        let sampled = ops_where(&builtin, |_| true);
        failures.extend(
            ops.iter().filter(|op| !sampled.contains(*op)).map(|op| format!("{op} has no samples")),
        );
        let unchecked = ops_where(&builtin, |step| step["impl"] == "reference");
        if !unchecked.is_empty() {
            left_out(&format!("{device} can only run the references of {unchecked:?}"));
        }

        let vendor = run_samples(&folder, &ops, device, "vendor");
        let (declined, ran): (Vec<_>, Vec<_>) =
            vendor.iter().partition(|case| case["status"] == "unsupported");
        failures.extend(
            ran.into_iter()
                .filter(|case| !passes(case) && !crate::onednn::only_drops_nan(case))
                .map(|case| describe(case, "vendor")),
        );
        if !declined.is_empty() {
            left_out(&format!(
                "no library of {device} takes {} of {} samples",
                declined.len(),
                vendor.len()
            ));
        }
    }
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

fn run_samples(folder: &Folder, ops: &[&str], device: &str, implementation: &str) -> Vec<Value> {
    let processes = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_PROCESSES);
    let run_share = |first: usize| {
        let files: String =
            ops[first..].iter().step_by(processes).map(|op| format!("{op}.yaml ")).collect();
        let options =
            format!("--check-only --format json --device {device} --set impl={implementation}");
        folder.opseq(&format!("run {files} {options}")).cases()
    };
    std::thread::scope(|scope| {
        let shares: Vec<_> =
            (0..processes).map(|first| scope.spawn(move || run_share(first))).collect();
        shares.into_iter().flat_map(|share| share.join().unwrap()).collect()
    })
}

/// Only the CPU may run a step's reference, which nothing can check.
fn passes(case: &Value) -> bool {
    let excused = |step: &Value| step["status"] == "ok" || step["impl"] == "reference";
    case["status"] == "ok"
        || (case["status"] == "unverified" && case["device"] == "cpu" && steps(case).all(excused))
}

fn ops_where(cases: &[Value], wanted: impl Fn(&Value) -> bool) -> BTreeSet<&str> {
    cases.iter().flat_map(steps).filter(|step| wanted(step)).map(|step| text(&step["op"])).collect()
}

fn describe(case: &Value, implementation: &str) -> String {
    let [spec, device, status, message] =
        ["spec", "device", "status", "message"].map(|key| text(&case[key]));
    format!("{spec} {} on {device} under {implementation} is {status}: {message}", case["params"])
}

fn steps(case: &Value) -> impl Iterator<Item = &Value> {
    case["steps"].as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[test]
fn the_built_in_kernels_are_clean_under_compute_sanitizer() {
    let Some(device) = crate::support::promised("cuda") else { return };
    let folder = Folder::new();
    let catalogue = folder.opseq("ops --format json").exits(0).json();
    let ops: Vec<&str> = catalogue.as_array().unwrap().iter().map(|op| text(&op["name"])).collect();
    let sanitize = |share: &[&str]| {
        let mut command = std::process::Command::new("compute-sanitizer");
        command.args(["--target-processes", "all"]).arg(crate::support::binary()).arg("run");
        for op in share {
            folder.write(
                &format!("{op}.yaml"),
                folder.opseq(&format!("ops {op} --samples")).exits(0).stdout,
            );
            command.arg(format!("{op}.yaml"));
        }
        command
            .args(["--device", &device, "--set", "impl=builtin", "--check-only"])
            .current_dir(folder.path());
        let output = crate::support::Output::of(command.env("OPSEQ_CACHE_DIR", "cache")).exits(0);
        let findings: Vec<_> =
            output.stdout.lines().filter(|line| line.starts_with("=====")).collect();
        assert_eq!(findings, ["========= COMPUTE-SANITIZER", "========= ERROR SUMMARY: 0 errors"]);
    };
    std::thread::scope(|scope| {
        for share in ops.chunks(ops.len().div_ceil(MOST_PROCESSES)) {
            scope.spawn(|| sanitize(share));
        }
    });
}
