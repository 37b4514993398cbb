"""A user's Python kernel."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from ._arrays import Array, Arrays
from ._function import Buffers, Function, Request
from ._parameters import Filler, by_port, keys_of
from ._settings import Frameworks
from ._sources import Sources


class Kernel(Function):
    def __init__(
        self, request: Request, arrays: Arrays, frameworks: Frameworks, sources: Sources
    ) -> None:
        code = request["function"]
        self.parameters = code["parameters"]
        super().__init__(request, arrays, frameworks, self.parameters["allows_tf32"])
        self.function = sources.function(code, code["entry"])
        self.outputs = dict(self.parameters["outputs"])
        self.scratch_names = [each["name"] for each in self.scratch]
        buffers = [*self.parameters["inputs"], *self.outputs, *self.scratch_names]
        values = {**self.parameters["values"], **keys_of(self.step)}
        of_device = {"sm_count": request["sm_count"], "stream": request["stream"] or 0}
        variables = {**of_device, **self.parameters["variables"]}

        self.setup = None
        self.state: dict[str, Any] = {}
        if name := self.parameters["setup"]:
            self.setup = Filler(sources.function(code, name), buffers, values, variables)
            buffers = [*buffers, "state"]
        if self.parameters["is_positional"]:
            self.filler = None
            first = len(self.step["inputs"])
            outputs = range(first, first + len(self.step["outputs"]))
            self.returns = all(arg.get("buffer") not in outputs for arg in request["args"])
        else:
            self.filler = Filler(self.function, buffers, values, variables)
            self.returns = not any(map(self.filler.takes, self.outputs))
            self.note_defaults(self.filler)

    def note_defaults(self, filler: Filler) -> None:
        def untaken(names: Iterable[str]) -> list[str]:
            takers = [filler, self.setup] if self.setup else [filler]
            return [name for name in names if not any(each.takes(name) for each in takers)]

        ports = untaken(dict.fromkeys(self.step["ports"] or self.parameters["inputs"]))
        self.notes += filler.ignored_variables()
        self.notes += filler.misnamed(ports, untaken(self.parameters["values"]))

    def filled(self, buffers: Buffers) -> Callable[[], Any]:
        inputs, outputs, scratch = buffers
        named = {name: outputs[position] for name, position in self.outputs.items()}
        named |= dict(zip(self.scratch_names, scratch, strict=True))
        named |= by_port(self.parameters["inputs"], inputs)
        if self.setup and not self.state:
            self.state = {"state": self.set_up(self.setup.filled(named), inputs)}
        if self.filler:
            return self.filler.filled(named | self.state)
        arguments = [argument(arg, inputs + outputs + scratch) for arg in self.request["args"]]
        return functools.partial(self.function, *arguments, **self.state)

    def set_up(self, setup: Callable[[], Any], inputs: list[Array]) -> object:
        """Only static tensors hold their values meanwhile, or it could do the work untimed."""
        pairs = zip(inputs, self.step["inputs"], strict=True)
        hidden = [view for view, tensor in pairs if not tensor["static"]]
        # An axis with a stride of 0 has one element in memory.
        hidden = [
            view[(*(slice(None if step else 1) for step in self.arrays.strides(view)), ...)]
            for view in hidden
        ]
        saved = [self.arrays.clone(view) for view in hidden]
        for view in hidden:
            self.arrays.poison(view)
        try:
            return setup()
        finally:
            self.frameworks.apply(self.settings)
            for copy, view in zip(saved, hidden, strict=True):
                self.arrays.copy(copy, view)


def argument(arg: dict[str, Any], buffers: list[Array]) -> object:
    if "buffer" in arg:
        return buffers[arg["buffer"]]
    return arg["int"] if "int" in arg else float(arg["float"])
