use super::*;
use crate::primitive::Operand;
use crate::tensor::{Fill, TensorDesc, random_bits};
use crate::verify::{Comparison, Rule};

const COUNT: usize = 20_000;

fn normal(dtype: DType, seed: u64) -> HostTensor {
    Fill::Normal(1.0).generate(TensorDesc::packed(dtype, &[COUNT]), seed)
}

/// Judges sums of 576 terms after `spoil` has had each with its position.
fn admits(method: Method, dtype: DType, spoil: impl Fn(usize, f64) -> f64) -> bool {
    let sums = normal(DType::F64, 1).values();
    let got: Vec<f64> = sums.iter().enumerate().map(|(at, &sum)| spoil(at, sum)).collect();
    let got = HostTensor::from_values(TensorDesc::packed(dtype, &[COUNT]), &got);
    let noise = |value: f64| DType::F32.roundoff() * 24.0 * (value.abs() + 1.0);
    let expected = sums.iter().map(|&value| Expected { value, noise: noise(value) });
    let comparison = Comparison::new([("y", &got)], Rule::Derived, 1.0).allowing(method, 576.0);
    comparison.emit(0, 0, &Vec::from_iter(expected));
    comparison.verdict().fault.is_none()
}

#[test]
fn a_transform_is_allowed_its_error_and_no_fault() {
    let scatter = &normal(DType::F64, 2).values();
    let scattered = |size: f64| move |at: usize, sum: f64| sum + size * scatter[at];
    for (method, dtype, its_error) in [
        (Method::Fft, DType::F32, 5e-6),
        (Method::Winograd { tile: 4 }, DType::F32, 5e-6),
        (Method::Winograd { tile: 6 }, DType::F32, 2e-5),
        (Method::Winograd { tile: 13 }, DType::F32, 1e-3),
        (Method::Winograd { tile: 13 }, DType::F16, 1e-3),
    ] {
        assert!(admits(method, dtype, scattered(its_error)), "{method:?}");
        assert!(!admits(Method::Direct, dtype, scattered(its_error)), "{method:?}");
        // One of the 576 terms is missing everywhere.
        assert!(!admits(method, dtype, scattered(1.0 / 24.0)), "{method:?}");
        for fault in [0.25, 6e4, f64::NAN] {
            let one_is_off = |at, sum| if at == 77 { sum + fault } else { sum };
            assert!(!admits(method, dtype, one_is_off), "{method:?} {fault}");
        }
    }
    let hidden_tf32 = scattered(3e-4);
    assert!(!admits(Method::Winograd { tile: 6 }, DType::F32, hidden_tf32));
}

#[test]
fn any_fair_mask_passes_but_not_a_wrong_rate_or_scale() {
    let x = normal(DType::F32, 3);
    let operand = |buffer| Operand { buffer, desc: x.desc.clone() };
    let dropout = Dropout { x: operand(0), out: operand(1), mask: None, ratio: 0.25, seed: 0 };
    let fault = |dropped_of_100: u64, factor: f64| {
        let draw =
            |(x, at)| if random_bits(9, at) % 100 < dropped_of_100 { 0.0 } else { x * factor };
        let values: Vec<f64> = x.values().into_iter().zip(0..).map(draw).collect();
        let out = HostTensor::from_values(x.desc.clone(), &values);
        let comparison = Comparison::new([("y", &out)], Rule::Derived, 1.0);
        judge_own_mask(&dropout, &Data(&[&x]), &out, &comparison).or(comparison.verdict().fault)
    };
    assert_eq!(fault(25, 4.0 / 3.0), None);
    for dropped in [0, 29, 100] {
        assert!(fault(dropped, 4.0 / 3.0).unwrap().contains("of 20000 elements, expected 15000"));
    }
    assert!(fault(25, 1.0).unwrap().contains("elements differ"));
}
