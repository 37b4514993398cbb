//! The published schemas are current, and a standard validator agrees with opseq.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Folder, project_file};

fn published(name: &str) -> Value {
    let path = project_file(&format!("schemas/{name}.schema.json"));
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn documents(text: &str) -> Vec<Value> {
    let read = |document| {
        let mut value = serde_yaml::Value::deserialize(document).unwrap();
        value.apply_merge().unwrap();
        serde_json::to_value(value).unwrap()
    };
    serde_yaml::Deserializer::from_str(text).map(read).filter(|value| !value.is_null()).collect()
}

fn specs_under(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| specs_under(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "yaml") => {
            vec![path.into()]
        }
        Err(_) => Vec::new(),
    }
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
        let files = specs_under(Path::new(&project_file(root)));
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

#[test]
fn results_fit_their_schema() {
    let folder = Folder::with_spec(
        "tensors: {x: [4]}\nsteps: [{softmax: {x: x}, out: y}]\nmeasure: {samples: 3}",
    );
    let results = folder.opseq("run spec.yaml --device cpu --format json").exits(0).json();
    jsonschema::validate(&folder.opseq("schema results").json(), &results).unwrap();
}
