//! Block scales, pages, experts and backward passes: what is refused, what they cost, and what a user's
//! kernel is given.

use serde_json::{Value, json};

use super::assert_refused;
use crate::support::{
    Folder, Output, assert_contains, every_device, list, message, promised_onednn, statuses,
};

fn expand(spec: &str) -> Value {
    Folder::with_spec(spec).opseq("expand spec.yaml --format json").exits(0).cases().remove(0)
}

#[test]
fn lengths_and_pages_that_do_not_fit_are_refused() {
    let tensors = "{q: [2, 4, 8], cache: [3, 4, 2, 8], dense: [2, 2, 5, 8], narrow: [2, 1], \
        far: {shape: [2, 2], values: [0, 3, 1, 9]}, drawn: {shape: [2, 2], fill: {integers: [3, 9]}}}";
    let paged = |keys: &str| format!("paged_attention: {{q: q, k: cache, {keys}}}");
    let dense = |keys: &str| format!("attention: {{q: dense, k: dense, v: dense, {keys}}}");
    for (step, cause, remedy) in [
        (dense("kv_lengths: [5, 6]"), "kv_lengths[1] is 6, but k has 5 keys", "up to 5"),
        (dense("kv_lengths: [5]"), "1 kv_lengths for 2 sequences", "one for each"),
        (dense("q_lengths: [5, 5]"), "packed", "order: thd"),
        (dense("window: 3"), "needs a causal mask", "bottom_right"),
        (dense("softcap: 0"), "softcap is 0", "positive"),
        (dense("sinks: narrow"), "q has 2 heads", "[2]"),
        (dense("mask: cache"), "does not broadcast", "[2, 2, 5, 5]"),
        (
            "attention: {q: q, k: q, v: q, order: thd, q_lengths: [1, 2]}".into(),
            "add up to 3",
            "2 tokens",
        ),
        (paged("v: cache, kv_lengths: [9, 1]"), "fill 4 pages of 4, but k has 3", "add pages"),
        (
            paged("v: cache, kv_lengths: [1, 5], page_table: narrow"),
            "kv_lengths[1] fills 2 pages",
            "up to 4",
        ),
        (paged("v: cache, kv_lengths: [5, 1], page_table: far"), "page_table[0, 1] is 3", "0 to 2"),
        (paged("v: cache, kv_lengths: [5, 1], page_table: drawn"), "page_table[0, 0] is", "0 to 2"),
        (paged("v: cache, kv_lengths: [1, 1, 1]"), "add up to 3 by default", "q_lengths"),
        (paged("kv_lengths: [1, 1]"), "no values", "v_size"),
        (paged("v_size: 9, kv_lengths: [1, 1]"), "a key has 8", "up to 8"),
    ] {
        assert_refused(tensors, &step, &[cause, remedy]);
    }
}

#[test]
fn scales_narrow_types_and_experts_that_do_not_fit_are_refused() {
    let tensors = "{x: [3, 8], w: {shape: [8, 6], dtype: i4}, s: [2, 6], router: [3, 2], up: [2, 4, 8], down: [2, 8, 2]}";
    let moe = |keys: &str| format!("moe: {{x: x, router: router, w_up: up, {keys}}}");
    for (step, cause, remedy) in [
        ("gemm: {a: x, b: w, scale_b: s, block_b: [3, 1]}", "scale_b is [2, 6]", "shape [3, 6]"),
        ("gemm: {a: x, b: w, scale_b: s}", "scale_b is [2, 6]", "block_b"),
        ("gemm: {a: x, b: w, block_b: [4, 1]}", "no scale_b", "[2, 6]"),
        ("gemm: {a: x, b: w, scale_b: s, block_b: [0, 1]}", "block_b is [0, 1]", "[1, 128]"),
        (
            "gemm: {a: x, b: w, scale_b: s, block_b: [4, 1], zero_b: x}",
            "zero_b is [3, 8]",
            "that shape",
        ),
        ("gemm: {a: x, b: x, trans_b: true, zero_b: 8}", "no zero point", "integer type"),
        ("gemm: {a: x, b: w, scale_out: 2}", "does not go with", "step of its own"),
        ("add: {a: w, b: w}", "a cannot be i4", "gemm"),
        ("cast: {x: x, out_dtype: f8e8m0}", "out cannot be f8e8m0", "scales"),
        ("quantize: {x: x, out_dtype: i4}", "no scale", "`block`"),
        (&moe("w_down: down, top_k: 3"), "top_k is 3, and there are 2 experts", "choose"),
        (&moe("w_down: up, top_k: 1"), "w_down is [2, 4, 8]", "[2, 8, 2]"),
        ("rms_norm_backward: {x: x, dy: s}", "dy is f32 [2, 6]", "that shape"),
    ] {
        assert_refused(tensors, step, &[cause, remedy]);
    }
    for (tensor, cause) in [("[8, 5]", "an even size"), ("[8, 6], strides: [1, 8]", "`strides`")] {
        let folder = Folder::with_spec(&format!(
            "steps: [{{gemm: {{a: x, b: w}}, out: y}}]\ntensors:\n  x: [3, 8]\n  w: {{dtype: u4, shape: {tensor}}}"
        ));
        let error = folder.opseq("validate spec.yaml").exits(2).stderr;
        assert_contains(&error, "spec.yaml:4");
        assert_contains(&error, cause);
    }
}

#[test]
fn only_the_keys_and_experts_in_use_count() {
    // The windows have 3 + 3 + 2 keys, of which 4 + 2 differ, and lie in 2 + 1 pages.
    let paged = expand(
        "tensors: {q: [3, 4, 8], k: [100, 4, 2, 8], v: [100, 4, 2, 6]}
steps: [{paged_attention: {q: q, k: k, v: v, q_lengths: [2, 1], kv_lengths: [9, 2], window: 3}, out: y}]",
    );
    assert_eq!(paged["flops"], 2 * 4 * 8 * (8 + 6));
    assert_eq!(paged["bytes"], 4 * (3 * 4 * (8 + 6) + 6 * 2 * (8 + 6) + 3 + 2 + 2));

    let experts = expand(
        "tensors:
  x: [2, 8]
  router: {shape: [2, 5], values: [0, 9, 0, 0, 8, 0, 1, 0, 0, 0]}
  up: {shape: [5, 4, 8], dtype: i4}
  down: [5, 8, 2]
steps: [{moe: {x: x, router: router, w_up: up, w_down: down, top_k: 2}, out: y}]",
    );
    assert_eq!(experts["flops"], 2 * 2 * 6 * 8 * 2);
    assert_eq!(experts["bytes"], 4 * (16 + 10 + 16) + 3 * (32 / 2 + 16 * 4));
}

#[test]
fn four_bit_values_are_written_and_dumped_one_to_an_element() {
    let folder = Folder::with_spec(
        "tensors:
  x: {shape: [1, 4], values: [1, 10, 100, 1000]}
  w: {shape: [1, 4], dtype: i4, values: [1, -2, 7, -8]}
  scales: {shape: [1, 2], dtype: f8e8m0, values: [4, 0.5]}
steps:
  - {gemm: {a: x, b: w, trans_b: true, scale_b: scales, block_b: [1, 2]}, out: y}
  - {quantize: {x: x, block: [1, 2], out_dtype: f4e2m1, scale_dtype: f8e8m0}, out: [small, found]}",
    );
    for device in every_device() {
        folder.opseq(&format!("run spec.yaml --device {device} --check-only --dump .")).exits(0);
        assert_eq!(folder.npy("w.npy"), [1.0, -2.0, 7.0, -8.0]);
        assert_eq!(folder.npy("y.npy"), [4.0 * -19.0 + 0.5 * -7300.0]);
        assert_eq!(folder.npy("found.npy"), [2.0, 256.0]);
        assert_eq!(folder.npy("small.npy"), [0.5, 4.0, 0.5, 4.0]);
    }
}

#[test]
fn a_missing_forward_pass_is_a_setup_step_that_costs_nothing() {
    let folder = Folder::with_spec(
        "tensors: {q: [1, 1, 4, 8], dy: [1, 1, 4, 8]}
steps: [{attention_backward: {q: q, k: q, v: q, dy: dy}, name: back, out: [dq, dk, dv]}]",
    );
    let case = folder.opseq("run spec.yaml --device cpu --format json").exits(0).cases().remove(0);
    let steps: Vec<_> = list(&case["steps"])
        .iter()
        .map(|step| json!([step["name"], step["op"], step["time_us"].is_null()]))
        .collect();
    assert_eq!(
        steps,
        [json!(["dq.y", "attention", true]), json!(["back", "attention_backward", false])]
    );
    assert_eq!(case["flops"], 2 * 16 * 5 * 8);
}

#[test]
fn fresh_data_keeps_the_routing_and_hard_data_changes_it() {
    let folder = Folder::with_spec(
        "verify: {data: all}
tensors: {x: [4, 8], router: [4, 5], up: [5, 4, 8], down: [5, 8, 2]}
steps: [{moe: {x: x, router: router, w_up: up, w_down: down, top_k: 2}, out: y}]",
    );
    let [given, fresh, tied] = ["given", "fresh", "tied"].map(|set| {
        folder
            .opseq(&format!("run spec.yaml --device cpu --check-only --dump . --dump-set {set}"))
            .exits(0);
        ["x.npy", "router.npy"].map(|name| folder.npy(name))
    });
    assert!(given[0] != fresh[0] && given[1] == fresh[1] && given[1] != tied[1]);
}

#[test]
fn a_variable_keeps_its_name_beside_a_new_key() {
    let folder = Folder::with_spec(
        "vars: {block: 4}
tensors: {x: [4]}
steps: [{quantize: {x: x, scale: 2, out_dtype: i8}, impl: mine, out: y}]
kernels:
  mine: {op: quantize, language: c, source: '', requires: [block == 5], args: []}",
    );
    let cases = folder.opseq("run spec.yaml --device cpu --format json").cases();
    assert_contains(message(&cases[0]), "4");
    assert_eq!(statuses(&cases), ["unsupported"]);
}

#[test]
fn auto_runs_builtin_for_blocks_that_a_library_declines() {
    let Some(variables) = promised_onednn() else { return };
    let folder = Folder::with_spec(
        "sweep: {impl: [vendor, auto]}
tensors: {a: [4, 8], b: [8, 4], s: [2, 4]}
steps: [{gemm: {a: a, b: b, scale_b: s, block_b: [4, 1]}, out: y}]",
    );
    let mut command = folder.command("run spec.yaml --device cpu --check-only --format json");
    let cases = Output::of(command.envs(variables)).cases();
    assert_eq!(statuses(&cases), ["unsupported", "ok"]);
    assert_contains(message(&cases[0]), "step `y`: onednn: ");
    assert_eq!(cases[1]["steps"][0]["impl"], "builtin");
}

#[test]
fn the_default_output_of_a_softmax_adds_up_to_one_in_every_data_set() {
    let folder = Folder::with_spec(
        "vars: {log: false}
tensors: {y: [2, 5, 3], dy: [2, 5, 3]}
steps: [{softmax_backward: {y: y, dy: dy, axis: 1, log: log}, out: dx}]",
    );
    for (log, set) in [(false, "given"), (false, "fresh"), (true, "given")] {
        let flags = format!("--set log={log} --check-only --dump . --dump-set {set}");
        folder.opseq(&format!("run spec.yaml --device cpu {flags}")).exits(0);
        let y = folder.npy("y.npy");
        assert_ne!(y[0], y[3]);
        for first in [0, 1, 2, 15, 16, 17] {
            let row = y[first..].iter().step_by(3).take(5);
            let sum: f32 = row.map(|&value| if log { value.exp() } else { value }).sum();
            assert!((sum - 1.0).abs() < 1e-6, "{sum}");
        }
    }
}
