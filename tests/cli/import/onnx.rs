//! ONNX's nodes, and models as exporters write them, against onnxruntime's answers.

use super::answers::assert_gives_its_answers;
use super::{with_input, work};
use crate::support::{Folder, assert_contains, every_device, project_argument, project_file};

/// Each family with how often it has attention, a norm and rope.
const FAMILIES: [(&str, [usize; 3]); 7] = [
    ("bert", [1, 3, 0]),
    ("gpt2", [1, 3, 0]),
    ("t5", [3, 7, 0]),
    ("vit", [1, 3, 0]),
    ("whisper", [1, 3, 0]),
    ("llama", [1, 3, 2]),
    ("mobilenet", [0, 0, 0]),
];

#[test]
fn exported_models_agree_with_onnxruntime_plain_and_fused() {
    for (family, expected) in FAMILIES {
        for export in ["script13", "script17", "dynamo18", "dynamo23"] {
            let model = format!("onnx/{family}-{export}.onnx");
            assert_gives_its_answers(&model, "--device cpu");
            let ops = assert_gives_its_answers(&model, "--device cpu --fuse");
            let count = |end| ops.iter().filter(|op| op.ends_with(end)).count();
            assert_eq!(["attention", "_norm", "rope"].map(count), expected, "{model}");
            assert_eq!(["softmax", "sqrt"].map(count), [0, 0], "{model}");
            // Only the tables of rope are left to `math`, so GELU has been found too.
            assert!(family == "llama" || count("math") == 0, "{model}");
        }
    }
}

#[test]
fn a_transformer_keeps_its_sizes_variable() {
    for model in ["bert-script13", "llama-script17", "llama-dynamo18", "gpt2-dynamo23"] {
        let model = project_argument(&format!("tests/fixtures/onnx/{model}.onnx"));
        for flags in ["", "--fuse"] {
            let folder = Folder::new();
            folder.opseq(&format!("import {model} {flags} --set sequence=60 -o net.yaml")).exits(0);
            let sizes = "--set batch=1,3 --set sequence=1,7";
            let run = format!("run net.yaml {sizes} --device cpu --check-only --format json");
            assert_eq!(folder.opseq(&run).exits(0).cases().len(), 4);
        }
    }
}

#[test]
fn layers_go_past_a_node_that_opseq_lacks() {
    let with_unknown_node = |name: &str, known: &str, unknown: &str| {
        let mut model =
            std::fs::read(project_file(&format!("tests/fixtures/onnx/{name}"))).unwrap();
        let field = [&[0x22, known.len() as u8], known.as_bytes()].concat();
        let start = model.windows(field.len()).position(|window| window == field).unwrap();
        model[start + 2..][..known.len()].copy_from_slice(unknown.as_bytes());
        with_input(model)
    };
    let products = |folder: &Folder| -> u64 {
        work(folder, "input --only gemm --set sequence=5").iter().map(|(count, _)| count).sum()
    };
    // This exporter states the shape of that node's output.
    let folder = with_unknown_node("bert-dynamo18.onnx", "Erf", "Det");
    assert_contains(
        &folder.opseq("import input --set sequence=5").exits(2).stderr,
        "--layers leaves",
    );
    assert_eq!(products(&folder), 8);
    let run =
        folder.opseq("run input --layers --set sequence=5 --device cpu --check-only").exits(0);
    assert_contains(&run.stderr, "left out: Det (");

    let folder = with_unknown_node("bert-script17.onnx", "Softmax", "Hardmax");
    assert_eq!(products(&folder), 4);
    let report = folder.opseq("import input --layers --set sequence=5").exits(0).stderr;
    assert_contains(&report, "more after those, whose shapes the file does not state");
}

#[test]
fn nodes_that_are_easy_to_mistake_agree_with_onnxruntime() {
    for device in every_device() {
        for opset in [7, 10, 11, 24] {
            let flags = format!("--device {device}");
            assert_gives_its_answers(&format!("onnx/nodes-{opset}.onnx"), &flags);
        }
    }
}

#[test]
fn a_layers_mask_keeps_its_type() {
    let model = project_argument("tests/fixtures/onnx/nodes-24.onnx");
    let spec = Folder::new().opseq(&format!("import {model} --only attention")).exits(0).stdout;
    let spec: serde_json::Value = serde_yaml::from_str(&spec).unwrap();
    assert_eq!(spec["tensors"]["mask"]["dtype"], "f32");
}

#[test]
fn sizes_that_do_not_fit_are_named_and_a_layers_label_has_its_variables() {
    let model = project_argument("tests/fixtures/onnx/bert-script17.onnx");
    let import = |flags| Folder::new().opseq(&format!("import {model} {flags}"));
    let error = import("--set sequence=5000").exits(2).stderr;
    assert_contains(&error, "that is with batch=1, sequence=5000");
    assert!(!error.contains("--layers"), "{error}");
    assert_contains(&import("--set sequence=5 --only gemm").exits(0).stdout, "gemm (sequence)x");
}
