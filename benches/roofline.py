"""opseq's memory-bound kernels beside a device copy, PyTorch and torch.compile, in bf16.

Usage: python benches/roofline.py
"""

from collections.abc import Callable
from functools import partial

import torch
from harness import WARM, Json, describe_device, print_table, profiler_us, run_opseq, verified_us
from torch.nn import functional

SHAPE = (16384, 4096)

# Each op as a step, and as a function of x, another like it, a scale and a bias.
OPS: dict[str, tuple[Json, Callable[..., torch.Tensor]]] = {
    "layer_norm": (
        {"layer_norm": {"x": "x", "scale": "scale", "bias": "bias"}},
        lambda x, _, scale, bias: functional.layer_norm(x, scale.shape, scale, bias),
    ),
    "rms_norm": (
        {"rms_norm": {"x": "x", "scale": "scale"}},
        lambda x, _, scale, __: functional.rms_norm(x, scale.shape, scale, 1e-5),
    ),
    "softmax": ({"softmax": {"x": "x"}}, lambda x, *_: x.softmax(-1)),
    "gelu": ({"activation": {"x": "x", "kind": "gelu"}}, lambda x, *_: functional.gelu(x)),
    "add": ({"add": {"a": "x", "b": "other"}}, lambda x, other, *_: x + other),
    "amax": ({"amax": {"x": "x"}}, lambda x, *_: torch.linalg.vector_norm(x, float("inf"))),
    "transpose": ({"permute": {"x": "x", "axes": [1, 0]}}, lambda x, *_: x.t().contiguous()),
}


def compare(rows: int, columns: int) -> None:
    shapes = {"x": [rows, columns], "other": [rows, columns], "scale": [columns], "bias": [columns]}
    spec = {
        "sweep": {"op": list(OPS)},
        "vars": {"dtype": "bf16", "impl": "builtin"},
        "tensors": shapes,
        "steps": [{**step, "if": f"op == '{op}'", "out": "y"} for op, (step, _) in OPS.items()],
    }
    results = run_opseq(spec, "--device", "cuda:0", *WARM)
    tensors = [(torch.rand(s, device="cuda") * 2 - 1).bfloat16() for s in shapes.values()]
    copy_us = profiler_us(partial(torch.empty_like(tensors[0]).copy_, tensors[0]))
    copy_rate, table = 2 * tensors[0].nbytes / copy_us, []
    for case, (op, (_, function)) in zip(results["cases"], OPS.items(), strict=True):
        ours = verified_us(case)
        eager = profiler_us(partial(function, *tensors))
        compiled = profiler_us(partial(torch.compile(function, dynamic=False), *tensors))
        share = f"{case['bytes'] / ours / copy_rate:.0%}"
        table.append([op, f"{ours:.1f}", share, f"{eager:.1f}", f"{compiled:.1f}"])
    title = f"{describe_device(results)}; PyTorch {torch.__version__}"
    header = [f"{rows}×{columns}", "opseq µs", "of a copy's rate", "PyTorch µs", "torch.compile µs"]
    print_table(f"{title}; a copy moves {copy_rate / 1e3:.0f} GB/s", header, table)


if __name__ == "__main__":
    compare(*SHAPE)
