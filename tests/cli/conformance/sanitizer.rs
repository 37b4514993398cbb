//! Every op's samples under NVIDIA's checker of memory accesses.

use std::process::Command;

use super::{MOST_PROCESSES, write_samples};
use crate::support::{Folder, Output, binary, promised};

#[test]
fn the_built_in_kernels_are_clean_under_compute_sanitizer() {
    let Some(device) = promised("cuda") else { return };
    let folder = Folder::new();
    let ops = write_samples(&folder);
    let sanitize = |share: &[String]| {
        let mut command = Command::new("compute-sanitizer");
        command.args(["--target-processes", "all"]).arg(binary()).arg("run");
        command.args(share.iter().map(|op| format!("{op}.yaml")));
        command.args(["--device", &device, "--set", "impl=builtin", "--check-only"]);
        command.current_dir(folder.path()).env("OPSEQ_CACHE_DIR", "cache");
        let output = Output::of(&mut command).exits(0);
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
