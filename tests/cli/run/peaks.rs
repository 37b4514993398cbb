//! Measured peaks and hardware counters, from the spec to the table.

use crate::support::{Folder, assert_contains, promised};

const COPY: &str = "\
tensors: {x: [2 ** 28]}
steps: [{permute: {x: x, axes: [0]}, out: y}]
measure: {counters: [dram_bytes, occupancy, dram__bytes_read.sum]}
";

#[test]
fn a_copy_of_a_gib_moves_two_through_memory() {
    let Some(device) = promised("cuda") else { return };
    let folder = Folder::with_spec(COPY);
    let run = format!("run spec.yaml --device {device} --no-verify --format json");
    let results = folder.opseq(&run).exits(0);
    let counters = &results.cases()[0]["steps"][0]["counters"];
    for (name, bytes) in [("dram_bytes", 2f64.powi(31)), ("dram__bytes_read.sum", 2f64.powi(30))] {
        let share = counters[name].as_f64().unwrap_or(0.0) / bytes;
        assert!((0.9..1.1).contains(&share), "{counters} {}", results.stderr);
    }
}

#[test]
fn a_device_without_counters_warns_and_a_misspelt_counter_is_refused() {
    let spec = COPY.replace("2 ** 28", "64");
    let folder = Folder::with_spec(&spec);
    let case = folder.opseq("run spec.yaml --device cpu --format json").exits(0).cases().remove(0);
    assert!(case["time_us"].is_object());
    assert_contains(&case["warnings"].to_string(), "no counters were read");

    folder.write("spec.yaml", spec.replace("occupancy", "ocupancy"));
    let refusal = folder.opseq("validate spec.yaml").exits(2).stderr;
    ["spec.yaml:3", "`occupancy`"].iter().for_each(|part| assert_contains(&refusal, part));
}

#[test]
fn saved_counters_and_peaks_are_shown() {
    let folder = Folder::with_spec("tensors: {a: [8, 8]}\nsteps: [{gemm: {a: a, b: a}, out: y}]\n");
    let mut results = folder.opseq("run spec.yaml --device cpu --format json").exits(0).json();
    results["environment"]["devices"][0]["measured"] =
        serde_json::json!({"bandwidth": 1e12, "flops": {"f32": 1024e6}});
    let step = &mut results["cases"][0]["steps"][0];
    step["time_us"] = serde_json::json!({"median": 4.0});
    step["counters"] =
        serde_json::json!({"dram_bytes": 2.5e6, "occupancy": 61.24, "l__x.sum": 7.0});
    folder.write("saved.json", results.to_string());

    let table = folder.opseq("report saved.json --steps").exits(0).stdout;
    ["roof", " 25%", "2.50 MB", "61.2%", "l__x.sum"]
        .iter()
        .for_each(|part| assert_contains(&table, part));
    let csv = folder.opseq("report saved.json --steps --format csv").exits(0).stdout;
    assert_contains(&csv, "dram_bytes=2500000; occupancy=61.24; l__x.sum=7");
}

/// On a GPU only, since the copy and the products would keep a small CPU busy for a minute.
#[test]
fn measured_peaks_lie_under_the_limits_and_reach_later_runs() {
    let Some(device) = promised("cuda") else { return };
    let folder = Folder::with_spec("tensors: {a: [8, 8]}\nsteps: [{gemm: {a: a, b: a}, out: y}]\n");
    assert_contains(
        &folder.opseq(&format!("devices --measure --device {device}")).exits(0).stdout,
        "measured",
    );
    let results =
        folder.opseq(&format!("run spec.yaml --device {device} --format json")).exits(0).json();
    let info = &results["environment"]["devices"][0];
    let is_under = |rate: &serde_json::Value, limit: &str| {
        rate.is_f64() && rate.as_f64() < info[limit].as_f64()
    };
    assert!(is_under(&info["measured"]["bandwidth"], "peak_bandwidth"), "{info}");
    for arithmetic in ["f64", "f32", "tf32", "f16", "bf16", "f8", "i8"] {
        assert!(is_under(&info["measured"]["flops"][arithmetic], "peak_flops"), "{info}");
    }
}
