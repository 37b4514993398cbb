//! Each tool's own reading of its flags, and each library's own way to log a call.

use serde_json::{Value, json};

use super::{fixture, imported, in_order, problems, report, with_input, work};
use crate::support::assert_contains;

/// What hipBLASLt writes in every line, beside the sizes.
const LOGGED: &str = "--lda 8 --ldd 8 --stride_d 0 --alpha 1 --compute_type f32_r";

#[test]
fn amd_s_8_bit_floats_keep_the_name_that_depends_on_the_device() {
    let command = |a, b| format!("hipblaslt-bench -m 8 -n 8 -k 8 -r {a} --b_type {b}\n");
    let spec = in_order(&(command("f8_r", "bf8_r") + &command("f8_ocp_r", "f8_ocp_r")));
    assert_eq!(spec["vars"]["dtype"], "f8_r");
    assert_eq!(spec["tensors"]["B1"]["dtype"], "bf8_r");
    assert_eq!(spec["steps"][0]["gemm"]["out_dtype"], "f8_r");
    assert_eq!(spec["tensors"]["B2"]["dtype"], "f8e4m3");
    assert_eq!(problems(command("f8_r", "bf8_r")), problems(command("f8_ocp_r", "bf8_ocp_r")));
    let swept = imported(&with_input(command("f8_r", "bf8_r")), "").to_string();
    assert!(swept.contains("bf8_r") && !swept.contains("f8e"), "{swept}");
}

#[test]
fn grouped_products_are_read_from_both_logs() {
    let log = fixture("grouped.log");
    assert_eq!(work(&with_input(&log), "input"), [(2, 2 * 256 * (128 + 64) * 64)]);
    assert_eq!(in_order(&log)["steps"][0]["steps"][0]["grouped_gemm"]["sizes"], json!([128, 64]));

    let turned = "hipblaslt-bench --grouped_gemm --transB T -m 4 -n 8 -k 2 --ldb 8 -n 6 --ldb";
    let report = report(format!("{turned} 6\n{turned} 8\n"));
    assert_contains(&report, "input:2: left out: grouped_gemm takes packed matrices, and ldb pads");
    assert_contains(&report, "1 case, 0 merged, 1 left out");
}

#[test]
fn a_bias_has_the_bench_s_type_unless_it_is_given_one() {
    for (types, bias) in [
        ("-r f8_r", "f16"),
        ("-r f8_r --c_type f32_r --d_type f32_r", "bf16"),
        ("-r f8_fnuz_r --c_type f16_r --d_type f16_r", "f16"),
        ("-r f8_r --bias_type f32_r", "f32"),
        ("-r f16_r --c_type f32_r --d_type f32_r", "f32"),
    ] {
        let spec = in_order(&format!("hipblaslt-bench {types} --bias_vector"));
        assert_eq!(spec["tensors"]["bias1"]["dtype"], bias, "{types}");
    }
}

#[test]
fn what_hipblaslt_does_not_log_gets_a_warning() {
    let clamp = "hipblaslt-bench -m 8 -n 8 -k 8 --activation_type clamp";
    let logged = format!("{clamp} {LOGGED} --d_type f16_r\n");
    assert_eq!(problems(&logged), problems(format!("{clamp} --activation_arg2 6\n")));
    assert_contains(&report(logged), "does not log a clamp's bounds");
    let narrow = format!("hipblaslt-bench -m 8 -n 8 -k 8 {LOGGED} -r f8_r --d_type f8_r\n");
    assert_contains(&report(narrow), "does not log whether a call asks for amax");
}

#[test]
fn harmless_flags_change_nothing() {
    for (command, flags) in [
        ("hipblaslt-bench -m 8", "--skip_slow_solution_ratio 0.5 --dump_matrix"),
        ("rocblas-bench -f gemm_ex", "--use_hipblaslt 0 --workspace_size 0 --any_stride -t 1"),
        ("MIOpenDriver convfp16 -F 1", "-M 0 -o 0"),
        ("MIOpenDriver conv -F 1", "-M 1"),
        ("benchdnn --matmul", "--cpu-isa-hints=none --attr-same-pd-check=false --cfg=f32"),
        ("7:PASSED (3 ms) __REPRO: --matmul", "--execution-mode=direct --impl=brg:avx2"),
    ] {
        let last = if command.ends_with("matmul") { "2x3:3x4" } else { "" };
        let flagged = problems(format!("{command} {flags} {last}\n"));
        assert_eq!(flagged, problems(format!("{command} {last}\n")), "{flags}");
    }
    assert_eq!(in_order("MIOpenDriver conv -F 1 -M 0")["steps"][0]["conv"]["compute"], "tf32");
}

#[test]
fn hipblaslt_s_tools_have_their_own_workspace_and_a_program_has_the_default() {
    let sequence = fixture("sequence.yaml");
    let sequence: Vec<_> = sequence.lines().filter(|line| !line.contains("Workspace")).collect();
    for (input, workspace) in [
        (sequence.join("\n"), json!("128MiB")),
        ("hipblaslt-bench -m 8".into(), json!("128MiB")),
        ("hipblaslt-bench -m 8 --workspace 1048576".into(), json!("1MiB")),
        (format!("hipblaslt-bench -m 8 {LOGGED} --d_type f16_r"), Value::Null),
        ("hipblaslt-bench -m 8\nMIOpenDriver conv -n 1 -F 1\n".into(), Value::Null),
    ] {
        assert_eq!(imported(&with_input(input), "")["measure"]["workspace"], workspace);
    }
}

#[test]
fn rocblas_raises_a_short_output_stride_but_a_program_may_interleave() {
    let command =
        "rocblas-bench -f gemm_strided_batched -m 24 -n 40 -k 56 --batch_count 2 --ldc 48";
    let logged = format!("{command} --transposeA N --transposeB N --lda 24 --alpha 1 --beta 0");
    for (command, given, stride) in
        [(command, 960, 1920), (command, 24, 1920), (&logged, 960, 1920), (&logged, 24, 24)]
    {
        let spec = in_order(&format!("{command} --stride_c {given}"));
        assert_eq!(spec["steps"][0]["gemm"]["out_strides"], json!([stride, 48, 1]), "{command}");
        let warns = spec["warnings"].to_string().contains("stride_c is less than one matrix");
        assert_eq!(warns, given != stride);
    }
}

#[test]
fn miopen_logs_the_filters_of_one_group_of_a_transposed_convolution() {
    let command = "MIOpenDriver conv -n 2 -c 16 -H 8 -W 8 -k 8 -u 2 -v 2 -m trans -g 4 -F 1 -t 1";
    assert_eq!(in_order(command)["tensors"]["w1"], json!([16, 2, 3, 3]));
    let logged = in_order(&format!("MIOpen(HIP): Command [LogCmdConvolution] ./bin/{command}"));
    assert_eq!(logged["tensors"]["w1"], json!([16, 8, 3, 3]));
    assert_contains(&logged["warnings"].to_string(), "output padding");
}

#[test]
fn miopen_s_pad_modes_are_the_driver_s() {
    for (flags, padding) in [
        ("-z same -u 2 -v 2", 0),
        ("-z same -u 2 -v 2 -H 7 -W 7", 1),
        ("-z same -y 4 -x 4", 1),
        ("-z same -l 2 -j 2", 0),
        ("-z valid -p 1 -q 1", 0),
        ("-z valid -p 1 -q 1 -l 2 -j 2", 1),
    ] {
        let spec = in_order(&format!("MIOpenDriver conv -F 1 {flags}"));
        assert_eq!(spec["steps"][0]["conv"]["padding"], padding, "{flags}");
    }
}

#[test]
fn a_tensor_that_is_the_same_bytes_in_both_layouts_needs_none() {
    let command = "MIOpenDriver convfp16 -n 2 -H 9 -W 9 -k 12 -F 1 --out_layout NHWC";
    for (flags, unnamed) in [
        ("-c 6 -y 1 -x 1 --in_layout NHWC", "--fil_layout NHWC"),
        ("-c 6 -g 6 --in_layout NHWC", "--fil_layout NHWC"),
        ("-c 1", "--in_layout NHWC --fil_layout NHWC"),
    ] {
        let named = problems(format!("{command} {flags} {unnamed}\n"));
        assert_eq!(problems(format!("{command} {flags}\n")), named, "{flags}");
    }
    let mixed = with_input(format!("{command} --in_layout NHWC\n"));
    assert_contains(&mixed.opseq("import input").exits(2).stderr, "filter and output differ");
}

#[test]
fn cublaslt_s_attributes_are_read_as_the_library_prints_them() {
    let log = fixture("cublaslt-attributes.log");
    assert_contains(&report(&log), "9 calls read: 9 cases, 0 merged, 0 left out");
    let spec = in_order(&log.replace("biasDataType=14", "biasDataType=2"));
    assert_eq!(spec["steps"][1]["gemm"]["compute"], "f32_fast");
    assert_eq!(spec["tensors"]["bias3"]["dtype"], "f16");
    assert_eq!(spec["tensors"]["bias4"]["shape"], json!([2, 1, 64]));
    with_input(&log).opseq("run input --device cpu --check-only").exits(0);

    for (attribute, reason) in [
        ("epilgoueAuxAmaxPointer=0x100", "no scale or amax of its auxiliary output"),
        ("dOutScalePointer=0x100", "no block scales of its output"),
        ("pointerMode=MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO", "no vector alpha"),
    ] {
        let log =
            log.replace("epilogueAuxDataType=14", &format!("dScaleMode=SCALAR_32F {attribute}"));
        assert_contains(&report(log), reason);
    }
}

#[test]
fn block_scales_keep_the_order_in_which_cublaslt_reads_them() {
    let log = fixture("cublaslt-attributes.log");
    let line = log.lines().find(|line| line.contains("aScaleMode")).unwrap();
    let line = (line
        .replace("R_8F_E4M3 rows=64 cols=64 ld=64", "R_8F_E4M3 rows=768 cols=64 ld=768"))
    .replace("aScaleMode=OUTER_VEC_32F", "aScaleMode=BLK128x128_32F")
    .replace("bScaleMode=OUTER_VEC_32F", "bScaleMode=VEC128_32F");
    let spec = in_order(&line);
    let step = &spec["steps"][0]["gemm"];
    assert_eq!([&step["block_a"], &step["block_b"]], [&json!([1, 128]), &json!([128, 128])]);
    let layout = |port: &str| {
        let tensor = &spec["tensors"][step[port].as_str().unwrap()];
        json!([tensor["shape"], tensor["strides"]])
    };
    assert_eq!(layout("scale_a"), json!([[64, 6], [1, 64]]));
    assert_eq!(layout("scale_b"), json!([[1, 6], [8, 1]]));
    with_input(line + "\n").opseq("run input --device cpu --check-only").exits(0);
}

#[test]
fn a_post_op_s_channels_are_axis_1_and_a_scale_s_the_last() {
    let spec =
        in_order("--matmul --attr-post-ops=add:f32:per_oc --attr-scales=wei:per_oc 2x8x4:2x4x16");
    assert_eq!(spec["tensors"]["c1"], json!([1, 8, 1]));
    assert_eq!(spec["tensors"]["scale_b1"], json!([16]));
    let turned = in_order("--matmul --attr-post-ops=add:f32:per_tensor:ba 8x4:4x16");
    assert_eq!(turned["tensors"]["c1"]["strides"], json!([1, 8]));
}

#[test]
fn an_nhwc_residual_is_kept() {
    let spec = in_order(
        "onednn_verbose,v1,primitive,exec,cpu,convolution,brg,forward_inference,\
         src:f32::blocked:acdb::f0 wei:f32:a:blocked:Acdb16a::f0 dst:f32::blocked:acdb::f0,\
         attr-post-ops:binary_add:f32:15:acdb+eltwise_relu,alg:convolution_direct,\
         mb2_ic4oc6_ih5oh5kh1sh1dh0ph0_iw5ow5kw1sw1dw0pw0,0.1",
    );
    assert_eq!(spec["tensors"]["residual1"], json!({"shape": [2, 6, 5, 5], "layout": "nhwc"}));
    assert_eq!(spec["warnings"], Value::Null);
}

#[test]
fn onednn_1_s_products_and_post_ops_are_read() {
    let line = "dnnl_verbose,exec,cpu,matmul,gemm:jit,undef,src_f32::blocked:abc:f0 \
                wei_f32::blocked:abc:f0 dst_f32::blocked:abc:f0,\
                scratchpad_mode:user;post_ops:'sum;eltwise_relu;';,,b2m8n4k16,0.1\n";
    assert_eq!(problems(line), problems("--matmul --attr-post-ops=sum+relu 2x8x16:2x16x4\n"));
    let unknown = line.replace("m8", "m-9223372036854775808");
    assert_contains(&report(unknown + line), "input:1: left out: its sizes were given at run time");
}

#[test]
fn each_benchdnn_command_starts_from_the_defaults() {
    let commands = "benchdnn --matmul --cfg=u8s8f32 2x3:3x4\n0:FAILED __REPRO: --matmul 2x3:3x4\n";
    let batch = "--matmul --dt=u8:s8:f32 2x3:3x4 --reset 2x3:3x4\n";
    assert_eq!(problems(commands), problems(batch));
}

#[test]
fn tunableop_s_rows_are_the_calls_that_pytorch_made() {
    let bench = "hipblaslt-bench -m 96 -n 40 -k 72 --transA";
    for (row, flags) in [
        ("GemmTunableOp_Half_TN,tn_96_40_72_ld_80_72_96,Default,0.004", "T --lda 80"),
        ("GemmTunableOp_float_NT,nt_96_40_72,Gemm_Rocblas_7,0.1", "N --transB T -r f32_r"),
        ("GemmAndBiasTunableOp_BFloat16_TN,tn_96_40_72_ld_72_72_96", "T -r bf16_r --bias_vector"),
        ("GemmStridedBatchedTunableOp_Half_NN,nn_96_40_72_B_3_ld_96_72_96", "N --batch_count 3"),
        (
            "ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2fnuz_BFloat16_TN,\
             tn_96_40_72_ld_72_72_96_rw_1_bias_Half,Default,0.1",
            "T --a_type f8_fnuz_r --b_type bf8_fnuz_r -r bf16_r --scaleA 2 --scaleB 2 \
             --bias_vector --bias_type f16_r",
        ),
    ] {
        let file = format!("Validator,PT_VERSION,2.8.0\n{row}\n");
        assert_eq!(problems(file), problems(format!("{bench} {flags}\n")), "{row}");
    }
    let cut = with_input("GemmTunableOp_Half_TN,tn_96_40_7");
    assert_contains(&cut.opseq("import input").exits(2).stderr, "`tn_96_40_7` is cut off");
}
