//! The built-in kernels for NVIDIA's later GPUs.

use crate::support::{Folder, Output, assert_contains, left_out_unless_promised, list, promised};

const SPECS: &str = include_str!("tensor_cores.yaml");
/// The sanitizer takes seconds to start for each case.
const SHARDS: usize = 12;
const BUILTIN: &str = "run spec.yaml --set impl=builtin";

#[test]
fn each_family_gets_its_own_kernels() {
    let folder = Folder::with_spec(SPECS);
    let compiled =
        |target: &str| folder.opseq(&format!("compile spec.yaml --target {target} --variants 2"));
    let oldest = compiled("cuda:sm_75");
    if oldest.code == Some(2) {
        return left_out_unless_promised("nvrtc", &oldest.stderr);
    }
    let tables =
        [oldest, compiled("cuda:sm_80"), compiled("cuda:sm_90")].map(|it| it.exits(0).stdout);
    let having = |entry: &str| tables.each_ref().map(|table| table.contains(entry));
    for entry in ["product_by_warps", "attend_by_warps", "dequantize"] {
        assert_eq!(having(entry), [false, true, true], "{entry}");
    }
    for entry in ["product_pipelined", "attend_pipelined"] {
        assert_eq!(having(entry), [false, false, true], "{entry}");
    }
}

#[test]
fn the_kernels_of_each_family_pass_on_ragged_sizes() {
    let Some(device) = promised("cuda") else { return };
    let folder = Folder::with_spec(SPECS);
    let run = |family: &str| {
        let mut command =
            folder.command(&format!("{BUILTIN} --device {device} --check-only --format json"));
        for case in Output::of(command.env("OPSEQ_BUILTIN", family)).exits(0).cases() {
            assert_eq!(case["status"], "ok", "{family}: {case}");
            assert!(list(&case["steps"]).iter().all(|step| step["error"]["checked"] == 1.0));
        }
    };
    std::thread::scope(|scope| {
        for family in ["auto", "sm_80", "portable"] {
            scope.spawn(move || run(family));
        }
    });
    let mut command = folder.command(&format!("{BUILTIN} --device {device}"));
    let refusal = Output::of(command.env("OPSEQ_BUILTIN", "sm_70")).exits(2).stderr;
    assert_contains(&refusal, "OPSEQ_BUILTIN is `sm_70`; write auto, sm_80 or portable");
}

#[test]
fn they_have_no_race_and_no_stray_access() {
    let Some(device) = promised("cuda") else { return };
    let folder = Folder::with_spec(SPECS);
    let sanitize = |shard: usize| {
        let flags = format!("--check-only --sanitize --shard {shard}/{SHARDS}");
        let mut command = folder.command(&format!("{BUILTIN} --device {device} {flags}"));
        Output::of(&mut command).exits(0);
    };
    std::thread::scope(|scope| {
        for shard in 0..SHARDS {
            scope.spawn(move || sanitize(shard));
        }
    });
}
