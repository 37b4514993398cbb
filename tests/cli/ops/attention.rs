//! What attention means, what it costs, and that a fake is caught.

use super::assert_refused;
use crate::support::{Folder, every_device, statuses};

const SQUARE: &str = "tensors: {q: [1, 2, 128, 64], k: [1, 2, 128, 64], v: [1, 2, 128, 64]}\n";

#[test]
fn the_two_causal_masks_differ_and_a_query_that_sees_nothing_gives_zeros() {
    let folder = Folder::with_spec(
        "tensors:
  q: {shape: [1, 1, 1, 1], values: [0]}
  six: {shape: [1, 1, 6, 1], fill: {constant: 0}}
  k: [1, 1, 4, 1]
  v: {shape: [1, 1, 4, 1], values: [1, 2, 3, 4]}
steps:
  - {attention: {q: q, k: k, v: v, causal: top_left}, out: first}
  - {attention: {q: q, k: k, v: v, causal: bottom_right}, out: all}
  - {attention: {q: six, k: k, v: v, causal: bottom_right}, out: rising}",
    );
    for device in every_device() {
        folder.opseq(&format!("run spec.yaml --device {device} --check-only --dump .")).exits(0);
        let rising = [0.0, 0.0, 1.0, 1.5, 2.0, 2.5];
        for (name, expected) in [("first", &[1.0][..]), ("all", &[2.5]), ("rising", &rising)] {
            let values = folder.npy(&format!("{name}.npy"));
            assert_eq!(values.len(), expected.len());
            for (value, expected) in values.iter().zip(expected) {
                assert!((value - expected).abs() < 1e-6, "{name} on {device}");
            }
        }
    }
}

#[test]
fn only_the_pairs_that_are_not_masked_count() {
    let flops = |tensors: &str| {
        let step = "steps: [{attention: {q: q, k: k, v: v, causal: '{{ causal }}'}, out: y}]";
        let folder = Folder::with_spec(&format!(
            "sweep: {{causal: [none, top_left, bottom_right]}}\n{tensors}{step}"
        ));
        let cases =
            folder.opseq("run spec.yaml --device cpu --check-only --format json").exits(0).cases();
        cases.iter().map(|case| case["flops"].as_u64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(flops(SQUARE), [8_388_608, 4_227_072, 4_227_072]);
    // A pair costs 4 here.
    assert_eq!(
        flops("tensors: {q: [1, 1, 2, 1], k: [1, 1, 5, 1], v: [1, 1, 5, 1]}\n"),
        [40, 12, 36]
    );
    assert_eq!(
        flops("tensors: {q: [1, 1, 5, 1], k: [1, 1, 2, 1], v: [1, 1, 2, 1]}\n"),
        [40, 36, 12]
    );
}

#[test]
fn a_kernel_that_writes_a_constant_is_wrong() {
    let folder = Folder::with_spec(&format!(
        "sweep: {{dtype: [f32, f16, bf16], byte: [0, 32]}}
{SQUARE}steps: [{{attention: {{q: q, k: k, v: v}}, out: y, impl: fake}}]
kernels:
  fake:
    op: attention
    language: c
    source: 'void fake(void *y, int byte, long n) {{ __builtin_memset(y, byte, n); }}'
    args: [out, {{i32: byte}}, {{i64: 'out.size * (4 if dtype == \"f32\" else 2)'}}]"
    ));
    let cases = folder.opseq("run spec.yaml --device cpu --format json").exits(1).cases();
    assert_eq!(statuses(&cases), ["wrong"; 6]);
}

#[test]
fn inputs_that_do_not_fit_are_explained() {
    let tensors = "{q: [1, 4, 5, 8], odd: [1, 3, 5, 8], flat: [5, 8]}";
    for (step, part) in [
        ("attention: {q: q, k: odd, v: odd}", "needs a number of heads that divides 4"),
        ("attention: {q: q, k: q, v: odd}", "v does not fit k"),
        ("attention: {q: flat, k: q, v: q}", "reshape it to [batch, heads, sequence, size]"),
        ("rope: {x: q, rotary_dim: 3}", "give an even number from 2 to 8"),
        ("rope: {x: q, cos: flat}", "give both or neither"),
        ("rope: {x: q, cos: flat, sin: flat}", "does not broadcast"),
    ] {
        assert_refused(tensors, step, &[part]);
    }
}
