"""`impl: torch` and `impl: torch_compile`: an op, or a custom step's reference, in PyTorch."""

import functools
import types
from collections.abc import Callable
from typing import Any

import torch

from ._arrays import FOUR_BITS, Array, Arrays, as_stored
from ._failures import Failure, explain, unsupported
from ._function import Buffers, Function, Request
from ._parameters import Filler, Step, by_port, keys_of, number_of, of_function
from ._problems import Problem
from ._settings import Frameworks
from ._sources import Sources
from ._torch_ops import OPS, ROUNDING, SHAPING, WAITING, Output, unpacked

Run = Callable[..., Any]


class TorchStep(Function):
    def __init__(
        self,
        request: Request,
        arrays: Arrays,
        frameworks: Frameworks,
        sources: Sources,
        problem: Problem | None,
    ) -> None:
        steps = request.get("steps", [request["step"]])
        computes = [step["keys"].get("compute") for step in steps]
        allows_tf32 = "tf32" in computes if steps else request["allows_tf32"]
        super().__init__(request, arrays, frameworks, allows_tf32)
        self.is_users = bool(request.get("function"))
        if problem:
            self.eager = problem.reference(is_exact=False)
        elif self.is_users:
            self.eager = of_function(request["function"], sources, self.notes)
        else:
            self.eager = of_steps(steps, request, arrays)
            self.rounds = any(step["op"] in ROUNDING for step in steps)
        mode = request["compile_mode"]
        is_whole = not self.is_users and not any(step["op"] in WAITING for step in steps)
        self.run = compiled(self.eager, mode, is_whole) if mode else self.eager

    def filled(self, buffers: Buffers) -> Callable[[], Any]:
        inputs = buffers.inputs
        try:
            # Only a call tells whether PyTorch has this op for these types.
            self.eager(*inputs)
        except (RuntimeError, TypeError, ValueError) as error:
            status, message = explain(error)
            if self.is_users or status != "launch_error":
                raise Failure(status, message) from error
            raise unsupported(f"torch: {str(error).splitlines()[0]}") from error
        return functools.partial(self.run, *inputs)


def of_steps(steps: list[Step], request: Request, arrays: Arrays) -> Run:
    is_chain = "results" in request
    if not is_chain:
        return of_op(steps[0], arrays)
    if any(step["op"] == "dropout" for step in steps):
        raise unsupported("torch: its dropout has a mask of its own")
    count = len(request["step"]["inputs"])
    numbers = {
        number: number_of(tensor)
        for step in steps
        for number, tensor in zip(step["input_ids"], step["inputs"], strict=True)
        if "number" in tensor
    }
    links = [(of_op(step, arrays), step["input_ids"], step["output_ids"]) for step in steps]
    results = list(zip(request["results"], outputs_of(request["step"], arrays), strict=True))

    def chain(*inputs: Array) -> list[Array]:
        tensors = {**numbers, **dict(zip(range(count), inputs))}  # noqa: B905
        for run, input_ids, output_ids in links:
            for number, output in zip(output_ids, run(*[tensors[each] for each in input_ids])):  # noqa: B905
                tensors[number] = output
        return [output.laid_out(tensors[number]) for number, output in results]

    return chain


def outputs_of(step: Step, arrays: Arrays) -> list[Output]:
    def output(tensor: dict[str, Any]) -> Output:
        stored = as_stored(tensor)
        layout = tuple(stored["shape"]), tuple(stored["strides"])
        return Output(arrays.dtype(stored["dtype"]), *layout, tensor["dtype"])

    return [output(tensor) for tensor in step["outputs"]]


def of_op(step: Step, arrays: Arrays) -> Run:
    op = OPS[step["op"]]
    outputs = outputs_of(step, arrays)
    values = keys_of(step) | {"outputs": outputs, "dtype": outputs[0].dtype}
    filler = Filler(op, step["ports"], values | dict.fromkeys(step["tables"]), {})
    stated = [key for key, value in step["keys"].items() if value is not None]
    for key in step["ports"] + stated:
        if not filler.takes(key) and key not in SHAPING["any"] + SHAPING.get(step["op"], ()):
            raise unsupported(f"torch: opseq does not call its {step['op']} with `{key}`")
    keys = {name: value for name, value in values.items() if filler.takes(name)}
    count = len(step["ports"])
    # A list of lengths stays a list.
    tables = {
        name: position
        for position, name in enumerate(step["tables"], count)
        if filler.takes(name) and not name.endswith("_lengths")
    }
    ports = step["ports"]
    types = [tensor["dtype"] for tensor in step["inputs"]]

    def run(*inputs: Array) -> list[Array]:
        pairs = zip(inputs[:count], types)  # noqa: B905
        operands = [unpacked(x, dtype) if dtype in FOUR_BITS else x for x, dtype in pairs]
        listed = {name: inputs[position] for name, position in tables.items()}
        results = op(**{**keys, **listed, **by_port(ports, operands)})
        results = [results] if isinstance(results, torch.Tensor) else results
        return [output.conformed(results[index]) for index, output in enumerate(outputs)]

    return run


def compiled(run: Run, mode: str, is_whole: bool) -> Run:
    # Past these limits, a function would quietly run as eager code.
    torch._dynamo.config.cache_size_limit = 1 << 20
    torch._dynamo.config.accumulated_cache_size_limit = 1 << 20
    # What is compiled is kept with the code object, and each call would try every case's guards.
    own = types.FunctionType(run.__code__.replace(), run.__globals__, closure=run.__closure__)
    return torch.compile(own, mode=mode, fullgraph=is_whole, dynamic=False)
