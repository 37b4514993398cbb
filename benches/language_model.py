"""Holds the cases from a language model's trace and from its config.json to PyTorch's own figures.

The model has seeded weights, and by default the sizes of Llama 3.2 1B. The exit status is 1 unless
the config's products have the FLOPs that PyTorch counts, and the trace's cases cover 90% of its
time and add up to within 10% of what they cover. Other flags, such as `--set cache=warm`, go to
`opseq run`.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import torch
from harness import OPSEQ, Json, describe_device, print_table, run_opseq
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.profiler import ProfilerActivity
from torch.utils.flop_counter import FlopCounterMode
from transformers import LlamaConfig, LlamaForCausalLM


def opseq_prints(*arguments: object) -> str:
    """Its account of an import goes to standard error."""
    return subprocess.check_output([OPSEQ, *map(str, arguments)], text=True)


def products_agree(model: LlamaForCausalLM, prompt: torch.Tensor, folder: Path) -> bool:
    # The counter's rule for fused attention refuses heads that share their keys.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        model(prompt)
    counted = counter.get_flop_counts()["Global"][torch.ops.aten.mm]
    model.config.save_pretrained(folder)
    sizes = ["--set", f"batch={prompt.shape[0]}", "--set", f"tokens={prompt.shape[1]}"]
    cases = json.loads(opseq_prints("expand", folder, *sizes, "--format", "json"))["cases"]
    products = [case for case in cases if case["steps"][0]["op"] == "gemm"]
    flops = sum(case["weight"] * case["flops"] for case in products)
    print(f"FLOPs of the products: {flops} from config.json, {counted} by PyTorch's count\n")
    return bool(flops == counted)


def record(model: LlamaForCausalLM, prompt: torch.Tensor, path: Path) -> None:
    def one_pass() -> None:
        model(prompt)
        if prompt.is_cuda:
            torch.cuda.synchronize()

    one_pass()
    activities = [ProfilerActivity.CPU] + [ProfilerActivity.CUDA] * prompt.is_cuda
    with torch.profiler.profile(activities=activities, record_shapes=True) as profile:
        one_pass()
    profile.export_chrome_trace(str(path))


def traced_us(case: Json) -> float:
    return float(case["weight"] * case["params"]["call"]["traced_us"])


def measured_us(case: Json) -> float:
    if case["status"] != "ok":
        raise RuntimeError(f"{case['status']}: {case['params']}: {case['message']}")
    return float(case["weight"] * case["time_us"]["median"])


def trace_agrees(trace: Path, flags: list[str]) -> bool:
    coverage = re.findall(r"the cases cover ([\d.]+)%", opseq_prints("import", trace))[0]
    results = run_opseq(trace, *flags)
    groups: dict[str, list[Json]] = defaultdict(list)
    for case in sorted(results["cases"], key=traced_us, reverse=True):
        groups[case["params"]["call"]["form"].split()[0]].append(case)
    groups["all"] = results["cases"]
    rows = []
    for name, cases in groups.items():
        traced = sum(map(traced_us, cases))
        measured = sum(map(measured_us, cases))
        rows.append([name, f"{traced:.0f}", f"{measured:.0f}", f"{measured / traced - 1:+.1%}"])
    title = f"{describe_device(results)}; the cases cover {coverage}% of the trace"
    print_table(title, ["op, µs", "in the trace", "opseq", "difference"], rows)
    return float(coverage) >= 90 and abs(measured / traced - 1) <= 0.1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--dtype", default="bfloat16")
    parser.add_argument("--hidden", type=int, default=2048)
    parser.add_argument("--layers", type=int, default=16)
    parser.add_argument("--vocabulary", type=int, default=128256)
    parser.add_argument("--batch", type=int, default=4)
    parser.add_argument("--tokens", type=int, default=512)
    arguments, flags = parser.parse_known_args()

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.set_default_dtype(getattr(torch, arguments.dtype))
    config = LlamaConfig(
        hidden_size=arguments.hidden,
        intermediate_size=4 * arguments.hidden,
        num_key_value_heads=8,
        num_hidden_layers=arguments.layers,
        vocab_size=arguments.vocabulary,
    )
    with torch.device(arguments.device):
        model = LlamaForCausalLM(config).eval()
        prompt = torch.randint(arguments.vocabulary, (arguments.batch, arguments.tokens))
    with tempfile.TemporaryDirectory() as folder:
        has_same_flops = products_agree(model, prompt, Path(folder))
        trace = Path(folder, "trace.json")
        record(model, prompt, trace)
        has_same_time = trace_agrees(trace, ["--device", arguments.device, *flags])
    return int(not (has_same_flops and has_same_time))


if __name__ == "__main__":
    sys.exit(main())
