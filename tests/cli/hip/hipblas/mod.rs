//! What hipBLASLt and hipBLAS must serve.

mod declined;

use serde_json::Value;

use self::declined::assert_only_known_steps_are_declined;
use crate::support::{
    Folder, assert_contains, assert_each_case, left_out, message, project_file, promised,
};

const PRODUCT: &str = "
tensors: {a: [256, 256], b: [256, 256], bias: [256]}
vars: {dtype: f16, impl: hipblaslt}
steps:
  - {gemm: {a: a, b: b, bias: bias}, out: y}
measure: {max_time: 20ms}
";

fn run(folder: &Folder, device: &str, arguments: &str) -> Vec<Value> {
    folder.opseq(&format!("run {arguments} --device {device} --format json")).cases()
}

fn steps(case: &Value) -> impl Iterator<Item = &Value> {
    case["steps"].as_array().unwrap().iter().filter(|step| step["op"] != "flush")
}

fn assert_served(cases: &[Value], library: &str) {
    assert_each_case(cases, |case| {
        case["status"] == "ok" && steps(case).all(|step| step["impl"] == library)
    });
}

fn architecture(device: &str) -> String {
    let run = format!("run spec.yaml --device {device} --check-only --format json");
    let results = Folder::with_spec(PRODUCT).opseq(&run).json();
    results["environment"]["devices"][0]["architecture"].as_str().unwrap().into()
}

pub fn has_fnuz(device: &str) -> bool {
    architecture(device).starts_with("gfx94")
}

/// The promised card, if the library that is installed has kernels for it.
fn served_by(library: &str) -> Option<String> {
    let device = promised("hip")?;
    let folder = Folder::with_spec(&PRODUCT.replace(", bias: bias", ""));
    let cases = run(&folder, &device, &format!("spec.yaml --check-only --set impl={library}"));
    if message(&cases[0]).contains("this build has no kernels") {
        left_out(message(&cases[0]));
        return None;
    }
    Some(device)
}

#[test]
fn hipblas_serves_what_the_manual_says() {
    let folder = Folder::with_spec(include_str!("hipblas.yaml"));
    folder.opseq("validate spec.yaml").exits(0);
    let Some(device) = served_by("hipblas") else { return };
    assert_served(&run(&folder, &device, "spec.yaml --set impl=hipblas"), "hipblas");
}

#[test]
fn hipblaslt_serves_what_the_manual_says() {
    let folder = Folder::with_spec(include_str!("hipblaslt.yaml"));
    folder.opseq("validate spec.yaml").exits(0);
    let Some(device) = served_by("hipblaslt") else { return };
    let cases = run(&folder, &device, "spec.yaml");
    assert_only_known_steps_are_declined("plain", &cases, &architecture(&device));
    let served = cases.iter().flat_map(steps).filter(|step| step["impl"] == "hipblaslt");
    for step in served.filter(|step| step["op"] == "grouped_gemm") {
        assert_eq!(step["algo"], "one a group");
    }
}

#[test]
fn the_gpus_own_8_bit_floats_are_served_and_the_others_are_declined_with_a_hint() {
    let spec = include_str!("f8.yaml");
    let mut folders =
        [spec, &spec.replace("encoding: \"\"", "encoding: fnuz")].map(Folder::with_spec);
    for folder in &folders {
        folder.opseq("validate spec.yaml").exits(0);
    }
    let Some(device) = served_by("hipblaslt") else { return };
    if has_fnuz(&device) {
        folders.reverse();
    }
    let [own, others] = &folders;
    let cases = run(own, &device, "spec.yaml");
    assert_only_known_steps_are_declined("f8", &cases, &architecture(&device));
    let refused = &run(others, &device, "spec.yaml --set impl=hipblaslt --case 0")[0];
    assert_eq!(refused["status"], "unsupported");
    assert_contains(message(refused), "fnuz");
}

#[test]
fn a_solution_is_listed_searched_for_and_found_by_its_index() {
    let Some(device) = served_by("hipblaslt") else { return };
    let folder = Folder::with_spec(PRODUCT);
    let with = |algo: &str| run(&folder, &device, &format!("spec.yaml --set algo={algo}"));
    let all = with("all");
    assert_served(&all, "hipblaslt");
    assert!(all[0]["steps"][0]["library_version"].is_string());
    let rows = all[0]["steps"][0]["algos"].as_array().unwrap();
    assert!(rows.len() > 1 && rows.iter().all(|row| row["status"] == "ok"), "{rows:?}");
    let name = |row: &Value| row["name"].as_str().unwrap().to_owned();
    let [first, other] = [true, false]
        .map(|is_first| name(rows.iter().rfind(|row| row["first_choice"] == is_first).unwrap()));

    let ran = |algo: &str| {
        let cases = with(algo);
        assert_served(&cases, "hipblaslt");
        (
            cases[0]["steps"][0]["algo"].as_str().unwrap().to_owned(),
            cases[0]["warnings"].to_string(),
        )
    };
    assert_eq!(ran("default").0, first);
    assert_eq!(ran(&other).0, other);
    let best = ran("best").0;
    assert!(rows.iter().any(|row| name(row) == best), "{best}");
    assert_eq!(with("2000000000")[0]["status"], "unsupported");
    let (algo, warnings) = ran("hipblaslt:2000000000");
    assert_eq!(algo, first);
    assert_contains(&warnings, "hipblaslt has no algorithm 2000000000");

    let layer = "LayerType: GEMM, Size: [256, 256, 256], Alpha: 1, Beta: 0, TransposeA: false, \
        TransposeB: false, DataTypeA: f16_r, DataTypeB: f16_r, DataTypeC: f16_r, DataTypeD: f16_r, \
        ComputeType: f32_r, Epilogue: HIPBLASLT_EPILOGUE_BIAS, BiasType: f16_r";
    let settings = "GeneralSettings: {MaxWorkspaceSize: 268435456}";
    folder.write(
        "sequence.yaml",
        format!("{settings}\nLayers:\n- {{{layer}, AlgoIndex: {other}}}\n"),
    );
    let cases = run(&folder, &device, "sequence.yaml");
    assert_served(&cases, "hipblaslt");
    assert_eq!(cases[0]["steps"][0]["algo"], other);
}

#[test]
fn no_solution_takes_more_workspace_than_it_is_allowed() {
    let Some(device) = served_by("hipblaslt") else { return };
    let folder = Folder::with_spec(&PRODUCT.replace("max_time", "workspace: 0B, max_time"));
    let cases = run(&folder, &device, "spec.yaml --set algo=all");
    assert_served(&cases, "hipblaslt");
    let rows = cases[0]["steps"][0]["algos"].as_array().unwrap();
    assert!(!rows.is_empty() && rows.iter().all(|row| row["workspace"] == 0), "{rows:?}");
}

#[test]
fn hipblaslt_serves_the_samples_of_hipblaslt_sequence() {
    let Some(device) = served_by("hipblaslt") else { return };
    let root = project_file("../shared/data");
    let Ok(samples) = std::fs::read_dir(format!("{root}/hipblaslt-sequence")) else {
        return left_out("../shared/data is absent");
    };
    let files = samples.map(|sample| sample.unwrap().path().join("sequence.yaml"));
    let texts: Vec<_> = files.filter_map(|file| std::fs::read_to_string(file).ok()).collect();
    assert_eq!(texts.len(), 3);
    let f8 = if has_fnuz(&device) { " f8_fnuz_r" } else { " f8_r" };
    for text in texts {
        let folder = Folder::new();
        folder.write("sequence.yaml", text.replace(" f8_r", f8));
        let is_served = |step: &Value| {
            step["impl"] == "hipblaslt" || step["fallback"].to_string().contains("it has no kernel")
        };
        assert_each_case(&run(&folder, &device, "sequence.yaml"), |case| {
            case["status"] == "ok" && steps(case).all(is_served)
        });
    }
}

#[test]
fn hipblas_declines_the_keys_that_it_is_not_called_with() {
    let Some(device) = served_by("hipblas") else { return };
    let folder = Folder::with_spec(
        "tensors: {a: [4, 8], b: [8, 4], s: [2, 4]}
steps: [{gemm: {a: a, b: b, scale_b: s, block_b: [4, 1]}, impl: hipblas, out: y}]",
    );
    let cases = run(&folder, &device, "spec.yaml --check-only");
    assert_contains(message(&cases[0]), "hipblas: opseq does not call it with scales for blocks");
}
