"""opseq's products beside PyTorch's on the GPU and NumPy's on the CPU, and its start-up time.

Usage: python benches/gemm.py [gpu] [cpu] [start] [onednn]
"""

import statistics
import subprocess
import sys
import time
from functools import partial

from harness import (
    OPSEQ,
    Json,
    describe_device,
    print_table,
    profiler_us,
    run_opseq,
    spec_file,
    verified_us,
    wall_us,
)

ROUNDS = 3


def product(size: int, dtype: str, compute: str) -> Json:
    """Both sides get the same spread of data, since a card's power draw depends on it."""
    matrix = {"shape": [size, size], "dtype": dtype, "fill": {"uniform": [-1, 1]}}
    step = {"gemm": {"a": "a", "b": "b", "compute": compute}, "out": "c"}
    return {"tensors": {"a": matrix, "b": matrix}, "steps": [step]}


def row(label: str, size: int, pairs: list[tuple[float, float]]) -> list[str]:
    ours, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    rate = 2 * size**3 / ours / 1e6
    return [label, f"{ours:.1f}", f"{theirs:.1f}", f"{rate:.3g}", f"{theirs / ours:.3f}"]


def gpu() -> None:
    import torch

    size, rows, results = 4096, [], {}
    for label, dtype, compute, torch_dtype in [
        ("f32", "f32", "f32", torch.float32),
        ("tf32", "f32", "tf32", torch.float32),
        ("bf16", "bf16", "f32", torch.bfloat16),
    ]:
        torch.backends.cuda.matmul.allow_tf32 = compute == "tf32"
        a, b = (torch.rand(2, size, size, device="cuda") * 2 - 1).to(torch_dtype)
        work = partial(torch.matmul, a, b, out=torch.empty_like(a))
        pairs = []
        for _ in range(ROUNDS):
            results = run_opseq(product(size, dtype, compute), "--device", "cuda:0")
            case = results["cases"][0]
            ours = verified_us(case)
            # A card slows under load, so PyTorch is kept busy for as long as opseq was.
            passes = int(case["measurement"]["load_ms"] * 1e3 / ours)
            pairs.append((ours, profiler_us(work, passes // 4, passes - passes // 4)))
        rows.append(row(label, size, pairs))
    title = f"{describe_device(results)}; PyTorch {torch.__version__}"
    print_table(title, ["gemm 4096³", "opseq µs", "PyTorch µs", "opseq TFLOP/s", "speed"], rows)


def cpu() -> None:
    import numpy

    size, pairs, results = 2048, [], {}
    a, b = numpy.random.default_rng(0).uniform(-1, 1, (2, size, size)).astype(numpy.float32)
    work = partial(numpy.matmul, a, b, out=numpy.empty_like(a))
    for _ in range(ROUNDS):
        # OpenBLAS's threads spin for a while after their last work.
        time.sleep(0.3)
        flags = ("--device", "cpu", "--set", "impl=builtin")
        results = run_opseq(product(size, "f32", "f32"), *flags)
        pairs.append((verified_us(results["cases"][0]), wall_us(work, 0.3)))
    cores = results["environment"]["devices"][0]["processors"]
    title = f"{describe_device(results)}, {cores} threads; NumPy {numpy.__version__}"
    header = ["gemm 2048³", "opseq µs", "NumPy µs", "opseq TFLOP/s", "speed"]
    print_table(title, header, [row("f32", size, pairs)])


def onednn() -> None:
    import torch

    size, rows, results = 2048, [], {}
    for name, dtype in [("f32", torch.float32), ("bf16", torch.bfloat16)]:
        a, b = torch.empty(2, size, size).uniform_(-1, 1).to(dtype)
        work, pairs = partial(torch.mm, a, b, out=torch.empty_like(a)), []
        for _ in range(ROUNDS):
            flags = ("--device", "cpu", "--set", "impl=onednn")
            results = run_opseq(product(size, name, "f32"), *flags)
            pairs.append((verified_us(results["cases"][0]), wall_us(work, 0.3)))
        rows.append(row(name, size, pairs))
    title = f"{describe_device(results)}; PyTorch {torch.__version__}"
    print_table(title, ["gemm 2048³", "opseq µs", "PyTorch µs", "opseq TFLOP/s", "speed"], rows)


def start() -> None:
    seconds = []
    with spec_file(product(1024, "bf16", "f32")) as path:
        for _ in range(ROUNDS):
            begin = time.perf_counter()
            subprocess.run(
                [OPSEQ, "run", path, "--device", "cuda:0"], check=True, capture_output=True
            )
            seconds.append(f"{time.perf_counter() - begin:.2f} s")
    print(
        f"One bf16 product of 1024³, from the command's start to its exit: {', '.join(seconds)}\n"
    )


if __name__ == "__main__":
    parts = {"start": start, "cpu": cpu, "gpu": gpu, "onednn": onednn}
    for name in sys.argv[1:] or ["start", "cpu", "gpu"]:
        parts[name]()
