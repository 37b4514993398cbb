//! What only a HIP device does. The tests that any GPU must pass are with their topics.

use crate::support::planted::Target;
use crate::support::{Folder, assert_contains, message, promised, statuses};

#[test]
fn every_cache_and_launch_mode_is_timed_by_gated_events() {
    let Some(device) = promised("hip") else { return };
    let folder = Folder::with_spec(
        "tensors: {x: [1024, 1024]}
steps:
  - {mul: {a: x, b: 2}, out: y}
  - flush: {cache: instruction}
  - {softmax: {x: y}, out: z}
measure: {samples: 20}",
    );
    let flags = "--set impl=builtin --set cache=warm,flush,rotate --set launch=stream,graph";
    let cases = Target { device }.run(&folder, flags).exits(0).cases();
    assert_eq!(statuses(&cases), ["ok"; 6]);
    for case in &cases {
        assert_eq!(case["measurement"]["timer"], "events");
        assert_eq!(case["measurement"]["cache"], case["params"]["cache"]);
        assert_eq!(case["measurement"]["launch"], case["params"]["launch"]);
        assert!(case["time_us"]["median"].as_f64().unwrap() > 0.0, "{case}");
        assert!(!case["warnings"].to_string().contains("instruction-cache"), "{case}");
    }
}

#[test]
fn a_launch_past_hips_limits_is_refused_with_the_limit() {
    let Some(device) = promised("hip") else { return };
    let folder = Folder::with_spec(
        "sweep:
  size: [{blocks: 1, bytes: 65536}, {blocks: 1, bytes: 200000}, {blocks: 4194304, bytes: 0}]
steps: [{custom: {kernel: idle, outputs: {y: [1]}}, out: y}]
kernels:
  idle:
    op: custom
    language: hip
    source: '__global__ void idle(float *y) { *y = 0; }'
    grid: [size.blocks]
    block: [1024]
    shared_bytes: size.bytes
    args: [y]",
    );
    let cases = Target { device }.run(&folder, "--check-only").exits(1).cases();
    assert_eq!(statuses(&cases), ["unverified", "launch_error", "launch_error"]);
    assert_contains(message(&cases[1]), "200000 bytes of shared memory");
    assert_contains(message(&cases[2]), "more than 4294967295 threads along one axis");
}
