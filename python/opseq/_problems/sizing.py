"""Finds a KernelBench problem's shapes, work and memory without allocating its tensors.

The importer runs this, with a request as JSON on standard input.
"""

import inspect
import itertools
import json
import os
import re
import sys
import weakref
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import flop_registry

from .._arrays import described
from .._failures import Failure, explain
from .._sources import Sources, assigned_names
from .kernelbench import built, moved, stop_dropout

# A problem that the meta device cannot run is run on the CPU, if its inputs are this small.
MOST_REAL_BYTES = 1 << 28


class Meter(TorchDispatchMode):
    """Counts the FLOPs of products, and the most elements that the results hold at one time."""

    def __init__(self) -> None:
        super().__init__()
        self.flops = 0
        self.elements = 0
        self.most_elements = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def release(self, count: int) -> None:
        self.elements -= count

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> object:
        result = func(*args, **(kwargs or {}))
        if formula := flop_registry.get(func.overloadpacket):
            self.flops += formula(*args, **(kwargs or {}), out_val=result)
        for tensor in [] if func.is_view or func._schema.is_mutable else tree_leaves(result):
            if isinstance(tensor, Tensor):
                self.elements += tensor.numel()
                weakref.finalize(tensor.untyped_storage(), self.release, tensor.numel())
        self.most_elements = max(self.most_elements, self.elements)
        return result


def measured(module: Any, device: str) -> dict[str, Any]:
    with torch.device(device), torch.no_grad():
        model = moved(built(module.Model, module), device, torch.float32)
        has_dropout = stop_dropout(model)
        arguments = module.get_inputs()
        with Meter() as meter:
            returned = model(*arguments)
    outputs = returned if isinstance(returned, tuple | list) else [returned]
    if not all(isinstance(each, Tensor) for each in outputs):
        raise Failure("unsupported", "its model must return a tensor, or a tuple of them")
    parameters = inspect.signature(model.forward).parameters.values()
    names = [each.name for each in parameters if each.kind is not each.VAR_POSITIONAL]
    names += [f"input{position}" for position in range(len(names), len(arguments))]
    pairs = zip(names, arguments, strict=False)
    return {
        "inputs": {name: described(x) for name, x in pairs if isinstance(x, Tensor)},
        "outputs": [described(each) for each in outputs],
        "flops": meter.flops,
        "weights": sum(each.numel() for each in [*model.parameters(), *model.buffers()]),
        "working": meter.most_elements,
        "has_dropout": has_dropout,
    }


def size(code: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    with torch.device("meta"):
        module = Sources().module(code, settings)
    for name in ("Model", "get_init_inputs", "get_inputs"):
        if not hasattr(module, name):
            remedy = "a kernel needs a spec, which `opseq init --python` starts"
            raise Failure(
                "unsupported", f"it has no `{name}`, as a KernelBench problem does; {remedy}"
            )
    try:
        return measured(module, "meta")
    except (RuntimeError, NotImplementedError):
        # What it does depends on values.
        with torch.device("meta"):
            inputs = [x for x in module.get_inputs() if isinstance(x, Tensor)]
        if sum(x.nbytes for x in inputs) > MOST_REAL_BYTES:
            raise
    return measured(Sources().module(code, settings), "cpu")


def answer(request: dict[str, Any]) -> dict[str, Any]:
    code = {"file": request["file"], "text": request["text"], "first_line": 1}
    sizes = assigned_names(code["text"], code["file"])
    axes = {name: values for name, values in request["set"].items() if name in sizes}
    points = [dict(zip(axes, each, strict=True)) for each in itertools.product(*axes.values())]
    words = set(re.findall(r"\w+", code["text"]))
    return {
        "sizes": sizes,
        "idle": [name for name in request["set"] if name in words and name not in sizes],
        "points": [{"values": point, **size(code, point)} for point in points],
    }


def main() -> None:
    # The problem's own prints go to standard error.
    with open(os.dup(1), "w") as reply:
        os.dup2(2, 1)
        try:
            json.dump({"Ok": answer(json.load(sys.stdin))}, reply)
        except Exception as error:
            json.dump({"Err": explain(error)[1]}, reply)
