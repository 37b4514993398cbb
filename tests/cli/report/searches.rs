//! How algorithms and tuning are shown.

use serde_json::{Value, json};

use super::saved::{case, folder, lines, report, row, step, with};
use crate::support::assert_contains;

fn searched(size: u32, found: Value) -> Value {
    with(case(json!({"size": size}), 10.0), json!({"steps": [with(step("c", 10.0), found)]}))
}

fn tuned(size: u32, tile: u32) -> Value {
    let leader = |tile: u32, median: f64, tied: bool| {
        let resources =
            json!({"registers": 96, "spill_bytes": 0, "stack_bytes": 0, "shared_bytes": 49152});
        json!({"values": {"BM": tile}, "time_us": {"median": median}, "tied": tied, "resources": resources})
    };
    let message = "In file k.cu:\nk.cu:3: error: too big\nmore";
    let tuning = json!({
        "space": 12, "removed": [{"by": "BM <= 256", "count": 4}], "valid": 8, "tried": 8,
        "rejected": 2, "dropped": 3, "best": {"BM": tile}, "reused": true,
        "leaders": [leader(tile, 10.0, true), leader(32, 10.05, true), leader(8, 500.0, false), leader(16, 12.0, false)],
        "rejections": [{"status": "compile_error", "count": 2, "values": {"BM": 256}, "message": message}],
    });
    searched(size, json!({"tuning": tuning}))
}

#[test]
fn each_algorithm_is_a_row_and_a_failed_one_has_no_time() {
    let algo = |name: &str, status: &str, median: f64| {
        json!({
            "name": name, "status": status, "time_us": {"median": median},
            "workspace": 2097152, "first_choice": name == "usual",
        })
    };
    let broken = with(algo("broken", "wrong", 7.777), json!({"message": "9 differ"}));
    let cases = [searched(
        1,
        json!({"algos": [algo("usual", "ok", 20.0), broken, algo("quick", "ok", 10.0)]}),
    )];
    let table = report(cases.clone(), "");
    assert_eq!(row(&table, "quick"), "quick 10.00 µs 2.00× * 2.00 MiB");
    assert_eq!(row(&table, "usual"), "usual 20.00 µs baseline 2.00 MiB first choice");
    assert_eq!(row(&table, "broken"), "broken wrong 2.00 MiB 9 differ");
    for format in ["markdown", "csv", "json", "html"] {
        let shown = report(cases.clone(), &format!("--format {format}"));
        assert!(shown.contains("broken") && !shown.contains("7.777"), "{shown}");
    }
    assert_eq!(report(cases, "--format csv").lines().count(), 1 + 3);
}

#[test]
fn algorithms_that_decline_for_one_reason_share_its_line() {
    let declined = |name: &str| {
        let message = format!("`algo: {name}` cannot be met: it needs NCHW");
        json!({"name": name, "status": "unsupported", "first_choice": false, "message": message})
    };
    let table = report([searched(1, json!({"algos": [declined("gemm"), declined("fft")]}))], "");
    assert!(
        table.lines().any(|line| line.split_whitespace().eq(["fft", "unsupported"])),
        "{table}"
    );
    assert_contains(&table, "unsupported (gemm, fft): it needs NCHW");
}

#[test]
fn a_search_accounts_for_its_candidates() {
    let table = report([tuned(1, 64)], "");
    assert_contains(&table, "12 candidates, 8 valid; 8 tried (exhaustive), 2 rejected, 3 dropped");
    assert_contains(&table, "4 removed by BM <= 256");
    assert_contains(&table, "--retune");
    assert_eq!(row(&table, "10.05"), "32 10.05 µs tied 96 0 B 48.0 KiB");
    assert_eq!(row(&table, "12.00"), "16 12.00 µs 1.20× 96 0 B 48.0 KiB");
    assert!(table.find("1.20×").unwrap() < table.find("50.0×").unwrap(), "{table}");
    assert_contains(&table, "2 compile_error, such as BM=256: k.cu:3: error: too big\n");
    assert_contains(&table, "Chosen: BM=64, tied with 1 other");
}

#[test]
fn many_searches_get_a_row_each_unless_steps_are_asked_for() {
    let cases = || (1..=5).map(|size| tuned(size, 64));
    let table = report(cases(), "");
    assert_eq!(row(&table, "size=3"), "size=3, step c BM=64 1 8 of 8 2 reused");
    assert_contains(&table, "10 compile_error, such as");
    assert_eq!(report(cases(), "--steps").matches("Chosen:").count(), 5);
}

#[test]
fn compare_names_a_changed_winner() {
    let folder = folder([tuned(1, 64)]);
    folder.write("new.jsonl", lines([tuned(1, 128)]).concat());
    let table = folder.opseq("compare results.jsonl new.jsonl").exits(0).stdout;
    assert_contains(&table, "step c: tuning BM=64 → BM=128");
}
