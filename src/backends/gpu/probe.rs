//! Makes a run-time compiler tell a kernel's parameters, also for one that is `extern "C"`.

use crate::backends::signature::{Kind, Parameter};

/// Source that makes [`expression`] a valid name.
pub const SOURCE: &str = include_str!("probe.cu");

/// The name expression whose lowered name [`read`] takes.
pub fn expression(entry: &str) -> String {
    format!("opseq_signature<decltype(opseq_describe(&{entry}))>")
}

/// An `int` template argument is mangled as `Li`, its digits and `E`.
pub fn read(lowered: &str) -> Vec<Parameter> {
    let digits = lowered.split("Li").skip(1).filter_map(|rest| rest.split('E').next());
    let kinds = [Kind::Integer, Kind::Float, Kind::Pointer, Kind::Struct];
    let numbers = digits.filter_map(|digits| digits.parse::<usize>().ok());
    numbers.map(|number| Parameter { kind: kinds[number % 4], bytes: number / 4 }).collect()
}
