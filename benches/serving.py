"""The libraries' serving kernels through opseq beside the same through PyTorch, by kernel time.

Usage: python benches/serving.py
"""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from harness import WARM, Json, describe_device, equally_loaded_us, print_table, run_opseq
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention as attention

# A spec's tensors and step, and PyTorch's call of the same work.
Form = tuple[Json, Json, Callable[[], object]]
FP8 = torch.float8_e4m3fn


def spread(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    """Both sides get the same spread of data, since a card's power draw depends on it."""
    return torch.empty(shape, device="cuda").uniform_(-1, 1).to(dtype)


def described(**tensors: torch.Tensor) -> Json:
    names = {torch.bfloat16: "bf16", torch.float32: "f32", FP8: "f8e4m3"}
    fill = {"uniform": [-1, 1]}
    return {
        name: {"shape": it.shape, "strides": it.stride(), "dtype": names[it.dtype], "fill": fill}
        for name, it in tensors.items()
    }


def block_scaled(m: int, n: int, k: int) -> Form:
    a = spread(m, k, dtype=FP8)
    b = spread(n, k, dtype=FP8)
    of_a = spread(k // 128, m, dtype=torch.float32).t()
    of_b = spread(n // 128, k // 128, dtype=torch.float32)
    keys = {"a": "a", "b": "b", "trans_b": True, "out_dtype": "bf16"}
    scales = {"scale_a": "of_a", "block_a": [1, 128], "scale_b": "of_b", "block_b": [128, 128]}
    work = partial(torch._scaled_mm, a, b.t(), of_a, of_b.t(), out_dtype=torch.bfloat16)
    return described(a=a, b=b, of_a=of_a, of_b=of_b), {"gemm": keys | scales, "out": "y"}, work


def few_rows(m: int) -> Form:
    a = spread(m, 8192)
    b = spread(28672, 8192)
    step = {"gemm": {"a": "a", "b": "b", "trans_b": True}, "out": "y"}
    return described(a=a, b=b), step, partial(torch.mm, a, b.t())


def decode(batch: int, keys: int) -> Form:
    q = spread(batch, 32, 1, 128)
    k, v = spread(2, batch, 8, keys, 128)
    step = {"attention": {"q": "q", "k": "k", "v": "v"}, "out": "y"}
    return described(q=q, k=k, v=v), step, partial(attention, q, k, v, enable_gqa=True)


def backward() -> Form:
    q, k, v, dy = (spread(4, 32, 4096, 128).requires_grad_() for _ in range(4))
    y = attention(q, k, v, is_causal=True)
    keys = {"q": "q", "k": "k", "v": "v", "dy": "dy", "causal": "top_left"}
    step = {"attention_backward": keys, "out": ["dq", "dk", "dv"]}
    work = partial(torch.autograd.grad, y, (q, k, v), dy, retain_graph=True)
    return described(q=q, k=k, v=v, dy=dy), step, work


def forms() -> Iterator[tuple[str, Form]]:
    yield "FP8 with block scales, 4096×7168×16384", block_scaled(4096, 7168, 16384)
    yield "the same, 4096³", block_scaled(4096, 4096, 4096)
    yield "bf16, 1×28672×8192", few_rows(1)
    yield "bf16, 16×28672×8192", few_rows(16)
    yield "decode, 32×4096 keys", decode(32, 4096)
    yield "decode, 1×32768 keys", decode(1, 32768)
    yield "causal attention backward, 4×32×4096×128", backward()


def main() -> None:
    rows = []
    for label, (tensors, step, work) in forms():
        spec = {"tensors": tensors, "steps": [step], "verify": {"data": "given"}}
        results = run_opseq(spec, "--device", "cuda:0", "--set", "impl=vendor", *WARM)
        case = results["cases"][0]
        if case["status"] != "ok":
            raise RuntimeError(f"{label}: {case['status']}: {case['message']}")
        # Like the profiler's figure, a step's time leaves out the gaps between its kernels.
        ours = case["steps"][-1]["time_us"]["median"]
        theirs = equally_loaded_us(work, case)
        checked = f"{case['steps'][-1]['error']['checked']:.0%}"
        rows.append([label, checked, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.3f}"])
    peer = f"PyTorch {torch.__version__} with cuDNN {torch.backends.cudnn.version()}"
    header = ["op", "checked", "opseq µs", "PyTorch µs", "speed"]
    print_table(f"{describe_device(results)}; {peer}", header, rows)


if __name__ == "__main__":
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        main()
