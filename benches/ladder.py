"""The two ladders and the built-in product beside the vendor's, and what tuning costs.

Usage: python benches/ladder.py [search] [sgemm] [tensor-core] [edit] [record]

`record` is left out unless named. It tries all 2,170 warp tilings and prints the CSV file that the
test of the search strategies replays.
"""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

from harness import ROOT, Json, chosen_parts, describe_device, print_table, run_opseq, verified_us

GPU = ("--device", "cuda:0")


def rewrite(spec: Path, old: str, new: str) -> None:
    text = spec.read_text()
    if old not in text:
        raise RuntimeError(f"{spec.name} does not hold `{old}`")
    spec.write_text(text.replace(old, new))


def climb(spec: Path, *flags: str) -> None:
    results = run_opseq(spec, *GPU, *flags)
    vendor, rows = verified_us(results["cases"][0]), []
    for case in results["cases"]:
        us, tuning = verified_us(case), case["steps"][0].get("tuning")
        best = " ".join(f"{k}={v}" for k, v in tuning["best"].items()) if tuning else ""
        rate = f"{case['flops'] / us / 1e6:.1f}"
        rows.append([case["params"]["impl"], f"{us:.1f}", rate, f"{vendor / us:.3f}", best])
    header = [f"{spec.stem}, 4096³", "µs", "TFLOP/s", "of vendor", "tuned to"]
    print_table(describe_device(results), header, rows)


def timed(spec: Path, rung: str, size: int) -> tuple[float, Json]:
    start = time.perf_counter()
    case = run_opseq(spec, *GPU, "--set", f"impl={rung}", "--set", f"size={size}")["cases"][0]
    verified_us(case)
    return time.perf_counter() - start, case["steps"][0]


def sgemm(specs: Path) -> None:
    spec = specs / "sgemm-ladder.yaml"
    rewrite(spec, "impl: [vendor,", "impl: [cublas, cublaslt, builtin,")
    rewrite(spec, "baseline: vendor", "baseline: cublas")
    climb(spec)


def search(specs: Path) -> None:
    seconds, step = timed(specs / "sgemm-ladder.yaml", "tuned_tiles", 2048)
    print(f"{step['tuning']['tried']} tilings at 2048³, from an empty cache: {seconds:.1f} s\n")


def edit(specs: Path) -> None:
    source = specs / "kernels/sgemm/08-padded.cu"
    source.write_text(source.read_text() + "// edited\n")
    seconds, _ = timed(specs / "sgemm-ladder.yaml", "padded", 4096)
    print(f"From an edit of one kernel to its verdict at 4096³: {seconds:.1f} s\n")


def record(specs: Path) -> None:
    spec = specs / "sgemm-ladder.yaml"
    rewrite(spec, "10-warp-tiles.cu", "10-warp-tiles.cu\n    search: {strategy: exhaustive}")
    timed(spec, "warp_tiles", 2048)
    journal = max(
        (specs.parent / "cache/searches").iterdir(), key=lambda path: path.stat().st_mtime
    )
    lines = [json.loads(line) for line in journal.read_text().splitlines() if line]
    tried = sorted((line["tried"] for line in lines if "tried" in line), key=lambda t: t["entrant"])
    print(",".join([*tried[0]["values"], "us"]))
    for outcome in tried:
        us = f"{outcome['time_us']['median']:.1f}" if outcome["time_us"] else outcome["status"]
        print(",".join([*map(str, outcome["values"].values()), us]))


if __name__ == "__main__":
    parts = {
        "search": search,
        "sgemm": sgemm,
        "tensor-core": lambda specs: climb(specs / "tensor-core-ladder.yaml"),
        "edit": edit,
        "record": record,
    }
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["OPSEQ_CACHE_DIR"] = f"{scratch}/cache"
        copy = Path(shutil.copytree(ROOT / "specs", f"{scratch}/specs"))
        for name in chosen_parts(parts, only_if_named="record"):
            parts[name](copy)
