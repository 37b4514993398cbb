//! `--shard auto`, with the variables that schedulers set.

use crate::support::{Folder, Output, assert_contains};

const SPEC: &str = "sweep: {n: [1, 2, 3, 4, 5, 6]}
tensors: {x: [n]}
steps: [{softmax: {x: x}, out: y}]";

fn run(variables: &str) -> Output {
    let folder = Folder::with_spec(SPEC);
    let mut command =
        folder.command("run spec.yaml --device cpu --check-only --shard auto --format json");
    // These tests may themselves run in a job.
    for name in [
        "SLURM_ARRAY_TASK_ID",
        "SLURM_ARRAY_TASK_STEP",
        "JOB_COMPLETION_INDEX",
        "OPSEQ_SHARD_COUNT",
    ] {
        command.env_remove(name);
    }
    let variables = variables.replace("TASK_", "SLURM_ARRAY_TASK_");
    Output::of(command.envs(variables.split_whitespace().filter_map(|pair| pair.split_once('='))))
}

#[test]
fn a_task_takes_the_share_of_its_place_in_the_job() {
    for second_of_three in [
        "TASK_ID=1 TASK_COUNT=3 TASK_MIN=0 TASK_MAX=2",
        "TASK_ID=20 TASK_COUNT=3 TASK_MIN=10 TASK_MAX=30 TASK_STEP=10",
        "TASK_ID=1 TASK_COUNT=1 TASK_MIN=1 TASK_MAX=1 OPSEQ_SHARD_COUNT=3",
        "JOB_COMPLETION_INDEX=1 OPSEQ_SHARD_COUNT=3",
    ] {
        let cases = run(second_of_three).exits(0).cases();
        assert_eq!(cases.iter().map(|case| case["index"].clone()).collect::<Vec<_>>(), [1, 4]);
    }
}

#[test]
fn a_share_is_never_guessed() {
    for (variables, remedy) in [
        ("", "write I/N"),
        ("JOB_COMPLETION_INDEX=1", "set OPSEQ_SHARD_COUNT"),
        ("JOB_COMPLETION_INDEX=3 OPSEQ_SHARD_COUNT=3", "from 0"),
        ("JOB_COMPLETION_INDEX=one", "not a whole number"),
        ("TASK_ID=1 TASK_COUNT=3 TASK_MIN=1 TASK_MAX=9", "not evenly spaced"),
    ] {
        assert_contains(&run(variables).exits(2).stderr, remedy);
    }
}
