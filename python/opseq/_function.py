"""A function as a step's implementation, and its calls on one copy of the buffers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _interpreter
from ._arrays import Array, Arrays, Description
from ._failures import Failure
from ._parameters import value_of
from ._settings import Frameworks, Settings

Request = dict[str, Any]


class Buffers(NamedTuple):
    inputs: list[Array]
    outputs: list[Array]
    scratch: list[Array]


class Function(ABC):
    # It is given no output.
    returns = True
    # It is several calls of PyTorch, each of which rounds its result.
    rounds = False
    # Whether its results are spoilt once they have been copied, so that nothing can find them.
    poisons = True

    def __init__(
        self, request: Request, arrays: Arrays, frameworks: Frameworks, allows_tf32: bool
    ) -> None:
        self.request = request
        self.step = request["step"]
        self.scratch: list[Description] = request.get("scratch", [])
        self.arrays = arrays
        self.frameworks = frameworks
        self.settings = Settings(request["stream"], request["threads"], allows_tf32)
        # The copy of its results to the outputs does some of the op's work, and so is timed.
        self.is_charged = False
        self.is_interpreted = False
        self.notes: list[str] = []
        frameworks.apply(self.settings)

    @abstractmethod
    def filled(self, buffers: Buffers) -> Callable[[], Any]: ...

    def traits(self) -> dict[str, bool]:
        return {"returns": self.returns, "rounds": self.rounds}

    def remarks(self) -> list[str]:
        return self.notes + [_interpreter.REMARK] * self.is_interpreted

    def bind(self, addresses: list[int]) -> "Binding":
        self.frameworks.apply(self.settings)
        places = iter(addresses)
        groups = (self.step["inputs"], self.step["outputs"], self.scratch)
        views = [[value_of(self.arrays, each, next(places)) for each in group] for group in groups]
        return Binding(self, Buffers(*views))


class Binding:
    def __init__(self, function: Function, buffers: Buffers) -> None:
        self.function = function
        self.arrays = function.arrays
        self.outputs = buffers.outputs
        inputs = filter(self.arrays.is_plain, buffers.inputs)
        self.input_bytes = [self.arrays.bytes_of(x) for x in inputs]
        self.invoke = function.filled(buffers)
        self.returned: Any = None
        self.is_first_call = True

    def call(self) -> Callable[[], None]:
        function = self.function
        frameworks = function.frameworks
        settings = function.settings
        invoke = self.invoke

        def call() -> None:
            if frameworks.current is not settings:
                frameworks.apply(settings)
            launches = _interpreter.launches
            returned = invoke()
            function.is_interpreted |= _interpreter.launches > launches
            self.returned = returned if function.returns else None
            if function.is_charged:
                self.copy(self.results())
            if self.is_first_call:
                self.is_first_call = False
                self.note_if_ignored(returned)

        return call

    def note_if_ignored(self, returned: Any) -> None:
        if self.function.returns or not self.arrays.is_plain(returned):
            return
        address = self.arrays.address(returned)
        if returned.nbytes and all(address not in self.arrays.bytes_of(y) for y in self.outputs):
            self.function.notes.append(
                "the function takes its output, so the new array that it returns is ignored"
            )

    def collection(self) -> Callable[[], None]:
        return self.collect

    def collect(self) -> None:
        results = self.results()
        self.returned = None
        if not self.function.is_charged:
            self.copy(results)
            self.charge_if_unfinished(results)
        for result in results if self.function.poisons else []:
            if not self.is_input(result):
                self.arrays.poison(result)

    def copy(self, results: Sequence[Array]) -> None:
        for result, output in zip(results, self.outputs, strict=True):
            self.arrays.copy(result, output)

    def results(self) -> Sequence[Array]:
        returned = self.returned
        results = returned if type(returned) in (tuple, list) or is_record(returned) else [returned]
        if returned is None:
            cause = "it returned nothing; return the outputs, or take them as `out`, `out2`…"
            raise Failure("wrong", cause)
        if len(results) != len(self.outputs):
            cause = f"it returned {len(results)} outputs, and the step has {len(self.outputs)}"
            raise Failure("wrong", cause)
        described = self.function.step["outputs"]
        for result, output, tensor in zip(results, self.outputs, described, strict=True):
            if not self.arrays.is_plain(result):
                kind = f"{type(result).__name__} for `{tensor['name']}`"
                wanted = f"a plain, dense array of {self.arrays.package} on the case's device"
                raise Failure("wrong", f"it returned a {kind}; return {wanted}")
            if result.shape != output.shape or result.dtype != output.dtype:
                got = f"{result.dtype} {list(result.shape)}"
                wanted = f"{output.dtype} {list(output.shape)}"
                raise Failure("wrong", f"it returned {got} for `{tensor['name']}`, not {wanted}")
        return results

    def is_input(self, result: Array) -> bool:
        return any(self.arrays.address(result) in each for each in self.input_bytes)

    def charge_if_unfinished(self, results: Sequence[Array]) -> None:
        """A view can stand for a transpose, a slice or a broadcast that nobody has carried out."""
        for result, output in zip(results, self.outputs, strict=True):
            axes = zip(result.shape, *map(self.arrays.strides, (result, output)), strict=True)
            is_alike = all(size == 1 or own == wanted for size, own, wanted in axes)
            is_whole = len(self.arrays.bytes_of(result)) >= result.nbytes
            is_laid_out = is_alike or (is_whole and self.function.request["takes_any_layout"])
            if result.nbytes and (self.is_input(result) or not is_laid_out):
                self.function.is_charged = True
                self.function.notes.append(
                    "the function returns a view of an input, or another layout than the op's, so "
                    "its time includes the copy to the output"
                )


def is_record(value: object) -> bool:
    """As `torch.topk` returns."""
    return isinstance(value, tuple) and hasattr(type(value), "__match_args__")
