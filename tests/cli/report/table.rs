//! The table that people read.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::saved::{AWKWARD, case, folder, lines, report, row, step, with};
use crate::support::assert_contains;

fn variant(size: u32, implementation: &str, median: f64) -> Value {
    case(json!({"size": size, "impl": implementation, "dtype": "f16"}), median)
}

fn two_by_two() -> [Value; 4] {
    [
        variant(111, "vendor", 20.0),
        variant(111, "mine", 10.0),
        variant(222, "vendor", 8000.0),
        variant(222, "mine", 1000.0),
    ]
}

#[track_caller]
fn assert_fits(table: &str) {
    assert!(table.lines().all(|line| line.width() <= 100), "{table}");
}

#[test]
fn variants_stand_side_by_side_with_their_speed_ups() {
    let table = report(two_by_two(), "");
    for fact in ["demo (dtype=f16)", "Test GPU", "cublaslt 13.1", "timer: cupti", "cache: warm"] {
        assert_contains(&table, fact);
    }
    assert_eq!(row(&table, "(baseline)"), "vendor (baseline) mine");
    assert_eq!(row(&table, "111"), "111 20.00 µs ±0.2% 100 10.00 µs ±0.2% 200 2.00× *");
    assert_eq!(row(&table, "222"), "222 8.000 ms ±0.2% 0.250 1.000 ms ±0.2% 2.00 8.00× *");
    assert_contains(&table, "Geometric mean of 2 points: mine is 4.00× as fast as vendor");
    assert!(!table.contains('\u{1b}'));
}

#[test]
fn flags_choose_the_axis_and_the_baseline() {
    let table = report(two_by_two(), "--baseline mine");
    assert_contains(&table, "vendor is 0.25× as fast as mine");
    assert_contains(&report(two_by_two(), "--compare size"), "size=111 (baseline)");
    let folder = folder(two_by_two());
    let refusal = |flags| folder.opseq(&format!("report results.jsonl {flags}")).exits(2).stderr;
    assert_contains(&refusal("--compare sise"), "choose from size, impl, dtype, device");
    assert_contains(&refusal("--baseline yours"), "choose from vendor, mine");
}

#[test]
fn close_times_are_the_same_and_neither_is_best() {
    let timed = |size, name, median: f64, reach: f64| {
        let time = json!({"median": median, "ci95": [median - reach, median + reach]});
        with(variant(size, name, median), json!({"time_us": time}))
    };
    let overlapping = [timed(111, "a", 100.0, 4.0), timed(111, "b", 105.0, 4.0)];
    let within_a_percent = [timed(222, "a", 100.0, 0.0), timed(222, "b", 100.9, 0.0)];
    let table = report(overlapping.into_iter().chain(within_a_percent), "");
    assert!(row(&table, "111").ends_with("same") && row(&table, "222").ends_with("same"));
    assert!(!table.contains('*'));
    assert_contains(&table, "b is the same as a");
}

#[test]
fn a_failed_case_has_no_time_in_any_format_even_if_its_file_gives_one() {
    let failure =
        json!({"status": "wrong", "message": "3 differ", "rerun": "opseq run x --case 1"});
    let cases = [
        variant(111, "vendor", 20.0),
        with(variant(111, "mine", 7.777), failure.clone()),
        variant(222, "vendor", 40.0),
        with(variant(222, "mine", 7.777), failure),
    ];
    let table = report(cases.clone(), "");
    assert_eq!(row(&table, "111"), "111 20.00 µs ±0.2% 100 wrong [1]");
    assert_contains(
        &table,
        "[1] wrong: 3 differ\n    rerun: opseq run x --case 1\n    likewise --case 3",
    );
    for format in ["table", "markdown", "csv", "json", "junit", "html"] {
        let shown = report(cases.clone(), &format!("--steps --format {format}"));
        assert!(!shown.contains("7.777") && !shown.contains("7777"), "{shown}");
    }
}

#[test]
fn a_cpu_is_called_crowded_only_past_a_share_of_a_core() {
    for (cores, is_crowded) in [(0.1, false), (0.9, true)] {
        let measurement = json!({"measurement": {"conditions": {"lost_cores": cores}}});
        let table = report([with(case(json!({"n": 1}), 5.0), measurement)], "");
        assert_eq!(table.contains("the CPU was crowded"), is_crowded, "{table}");
    }
}

#[test]
fn warnings_are_marked_on_their_rows() {
    let sampled = json!({"error": {"relative": 0.0, "of_bound": 0.0, "checked": 0.9999}});
    let fell_back = json!({"impl": "builtin", "fallback": "odd strides"});
    let warnings = [
        json!({"status": "unverified"}),
        json!({"measurement": {"noisy": true, "conditions": {"throttled_by": ["power cap"]}}}),
        json!({"steps": [with(step("big", 5.0), sampled)]}),
        json!({"steps": [with(step("odd", 5.0), fell_back)], "warnings": ["look out"]}),
    ];
    let cases =
        (1..).zip(warnings).map(|(at, warning)| with(case(json!({"n": at * 111}), 5.0), warning));
    let table = report(cases, "");
    assert!(row(&table, "111").ends_with("unverified"));
    assert_eq!(row(&table, "222"), "222 ~5.000 µs ±0.2% 400 [1]");
    assert!(row(&table, "444").ends_with("[3,4]"));
    assert_contains(&row(&table, "throttled"), "[1] the clock was throttled: power cap");
    assert_contains(&table, "[2] only a sample was checked: 99.9%");
    assert_contains(&table, "[3] look out\n[4] auto ran builtin for odd: odd strides");
}

#[test]
fn many_variants_and_long_labels_fit_and_lose_nothing() {
    let names = ["one", "two", "three", "four", "five", &"行列 ".repeat(30), &"x".repeat(150)];
    let table = report(
        (1..).zip(names).map(|(at, name)| variant(8, name, 11.0 * f64::from(at))),
        "--steps",
    );
    assert_fits(&table);
    for at in 1..=7 {
        assert_contains(&table, &format!("{}.00 µs ±", 11 * at));
    }
    let wide =
        |at: u32| (0..14).map(|field| (format!("field_{field}"), json!(at + field))).collect();
    let table =
        report([1000, 2000].map(|at| case(json!({"shape": Value::Object(wide(at))}), 5.0)), "");
    assert_fits(&table);
    assert_contains(&table, "field_13=2013");
}

#[test]
fn empty_problems_have_no_rate_and_no_nan() {
    let empty = |name| with(variant(0, name, 0.0), json!({"flops": 0, "bytes": 0, "weight": 2}));
    for format in ["table", "markdown", "csv", "junit", "html"] {
        let shown = report([empty("a"), empty("b")], &format!("--steps --format {format}"));
        let shown = shown.split("<script>").next().unwrap();
        assert!(!shown.contains("NaN") && !shown.contains("inf"), "{shown}");
    }
}

#[test]
fn untimed_results_show_their_errors() {
    let table = report(two_by_two().map(|case| with(case, json!({"time_us": null}))), "");
    assert_eq!(row(&table, "111"), "111 ok 2.5e-4 30% ok 2.5e-4 30%");
}

#[test]
fn steps_show_shares_and_the_gap_and_repetitions_fold() {
    let alone = with(step("first", 30.0), json!({"alone_us": {"median": 25.0}}));
    let repeated = (1..=20).map(|round| step(&format!("layer#{round}"), 3.0));
    let steps: Vec<_> = [alone].into_iter().chain(repeated).collect();
    let table = report([with(case(json!({}), 100.0), json!({"steps": steps}))], "--steps");
    assert_eq!(
        row(&table, "first"),
        "first gemm cublaslt (66) 30.00 µs 30% 25.00 µs 66.7 TFLOP/s 2.5e-4"
    );
    assert_contains(&row(&table, "layer"), "×20 gemm cublaslt (66) 60.00 µs 60%");
    assert_eq!(row(&table, "(gaps)"), "(gaps) 10.00 µs 10%");

    let steps = [step("first", 60.0), step("second", 50.0)];
    let table = report([with(case(json!({}), 100.0), json!({"steps": steps}))], "--steps");
    assert_eq!(row(&table, "(overcounted)"), "(overcounted) -10.00 µs -10%");
}

#[test]
fn a_log_is_one_table_that_ends_with_the_ten_heaviest_cases() {
    let call = |at: u32| {
        with(
            case(json!({}), f64::from(20 - at)),
            json!({"spec": format!("call{at:02}"), "weight": at * at}),
        )
    };
    let table = report((1..=15).map(call), "");
    assert_eq!(table.matches("Test GPU").count(), 1);
    let (_, ranking) = table.split_once("Where the time goes").unwrap();
    assert_eq!(row(ranking, "call"), "1 call13 169 7.000 µs ±0.2% 1.183 ms 11% 11%");
    assert_eq!(ranking.matches(" call").count(), 10 + 1);
    assert_eq!(row(ranking, "Weighted"), "Weighted total: 10.40 ms for 1240 calls of 15 cases");
}

#[test]
fn weighted_times_keep_their_marks_and_a_lone_case_is_not_ranked() {
    let call = |name| with(case(json!({"call": name}), 5.0), json!({"weight": 2}));
    let mut doubtful = with(call("odd"), json!({"status": "unverified"}));
    doubtful["measurement"]["noisy"] = true.into();
    let table = report([doubtful, call("even")], "");
    let (_, ranking) = table.split_once("Where the time goes").unwrap();
    assert_eq!(row(ranking, "odd"), "1 odd 2 ~5.000 µs ±0.2% ~10.00 µs 50% 50% unverified");
    assert_contains(ranking, "total: ~20.00 µs for 4 calls of 2 cases, 1 unverified");

    let folder = folder([]);
    folder.write("part", lines([call("odd"), call("even")])[..2].concat());
    let table = folder.opseq("report part").exits(0).stdout;
    assert_contains(&table, "2 calls of 1 case\nThis covers only 1 of the 2 cases");
    assert!(!table.contains("100%"), "{table}");
}

#[test]
fn steps_show_their_types_where_those_differ() {
    let typed = |name, dtype, arithmetic| {
        with(step(name, 1.0), json!({"dtype": dtype, "arithmetic": arithmetic}))
    };
    let table = |second| {
        let steps = [typed("first", "f8e4m3", "f8"), second];
        report([with(case(json!({}), 2.0), json!({"steps": steps}))], "--steps")
    };
    let mixed = table(typed("second", "f32", "tf32"));
    assert_contains(&row(&mixed, "first"), "gemm f8e4m3 cublaslt");
    assert_contains(&row(&mixed, "second"), "gemm f32 (tf32) cublaslt");
    assert!(!table(typed("second", "f8e4m3", "f8")).contains("f8e4m3"));
}

#[test]
fn text_cannot_steer_the_terminal() {
    let odd =
        with(case(json!({"label": AWKWARD}), 5.0), json!({"spec": AWKWARD, "warnings": [AWKWARD]}));
    let table = report([odd], "--steps");
    assert!(table.chars().all(|c| c == '\n' || !c.is_control()));
    assert_contains(&table, "\\u{1b}[31m 行列");
}

#[test]
fn a_long_sequence_names_its_longest_steps_and_opens_its_page_with_them() {
    let sequence = |count: u32| {
        let steps = (1..=count).map(|n| step(&format!("layer_{n}_output_0"), f64::from(n)));
        [with(case(json!({}), 100.0), json!({"steps": Vec::from_iter(steps)}))]
    };
    let longest = "Longest: layer_13 13%, layer_12 12%, layer_11 11%, layer_10 10%";
    assert_contains(&report(sequence(13), "--steps"), longest);
    assert_contains(&report(sequence(13), "--steps"), "By op: gemm 91%");
    assert_contains(&report(sequence(13), ""), "`--steps` shows where the time goes");
    assert!(!report(sequence(12), "--steps").contains("Longest"));
    let page = report(sequence(13), "--format html");
    for part in [longest, "<details open>", "100.0 µs</b>for one pass"] {
        assert_contains(&page, part);
    }
}
