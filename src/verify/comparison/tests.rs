//! What the two bounds admit, and what they say of the rest.

use super::*;
use crate::tensor::{DType, TensorDesc};

fn judge(dtype: DType, got: &[f64], expected: &[f64], noise: f64, rule: Rule) -> Verdict {
    let tensor = HostTensor::from_values(TensorDesc::packed(dtype, &[got.len()]), got);
    let comparison = Comparison::new([("y", &tensor)], rule, Default::default());
    let expected: Vec<_> = expected.iter().map(|&value| Expected { value, noise }).collect();
    comparison.emit(0, 0, &expected);
    comparison.verdict()
}

fn passes(dtype: DType, got: f64, expected: f64, noise: f64) -> bool {
    let verdict = judge(dtype, &[got], &[expected], noise, Rule::Derived);
    verdict.fault.is_none() && verdict.dropped_nan.is_none()
}

#[test]
fn one_wrong_element_is_named_with_its_values() {
    let mut got = vec![1.0; 2000];
    got[1234] = 1.5;
    let fault = judge(DType::F32, &got, &[1.0; 2000], 1e-7, Rule::Derived).fault.unwrap();
    assert_eq!(
        fault,
        "y[1234]: got 1.5000000, expected 1, bound 9.2e-7; 1 of 2000 elements differ"
    );
}

#[test]
fn a_small_error_everywhere_fails_the_norm() {
    let verdict = judge(DType::F32, &[1.004; 2000], &[1.0; 2000], 1e-3, Rule::Derived);
    assert!(verdict.fault.unwrap().contains("error of the whole is 4.0e-3"));
    assert!(verdict.accuracy.of_bound > 1.0);
}

#[test]
fn nan_and_infinity_pass_only_where_they_are_true() {
    let nan = f64::NAN;
    let infinity = f64::INFINITY;
    for noise in [0.0, 1e-3, infinity] {
        assert!(
            passes(DType::F32, nan, nan, noise) && passes(DType::F32, infinity, infinity, noise)
        );
        for (got, expected) in [
            (nan, 1.0),
            (1.0, nan),
            (infinity, 1.0),
            (1.0, infinity),
            (-infinity, infinity),
            (2.0, 1.0),
        ] {
            assert!(!passes(DType::F32, got, expected, noise), "{got} for {expected}");
        }
    }
}

#[test]
fn values_past_the_range_overflow_or_saturate_as_the_type_does() {
    assert!(passes(DType::F16, f64::INFINITY, 70000.0, 1e-3));
    assert!(!passes(DType::F16, 65504.0, 70000.0, 1e-3));
    assert!(!passes(DType::F16, 1.0, 70000.0, 0.0));
    assert!(passes(DType::F8E4M3, 448.0, 1000.0, 1e-3));
    assert!(passes(DType::I8, -128.0, -1000.0, 0.0));
}

#[test]
fn without_noise_only_the_nearest_value_passes() {
    assert!(passes(DType::Bf16, 1.0, 1.003, 0.0));
    assert!(!passes(DType::Bf16, 1.0078125, 1.003, 0.0));
    assert!(!passes(DType::I32, 7.0, 8.0, 0.0));
}

#[test]
fn a_tolerance_that_zeros_would_meet_is_reported() {
    let verdict =
        |atol| judge(DType::F32, &[1e-6], &[1e-6], 1e-12, Rule::Tolerance { rtol: 1e-3, atol });
    assert!(verdict(1e-3).vacuous && !verdict(1e-9).vacuous);
}

#[test]
fn outside_a_sample_an_unwritten_element_is_still_found() {
    let verdict = judge(DType::F32, &[1.0, 1.0, 1.0, f64::NAN], &[1.0], 1e-7, Rule::Derived);
    assert!(verdict.fault.unwrap().starts_with("y[3] is not finite"));
    assert_eq!(verdict.accuracy.checked, 0.25);
}

#[test]
fn a_wrong_nan_is_no_error_of_zero() {
    let error =
        |expected| judge(DType::F32, &[1.0, f64::NAN], expected, 0.0, Rule::Derived).accuracy;
    assert_eq!(error(&[1.0, 1.0]).relative, f64::MAX);
    assert_eq!(error(&[1.0, f64::NAN]).relative, 0.0);
}
