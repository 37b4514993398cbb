"""opseq's built-in kernels beside their peers on shapes of real models, in bf16 with a cold cache.

Usage: python benches/builtin.py [PART]...

Each shape is printed as it is measured, and then the table. `moe` needs opseq's Python package.
"""

import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from harness import Json, chosen_parts, describe_device, print_table, run_opseq

Shape = tuple[int, ...]


@dataclass
class Row:
    title: str
    peer: str
    # The first `named` shapes are those that the title names.
    shapes: Sequence[Shape]
    # The name of each number in a shape.
    sizes: str
    tensors: Json
    # They may ask whether `side` is the peer.
    steps: list[Json]
    peer_impl: str = "vendor"
    named: int = 0

    def spec(self) -> Json:
        names = self.sizes.split()
        records = [dict(zip(names, shape, strict=True)) for shape in self.shapes]
        impl = f"{{{{ '{self.peer_impl}' if side == 'peer' else 'builtin' }}}}"
        return {
            "sweep": {"shape": records, "side": ["peer", "builtin"]},
            "vars": {"dtype": "bf16", "impl": impl, **{n: f"{{{{ shape.{n} }}}}" for n in names}},
            "tensors": self.tensors,
            "steps": [{**step, "out": "y"} for step in self.steps],
            "verify": {"data": "given"},
            "report": {"compare": "side"},
        }


def weights(*shape: object, dtype: str = "bf16") -> Json:
    return {"shape": shape, "dtype": dtype, "static": True}


def product(title: str, shapes: list[Shape]) -> Row:
    """GPT-2 stores its weights as [k, n], and the others as [n, k]."""
    tensors = {"x": ["m", "k"], "w": weights("n if by_n else k", "k if by_n else n")}
    step = {"gemm": {"a": "x", "b": "w", "trans_b": "by_n == 1"}}
    return Row(title, "cuBLASLt", shapes, "m n k by_n", tensors, [step])


def over_rows(op: str, title: str, shapes: list[Shape]) -> Row:
    tensors = {"x": ["rows", "width"], "scale": ["width"], "bias": ["width"]}
    ports = {"softmax": ["x"], "rms_norm": ["x", "scale"], "layer_norm": list(tensors)}[op]
    steps: list[Json] = [
        {"permute": {"x": "x", "axes": [0, 1]}, "if": "side == 'peer'"},
        {op: {port: port for port in ports}, "if": "side != 'peer'"},
    ]
    tensors = {port: tensors[port] for port in ports}
    return Row(title, "a copy", shapes, "rows width", tensors, steps, "builtin", named=1)


# Llama 3 8B and 70B, Qwen2.5 7B, BERT-large, ViT-L and GPT-2 XL.
LARGE: list[Shape] = [
    (4096, 6144, 4096, 1),
    (4096, 4096, 14336, 1),
    (2048, 8192, 8192, 1),
    (1024, 3584, 18944, 1),
    (16384, 1024, 4096, 1),
    (12608, 3072, 1024, 1),
    (8192, 6400, 1600, 0),
]
FEW: list[Shape] = [
    (1, 6144, 4096, 1),
    (16, 4096, 4096, 1),
    (16, 28672, 4096, 1),
    (8, 4096, 14336, 1),
    (1, 28672, 8192, 1),
    (4, 3584, 18944, 1),
    (2, 6400, 1600, 0),
]
# Vocabularies: Llama 3, DeepSeek-V3, Qwen3, gpt-oss and Gemma 3.
LONG: list[Shape] = [
    (400, 150000),
    (512, 128256),
    (256, 129280),
    (512, 151936),
    (256, 201088),
    (256, 262144),
]
# Hidden sizes: GPT-2 XL, gpt-oss, Qwen2.5 7B, DeepSeek-V3 and GPT-3.
WIDE: list[Shape] = [
    (12000, 5120),
    (32768, 1600),
    (16384, 2880),
    (16384, 3584),
    (8192, 7168),
    (4096, 12288),
]
HEADS = "batch heads kv_heads tokens size"
CACHE = ["batch * tokens // 16", 16, "kv_heads", "size"]
KEYS = ["batch", "kv_heads", "tokens", "size"]

ROWS = {
    "large": product("large product", LARGE),
    "few": product("product with 1 to 16 rows", FEW),
    # Llama 3 8B and 70B, Qwen2.5 7B, Llama 3.2 1B, Gemma 2 9B and GPT-2 XL.
    "prefill": Row(
        "causal attention, prefill",
        "cuDNN",
        [
            (2, 32, 8, 4096, 128),
            (1, 64, 8, 4096, 128),
            (4, 28, 4, 2048, 128),
            (1, 32, 8, 8192, 64),
            (1, 16, 8, 4096, 256),
            (16, 25, 25, 1024, 64),
        ],
        HEADS,
        {"q": ["batch", "heads", "tokens", "size"], "k": KEYS, "v": KEYS},
        [{"attention": {"q": "q", "k": "k", "v": "v", "causal": "top_left"}}],
    ),
    "decode": Row(
        "decode, plain and paged",
        "cuDNN",
        [
            (*shape, paged)
            for shape in [(32, 32, 8, 4096, 128), (1, 32, 8, 32768, 128)]
            for paged in (0, 1)
        ]
        + [(8, 64, 8, 8192, 128, 0), (64, 28, 4, 2048, 128, 1), (16, 32, 8, 4096, 64, 0)],
        f"{HEADS} paged",
        {
            "q": ["batch", "heads", 1, "size"],
            "k": KEYS,
            "v": KEYS,
            "queries": ["batch", "heads", "size"],
            "keys": CACHE,
            "values": CACHE,
        },
        [
            {"attention": {"q": "q", "k": "k", "v": "v"}, "if": "not paged"},
            {
                "paged_attention": {
                    "q": "queries",
                    "k": "keys",
                    "v": "values",
                    "kv_lengths": "{{ [tokens] * batch }}",
                },
                "if": "paged == 1",
            },
        ],
    ),
    # Qwen3-30B-A3B, DeepSeek-V2-Lite, OLMoE, Mixtral and Granite.
    "grouped": Row(
        "grouped product, 96 experts with 2 rows each",
        "cuBLAS",
        [
            (96, 2, 1536, 2048),
            (128, 1, 2048, 768),
            (64, 6, 2816, 2048),
            (64, 16, 2048, 1024),
            (8, 4, 4096, 14336),
            (40, 3, 1024, 1536),
        ],
        "experts rows n k",
        {"x": ["experts * rows", "k"], "w": weights("experts", "n", "k")},
        [{"grouped_gemm": {"a": "x", "b": "w", "trans_b": True, "sizes": "[rows] * experts"}}],
        named=1,
    ),
    "long_softmax": over_rows("softmax", "softmax over rows of 150,000", LONG),
    "long_rms": over_rows("rms_norm", "RMS norm over rows of 150,000", LONG),
    "softmax": over_rows("softmax", "softmax, 12000×5120", WIDE),
    "layer_norm": over_rows("layer_norm", "layer norm, 12000×5120", WIDE),
    # Llama 3 70B and 8B, and Qwen2.5 7B.
    "int4": Row(
        "int4 weights, 1 to 16 rows, 28672×8192",
        "cuBLASLt in bf16",
        [
            (1, 28672, 8192),
            (16, 28672, 8192),
            (8, 8192, 28672),
            (4, 10240, 8192),
            (1, 28672, 4096),
            (16, 4096, 14336),
            (8, 37888, 3584),
        ],
        "m n k",
        {
            "x": ["m", "k"],
            "w": weights("n", "k"),
            "codes": weights("n", "k", dtype="u4"),
            "scales": weights("n", "k // 128"),
            "zeros": weights("n", "k // 128"),
        },
        [
            {"gemm": {"a": "x", "b": "w", "trans_b": True}, "if": "side == 'peer'"},
            {
                "gemm": {"a": "x", "b": "codes", "trans_b": True}
                | {"scale_b": "scales", "zero_b": "zeros", "block_b": [1, 128]},
                "if": "side != 'peer'",
            },
        ],
        named=2,
    ),
    # DeepSeek-V3.
    "fp8": Row(
        "FP8 with block scales, 4096×7168×16384",
        "cuBLASLt",
        [
            (4096, 7168, 16384),
            (4096, 24576, 1536),
            (2048, 32768, 512),
            (4096, 7168, 2048),
            (4096, 4096, 7168),
            (4096, 1536, 7168),
        ],
        "m n k",
        {
            "x": {"shape": ["m", "k"], "dtype": "f8e4m3"},
            "w": weights("n", "k", dtype="f8e4m3"),
            "of_x": {"shape": ["m", "k // 128"], "strides": [1, "m"], "dtype": "f32"},
            "of_w": weights("n // 128", "k // 128", dtype="f32"),
        },
        [
            {
                "gemm": {"a": "x", "b": "w", "trans_b": True, "out_dtype": "bf16"}
                | {"scale_a": "of_x", "block_a": [1, 128], "scale_b": "of_w", "block_b": [128, 128]}
            }
        ],
        named=1,
    ),
    # Qwen3-30B-A3B, OLMoE and Granite.
    "moe": Row(
        "`moe`, 16 and 4096 tokens",
        "PyTorch with `_grouped_mm`",
        [
            (tokens, *model)
            for model in [(128, 8, 2048, 768), (64, 8, 2048, 1024), (40, 8, 1536, 512)]
            for tokens in (16, 4096)
        ],
        "tokens experts active hidden inner",
        {
            "x": ["tokens", "hidden"],
            "router": ["tokens", "experts"],
            "up": weights("experts", "2 * inner", "hidden"),
            "down": weights("experts", "hidden", "inner"),
        },
        [
            {
                "moe": {
                    "x": "x",
                    "router": "router",
                    "w_up": "up",
                    "w_down": "down",
                    "top_k": "active",
                }
            }
        ],
        peer_impl="torch",
    ),
}


def time_us(case: Json) -> float:
    if case["status"] != "ok":
        raise RuntimeError(f"{case['status']}: {case['params']}: {case['message']}")
    return float(case["time_us"]["median"])


def label(shape: Shape) -> str:
    return " ".join(map(str, shape))


def measure(row: Row) -> tuple[list[str], Json]:
    results = run_opseq(row.spec(), "--device", "cuda:0")
    times = [time_us(case) for case in results["cases"]]
    checked = min(case["steps"][0]["error"]["checked"] for case in results["cases"])
    pairs = list(zip(times[::2], times[1::2], strict=True))
    speeds = [peer / own for peer, own in pairs]
    print(f"{row.title} ({row.sizes}), {checked:.0%} checked", file=sys.stderr)
    for shape, (peer, own) in zip(row.shapes, pairs, strict=True):
        print(
            f"  {label(shape)}: {own:.1f} µs beside {peer:.1f}, {peer / own:.2f}", file=sys.stderr
        )
    named = ", ".join(f"{speed:.2f}" for speed in speeds[: row.named])
    worst, shape = min(zip(speeds, row.shapes, strict=True))
    mean = statistics.geometric_mean(speeds)
    return [row.title, row.peer, named, f"{mean:.2f}", f"{worst:.2f} at {label(shape)}"], results


if __name__ == "__main__":
    measured = [measure(ROWS[name]) for name in chosen_parts(ROWS)]
    header = ["kernel", "peer", "at its shape", "geometric mean", "worst"]
    print_table(describe_device(measured[0][1]), header, [cells for cells, _ in measured])
