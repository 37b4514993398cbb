//! Keys at the edge of what ops take.

use serde_json::{Value, json};

use super::fixtures::reference_of;
use super::rebuild;
use crate::tensor::{DType, HostTensor, TensorDesc};

/// The key that an op's refusal points at.
fn refused(op: &str, keys: Value, dtype: DType, shapes: &[&[usize]]) -> Option<&'static str> {
    let inputs: Vec<_> = shapes.iter().map(|shape| TensorDesc::packed(dtype, shape)).collect();
    rebuild(op, &keys, &inputs).unwrap().outputs().err().map(|error| error.key)
}

#[test]
fn a_bool_may_be_moved_but_is_no_sum() {
    let keys = json!({"a": "", "b": "", "sizes": [1, 3], "out_dtype": "bool"});
    assert_eq!(
        refused("grouped_gemm", keys, DType::F32, &[&[4, 3], &[2, 3, 5]]),
        Some("out_dtype")
    );
    let transform = |keys| refused("matrix_transform", keys, DType::Bool, &[&[4, 3]]);
    assert_eq!(transform(json!({"a": "", "alpha": 2})), Some("out_dtype"));
    assert_eq!(transform(json!({"a": "", "trans_a": true})), None);
}

#[test]
fn classes_are_limited_even_without_priors() {
    let keys = json!({"loc": "", "conf": "", "priors": "", "num_classes": 1u64 << 62});
    let shapes: [&[usize]; 3] = [&[8, 0], &[8, 0], &[1, 2, 0]];
    assert_eq!(refused("detection_output", keys, DType::F32, &shapes), Some("num_classes"));
}

#[test]
fn a_border_may_be_far_wider_than_its_tensor() {
    const WIDTH: usize = 300_000;
    let x = HostTensor::from_values(TensorDesc::packed(DType::F32, &[3]), &[1.0, 2.0, 3.0]);
    let inputs = [("x".into(), x)].into();
    for (mode, period) in [("reflect", &[1.0, 2.0, 3.0, 2.0][..]), ("wrap", &[1.0, 2.0, 3.0])] {
        let keys = json!({"x": "x", "pads": [WIDTH, WIDTH], "mode": mode});
        let (_, padded) = reference_of("pad", &keys, &inputs, 1).remove(0);
        let repeated = period.iter().copied().cycle().take(2 * WIDTH + 3);
        assert!(padded.iter().map(|expected| expected.value).eq(repeated), "{mode}");
    }
}
