"""Makes each point of `opseq.bench` a spec, and draws its data."""

import contextlib
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from inspect import Parameter, Signature
from typing import Any, NamedTuple

import torch
from torch import Tensor

from . import _failures, _settings
from ._arrays import TORCH_TYPES, described, span
from ._host import Host
from ._native import Error
from ._progress import Progress
from ._sources import Sources

Function = Callable[..., Any]


class Options(NamedTuple):
    flops: Callable[..., float] | None
    compute: str
    cache: str
    hard_data: bool
    shortcuts: Mapping[str, Sequence[str]]


class Sweep(Sources):
    """It also stands in for the sources of the spec's kernels and reference."""

    def __init__(
        self,
        functions: Mapping[str, Function],
        reference: Function,
        inputs: Function,
        axes: Mapping[str, Iterable[Any]],
        options: Options,
        host: Host,
        progress: Progress,
    ) -> None:
        check(functions, reference, inputs, axes, options)
        self.functions = list(functions.values())
        self.shortcuts = [options.shortcuts.get(name, []) for name in functions]
        self.reference = reference
        self.inputs = inputs
        self.options = options
        self.host = host
        self.progress = progress
        combinations = itertools.product(*axes.values())
        self.points = [dict(zip(axes, values, strict=True)) for values in combinations]
        if not self.points:
            raise Error("an axis of `sweep` has no values; give it some")
        self.done = 0
        self.point = self.points[0]
        self.device = torch.device("cpu")
        self.warnings: list[str] = []
        # The point's arguments, with `None` for each tensor, and the positions of those.
        self.constants: list[Any] = []
        self.positions: list[int] = []
        host.sources = self

    @contextlib.contextmanager
    def on(self, device: object) -> Iterator[str]:
        """Gives opseq's name for the device, and leaves PyTorch's settings as they were."""
        first, second = (tensors_among(self.arguments(seed)) for seed in (0, 1))
        if all(torch.equal(*pair) for pair in zip(first, second, strict=False)):
            self.warnings.append(
                "`inputs` gives the same data each time, so a kept result would pass"
            )
        backend, _, ordinal = str(first[0].device if device is None else device).partition(":")
        if backend == "cpu":
            yield "cpu"
            return
        if backend not in ("cuda", "hip") or not (ordinal or "0").isdigit():
            raise Error(f"unknown device `{device}`; write cpu, cuda:N or hip:N")
        if int(ordinal or 0) >= torch.cuda.device_count():
            raise Error(f'PyTorch finds no {device}; use `device="cpu"`, or check its installation')
        self.device = torch.device("cuda", int(ordinal or torch.cuda.current_device()))
        torch.cuda.synchronize(self.device)
        with _settings.saved(self.device.index):
            yield f"{'hip' if torch.version.hip else 'cuda'}:{self.device.index}"

    def arguments(self, seed: int) -> list[Any]:
        with _settings.seeded(seed):
            made = self.inputs(**self.point)
        arguments = list(made) if isinstance(made, tuple | list) else [made]
        if not tensors_among(arguments):
            raise Error("`inputs` gives no tensor; return a tuple of the functions' arguments")
        return arguments

    @contextlib.contextmanager
    def as_callers(self) -> Iterator[None]:
        """What goes wrong here is no fault of a case, and ends the run."""
        try:
            yield
        except Exception as error:
            _failures.pending.append(error)
            raise _failures.Failure("crashed", str(error)) from error

    def next_row(self) -> dict[str, Any] | None:
        count = len(self.functions)
        self.progress.show(self.done * count, len(self.points) * count)
        if self.done == len(self.points) or _failures.pending:
            return None
        self.point = self.points[self.done]
        self.done += 1
        with self.as_callers():
            params = {axis: label(value) for axis, value in self.point.items()}
            return {"spec": json.dumps(self.spec()), "params": params}

    def spec(self) -> dict[str, Any]:
        arguments = self.arguments(0)
        self.positions = [at for at, each in enumerate(arguments) if isinstance(each, Tensor)]
        self.constants = [None if isinstance(each, Tensor) else each for each in arguments]
        tensors = [arguments[at].detach() for at in self.positions]
        returned = self.with_constants(self.reference)(
            *(x.to(self.device, copy=True) for x in tensors)
        )
        results = returned if isinstance(returned, tuple | list) else [returned]
        if not results or len(tensors_among(results)) != len(results):
            raise Error("`reference` must return a tensor, or a tuple of them")

        inputs = {f"input{at}": described(x) for at, x in zip(self.positions, tensors, strict=True)}
        for each, x in zip(inputs.values(), tensors, strict=True):
            if span(x.shape, x.stride()) >= x.numel():
                each["strides"] = list(x.stride())
        outputs = {f"output{at}": described(result) for at, result in enumerate(results)}
        ports = list(inputs)
        kernel = {"op": "custom", "language": "python", "source": "", "args": ports}
        kernels = {
            f"f{number}": {**kernel, "shortcuts": shortcuts}
            for number, shortcuts in enumerate(self.shortcuts)
        }
        flops = self.options.flops(**self.point) if self.options.flops else 0
        # The hash of the problem tells points apart by this text.
        text = "#" + ascii([each for each in self.constants if isinstance(each, int | float | str)])
        custom = {
            "inputs": {port: port for port in ports},
            "outputs": outputs,
            "flops": int(flops),
            "reference": {"source": text},
        }
        return {
            "sweep": {"impl": list(kernels)},
            "vars": {"compute": self.options.compute, "cache": self.options.cache},
            "tensors": inputs,
            "steps": [{"custom": custom, "out": list(outputs), "name": "call"}],
            "kernels": kernels,
            "warnings": self.warnings,
        }

    def function(self, code: dict[str, Any], name: str) -> Function:
        if name != "reference":
            return self.with_constants(self.functions[int(name.removeprefix("f"))])
        reference = self.with_constants(self.reference)

        def by_ports(*tensors: Tensor) -> object:
            return reference(*tensors)

        ports = [
            Parameter(port, Parameter.POSITIONAL_ONLY) for port in code["parameters"]["inputs"]
        ]
        by_ports.__signature__ = Signature(ports)  # type: ignore[attr-defined]
        return by_ports

    def with_constants(self, function: Function) -> Function:
        constants = self.constants
        positions = self.positions
        if len(positions) == len(constants):
            return function

        def call(*tensors: Tensor) -> object:
            arguments = list(constants)
            for position, tensor in zip(positions, tensors, strict=True):
                arguments[position] = tensor
            return function(*arguments)

        return call

    def takes_hard_data(self) -> bool:
        return self.options.hard_data

    def draw(self, request: dict[str, Any]) -> None:
        arrays = self.host.arrays("torch")
        self.host.frameworks.apply(_settings.Settings(request["stream"], None, allows_tf32=False))
        with self.as_callers():
            drawn = tensors_among(self.arguments(request["seed"]))
            places = zip(request["step"]["inputs"], request["addresses"], strict=True)
            views = [arrays.view(*place) for place in places]
            if [(x.shape, x.dtype) for x in drawn] != [(x.shape, x.dtype) for x in views]:
                raise Error(f"`inputs` gives other shapes or types each time for {self.point}")
            for view, tensor in zip(views, drawn, strict=True):
                view.copy_(tensor.detach())


def tensors_among(values: Iterable[object]) -> list[Tensor]:
    return [value for value in values if isinstance(value, Tensor)]


def label(value: object) -> object:
    if isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return TORCH_TYPES.get(str(value), str(value))


def check(
    functions: Mapping[str, Function],
    reference: Function,
    inputs: Function,
    axes: Mapping[str, Iterable[Any]],
    options: Options,
) -> None:
    if not (isinstance(functions, Mapping) and functions):
        raise Error('give the functions by their names, as in {"mine": fused, "eager": plain}')
    for name, function in [*functions.items(), ("reference", reference), ("inputs", inputs)]:
        if not (isinstance(name, str) and callable(function)):
            raise Error(f"`{name}` must name a function, and is a {type(function).__name__}")
    for axis, values in axes.items():
        if axis in ("impl", "device"):
            raise Error(f"the axis `{axis}` is opseq's own; give yours another name")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise Error(f"the axis `{axis}` is no list; write [{values!r}]")
    if not (isinstance(options.shortcuts, Mapping) and options.shortcuts.keys() <= set(functions)):
        raise Error('give `shortcuts` by the functions\' names, as in {"mine": ["truncation"]}')
    if options.compute not in ("f32", "tf32"):
        raise Error(f"unknown compute `{options.compute}`; choose f32 or tf32")
    if options.cache not in ("auto", "warm", "flush", "rotate"):
        raise Error(f"unknown cache `{options.cache}`; choose auto, warm, flush or rotate")
