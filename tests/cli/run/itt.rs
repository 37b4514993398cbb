//! `--itt`, heard by a collector that prints what VTune's would record.

use crate::support::{Folder, Output, assert_contains};

/// A collector without `__itt_api_init` is asked for each function by name.
const COLLECTOR: &str = r#"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef struct { int flags; const char *name; } domain;
typedef struct { const char *text; } string;
typedef struct { unsigned long long parts[3]; } id;
const char *__itt_api_version(void) { return "test"; }
domain *__itt_domain_create(const char *name) {
    domain *made = calloc(1, 64);
    *made = (domain){1, strdup(name)};
    return made;
}
string *__itt_string_handle_create(const char *text) {
    string *made = calloc(1, 64);
    made->text = strdup(text);
    return made;
}
void __itt_task_begin(domain *in, id task, id parent, string *name) {
    fprintf(stderr, "task %s/%s\n", in->name, name->text);
}
void __itt_task_end(domain *in) { fprintf(stderr, "task ends\n"); }
"#;

#[test]
fn each_launch_of_a_step_is_a_task_only_when_asked() {
    let folder = Folder::with_spec(
        r#"name: pair
measure: {samples: 5}
tensors: {a: [8, 8]}
steps: [{gemm: {a: a, b: a}, out: up}, {softmax: {x: up}, out: shares}]"#,
    );
    folder.write_library("collector.so", COLLECTOR);
    let run = "run spec.yaml --device cpu --set impl=builtin";
    let tasks = |flags: &str| -> Vec<String> {
        let mut command = folder.command(&format!("{run} {flags}"));
        command.env("INTEL_LIBITTNOTIFY64", folder.path().join("collector.so"));
        command.env("INTEL_ITTNOTIFY_GROUPS", "structure");
        let stderr = Output::of(&mut command).exits(0).stderr;
        stderr.lines().filter_map(|line| line.strip_prefix("task ")).map(String::from).collect()
    };
    let pass = ["opseq/pair case 0: up", "ends", "opseq/pair case 0: shares", "ends"];
    assert_eq!(tasks("--itt --once"), pass);
    let timed = tasks("--itt");
    assert!(timed.len() >= 5 * pass.len() && timed.chunks(pass.len()).all(|each| each == pass));
    assert!(tasks("--once").is_empty());

    let mut unheard = folder.command(&format!("{run} --itt --once"));
    let unheard = Output::of(unheard.env_remove("INTEL_LIBITTNOTIFY64")).exits(0);
    assert_contains(&unheard.stderr, "nothing collects --itt's tasks");
}
