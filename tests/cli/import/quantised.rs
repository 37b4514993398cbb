//! Calls with 4-bit types, block scales and zero points.

use serde_json::{Value, json};

use super::{fixture, in_order, report, with_input};
use crate::support::assert_contains;

/// The one product of a call that runs, with each tensor in the place of its name.
fn product(line: &str) -> Value {
    with_input(format!("{line}\n")).opseq("run input --device cpu --check-only").exits(0);
    let spec = in_order(line);
    let mut step = spec["steps"][0]["gemm"].clone();
    for value in step.as_object_mut().unwrap().values_mut() {
        if let Some(tensor) = value.as_str().and_then(|name| spec["tensors"].get(name)) {
            *value = tensor.clone();
        }
    }
    step
}

#[test]
fn hipblaslt_s_block_scales_run_along_k_in_their_matrix_s_order() {
    let command = "hipblaslt-bench -m 16 -n 6 -k 96 --transA T --transB T --a_type f4_r --b_type f8_r \
        --d_type bf16_r --scaleA 3 --scaleABlockRowSize 32 --scaleB 6 --batch_count 2";
    let step = product(command);
    assert_eq!([&step["block_a"], &step["block_b"]], [&json!([16, 1]), &json!([1, 32])]);
    assert_eq!(step["scale_a"], json!({"shape": [2, 6, 6], "dtype": "f8_r"}));
    assert_eq!(step["scale_b"], json!({"shape": [2, 16, 3], "dtype": "f8e8m0"}));
    assert_contains(&report(command.replace("--scaleA 3", "--scaleA 1001")), "lie in tiles");
}

#[test]
fn cublaslt_s_nvfp4_keeps_its_types_and_blocks() {
    let log = fixture("cublaslt-attributes.log");
    let line = log.lines().find(|line| line.contains("aScaleMode")).unwrap();
    let step =
        product(&line.replace("R_8F_E4M3", "R_4F_E2M1").replace("OUTER_VEC_32F", "VEC16_UE4M3"));
    assert_eq!(step["block_a"], json!([1, 16]));
    assert_eq!(step["scale_b"], json!({"shape": [64, 4], "dtype": "f8e4m3"}));
    let step = product(&line.replace("OUTER_VEC_32F", "VEC32_UE8M0"));
    assert_eq!(step["scale_a"], json!({"shape": [64, 2], "dtype": "f8e8m0"}));
}

#[test]
fn onednn_s_groups_stay_in_the_order_in_which_it_reads_them() {
    let command = "--matmul --dt=bf16:u4:bf16 --wtag=ab --attr-fpmath=bf16:true \
        --attr-scales=wei:per_ocic:bf16:32x1 --attr-zero-points=wei:per_ocic:u4:32x1 3x96:96x10";
    let step = product(command);
    assert_eq!(step["block_b"], json!([32, 1]));
    assert_eq!(step["scale_b"], json!({"shape": [3, 10], "dtype": "bf16"}));
    assert_eq!(step["zero_b"], json!({"shape": [3, 10], "dtype": "u4"}));
    let logged = "onednn_verbose,v1,primitive,exec,cpu,matmul,brg_matmul:avx2,undef,\
        src:bf16::blocked:ab::f0 wei:u4::blocked:ab::f0 dst:bf16::blocked:ab::f0,attr-fpmath:bf16:true \
        attr-scales:wei:3:bf16:32x1 attr-zero-points:wei:3:u4:32x1,,3x96:96x10,0.01";
    assert_eq!(product(logged), step);

    let turned = product(&command.replace("=ab", "=ba").replace("per_ocic:u4:32x1", "per_oc:u4"));
    assert_eq!(turned["block_b"], json!([1, 32]));
    assert_eq!(turned["scale_b"], json!({"shape": [10, 3], "dtype": "bf16", "strides": [1, 10]}));
    assert_eq!(turned["zero_b"], json!({"shape": [10, 3], "dtype": "u8", "strides": [1, 0]}));

    let microscaled = product(
        "--matmul --dt=f4_e2m1:f4_e2m1:f32 --attr-scales=src:7:e8m0:1x32+wei:6:e8m0:32x1 2x3x64:2x64x4",
    );
    assert_eq!(microscaled["scale_a"], json!({"shape": [2, 3, 2], "dtype": "f8e8m0"}));
    assert_eq!(microscaled["scale_b"]["strides"], json!([0, 4, 1]));
}

#[test]
fn what_gemm_cannot_say_of_onednn_s_quantisation_is_named() {
    let scaled = "--dt=f32:s8:f32 --attr-scales=wei:3:f32:32x1";
    let lines = [
        (format!("{scaled} --attr-zero-points=wei:3:s8:16x1 4x64:64x8"), "share their blocks"),
        (format!("{scaled} --attr-zero-points=src:3:s8:1x32 4x64:64x8"), "no zero points of a"),
        ("--dt=f32:s8:f32 --attr-zero-points=wei:3:s8:32x1 4x64:64x8".into(), "beside scales"),
        ("--dt=f32:s4:f32 4x64:64x7".into(), "an even last axis"),
        ("--dt=f32:f4_e3m0:f32 4x64:64x8".into(), "under 8 bits"),
        ("--ip --dt=u8:s8:f32 --attr-scales=wei:1 mb2ic8oc4".into(), "a scale is one number"),
        ("--dt=f32:f32:f4_e2m1 4x64:64x8".into(), "out cannot be f4e2m1"),
    ];
    for (options, reason) in lines {
        assert_contains(&report(format!("--matmul 2x2:2x2\n{options}\n")), reason);
    }
}
