//! PyTorch profiler traces.

use serde_json::{Value, json};

use super::{imported, with_input, work};
use crate::support::{
    Folder, assert_contains, assert_each_case, list, project_argument, project_file, project_text,
};

fn cpu_trace() -> Vec<u8> {
    std::fs::read(project_file("tests/fixtures/trace/cpu.json.gz")).unwrap()
}

#[test]
fn a_cpu_trace_gives_each_op_with_its_count() {
    let folder = with_input(cpu_trace());
    let output = folder.opseq("run input --device cpu --check-only --format json").exits(0);
    let cases = output.cases();
    assert_each_case(&cases, |case| {
        case["status"] == "ok" && case["weight"].as_u64().unwrap() % 2 == 0
    });
    let of = |op: &str| {
        Vec::from_iter(cases.iter().filter(|case: &&Value| case["steps"][0]["op"] == op))
    };
    for op in
        ["conv", "pool", "layer_norm", "gemm", "attention", "concat", "reduce", "cast", "softmax"]
    {
        assert_eq!(of(op).len(), 1, "{op}");
    }
    assert_eq!(of("conv")[0]["flops"], 2 * (2 * 8 * 6 * 6) * (3 * 3 * 3));
    assert_eq!(of("gemm")[0]["flops"], 2 * 18 * 8 * 24);
    assert_contains(&output.stderr, "%: aten::sort");
    folder.opseq("run input --keep-order --device cpu --check-only").exits(0);
}

#[test]
fn a_training_step_gives_its_gradients() {
    let trace = project_argument("tests/fixtures/trace/training.json.gz");
    let run = format!("run {trace} --device cpu --check-only --format json");
    let cases = Folder::new().opseq(&run).exits(0).cases();
    assert_each_case(&cases, |case| case["status"] == "ok");
    let step = |op: &str| {
        let mut steps = cases.iter().flat_map(|case| list(&case["steps"]));
        steps.find(|step| step["op"] == op).unwrap_or_else(|| panic!("no step is {op}"))
    };
    for op in ["attention", "layer_norm", "batch_norm", "activation", "softmax"] {
        step(&format!("{op}_backward"));
    }
    for op in ["conv", "conv_backward_data", "conv_backward_filter"] {
        assert_eq!(step(op)["flops"], 2 * (2 * 8 * 3 * 3) * (2 * 3 * 3), "{op}");
    }
    assert_eq!(step("gemm")["flops"], 2 * 32 * 16 * 48);
}

#[test]
fn each_kernel_counts_towards_the_op_that_launched_it() {
    let folder = with_input(project_text("tests/fixtures/trace/gpu.json"));
    assert_eq!(work(&folder, "input"), [(1, 2 * 4 * 8 * 6), (1, 4 * 6)]);
    let output = folder.opseq("import input").exits(0);
    assert_contains(&output.stdout, "trans_b: true");
    assert_contains(&output.stdout, "traced_us: 50");
    for line in [
        "the cases cover 70.0% of the trace's kernel time: 70 of 100 µs",
        "left out: 15.0%: mine::fused",
        "left out: 10.0%: kernels of no op",
        "left out: 5.0%: aten::mul: the type `c10::complex<float>` is not supported",
        "not counted: 500 µs",
    ] {
        assert_contains(&output.stderr, line);
    }
}

#[test]
fn a_mask_keeps_its_type() {
    let heads = [1, 2, 3, 4];
    let args = json!({
        "Input Dims": [heads, heads, heads, [3, 3], [], []],
        "Input type": ["float", "float", "float", "float", "Scalar", "Scalar"],
        "Concrete Inputs": ["", "", "", "", "0.", "False"],
    });
    let name = "aten::scaled_dot_product_attention";
    let event = json!({"cat": "cpu_op", "name": name, "dur": 5, "args": args});
    let folder = with_input(json!({"traceEvents": [event]}).to_string());
    for (flags, mask) in [("", "mask"), ("--keep-order", "mask1")] {
        assert_eq!(imported(&folder, flags)["tensors"][mask]["dtype"], "f32");
    }
}

#[test]
fn a_trace_without_shapes_or_without_its_end_is_refused() {
    let refusal = |bytes: &[u8]| with_input(bytes).opseq("validate input").exits(2).stderr;
    let trace = project_text("tests/fixtures/trace/gpu.json");
    assert_contains(
        &refusal(trace.replace("Input Dims", "Other").as_bytes()),
        "record_shapes=True",
    );
    assert_contains(&refusal(&trace.as_bytes()[..900]), "cut off");
    assert_contains(&refusal(&cpu_trace()[..2000]), "cut off");
    let folder = with_input(&trace);
    let file = std::fs::File::options().write(true).open(folder.path().join("input"));
    file.unwrap().set_len(5 << 30).unwrap();
    assert_contains(&folder.opseq("validate input").exits(2).stderr, "limit of 4 GiB");
}

#[test]
fn a_product_with_its_activation_is_one_case() {
    for (is_gelu, activation) in [("True", "gelu_tanh"), ("False", "relu")] {
        let args = json!({
            "Input Dims": [[4], [2, 3], [3, 4], [], [], []],
            "Input type": ["float", "float", "float", "Scalar", "Scalar", "Scalar"],
            "Concrete Inputs": ["", "", "", "1", "1", is_gelu],
        });
        let name = "aten::_addmm_activation";
        let event = json!({"cat": "cpu_op", "name": name, "dur": 5, "args": args});
        let spec = imported(&with_input(json!({"traceEvents": [event]}).to_string()), "");
        let gemm = &spec["steps"][0]["gemm"];
        assert_eq!([&gemm["activation"], &gemm["bias"]], [activation, "bias"]);
    }
}
