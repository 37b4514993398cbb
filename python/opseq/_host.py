"""Serves a worker's Python steps."""

import contextlib
import importlib
import importlib.metadata
import os
import platform
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import _interpreter
from ._arrays import KINDS, Arrays, Torch
from ._failures import Failure, unsupported
from ._function import Function, Request
from ._kernel import Kernel
from ._settings import Frameworks, Settings
from ._sources import Sources

if TYPE_CHECKING:
    from ._problems import Problem, Problems
    from ._reference import Referee


class Host:
    def __init__(self, packages: Sequence[str], is_worker: bool) -> None:
        self.packages = packages
        self.is_worker = is_worker
        self.sources = Sources()
        self.referee: Referee | None = None
        self.problems: Problems | None = None

    def open(self, device: str) -> list[tuple[str, str]]:
        """Gives the versions of the packages that bear on results."""
        self.backend, _, ordinal = device.partition(":")
        self.ordinal = int(ordinal or 0)
        self.frameworks = Frameworks(self.ordinal)
        if self.backend == "cpu" and self.is_worker:
            os.environ.setdefault("TRITON_INTERPRET", "1")
            self.sources.before_loading = _interpreter.stand_in_for_gpu
        elif self.backend == "cpu" and "triton" in sys.modules and "TRITON_INTERPRET" in os.environ:
            _interpreter.stand_in_for_gpu()
        versions = [("python", platform.python_version())]
        for package in self.packages:
            # A step that needs it imports it again, and fails with the reason.
            with contextlib.suppress(Exception):
                versions.append((package, str(importlib.import_module(package).__version__)))
        if "torch" in sys.modules:
            from ._problems import Problems
            from ._reference import Referee

            self.problems = Problems(self.sources)
            self.referee = Referee(self.frameworks, self.sources)
            with contextlib.suppress(importlib.metadata.PackageNotFoundError):
                versions.append(("triton", importlib.metadata.version("triton")))
        return versions

    def arrays(self, package: str) -> Arrays:
        if self.backend == "opencl":
            raise unsupported("Python code runs on cuda and hip devices and on the cpu")
        return KINDS[package](self.backend, self.ordinal)

    def problem(self, request: Request) -> "Problem | None":
        if "problem" not in request["step"]:
            return None
        arrays = self.arrays("torch")
        assert self.problems and isinstance(arrays, Torch), "the line above has found PyTorch"
        return self.problems.of(request["step"], arrays.device)

    def draw(self, request: Request) -> None:
        arrays = self.arrays("torch")
        problem = self.problem(request)
        assert problem, "nothing else draws"
        self.frameworks.apply(Settings(request["stream"], None, allows_tf32=False))
        places = zip(problem.ports, request["step"]["inputs"], request["addresses"], strict=True)
        views = {
            port: arrays.view(x, address) for port, x, address in places if address is not None
        }
        problem.draw(request["seed"], views)

    def kernel(self, request: Request) -> Function:
        if problem := self.problem(request):
            from ._problems import Solution

            return Solution(request, self.arrays("torch"), self.frameworks, problem)
        arrays = self.arrays(request["function"]["parameters"]["arrays"])
        kernel = Kernel(request, arrays, self.frameworks, self.sources)
        # In its caller's process, a function may return a tensor that is still needed.
        kernel.poisons = self.is_worker
        return kernel

    def first_unknown_op(self, ops: list[str]) -> str | None:
        from ._torch_ops import OPS

        return next((op for op in ops if op not in OPS), None)

    def torch(self, request: Request) -> Function:
        from ._torch_step import TorchStep

        return TorchStep(
            request, self.arrays("torch"), self.frameworks, self.sources, self.problem(request)
        )

    def reference(self, request: Request) -> dict[str, object]:
        on_host = Torch("cpu", 0)
        assert self.referee, "the line above has found PyTorch"
        try:
            on_device = None if self.backend == "opencl" else Torch(self.backend, self.ordinal)
        except Failure:
            on_device = None
        return self.referee.derive(request, on_host, on_device, self.problem(request))

    def release_reference(self) -> None:
        assert self.referee, "a reference has been derived"
        self.referee.release()
