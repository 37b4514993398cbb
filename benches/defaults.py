"""Whether opseq's default settings give the times that a model would see.

Usage: python benches/defaults.py [memory] [model] [experts]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import WARM, Json, chosen_parts, describe_device, print_table, run_opseq, verified_us

GPU = ("--device", "cuda:0")

# Each step with the elements of bf16 that it reads. All of them fit in the L2 cache.
READERS: dict[str, tuple[Json, int]] = {
    "product with 16 rows": ({"gemm": {"a": "few", "b": "x", "trans_b": True}}, 4112 * 4096),
    "product with 1 row": ({"gemm": {"a": "one", "b": "x", "trans_b": True}}, 4097 * 4096),
    "amax": ({"amax": {"x": "x"}}, 4096 * 4096),
    "sum of each row": ({"reduce": {"x": "x", "kind": "sum", "axes": [1]}}, 4096 * 4096),
    "softmax": ({"softmax": {"x": "x"}}, 4096 * 4096),
    "decode": ({"attention": {"q": "q", "k": "k", "v": "v"}}, 2 * 8 * 8192 * 128),
}
# One to warm up, and three of which the median counts.
MODEL_PASSES = 4


def memory() -> None:
    keys = [1, 8, 8192, 128]
    tensors = {"x": [4096, 4096], "few": [16, 4096], "one": [1, 4096]}
    spec = {
        "sweep": {"step": list(READERS)},
        "vars": {"dtype": "bf16"},
        "tensors": {**tensors, "q": [1, 32, 1, 128], "k": keys, "v": keys},
        "steps": [
            {**step, "if": f"step == '{name}'", "out": "y"} for name, (step, _) in READERS.items()
        ],
    }
    results = run_opseq(spec, *GPU)
    both = zip(results["cases"], run_opseq(spec, *GPU, *WARM)["cases"], strict=True)
    rows = [
        [name, *(f"{2 * elements / verified_us(case) / 1e3:.0f}" for case in cases)]
        for (name, (_, elements)), cases in zip(READERS.items(), both, strict=True)
    ]
    limit = results["environment"]["devices"][0]["peak_bandwidth"] / 1e9
    title = f"{describe_device(results)}; its memory gives {limit:.0f} GB/s"
    print_table(title, ["inputs read, GB/s", "by default", "warm"], rows)


def generate() -> None:
    """Runs Llama 3.2 1B with seeded weights, and prints the kernel time of a pass's products."""
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    sizes = {"hidden_size": 2048, "intermediate_size": 8192, "vocab_size": 128256}
    config = LlamaConfig(**sizes, num_hidden_layers=16, num_key_value_heads=8)
    torch.manual_seed(0)
    torch.set_default_dtype(torch.bfloat16)
    torch.set_default_device("cuda")
    model, prompt = LlamaForCausalLM(config).eval(), torch.randint(128256, (4, 128))

    @torch.no_grad()
    def one_pass() -> None:
        tokens, cache = prompt, None
        for _ in range(5):
            output = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
            tokens, cache = output.logits.argmax(-1), output.past_key_values
        torch.cuda.synchronize()

    def profiled() -> tuple[float, int]:
        with torch.profiler.profile() as profile:
            one_pass()
        products = [e for e in profile.key_averages() if e.key in ("aten::mm", "aten::addmm")]
        return sum(e.self_device_time_total for e in products), sum(e.count for e in products)

    one_pass()
    passes = sorted(profiled() for _ in range(MODEL_PASSES - 1))
    print(json.dumps(passes[len(passes) // 2]))


def model() -> None:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "products.log"
        variables = {**os.environ, "CUBLASLT_LOG_LEVEL": "2", "CUBLASLT_LOG_FILE": str(log)}
        printed = subprocess.check_output([sys.executable, __file__, "generate"], env=variables)
        profiler, calls = json.loads(printed.splitlines()[-1])
        rows = [["PyTorch's profiler", f"{calls}", f"{profiler:.0f}", ""]]
        for name, flags in [("opseq, by default", ()), ("opseq, warm", WARM)]:
            results = run_opseq(log, *GPU, *flags)
            # The rotary embedding makes its table by a product in f32, which is no `mm`.
            cases = [case for case in results["cases"] if case["steps"][0]["dtype"] == "bf16"]
            total = sum(case["weight"] * verified_us(case) for case in cases) / MODEL_PASSES
            count = sum(case["weight"] for case in cases) / MODEL_PASSES
            rows.append([name, f"{count:.0f}", f"{total:.0f}", f"{total / profiler - 1:+.1%}"])
    print_table(describe_device(results), ["a model's products", "calls", "µs", "difference"], rows)


def experts() -> None:
    libraries, tokens = ["auto", "cublas", "cublaslt"], [16, 4096]
    step = {"grouped_gemm": {"a": "x", "b": "w", "trans_b": True, "sizes": "sizes"}, "out": "y"}
    spec = {
        "sweep": {"tokens": tokens, "impl": libraries},
        "vars": {"dtype": "bf16", "sizes": "{{ [tokens * 8 // 128] * 128 }}"},
        "tensors": {"x": ["tokens * 8", 2048], "w": [128, 1536, 2048]},
        "steps": [step],
    }
    results = run_opseq(spec, *GPU)
    times = iter(results["cases"])
    rows = [
        [f"{n} tokens", *(f"{verified_us(next(times)):.0f}" for _ in libraries)] for n in tokens
    ]
    print_table(describe_device(results), ["128 experts, µs", *libraries], rows)


if __name__ == "__main__":
    parts = {"memory": memory, "model": model, "experts": experts, "generate": generate}
    for name in chosen_parts(parts, only_if_named="generate"):
        parts[name]()
