//! Real workload files of the other tools, which are not part of this repository.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Folder, files_under, left_out, project_file, promised_devices};

const CORPUS: &str = "../shared/data";

/// Each file that loses calls: how many, and a part of each reason. All others lose none.
const LOSSES: &[(&str, u64, &[&str])] = &[
    // The source's zero point of two attention products multiplies a sum that changes with the input.
    ("benchdnn/matmul/harness_matmul_bert_inf_sb_int8", 2, &["gemm has no zero points"]),
    // The smoke tests cover oneDNN's own options: `linear` is no activation, and only gemm is quantised.
    ("benchdnn/matmul/test_matmul_smoke", 104, &["linear:2:1"]),
    ("benchdnn/conv/test_conv_smoke", 126, &["linear:2:1", "this op takes no scales"]),
    ("benchdnn/pool/test_pool_smoke", 99, &["this op takes no post-ops"]),
    // The norms and softmax keep their input's floating type, and a norm finds its own statistics.
    ("benchdnn/lnorm/test_lnorm_smoke", 152, &["its own statistics", "no gradient", "cannot turn"]),
    (
        "benchdnn/softmax/test_softmax_smoke",
        80,
        &["cannot turn", "not a floating type", "this op takes no scales"],
    ),
    // A reorder is the price of oneDNN's blocked layouts, which no other library has.
    ("onednn-verbose/resnet-block.log", 70, &["a reorder"]),
];

/// Checks every case of `spec.yaml`, and runs the cheapest unless even that would take seconds.
fn runs_its_cheapest_case(folder: &Folder, name: &str) -> bool {
    let cases = folder.opseq("expand spec.yaml --format json").exits(0).cases();
    let size = |case: &Value, key: &str| case[key].as_u64().unwrap();
    let costs = cases.iter().map(|case| size(case, "flops") + 20 * size(case, "bytes"));
    let (cost, index) = costs.zip(0..).filter(|(cost, _)| *cost > 0).min().unwrap();
    let is_cheap = cost < 300_000_000;
    let gpu = promised_devices().into_iter().filter(|id| id.starts_with("cuda"));
    for device in is_cheap.then(|| "cpu".into()).into_iter().chain(gpu) {
        let flags = format!("--case {index} --device {device} --check-only --format json");
        let case = &folder.opseq(&format!("run spec.yaml {flags}")).exits(0).cases()[0];
        assert_eq!(case["status"], "ok", "{name} on {device}: {case}");
    }
    is_cheap
}

#[test]
fn every_real_workload_imports_and_a_sample_of_it_runs() {
    let corpus = PathBuf::from(project_file(CORPUS));
    if !corpus.is_dir() {
        return left_out(&format!("{CORPUS} is absent"));
    }
    let files = files_under(&corpus).into_iter().filter(|path| path.parent() != Some(&corpus));
    let folder = Folder::new();
    let mut files_with_losses = 0;
    let mut files_run = 0;
    for path in files {
        let name = path.strip_prefix(&corpus).unwrap().to_str().unwrap();
        let report =
            folder.opseq(&format!("import '{}' -o spec.yaml", path.display())).exits(0).stderr;
        files_run += usize::from(runs_its_cheapest_case(&folder, name));

        let losses = LOSSES.iter().find(|(file, ..)| *file == name);
        let (_, count, expected) = losses.copied().unwrap_or_default();
        let reasons = report.lines().filter_map(|line| Some(line.split_once(": left out: ")?.1));
        let known = |reason: &str| {
            let found = expected.iter().find(|part| reason.contains(*part));
            found.unwrap_or_else(|| panic!("{name} loses a call: {reason}"))
        };
        assert_eq!(BTreeSet::from_iter(reasons.map(known)), expected.iter().collect(), "{name}");
        if count > 0 {
            assert!(report.contains(&format!(", {count} left out\n")), "{report}");
            files_with_losses += 1;
        }
    }
    assert_eq!(files_with_losses, LOSSES.len());
    assert!(files_run >= 30, "only {files_run} files had a case that is cheap enough");
}
