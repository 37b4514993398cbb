//! Each kind of bad spec gets its file, line, cause and remedy, and exit status 2.

use crate::support::{Folder, assert_contains};

const GOOD: &str = "\
name: café
sweep:
  m: [2, 4]
vars: {k: 3}
tensors:
  a: [m, k]
  b: [k, 5]
steps:
  - gemm: {a: a, b: b}
    out: c
  - softmax: {x: c}
    out: d
    if: false
report: {compare: m, baseline: 2}
kernels:
  mine: {op: gemm, language: c, source: '', args: [a, b, out]}
";

/// The text to replace, its replacement, and the place, cause and remedy to expect.
#[rustfmt::skip]
const MISTAKES: &[[&str; 5]] = &[
    ["tensors:", "tensor:", "5:1", "unknown key `tensor`", "did you mean `tensors`?"],
    ["name: café", "version: 2", "1:10", "not 2", "update opseq"],
    ["- gemm:", "- gem:", "9:5", "unknown op `gem`", "did you mean `gemm`?"],
    ["- gemm:", "- matmul:", "9:5", "unknown op `matmul`", "`gemm`? `opseq ops` lists"],
    ["- softmax:", "- silu:", "11:5", "unknown op `silu`", "`activation` with `kind: silu`"],
    ["[m, k]", "{shape: [m, k], dtype: k}", "6:29", "unknown type `k`", "write \"{{ k }}\""],
    ["b: b}", "b: b, out_dtype: k}", "9:35", "unknown type `k`", "write \"{{ k }}\""],
    ["b: b}", "b: b, transb: true}", "9:24", "gemm: unknown key `transb`", "`trans_b`?"],
    ["{x: c}", "{x: c, axes: 0}", "11:21", "unknown key `axes`", "did you mean `axis`?"],
    ["b: b}", "b: b, out: c}", "9:24", "unknown key `out`", "beside `gemm`"],
    ["    out: c", "    out: c\n    alpha: 2", "11:5", "unknown key `alpha`", "inside `gemm`"],
    ["  - softmax: {x: c}\n    out: d", "    softmax: {x: c}", "11:5", "has both", "own dash"],
    [", b: b}", "}", "9:11", "the key `b` is missing", "add `b:`"],
    ["b: b}", "b: bb}", "9:21", "unknown tensor `bb`", "did you mean `b`?"],
    ["b: b}", "b: b, activation: rleu}", "9:36", "unknown choice `rleu`", "`relu`?"],
    ["b: b}", "b: b, alpha: .inf}", "9:31", "not finite", "finite number"],
    ["b: [k, 5]", "b: [5, k]", "9:21", "a is [2, 3], b is [5, 3]", "trans_b"],
    ["[m, k]", "[m, kk]", "6:10", "undefined name `kk`", "did you mean `k`?"],
    ["[m, k]", "[m, 5 / 2]", "6:10", "2.5 is not a whole number", "cdiv"],
    ["[m, k]", "[m - 3, k]", "6:7", "-1 is negative", "0 or more"],
    ["[m, k]", "[8 // (m - 4) * 0, k]", "6:7", "division by zero", "with m=4"],
    ["[m, k]", "[m ** 70, k]", "6:7", "64 bits", "smaller"],
    ["[m, k]", "[m +, k]", "6:7", "not a valid expression", "as in Python"],
    ["[m, k]", "[cdiv(m, 4), k]", "6:7", "splits this call", "write: a: [\"cdiv(m, 4)\", k]"],
    ["{k: 3}", "{k: {{ m }}}", "4:11", "unquoted `{{`", "write: vars: {k: \"{{ m }}\"}"],
    ["name: café", "name: {{ m }} é", "1:7", "unquoted `{{`", "write: name: \"{{ m }} é\""],
    ["{k: 3}", "{k: m + 1}", "6:10", "the text `m + 1`", "whole expression in \"{{ }}\""],
    ["[m, k]", "{shape: [m, k], dtype: fp8}", "6:29", "several types", "f8e4m3, f8e5m2"],
    ["{k: 3}", "{é: 1, k: 3, dtype: f61}", "4:27", "unknown type `f61`", "f16"],
    ["[m, k]", "{shape: [m, k], values: [1]}", "6:30", "has 1 values", "give 6"],
    ["[m, k]", "{shape: [m, k], strides: [1]}", "6:31", "strides are [1]", "each axis"],
    ["[m, k]", "{shape: [m, k], fill: {uniform: [1, 0]}}", "6:28", "no range", "lower first"],
    ["[m, k]", "{file: gone.npy}", "6:13", "cannot read gone.npy", "check the path"],
    ["  b: [k, 5]", "  a: [k, 5]", "7:3", "`a` appears twice", "rename"],
    ["  b: [k, 5]", "\tb: [k, 5]", "7:1", "a tab", "indent with spaces"],
    ["name: ", "name:\u{a0}", "1:6", "no-break space", "plain one"],
    ["if: false", "if: fal\x1bse", "13:12", "control character", "remove it"],
    ["{k: 3}", "{k: *three}", "4:11", "unknown anchor `three`", "`&name`"],
    ["{k: 3}", "{k: !!int three}", "4:11", "its tag's type", "remove the tag"],
    ["name: café", "```yaml", "1:1", "not valid YAML", "Markdown fence"],
    ["[k, 5]", "[k, 5", "8:6", "not valid YAML", "close the bracket"],
    ["if: false", "if: !k", "13:9", "YAML tag", "`not x`"],
    ["if: false", "if: k", "13:9", "expected true or false, found 3", "comparison"],
    ["[2, 4]", "{from: 2, to: 4, step: 0}", "3:6", "step 0", "another step"],
    ["[2, 4]", "{from: 2, to: 4, factor: 1}", "3:6", "factor 1", "factor 2"],
    ["[2, 4]", "{from: 4, to: 2}", "3:6", "range is empty", "swap"],
    ["[2, 4]", "[]", "3:6", "no values", "give it one"],
    ["{k: 3}", "{k: 3, m: 1}", "4:14", "both an axis and a variable", "rename"],
    ["name: café", "where: [m > 9]", "1:1", "no case is left", "loosen"],
    ["name: café", "measure: {max_time: 2}", "1:21", "needs a unit", "2s or 2ms"],
    ["name: café", "measure: {workspace: 2 miles}", "1:22", "unknown unit", "MiB"],
    ["compare: m", "compare: mm", "14:19", "unknown axis `mm`", "did you mean `m`?"],
    ["baseline: 2", "baseline: 128", "14:32", "no value `128`", "2, 4"],
    ["{k: 3}", "{k: 3, impl: cublast}", "4:20", "unknown implementation", "`cublaslt` or `cublas`?"],
    ["if: false", "impl: mine", "13:11", "implements gemm, not softmax", "another kernel"],
    ["op: gemm", "op: gem", "16:14", "unknown op `gem`", "`gemm`?"],
    ["args:", "arg:", "16:45", "unknown key `arg`", "`args`?"],
];

#[test]
fn each_mistake_has_a_place_a_cause_and_a_remedy() {
    assert_eq!(
        Folder::with_spec(GOOD).opseq("validate spec.yaml").exits(0).stdout,
        "café: ok, 2 cases\n"
    );
    let unmet = |[from, to, place, cause, remedy]: &[&str; 5]| {
        assert!(GOOD.contains(from), "{from}");
        let output = Folder::with_spec(&GOOD.replacen(from, to, 1)).opseq("validate spec.yaml");
        let (first, rest) = output.stderr.split_once('\n').unwrap_or_default();
        let is_met = output.code == Some(2)
            && first.starts_with("error: ")
            && first.contains(cause)
            && rest.contains(&format!("--> spec.yaml:{place}\n"))
            && rest.split_once('^').is_some_and(|(_, advice)| advice.contains(remedy));
        (!is_met).then(|| format!("{to} ({place}, {cause}, {remedy}):\n{}", output.stderr))
    };
    let unmet: Vec<String> = MISTAKES.iter().filter_map(unmet).collect();
    assert!(unmet.is_empty(), "{}", unmet.join("\n"));
}

#[test]
fn an_error_shows_the_line_the_case_and_how_many_more_there_are() {
    let spec = GOOD.replace("[m, k]", "[m, 2 * kk]").replace("[2, 4]", "{from: 1, to: 8}");
    let expected = "\
error: undefined name `kk`
 --> spec.yaml:6:10
  |
6 |   a: [m, 2 * kk]
  |          ^^^^^^ did you mean `k`?
  = with m=1 (and 7 more cases)
";
    assert_eq!(Folder::with_spec(&spec).opseq("expand spec.yaml").exits(2).stderr, expected);
}

#[test]
fn a_kernel_that_no_case_uses_gets_a_warning() {
    let warning = Folder::with_spec(GOOD).opseq("validate spec.yaml").exits(0).stderr;
    assert_contains(&warning, "warning: no case uses the kernel `mine`\n  --> spec.yaml:16:3");
    assert_contains(&warning, "add `impl: [auto, mine]` to `sweep`");
}

#[test]
fn mistakes_on_the_command_line_are_named() {
    let folder = Folder::with_spec(GOOD);
    for (arguments, message) in [
        ("--set kk=1", "nothing reads `kk`\n  = did you mean `k`?"),
        // The kernel reads the op's `n`, which hides the variable.
        ("--set n=1 --set impl=mine", "nothing reads `n`"),
        ("--set k", "write --set NAME=V1,V2"),
        ("--set k=1 --set k=2", "twice"),
        ("--set device=cpu", "use --device"),
        ("--set cache=cold", "cache: unknown choice `cold`"),
        ("--set impl=mien", "did you mean `mine`?"),
        ("--input aa=x.npy", "did you mean `a`?"),
        ("gone.yaml", "cannot read gone.yaml"),
        ("'hipblaslt-bench -m 64'", "put a command in a file"),
    ] {
        folder.write("spec.yaml", GOOD.replace("out]", "out, {i32: n}]"));
        assert_contains(
            &folder.opseq(&format!("validate spec.yaml {arguments}")).exits(2).stderr,
            message,
        );
    }
    folder.write("spec.yaml", "# nothing\n---\n");
    assert_contains(&folder.opseq("validate spec.yaml").exits(2).stderr, "holds no spec");
}
