//! Reads the cases of `--format json`.

use serde_json::Value;

/// An array's items, and none of anything else.
pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn statuses(cases: &[Value]) -> Vec<&str> {
    cases.iter().map(|case| case["status"].as_str().unwrap()).collect()
}

pub fn message(case: &Value) -> &str {
    case["message"].as_str().unwrap_or_default()
}

/// There are cases, and it holds of all of them. A failure lists every one of which it does not.
#[track_caller]
pub fn assert_each_case(cases: &[Value], holds: impl Fn(&Value) -> bool) {
    assert!(!cases.is_empty(), "no case ran");
    let describe = |case: &Value| {
        ["spec", "params", "device", "status", "message"].map(|key| case[key].to_string()).join(" ")
    };
    let faults: Vec<_> = cases.iter().filter(|case| !holds(case)).map(describe).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
