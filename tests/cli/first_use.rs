//! `init`, `completions` and `--help`.

use serde_json::Value;

use crate::support::{Folder, assert_contains};

#[test]
fn the_starter_spec_fits_its_schema_and_runs_and_is_never_overwritten() {
    let folder = Folder::new();
    assert_contains(&folder.opseq("init").exits(0).stdout, "opseq run bench.yaml");
    let starter = folder.read("bench.yaml");
    let (_, schema) = starter.lines().next().unwrap().split_once("$schema=").unwrap();
    let schema: Value = serde_json::from_str(&folder.read(schema)).unwrap();
    jsonschema::validate(&schema, &serde_yaml::from_str(&starter).unwrap()).unwrap();
    let table = folder.opseq("run bench.yaml --device cpu --check-only").exits(0).stdout;
    assert_contains(&table, "4 cases ok");

    folder.write("bench.yaml", "mine");
    assert_contains(&folder.opseq("init").exits(2).stderr, "bench.yaml exists");
    assert_eq!(folder.read("bench.yaml"), "mine");
    folder.opseq("init other").exits(0);
    assert_eq!(folder.read("other.yaml"), starter);
}

#[test]
fn completions_offer_the_flags_and_no_hidden_command() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Folder::new().opseq(&format!("completions {shell}")).exits(0).stdout;
        assert!(script.contains("threshold") && !script.contains("worker"), "{shell}");
    }
}

#[test]
fn every_command_has_an_example_in_its_help() {
    let folder = Folder::new();
    let help = folder.opseq("--help").exits(0).stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(commands.contains(&"run"));
    for command in commands.into_iter().filter(|name| !["", "help"].contains(name)) {
        let help = folder.opseq(&format!("{command} --help")).exits(0).stdout;
        assert_contains(&help, &format!("\n  opseq {command}"));
    }
}
