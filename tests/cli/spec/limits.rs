//! A spec past a limit is refused by name, and one at the limit works.

use crate::support::{Folder, assert_contains};

const STEP: &str = "{softmax: {x: x}, out: x}";

fn spec(first_line: &str, shape: &str) -> String {
    format!("{first_line}\ntensors: {{x: {shape}}}\nsteps: [{STEP}]\n")
}

fn repeated(rounds: &str, block: &str) -> String {
    format!("tensors: {{x: [4]}}\nsteps: [{{repeat: {rounds}, steps: [{block}]}}]")
}

#[test]
fn each_limit_is_named_and_no_long_line_is_quoted() {
    let level = |n: usize| format!("  a{}: &a{0} [{}]\n", n + 1, format!("*a{n}, ").repeat(9));
    let aliases: String = (0..9).map(level).collect();
    let long_aliases =
        format!("vars: {{a: &a {}, b: [{}]}}", "x".repeat(99_999), "*a,".repeat(999));
    let many = "{from: 1, to: 1001}";
    for (text, limit) in [
        (spec(&format!("#{}", "x".repeat(16 << 20)), "[4]"), "16 MiB"),
        (spec(&format!("vars: {}{}", "[".repeat(64), "]".repeat(64)), "[4]"), "64 levels"),
        (spec(&format!("vars: {}", "[".repeat(500_000)), "[4]"), "64 levels"),
        (spec(&format!("vars:\n  a0: &a0 1\n{aliases}"), "[4]"), "1,000,000 nodes"),
        (spec(&format!("vars: {{a: [{}]}}", "1,".repeat(1_000_000)), "[4]"), "1,000,000 nodes"),
        (format!("[{}]", "1,".repeat(8_000_000)), "1,000,000 nodes"),
        (spec(&long_aliases, "[4]"), "16 MiB"),
        (spec(&format!("sweep: {{a: {many}, b: {many}}}"), "[4]"), "limit of 1,000,000"),
        (spec("sweep: {a: {from: 1, to: 1e300}}", "[4]"), "limit of 1,000,000"),
        (repeated("100001", STEP), "100,000 steps"),
        (repeated("2 ** 62", &format!("{{repeat: 8, steps: [{STEP}]}}")), "100,000 steps"),
        (spec("", "'{{ [1] * 99999999 }}'"), "fuel"),
        (spec("", &format!("[{}1]", "1 + ".repeat(9999))), "2,000 characters"),
        (spec("", "[1, 1, 1, 1, 1, 1, 1, 1, 1]"), "limit of 8"),
        (spec("", "[2 ** 32, 2 ** 32]"), "too large to address"),
    ] {
        let message = Folder::with_spec(&text).opseq("validate spec.yaml").exits(2).stderr;
        assert_contains(&message, limit);
        let quoted = message.lines().filter_map(|line| line.split_once(" | ")).next();
        assert!(quoted.is_none_or(|(_, line)| line.chars().count() <= 200), "{message}");
    }
}

#[test]
fn a_case_of_the_most_steps_needs_three_buffers() {
    let output =
        Folder::with_spec(&repeated("100000", STEP)).opseq("expand spec.yaml --format csv");
    assert!(output.exits(0).stdout.contains(",3200000,48\n"));
}

#[test]
fn counts_pass_32_bits_and_sizes_may_be_zero() {
    let cases = Folder::with_spec(
        "sweep: {size: [{m: 65536, n: 32769, k: 1}, {m: 2, n: 3, k: 0}, {m: 0, n: 3, k: 0}]}
tensors: {a: [size.m, size.k], b: [size.k, size.n]}
steps: [{gemm: {a: a, b: b}, out: c}]",
    )
    .opseq("expand spec.yaml --format json")
    .exits(0)
    .cases();
    let costs =
        |key: &str| cases.iter().map(|case| case[key].as_u64().unwrap()).collect::<Vec<_>>();
    assert_eq!(costs("flops"), [2 * 2_147_549_184, 0, 0]);
    assert_eq!(costs("memory"), [4 * (2_147_549_184 + 65536 + 32769), 24, 0]);
}
