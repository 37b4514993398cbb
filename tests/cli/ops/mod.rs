//! `opseq ops`, and what ops say about inputs that do not fit.

mod attention;
mod conversions;
mod coverage;
mod movement;
pub mod random_images;
mod random_products;
mod serving;
mod tensor_cores;

use serde_json::json;

use crate::support::{Folder, assert_contains, project_text};

/// The error points at the step and has these parts, whether the spec is run or only validated.
#[track_caller]
fn assert_refused(tensors: &str, step: &str, parts: &[&str]) {
    let folder =
        Folder::with_spec(&format!("tensors: {tensors}\nsteps:\n  - {step}\n    out: y\n"));
    for command in ["validate spec.yaml", "run spec.yaml"] {
        let error = folder.opseq(command).exits(2).stderr;
        assert_contains(&error, "spec.yaml:3");
        for part in parts {
            assert_contains(&error, part);
        }
    }
}

#[test]
fn the_manual_is_what_the_code_generates() {
    let generated = Folder::new().opseq("ops --format markdown").exits(0).stdout;
    let committed = project_text("docs/ops.md");
    assert!(generated == committed, "run `opseq ops --format markdown > docs/ops.md`");
}

#[test]
fn an_op_shows_its_formula_keys_and_implementations() {
    let folder = Folder::new();
    let table = folder.opseq("ops gemm").exits(0).stdout;
    for part in ["beta·c + bias", "trans_b", "gelu_tanh", "builtin"] {
        assert_contains(&table, part);
    }
    assert!(table.lines().all(|line| line.chars().count() <= 100), "{table}");

    let softmax = folder.opseq("ops softmax --format json").exits(0).json();
    let axis = &softmax["keys"][1];
    assert_eq!(
        [&axis["name"], &axis["takes"], &axis["default"]],
        [&json!("axis"), &json!("integer"), &json!(-1)]
    );
    assert_eq!(softmax["implementations"][0]["device"], "cpu");
}

#[test]
fn a_misspelt_op_gets_the_nearest_name() {
    assert_contains(
        &Folder::new().opseq("ops layernorm").exits(2).stderr,
        "did you mean `layer_norm`?",
    );
}

#[test]
fn inputs_that_do_not_fit_get_a_cause_and_a_remedy() {
    let tensors = "{a: [4, 8], b: [6, 8], v: [4], h: {shape: [4, 8], dtype: f16}, i: {shape: [4], dtype: i32}}";
    for (step, cause, remedy) in [
        (
            "gemm: {a: a, b: b}",
            "inner sizes differ: a is [4, 8], b is [6, 8]",
            "did you mean trans_b: true?",
        ),
        ("gemm: {a: v, b: a}", "not a matrix", "[1, 4] or [4, 1]"),
        ("gemm: {a: a, b: b, trans_b: true, bias: v}", "bias is [4]", "[4, 1] for one a row"),
        ("gemm: {a: a, b: b, trans_b: true, beta: 1}", "no c", "add c"),
        ("gemm: {a: a, b: b, trans_b: true, out_strides: [5, 1]}", "overlap", "at least 6"),
        ("gemm: {a: a, b: b, trans_b: true, gradient_at: 1}", "no activation", "gelu_tanh"),
        ("grouped_gemm: {a: a, b: b, trans_b: true, sizes: [4]}", "a is [4, 8]", "axis of groups"),
        ("fully_connected: {x: a, w: a, bias: a}", "does not broadcast", "the same or 1"),
        ("activation_backward: {dy: a, y: a, kind: gelu}", "from the output", "as x"),
        ("add: {a: a, b: b}", "do not broadcast", "the same or 1"),
        ("add: {a: a, b: h}", "a is f32, b is f16", "make it f32"),
        ("mul: {a: i, b: 0.5}", "i32 cannot hold 0.5", "whole number"),
        ("softmax: {x: a, axis: 2}", "has no axis 2", "from -2 to 1"),
        ("rms_norm: {x: i}", "not a floating type", "f32"),
        ("permute: {x: a, axes: [0, 0]}", "not an order of the axes", "[1, 0]"),
    ] {
        assert_refused(tensors, step, &[cause, remedy]);
    }
}

#[test]
fn one_choice_of_compute_serves_every_type() {
    let spec = "tensors: {a: [8, 8]}\nsteps:\n  - gemm: {a: a, b: a}\n    out: y\n";
    let options = "--set compute=f32,tf32 --set dtype=f64,bf16,i8 --check-only --format json";
    let cases = Folder::with_spec(spec).opseq(&format!("run spec.yaml {options}")).exits(0).cases();
    assert_eq!(cases.iter().filter(|case| case["status"] == "ok").count(), 6);
}

#[test]
fn empty_groups_cost_nothing() {
    let spec = "\
vars: {dtype: f16}
tensors: {a: [16, 2048, 2048], b: [2048, 4]}
steps:
  - grouped_gemm: {a: a, b: b, sizes: [0, 1, 1, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]}
    out: y
";
    let cases =
        Folder::with_spec(spec).opseq("run spec.yaml --check-only --format json").exits(0).cases();
    assert_eq!([&cases[0]["status"], &cases[0]["flops"]], [&json!("ok"), &json!(33_554_432)]);
}
