//! Views, and what the ops that move, reduce and select elements say about keys that do not fit.

use super::assert_refused;
use crate::support::Folder;

/// `kept` is a view of the first `y`, and must outlive two more bindings of that name.
const VIEWS: &str = "
tensors:
  x: {shape: [2, 3], values: [1, 2, 3, 4, 5, 6]}
steps:
  - {add: {a: x, b: x}, out: y}
  - {reshape: {x: y, shape: [3, 2]}, out: kept}
  - repeat: 2
    steps:
      - {add: {a: y, b: y}, out: y}
  - {add: {a: kept, b: 1}, out: z}
";

#[test]
fn a_packed_reshape_moves_nothing_and_its_memory_is_not_reused_under_it() {
    for options in ["--check-only", "--once", "--set cache=rotate"] {
        let folder =
            Folder::with_spec(&format!("{VIEWS}measure: {{samples: 3, rotate_size: 1KiB}}"));
        let run =
            folder.opseq(&format!("run spec.yaml --device cpu --dump out --format json {options}"));
        let case = run.exits(0).cases().remove(0);
        assert_eq!(case["steps"][1]["status"], "ok", "{options}");
        assert_eq!(case["steps"][1]["bytes"], 0);
        assert_eq!(folder.npy("out/kept.npy"), [2.0, 4.0, 6.0, 8.0, 10.0, 12.0]);
        assert_eq!(folder.npy("out/z.npy"), [3.0, 5.0, 7.0, 9.0, 11.0, 13.0]);
        assert_eq!(folder.npy("out/y.npy"), [8.0, 16.0, 24.0, 32.0, 40.0, 48.0]);
    }
}

#[test]
fn views_in_a_repeat_need_no_more_memory_as_it_grows() {
    let spec = "
sweep: {rounds: [4, 40]}
tensors: {x: [64, 64]}
steps:
  - repeat: rounds
    steps:
      - {reshape: {x: x, shape: [-1]}, out: flat}
      - {exp: {x: flat}, out: y}
      - {reshape: {x: y, shape: [64, 64]}, out: x}
";
    let cases = Folder::with_spec(spec).opseq("expand spec.yaml --format json").exits(0).cases();
    assert_eq!([&cases[0]["memory"], &cases[1]["memory"]], [3 * 64 * 64 * 4; 2]);
}

#[test]
fn only_the_bytes_that_are_needed_count() {
    let spec = "
tensors: {table: [1000, 8], rows: [3], image: {shape: [1, 2, 3, 4], layout: nhwc}}
steps:
  - {gather: {x: table, indices: rows}, out: a}
  - {slice: {x: table, starts: [0], ends: [2]}, out: b}
  - {reshape: {x: image, shape: [-1]}, out: c}
";
    let case =
        Folder::with_spec(spec).opseq("expand spec.yaml --format json").exits(0).cases().remove(0);
    assert_eq!([0, 1, 2].map(|step| &case["steps"][step]["bytes"]), [2 * 96 + 24, 2 * 64, 2 * 96]);
}

#[test]
fn keys_that_do_not_fit_get_a_cause_and_a_remedy() {
    let tensors = "{a: [4, 8], b: [6, 7], none: [0, 3], x: [1, 3, 5, 5], boxes: [1, 5, 4], priors: [1, 2, 8]}";
    for (step, cause, remedy) in [
        ("reshape: {x: a, shape: [5, -1]}", "32 elements", "multiply to 32"),
        ("reshape: {x: a, shape: [-1, -1]}", "does not decide", "use -1 once"),
        ("concat: {inputs: [a, b], axis: 0}", "input 2 is [6, 7]", "only axis 0"),
        ("concat: {inputs: [], axis: 0}", "nothing to join", "list some"),
        ("split: {x: a, sizes: [1, 2]}", "does not add up", "every part"),
        ("slice: {x: a, starts: [0], ends: [1], steps: [0]}", "a step is 0", "use 1"),
        ("crop: {x: a, like: b, axis: 0}", "overrun axis 0", "smaller"),
        ("pad: {x: a, pads: [1, 1]}", "2 entries for 2 axes", "then all after"),
        ("pad: {x: none, pads: [1, 0, 0, 0], mode: edge}", "no elements", "constant"),
        ("upsample: {x: x, scales: 0}", "a scale is 0", "positive"),
        ("gather: {x: none, indices: 0}", "nothing to choose", "at least one"),
        ("reduce: {x: a, kind: sum, axes: [1, -1]}", "axis 1 twice", "once"),
        ("argmax: {x: none}", "is empty", "at least one"),
        ("topk: {x: a, k: 9}", "k is 9", "at most 8"),
        ("quantize: {x: a, scale: 2, out_dtype: f16}", "no quantised type", "i8"),
        ("dropout: {x: a, ratio: 1}", "ratio is 1", "less than 1"),
        ("crop_and_resize: {x: x, left: 3, width: 3, height: 1}", "overruns", "within"),
        ("prior_box: {x: x, min_size: 3}", "no size", "img_size"),
        (
            "nms: {boxes: boxes, scores: a, max_output_boxes_per_class: 1}",
            "scores is [4, 8]",
            "[1, classes, 5]",
        ),
        (
            "detection_output: {loc: a, conf: a, priors: priors, num_classes: 3}",
            "2 priors",
            "[4, 6]",
        ),
    ] {
        assert_refused(tensors, step, &[cause, remedy]);
    }
}
