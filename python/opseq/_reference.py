"""A PyTorch function as a step's reference: its values in f64, and the noise of a sound kernel."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from . import _noise
from ._arrays import Array, Torch, as_stored
from ._failures import Failure, explain
from ._function import Request
from ._parameters import of_function, value_of
from ._problems import Problem
from ._runs import BYTES, ExactRun, Run
from ._settings import Frameworks, Settings
from ._sources import Sources

# Two scores this many of their usual errors apart may be chosen in either order.
NEAR_TIE = 6
FEW_ELEMENTS = 256
# Past this share of an output, the noise on hard data is no longer a small move of the values.
MOST_RELATIVE_NOISE = 0.02
# The worker needs room for its own buffers.
MOST_CACHED_BYTES = 4 << 30


class Referee:
    def __init__(self, frameworks: Frameworks, sources: Sources) -> None:
        self.frameworks = frameworks
        self.sources = sources
        # For each output, each element's value and noise side by side, for the worker to read.
        self.expected: list[Tensor] = []
        owners = (torch, torch.nn.functional, Tensor)
        self.originals = [(owner, dict(vars(owner))) for owner in owners]
        self.originals[2] = (Tensor, {**vars(Tensor.__base__), **vars(Tensor)})

    @contextlib.contextmanager
    def unpatched(self) -> Iterator[None]:
        """Whatever has been put in the place of PyTorch's functions is not the reference's."""
        with contextlib.ExitStack() as stack:
            for owner, originals in self.originals:
                for name, now in list(vars(owner).items()):
                    if originals.get(name, now) is not now and callable(now):
                        stack.callback(setattr, owner, name, now)
                        setattr(owner, name, originals[name])
            yield

    def derive(
        self, request: Request, on_host: Torch, on_device: Torch | None, problem: Problem | None
    ) -> dict[str, object]:
        """Says where each output's values and noise lie, until `release`."""
        code = request["function"]
        arrays = on_device or on_host
        addresses = request["on_device" if on_device else "on_host"]
        tensors = request["step"]["inputs"]
        outputs = request["step"]["outputs"]
        self.frameworks.apply(Settings(request["stream"], None, allows_tf32=False))
        device = arrays.device
        is_tolerated = None
        notes: list[str] = []
        with self.unpatched():
            function = (
                problem.reference(False) if problem else of_function(code, self.sources, notes)
            )
            derivation = Derivation(
                function,
                problem.reference(True) if problem else function,
                [value_of(arrays, *pair) for pair in zip(tensors, addresses, strict=True)],
                outputs,
                on_host,
            )
            if request["wants_least_noise"]:
                results = derivation.under_least_noise()
            else:
                results = derivation.results(code["parameters"]["allows_tf32"], request["is_hard"])
            self.expected = [
                torch.stack(pair, -1).to(device).contiguous() for pair in results or []
            ]
            addresses = [on_host.address(each) for each in self.expected]
            if problem and request["solution_outputs"]:
                places = zip(outputs, request["solution_outputs"], derivation.own, strict=True)
                is_tolerated = all(
                    problem.tolerates(on_host.view(output, address).to(own), own)
                    for output, address, own in places
                )
        return {
            "addresses": None if results is None else addresses,
            "is_on_device": on_device is not None,
            "is_tolerated": is_tolerated,
            "notes": notes,
        }

    def release(self) -> None:
        self.expected = []
        if torch.cuda.is_initialized() and torch.cuda.memory_reserved() > MOST_CACHED_BYTES:
            torch.cuda.empty_cache()


class Derivation:
    def __init__(
        self,
        function: Callable[..., Any],
        exact_function: Callable[..., Any],
        inputs: list[Array],
        outputs: list[dict[str, Any]],
        arrays: Torch,
    ) -> None:
        self.function = function
        self.exact_function = exact_function
        # What the function gives in its own types.
        self.own: list[Tensor] = []
        self.inputs = inputs
        self.outputs = outputs
        self.dtypes: list[torch.dtype] = [
            arrays.dtype(as_stored(each)["dtype"]) for each in outputs
        ]
        self.quantises = any(dtype in BYTES for dtype in self.dtypes)

    def call(self, convert: Callable[[Tensor], Tensor], run: Run | None) -> list[Tensor]:
        """On copies of the inputs, which it may alter."""

        def copy(x: Array) -> Array:
            if not isinstance(x, Tensor):
                return x
            return convert(x.clone()) if x.is_floating_point() else x.clone()

        inputs = [copy(x) for x in self.inputs]
        is_exact = isinstance(run, ExactRun)
        usual_dtype = torch.get_default_dtype()
        try:
            torch.set_default_dtype(torch.float64 if is_exact else usual_dtype)
            with run or contextlib.nullcontext():
                returned = (self.exact_function if is_exact else self.function)(*inputs)
        except Exception as error:
            status, message = explain(error)
            how = "in f64" if is_exact else "in its own types"
            raise Failure(status, f"its reference failed {how}: {message}") from error
        finally:
            torch.set_default_dtype(usual_dtype)
        results = returned if isinstance(returned, tuple | list) else [returned]
        shapes = [list(each.shape) if isinstance(each, Tensor) else each for each in results]
        declared = [each["shape"] for each in self.outputs]
        if shapes != declared:
            cause = f"its reference returns {shapes}, and `outputs` declares {declared}"
            raise Failure("compile_error", f"{cause}; make the shapes agree")
        return [result.detach().double() for result in results]

    def working_roundoff(self) -> float:
        types = {x.dtype for x in self.inputs if isinstance(x, Tensor) and x.is_floating_point()}
        return _noise.roundoff(torch.float64 if types == {torch.float64} else torch.float32)

    def under_least_noise(self) -> list[tuple[Tensor, Tensor]] | None:
        """Never more noise than `results` gives. A failure is left for that to explain."""
        with contextlib.suppress(Failure):
            exact = self.call(Tensor.double, ExactRun(self.quantises))
            least = self.working_roundoff() * _noise.ROUNDINGS
            return [
                (value, _noise.finite(value).abs_().mul_(least * dtype.is_floating_point))
                for value, dtype in zip(exact, self.dtypes, strict=True)
            ]
        return None

    def results(self, allows_tf32: bool, is_hard: bool) -> list[tuple[Tensor, Tensor]] | None:
        """The values and noise of each output. A negative noise leaves an element unchecked."""
        seen = ExactRun(self.quantises)
        try:
            exact = self.call(Tensor.double, seen)
            own_run = Run() if seen.scores else None
            own = self.own = self.call(lambda x: x, own_run)
        except Failure as failure:
            # The function may refuse data that is outside its domain.
            if is_hard and failure.status == "launch_error":
                return None
            raise
        if is_hard and not all(each.isfinite().all() for each in exact + own):
            return None
        otherwise = self.with_other_choices(seen, own_run) if own_run else exact
        # One nudge may cancel in a small output, or in a row of attention that few keys decide.
        is_small = any(each.numel() < FEW_ELEMENTS for each in exact)
        slopes = self.sensitivities(exact, 4 if is_small or (is_hard and seen.has_attention) else 1)
        types = [x.dtype for x in self.inputs if isinstance(x, Tensor) and x.is_floating_point()]
        how = _noise.Arithmetic(
            working=self.working_roundoff(),
            narrowest=max(
                (_noise.roundoff(each) for each in types if each.itemsize > 1), default=0
            ),
            terms=seen.terms,
            has_product=seen.has_product,
            has_attention=seen.has_attention,
            allows_tf32=allows_tf32,
        )

        results = []
        for index, (value, dtype) in enumerate(zip(exact, self.dtypes, strict=True)):
            runs = own[index], otherwise[index], slopes[index]
            is_computed = dtype.is_floating_point or (dtype in BYTES and seen.has_rounded)
            noise = noise_of(value, *runs, dtype if is_computed else None, how)
            if is_hard and value.numel():
                if (
                    noise.clamp(min=0).norm() > MOST_RELATIVE_NOISE * value.norm()
                    and dtype.itemsize > 1
                ):
                    # Only a result that is not finite can be told from a sound one.
                    noise = noise.where(noise < 0, value.abs().max() + noise)
            results.append((value, noise))
        return results

    def with_other_choices(self, exact: ExactRun, own: Run) -> list[Tensor]:
        margins = []
        for true, rounded in zip(exact.scores, own.scores, strict=False):
            if true.shape != rounded.shape:
                break
            errors = _noise.finite(rounded.double() - true).abs()
            margins.append(NEAR_TIE * _noise.usual(errors, _noise.finite(true).abs()))
        return self.call(Tensor.double, ExactRun(self.quantises, margins))

    def sensitivities(self, exact: Sequence[Tensor], draws: int) -> list[Tensor]:
        slopes = [torch.zeros_like(each) for each in exact]
        for draw in range(draws):
            run = ExactRun(self.quantises)
            moved = self.call(lambda x, draw=draw: _noise.nudged(x.double(), draw), run)  # type: ignore[misc]
            for slope, value, other in zip(slopes, exact, moved, strict=True):
                if value.numel():
                    slope.clamp_(min=_noise.sensitivity(value, other))
        return slopes


def noise_of(
    exact: Tensor,
    own: Tensor,
    otherwise: Tensor,
    slopes: Tensor,
    dtype: torch.dtype | None,
    how: _noise.Arithmetic,
) -> Tensor:
    """`dtype` is `None` for an output of exact integers."""
    if exact.numel() == 0:
        return exact
    if otherwise is exact:
        return (
            torch.zeros_like(exact)
            if dtype is None
            else _noise.of_output(exact, own, slopes, dtype, how)
        )
    moves = _noise.finite(otherwise - exact).abs()
    is_open = moves > 1e-9 * _noise.finite(exact).abs()
    own = own.where(~is_open, exact)
    noise = (
        torch.zeros_like(exact)
        if dtype is None
        else _noise.of_output(exact, own, slopes, dtype, how)
    )
    # Where the choices reach most of an output, leaving those elements out would check nothing.
    return noise + moves if is_open.double().mean() > 0.5 else noise.where(~is_open, -1)
