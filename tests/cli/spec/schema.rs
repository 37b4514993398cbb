//! The published schemas are current, and a standard validator agrees with opseq.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Folder, files_under, project_file, project_text};

fn published(name: &str) -> Value {
    serde_json::from_str(&project_text(&format!("schemas/{name}.schema.json"))).unwrap()
}

fn documents(text: &str) -> Vec<Value> {
    let read = |document| {
        let mut value = serde_yaml::Value::deserialize(document).unwrap();
        value.apply_merge().unwrap();
        serde_json::to_value(value).unwrap()
    };
    serde_yaml::Deserializer::from_str(text).map(read).filter(|value| !value.is_null()).collect()
}

#[test]
fn the_published_schemas_are_what_opseq_prints() {
    for name in ["spec", "results"] {
        let printed = Folder::new().opseq(&format!("schema {name}")).exits(0).json();
        let remedy = format!("cargo run -- schema {name} > schemas/{name}.schema.json");
        assert!(printed == published(name), "the schema has drifted; run: {remedy}");
    }
}

#[test]
fn every_spec_of_the_project_is_valid_by_the_schema_and_by_opseq() {
    let folder = Folder::new();
    let validator = jsonschema::validator_for(&folder.opseq("schema").json()).unwrap();
    for root in ["examples", "specs"] {
        let mut files = files_under(Path::new(&project_file(root)));
        files.retain(|file| file.extension().is_some_and(|extension| extension == "yaml"));
        assert!(!files.is_empty());
        for file in files {
            for document in documents(&std::fs::read_to_string(&file).unwrap()) {
                let errors: Vec<_> =
                    validator.iter_errors(&document).map(|e| e.to_string()).collect();
                assert!(errors.is_empty(), "{}: {errors:?}", file.display());
            }
            folder.opseq(&format!("validate '{}'", file.display())).exits(0);
        }
    }
}

#[test]
fn the_schema_takes_expressions_and_refuses_misspellings() {
    let good = "sweep: {m: {from: 1, to: 2 ** 3}, kind: [relu]}
tensors: {a: {shape: [m, m], dtype: FP16, fill: {normal: 1 / m}}, b: '{{ [m, m] }}'}
steps:
  - repeat: m
    steps: [{gemm: {a: a, b: b, trans_a: m > 2, activation: '{{ kind }}', compute: f32}, out: c}]
  - flush:
measure: {max_noise: 2%, warmup: 3}";
    let folder = Folder::with_spec(good);
    folder.opseq("validate spec.yaml --set dtype=f16").exits(0);
    let validator = jsonschema::validator_for(&folder.opseq("schema").json()).unwrap();
    validator.validate(&documents(good)[0]).unwrap();
    for (right, wrong) in [
        ("tensors", "tensor"),
        ("trans_a", "transa"),
        ("gemm", "gem"),
        ("FP16", "FP61"),
        ("normal", "norm"),
        ("f32", "f23"),
        ("from", "form"),
        ("warmup", "warm_up"),
        (", out: c", ""),
    ] {
        assert!(!validator.is_valid(&documents(&good.replace(right, wrong))[0]), "{wrong}");
    }
}
