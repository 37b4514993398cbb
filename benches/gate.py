"""Counts the false alarms and the catches of `opseq compare`, with every run in a fresh process.

Each trial compares a run with the next run of the same spec, and with a run in which one kernel
has more to do: 10% more on a GPU, twice as much on the CPU.
"""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
from pathlib import Path

from harness import OPSEQ, Json, describe_device, print_table, run_opseq

# A chain of dependent operations that leave the value as it is, so its time is its length.
CHAIN = """
%s void chain(const float *x, float *y, int length, float one, float zero) {
    float value = x[0];
    for (int i = 0; i < length; i++) value = value * one + zero;
    y[0] = value;
}
"""


def spec(on_cpu: bool, work: float) -> Json:
    size = 256 if on_cpu else 2048
    chain: Json = {
        "op": "activation",
        "language": "c" if on_cpu else "cuda",
        "source": CHAIN % ("" if on_cpu else "__global__"),
        "args": ["x", "out", {"i32": round(20000 * work)}, {"f32": 1}, {"f32": 0}],
    }
    return {
        "sweep": {"work": ["gemm", "softmax", "chain"]},
        "tensors": {"a": [size, size], "one": [1]},
        "steps": [
            {"gemm": {"a": "a", "b": "a"}, "out": "y", "if": "work == 'gemm'"},
            {"softmax": {"x": "a"}, "out": "y", "if": "work == 'softmax'"},
            {
                "activation": {"x": "one", "kind": "identity"},
                "impl": "chain",
                "out": "y",
                "if": "work == 'chain'",
            },
        ],
        "kernels": {"chain": chain if on_cpu else {**chain, "grid": [1], "block": [1]}},
    }


def compare(old: Json, new: Json) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / name for name in ("old.json", "new.json")]
        for path, results in zip(paths, (old, new), strict=True):
            path.write_text(json.dumps(results))
        command = [OPSEQ, "compare", *map(str, paths), "--format", "json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3):
        raise RuntimeError(done.stderr)
    comparison: Json = json.loads(done.stdout)
    return comparison


def drift(runs: list[Json], case: int) -> float:
    """The standard deviation of ln(median) between processes."""
    return statistics.stdev(math.log(run["cases"][case]["time_us"]["median"]) for run in runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=1)
    arguments = parser.parse_args()
    on_cpu = arguments.device == "cpu"
    slowdown = 2 if on_cpu else 1.1
    flags = ["--device", arguments.device]
    if arguments.rounds > 1:
        flags += ["--rounds", str(arguments.rounds)]

    runs = [run_opseq(spec(on_cpu, 1), *flags)]
    alarms = catches = 0
    for trial in range(arguments.trials):
        planted = compare(runs[-1], run_opseq(spec(on_cpu, slowdown), *flags))["cases"][-1]
        runs.append(run_opseq(spec(on_cpu, 1), *flags))
        unchanged = compare(runs[-2], runs[-1])
        alarms += unchanged["regression"]
        catches += planted["verdict"] == "slower"
        ratios = " ".join(f"{case['time_ratio']:.3f}" for case in unchanged["cases"])
        print(
            f"trial {trial + 1}: unchanged {ratios}; planted {planted['time_ratio']:.3f}; "
            f"so far {alarms} false alarms, {catches} caught",
            flush=True,
        )

    drifts = " / ".join(f"{drift(runs, case):.1%}" for case in range(3))
    print()
    print_table(
        describe_device(runs[0]),
        ["slowdown", "trials", "false alarms", "caught", "drift: gemm / softmax / chain"],
        [[f"{slowdown}×", str(arguments.trials), str(alarms), str(catches), drifts]],
    )


if __name__ == "__main__":
    main()
