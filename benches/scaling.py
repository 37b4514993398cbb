"""How opseq's time and memory grow with the number of cases. Needs no GPU.

Usage: python benches/scaling.py
"""

import os
import subprocess
import time

from harness import OPSEQ, Json, print_table, spec_file


def spec(cases: int) -> Json:
    return {
        "sweep": {"m": {"from": 1, "to": cases // 100, "step": 1}, "n": list(range(1, 101))},
        "tensors": {"a": ["m", 16], "b": [16, "n"]},
        "steps": [
            {"gemm": {"a": "a", "b": "b"}, "out": "c"},
            {"softmax": {"x": "c"}, "out": "y"},
        ],
        "measure": {"warmup": 1},
    }


def cost(cases: int, command: str, *flags: str) -> list[str]:
    """The wall-clock time, and the peak resident memory of the larger of opseq and its worker."""
    with spec_file(spec(cases)) as path:
        start = time.perf_counter()
        process = subprocess.Popen([OPSEQ, command, path, *flags], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        raise RuntimeError(f"opseq {command} failed")
    label = " ".join([command, *flags])
    return [f"`{label}`", f"{cases:,}", f"{seconds:.1f}", f"{usage.ru_maxrss * 1024 / 1e6:.0f}"]


if __name__ == "__main__":
    rows = [cost(100_000, "expand")]
    for flags in (["--device", "cpu"], ["--device", "cpu", "--format", "json"]):
        rows += [cost(cases, "run", *flags) for cases in (1000, 10_000)]
    print_table(f"{os.cpu_count()} cores", ["command", "cases", "seconds", "peak MB"], rows)
