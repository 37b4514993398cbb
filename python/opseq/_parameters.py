"""Fills a function's parameters by their names."""

import difflib
import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ._arrays import Array, Arrays, Description, as_stored
from ._failures import Failure
from ._sources import Sources

Step = dict[str, Any]
# A default of such a name, as in `dtype=torch.float32`, is not meant for opseq's variable.
OWN_VARIABLES = {"dtype", "layout", "impl", "device", "cache", "threads", "stream", "sm_count"}
ALPHAS = {"leaky_relu": 0.01, "clipped_relu": 6.0, "elu": 1.0}


def keys_of(step: Step) -> dict[str, Any]:
    """The op's keys and named sizes, with the defaults that depend on the step."""
    keys = {**step["sizes"], **step["keys"]}
    first = step["inputs"][0]["shape"] if step["inputs"] else []
    defaults: dict[str, Any] = {
        "out_dtype": step["outputs"][0]["dtype"],
        "activation_alpha": ALPHAS.get(keys.get("activation", "")),
        "alpha": ALPHAS.get(keys.get("kind", "")),
    }
    if "attention" in step["op"]:
        defaults["scale"] = 1 / math.sqrt(first[-1] or 1)
    elif step["op"] == "rope":
        defaults |= {"base": 10000.0, "rotary_dim": first[-1]}
    elif step["op"] in ("reduce", "amax"):
        defaults["axes"] = list(range(len(first)))
    elif step["op"] == "matrix_transform":
        defaults["beta"] = float("b" in step["ports"])
    return {key: defaults.get(key) if value is None else value for key, value in keys.items()}


def value_of(arrays: Arrays, tensor: Description, address: int) -> Array:
    """A port that the spec gives a number gets a number."""
    if "number" not in tensor:
        return arrays.view(as_stored(tensor), address)
    return number_of(tensor)


def number_of(tensor: Description) -> float:
    return (float if "f" in tensor["dtype"] else int)(tensor["number"])


def by_port(ports: Sequence[str], inputs: Sequence[Array]) -> dict[str, Any]:
    named = dict(zip(ports, inputs, strict=True))
    if ports and ports[0] == "inputs" and len(set(ports)) == 1:
        named["inputs"] = list(inputs)
    return named


class Filler:
    """Knows which names a function takes. `later` are those whose values only a binding has."""

    def __init__(
        self,
        function: Callable[..., Any],
        later: Sequence[str],
        values: Mapping[str, Any],
        variables: Mapping[str, Any],
    ) -> None:
        self.function = function
        self.values = {**variables, **values}
        self.variables = variables
        self.parameters: list[inspect.Parameter] = []
        # Of the parameters that nothing fills.
        self.defaults: dict[str, object] = {}
        self.title = title = getattr(function, "__name__", type(function).__name__)
        try:
            # A module is called with the parameters of its `forward`.
            signature = inspect.signature(getattr(function, "forward", function))
        except ValueError:
            cause = f"the parameters of `{title}` cannot be read; list them under `args`"
            raise Failure("compile_error", cause) from None
        for name, parameter in signature.parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                continue
            is_optional = parameter.default is not parameter.empty
            if name in later or name in values or (name in variables and not is_optional):
                self.parameters.append(parameter)
            elif is_optional:
                self.defaults[name] = parameter.default
            else:
                known = ", ".join(dict.fromkeys([*later, *values, *variables]))
                cause = f"nothing fills the parameter `{name}` of `{title}`; it could take {known}"
                raise Failure("compile_error", cause)

    def takes(self, name: str) -> bool:
        return any(parameter.name == name for parameter in self.parameters)

    def ignored_variables(self) -> list[str]:
        """A row would otherwise bear a value that the function never saw."""
        return [
            f"`{self.title}` keeps its default {name}={default!r}, though the spec has "
            f"{self.variables[name]!r}; remove the default to take that"
            for name, default in self.defaults.items()
            if name in self.variables.keys() - OWN_VARIABLES
            and isinstance(default, int | float | str | None)
            and default != self.variables[name]
        ]

    def misnamed(self, ports: Sequence[str], values: Sequence[str]) -> list[str]:
        """Of ports and values that it does not take, those that a default may stand in for."""
        pairs = [(port, list(self.defaults)) for port in ports]
        pairs += [(name, difflib.get_close_matches(name, self.defaults)) for name in values]
        return [
            f"`{self.title}` has no parameter `{name}`, and keeps its default for "
            f"`{'`, `'.join(defaults)}`; parameters are filled by name"
            for name, defaults in pairs
            if defaults
        ]

    def filled(self, later: Mapping[str, Any]) -> Callable[[], Any]:
        values = {**self.values, **later}
        first = [values[each.name] for each in self.parameters if each.kind is each.POSITIONAL_ONLY]
        rest = (each.name for each in self.parameters if each.kind is not each.POSITIONAL_ONLY)
        return functools.partial(self.function, *first, **{name: values[name] for name in rest})


def of_function(code: dict[str, Any], sources: Sources, notes: list[str]) -> Callable[..., Any]:
    """A reference function, as one that takes the step's inputs in order."""
    ports = code["parameters"]["inputs"]
    function = sources.function(code, code["entry"])
    filler = Filler(function, ports, {}, code["parameters"]["variables"])
    notes += filler.ignored_variables()
    return lambda *inputs: filler.filled(dict(zip(ports, inputs, strict=True)))()
