//! Logs and command lines.

use std::fs::File;

use serde_json::json;

use super::{fixture, imported, with_input, work};
use crate::support::{Output, assert_contains};

const MIXED: [(u64, u64); 7] = [
    (1, 2 * 24 * 8 * 16),
    (5, 2 * 16 * 8 * 32),
    (1, 2 * 8 * 4 * 6 * 3),
    (2, 2 * 5 * 6 * 7),
    (2, 2 * 8 * 4 * 16),
    (1, 2 * 4 * 10 * 6),
    (1, 5 * 4 * 9),
];

#[test]
fn equal_lines_merge_and_an_unknown_flag_is_reported_by_line() {
    let folder = with_input(
        "hipblaslt-bench -m 8 -n 4 -k 2\n\
         hipblaslt-bench -m 8 -n 4 -k 2 --sparsity 2\n\
         ./hipblaslt-bench  --sizek=2 -n 4 \\\n  -m 8 --lda 8 | tee out  # again\n",
    );
    assert_eq!(work(&folder, "input"), [(2, 128)]);
    let report = folder.opseq("validate input").exits(0).stderr;
    assert_contains(&report, "input:2: left out: `--sparsity` is unknown");
    assert_contains(&report, "3 calls read: 1 case, 1 merged, 1 left out");
}

#[test]
fn a_log_of_several_libraries_is_one_spec_however_it_was_saved() {
    let log = fixture("mixed.log");
    let utf16 = "\u{feff}".encode_utf16().chain(log.encode_utf16()).flat_map(u16::to_le_bytes);
    let prefixed =
        log.lines().flat_map(|line| [b"[rank \xe9] ", line.as_bytes(), b"\r\n"].concat());
    for bytes in [log.clone().into_bytes(), utf16.collect(), prefixed.collect()] {
        assert_eq!(work(&with_input(bytes), "input"), MIXED);
    }
    let folder = with_input(log);
    assert_eq!(work(&folder, "input --from rocblas-bench"), MIXED[2..4]);
    assert_eq!(work(&folder, "input --set impl=vendor,builtin").len(), 2 * MIXED.len());

    let stdin = File::open(folder.path().join("input")).unwrap();
    folder.write("spec.yaml", Output::of(folder.command("import -").stdin(stdin)).exits(0).stdout);
    assert_eq!(work(&folder, "spec.yaml"), MIXED);
}

#[test]
fn leading_dimensions_strides_and_scales_survive() {
    let spec = imported(&with_input(fixture("mixed.log")), "--keep-order");
    let tensors = &spec["tensors"];
    let steps = &spec["steps"];
    assert_eq!(tensors["A1"], json!({"shape": [24, 16], "strides": [20, 1]}));
    assert_eq!(steps[0]["gemm"]["out_strides"], json!([32, 1]));
    let scaled = &steps[1]["steps"][0]["gemm"];
    assert_eq!((&scaled["scale_a"], &scaled["out_dtype"]), (&json!("scale_B2"), &json!("bf16")));
    assert_eq!(tensors["A3"]["strides"], json!([8, 24, 1]));
    assert_eq!(tensors["B3"]["strides"], json!([0, 4, 1]));
    assert_eq!(steps[4]["steps"][0]["gemm"]["compute"], "tf32");
}

#[test]
fn keep_order_makes_one_sequence_and_folds_its_repeats() {
    let lines = "rocblas-bench -f gemm -m 2 -n 2 -k 2\nrocblas-bench -f gemm -m 3 -n 3 -k 3\n";
    let folder = with_input(lines.repeat(50));
    assert_eq!(imported(&folder, "--keep-order")["steps"][0]["repeat"], 50);
    assert_eq!(imported(&folder, "--keep-order")["steps"][0]["steps"][1]["name"], "NN 3x3x3");
    assert_eq!(work(&folder, "input --keep-order"), [(1, 50 * (16 + 54))]);
}

#[test]
fn calls_that_are_left_out_get_their_share_of_the_logged_time_once() {
    let kept = fixture("mixed.log").lines().last().unwrap().replace(",0.02", ",6\n");
    let reorder = "onednn_verbose,v1,primitive,exec,cpu,reorder,jit,undef,,,,4x9,0.1\n";
    let partition = "onednn_verbose,v1,graph,exec,cpu,100002,softmax,,,,,,dnnl_backend,7\n";
    let folder = with_input(reorder.repeat(20) + &kept + partition);
    let both = File::create(folder.path().join("both")).unwrap();
    let mut run = folder.command("run input --device cpu --check-only");
    Output::of(run.stdout(both.try_clone().unwrap()).stderr(both)).exits(0);
    let shown = folder.read("both");
    assert_eq!(shown.matches("21 calls, with 25% of the logged time").count(), 1, "{shown}");
    assert_contains(&shown, "(also lines 2, 3, 4 and 16 more)");
}

#[test]
fn what_cannot_be_represented_is_named() {
    let lines = [
        ("hipblaslt-bench --a_type f6_r", "`--a_type f6_r`: this type under 8 bits"),
        ("hipblaslt-bench --a_type f4_r --lda 256", "gemm: a tensor of f4e2m1 must be packed"),
        ("hipblaslt-bench --d_type f4_r", "gemm: out cannot be f4e2m1"),
        ("hipblaslt-bench --scaleA 7", "`--scaleA 7`: these block scales are not imported"),
        ("hipblaslt-bench -m $M", "`-m $M`: expected a whole number"),
        ("hipblaslt-bench -m 9999999999 -k 9999999999", "gemm: a tensor of shape"),
        ("hipblaslt-bench --batch_count 2 --stride_d 0 --any_stride", "gemm: with strides"),
        ("rocblas-bench -f axpy -n 8", "`-f axpy`: of rocBLAS, only the gemm functions"),
        ("rocblas-bench -f gemm -r f32_c", "`-r f32_c`: complex types"),
        ("- { function: matmul, M: 16, N", "the entry is cut off"),
        ("MIOpenDriver rnn -n 4", "MIOpenDriver's `rnn` is not imported"),
    ];
    let folder = with_input(lines.map(|(line, _)| format!("{line}\n")).concat());
    let error = folder.opseq("import input").exits(2).stderr;
    assert_contains(&error, "every call of input is left out");
    for ((_, reason), line) in lines.iter().zip(1..) {
        assert_contains(&error, &format!("input:{line}: left out: {reason}"));
    }
}

#[test]
fn a_last_line_that_was_cut_off_is_not_completed_with_defaults() {
    let log = fixture("mixed.log");
    let line = log.lines().nth(1).unwrap();
    let folder = with_input(format!("{line}\n{}", &line[..line.find("4 -n").unwrap()]));
    assert_eq!(work(&folder, "input"), MIXED[..1]);
    assert_contains(&folder.opseq("import input").stderr, "input:2: left out: the line is cut off");
    assert_eq!(work(&with_input(format!("{line}\n{line}")), "input"), [(2, MIXED[0].1)]);
}

#[test]
fn a_log_may_pass_the_size_of_a_spec() {
    let noise = format!("{}\n", "x".repeat(1 << 20)).repeat(17);
    assert_eq!(work(&with_input(noise + &fixture("mixed.log")), "input"), MIXED);
}

#[test]
fn formats_that_are_not_imported_are_refused_by_name() {
    let files = [
        ("--rnn --alg=VANILLA_LSTM\nl1t1mb2sic16\n", "driver `rnn` is not imported"),
        ("Dear reader,\nthis is a letter.\n", "in no format that opseq recognises"),
    ];
    for (text, name) in files {
        assert_contains(&with_input(text).opseq("import input").exits(2).stderr, name);
    }
}

#[test]
fn a_spec_that_quotes_a_command_stays_a_spec() {
    let spec = "description: like hipblaslt-bench -m 2 -n 2 -k 2\n\
                tensors: {a: [3, 3]}\nsteps:\n  - gemm: {a: a, b: a}\n    out: y\n";
    assert_eq!(work(&with_input(spec), "input"), [(1, 54)]);
}

#[test]
fn miopen_commands_give_each_direction_that_they_name() {
    let grouped = (1, 2 * (2 * 6 * 4 * 6) * (2 * 3));
    let transposed = (1, 2 * (4 * 3 * 3) * (2 * 3 * 3));
    let cube = (1, 2 * (2 * 4 * 4) * (2 * 27));
    let folder = with_input(fixture("miopen.log"));
    assert_eq!(
        work(&folder, "input --from miopendriver"),
        [grouped, grouped, grouped, transposed, cube]
    );
    let first = &imported(&folder, "")["sweep"]["call"][0];
    assert_eq!((&first["dtype"], &first["layout"]), (&json!("f16"), &json!("nhwc")));
}

#[test]
fn epilogues_keep_their_axes_when_the_operands_change_places() {
    let folder = with_input(fixture("fused.log"));
    folder.opseq("run input --keep-order --device cpu --check-only --dump out").exits(0);
    let m = 32;
    let n = 16;
    let outputs = [
        ("E1", m * n),
        ("dbias2", m),
        ("dbias3", m),
        ("dbias4", n),
        ("amax5", 1),
        ("D6", m * 8),
        ("dbias7", 5),
    ];
    for (name, elements) in outputs {
        let file = File::open(folder.path().join(format!("out/{name}.npy"))).unwrap();
        assert_eq!(npyz::NpyFile::new(file).unwrap().len(), elements, "{name}");
    }
    let tensors = &imported(&folder, "--keep-order")["tensors"];
    assert_eq!((&tensors["scale_A5"]["shape"], &tensors["A6"]), (&json!([m]), &json!([3, 48, m])));
}
