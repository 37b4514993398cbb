//! Other tools' files, through `import` and straight into the other commands.

mod answers;
mod cache_modes;
mod caffe;
mod configs;
mod logs;
mod models;
mod nnef;
mod onednn;
mod onnx;
mod pasted;
mod problem_files;
mod quantised;
mod replacing;
mod runs;
mod sequence;
mod sheets;
mod traces;
mod vendors;
mod workloads;

use serde_json::Value;

use crate::support::{Folder, project_text};

fn fixture(name: &str) -> String {
    project_text(&format!("tests/fixtures/import/{name}"))
}

/// A folder that holds `input`, a name that gives no hint of the format.
fn with_input(contents: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("input", contents);
    folder
}

/// The spec that `import` prints for `input`.
fn imported(folder: &Folder, flags: &str) -> Value {
    serde_yaml::from_str(&folder.opseq(&format!("import input {flags}")).exits(0).stdout).unwrap()
}

/// The calls as one sequence, whose tensors have plain numbers and the number of their call.
fn in_order(text: &str) -> Value {
    imported(&with_input(format!("{text}\n")), "--keep-order")
}

/// What importing a file says on standard error.
fn report(contents: impl AsRef<[u8]>) -> String {
    with_input(contents).opseq("import input").exits(0).stderr
}

/// The hash of each case of a file.
#[track_caller]
fn problems(contents: impl AsRef<[u8]>) -> Vec<Value> {
    let cases = with_input(contents).opseq("expand input --format json").exits(0).cases();
    cases.iter().map(|case| case["problem"].clone()).collect()
}

/// Each case's weight and FLOPs.
fn work(folder: &Folder, input: &str) -> Vec<(u64, u64)> {
    let cases = folder.opseq(&format!("expand {input} --format json")).exits(0).cases();
    cases
        .iter()
        .map(|case| (case["weight"].as_u64().unwrap(), case["flops"].as_u64().unwrap()))
        .collect()
}
