//! hipblaslt-sequence files.

use serde_json::json;

use super::{fixture, imported, with_input, work};
use crate::support::assert_contains;

#[test]
fn layers_become_steps_that_own_their_tensors() {
    let folder = with_input(fixture("sequence.yaml"));
    let spec = imported(&folder, "");
    let up =
        json!({"a": "B2", "b": "A2", "trans_b": true, "bias": "bias2", "activation": "gelu_tanh"});
    let down = json!({"a": "B3", "b": "A3", "c": "C3", "trans_a": true, "alpha": 0.5, "beta": 2.0});
    let steps = json!([
        {"flush": {"cache": "instruction"}},
        {"gemm": up, "out": "D2", "algo": "hipblaslt:7", "name": "up"},
        {"gemm": down, "out": "D3", "algo": "hipblaslt:12"},
    ]);
    assert_eq!(spec["steps"], steps);
    assert_eq!(spec["tensors"]["bias2"], json!([24]));
    assert_eq!(spec["tensors"]["A3"], json!({"shape": [2, 24, 16], "dtype": "f32"}));
    assert_eq!(spec["vars"], json!({"dtype": "bf16", "cache": "rotate"}));
    let measure = json!({"warmup": 3, "samples": 5, "rotate_size": "8MiB", "workspace": "1MiB"});
    assert_eq!(spec["measure"], measure);
    assert_eq!(work(&folder, "input"), [(1, 3 * 2 * 24 * 8 * 16)]);
}

#[test]
fn the_newer_settings_are_read() {
    let settings = "Rotating: 4096\n  UseGraphMode: true\n  Adaptive: true\n  AdaptiveWarmupTime: 2.5\n  \
                    AdaptiveMaxMeasureTime: 300\n  AdaptiveNoiseThreshold: 0.02\n  AdaptiveMinIters: 4";
    let folder = with_input(fixture("sequence.yaml").replace("Rotating: 8", settings));
    let spec = imported(&folder, "");
    let measure = json!({
        "warmup": "2.5ms", "max_time": "300ms", "max_noise": 0.02,
        "rotate_size": "4096MiB", "workspace": "1MiB",
    });
    assert_eq!((&spec["measure"], &spec["vars"]["launch"]), (&measure, &json!("graph")));
    assert_contains(spec["warnings"][1].as_str().unwrap(), "does not use AdaptiveMinIters");
    folder.opseq("validate input").exits(0);
}

#[test]
fn a_mistake_has_its_line_cause_and_remedy() {
    let mistakes = [
        ("Rotating: 8", "Rotatng: 8", 2, "did you mean `Rotating`?"),
        ("Iter: 5", "Iter: 0", 4, "write 1 or more"),
        ("Type: FLUSH", "Type: flush", 7, "did you mean `FLUSH`?"),
        ("    Alpha: 1\n", "", 8, "the key `Alpha` is missing"),
        ("    BiasType: bf16_r\n", "", 8, "the key `BiasType` is missing"),
        ("[24, 8, 16]", "[24, 8]", 10, "write [m, n, k] or [m, n, k, batch]"),
        ("[24, 8, 16]", "[24, -8, 16]", 10, "expected a whole number"),
        ("DataTypeA: bf16_r", "DataTypeA: f4_r", 15, "type under 8 bits"),
        ("GELU_BIAS", "GELU_BIAZ", 20, "did you mean `HIPBLASLT_EPILOGUE_GELU_BIAS`?"),
        ("GELU_BIAS", "CLAMP_EXT", 20, "`HIPBLASLT_EPILOGUE_CLAMP_EXT`: the bounds"),
    ];
    for (right, wrong, line, message) in mistakes {
        let folder = with_input(fixture("sequence.yaml").replace(right, wrong));
        let error = folder.opseq("validate input").exits(2).stderr;
        assert_contains(&error, &format!("--> input:{line}:"));
        assert_contains(&error, message);
    }
}

#[test]
fn an_index_gives_way_to_the_variable() {
    // The fixture has two layers with an index, and `all` is for one step only.
    let output = with_input(fixture("sequence.yaml")).opseq("validate input --set algo=all");
    assert_contains(&output.exits(2).stderr, "would apply to several steps");
}

#[test]
fn a_written_spec_gives_the_same_cases_and_never_replaces_its_input() {
    let folder = with_input(fixture("sequence.yaml"));
    let output = folder.opseq("import input -o spec.yaml").exits(0);
    assert_eq!((output.stdout.len(), output.stderr.matches("AlgoIndex").count()), (0, 1));
    let cases = |input| folder.opseq(&format!("expand {input} --format json")).exits(0).cases();
    assert_eq!(cases("spec.yaml"), cases("input"));

    assert_contains(&folder.opseq("import input -o ./input").exits(2).stderr, "is the input");
    assert_eq!(folder.read("input"), fixture("sequence.yaml"));
    assert_contains(&folder.opseq("import spec.yaml").exits(2).stderr, "is a spec already");
}
