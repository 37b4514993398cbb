"""`opseq.bench`"""

import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from . import _native
from ._progress import Progress
from ._results import Results


def bench(
    functions: Mapping[str, Callable[..., Any]],
    *,
    reference: Callable[..., Any],
    inputs: Callable[..., Any],
    sweep: Mapping[str, Iterable[Any]] | None = None,
    device: object = None,
    flops: Callable[..., float] | None = None,
    compute: Literal["f32", "tf32"] = "f32",
    cache: Literal["auto", "warm", "flush", "rotate"] = "auto",
    hard_data: bool = True,
    shortcuts: Mapping[str, Sequence[str]] | None = None,
    check_only: bool = False,
    seed: int | None = None,
    name: str = "bench",
) -> Results:
    """Checks and times functions that take PyTorch tensors and return their outputs.

    It runs in this process, so a crash or a hang is the caller's. With no GPU, Triton kernels
    need TRITON_INTERPRET=1 from before Triton is imported.

    Args:
        functions: By their names in the table. The first is the baseline.
        reference: Computes the outputs with PyTorch's own ops. It also runs in f64.
        inputs: Takes a value of each axis by name, and gives the arguments. It is called again,
            under another seed, for each set of fresh data.
        sweep: The values of each axis.
        device: `cpu`, `cuda:N` or `hip:N`; by default, where the first input lies.
        flops: Takes what `inputs` takes, and gives the work that the rate is computed from.
        compute: `tf32` lets products of f32 tensors round their factors.
        cache: The state of the caches before each pass; `auto` flushes a GPU's.
        hard_data: Also puts far, tiny and outlying values in the first floating input.
        shortcuts: What each function does on purpose that costs precision, as in
            `{"mine": ["truncation"]}`.
        check_only: Checks and does not time.
        seed: Repeats the fresh and hard data of an earlier run.
        name: The table's title.
    """
    try:
        import torch
    except ModuleNotFoundError as error:
        raise _native.Error("opseq.bench needs PyTorch; install it") from error
    from . import _failures
    from ._host import Host
    from ._sweep import Options, Sweep

    options = Options(flops, compute, cache, hard_data, shortcuts or {})
    _native.enter(sys.executable, ["opseq"])
    _failures.pending.clear()
    with Progress() as progress:
        host = Host(["torch"], is_worker=False)
        rows = Sweep(functions, reference, inputs, sweep or {}, options, host, progress)
        with rows.on(device) as named_device:
            settings = {
                "name": name,
                "device": named_device,
                "names": list(functions),
                "check_only": check_only,
                "seed": seed,
                "is_profiled": torch.autograd._profiler_enabled(),
            }
            try:
                return Results(_native.bench(json.dumps(settings), host, rows))
            finally:
                if _failures.pending:
                    raise _failures.pending.pop() from None
