"""Runs a user's source as a module, from the text that the run began with."""

import ast
import inspect
import linecache
import os
import sys
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from ._failures import Failure, explain


class Sources:
    def __init__(self) -> None:
        self.modules: dict[tuple[str, int, str, str], ModuleType] = {}
        self.before_loading: Callable[[], None] = lambda: None
        self.folder: str | None = None
        # By folder, the modules that were imported from it while another's are in `sys.modules`.
        self.set_aside: dict[str, dict[str, ModuleType]] = {}

    def module(self, code: dict[str, Any], settings: Mapping[str, Any] | None = None) -> ModuleType:
        """`settings` replace what the top level assigns to their names."""
        names = assigned_names(code["text"], code["file"]) if settings else []
        own = {name: value for name, value in (settings or {}).items() if name in names}
        key = (code["file"], code["first_line"], code["text"], repr(own))
        self.enter(os.path.dirname(os.path.abspath(code["file"])))
        if key not in self.modules:
            self.before_loading()
            self.modules[key] = self.load(*key[:3], own)
        return self.modules[key]

    def function(self, code: dict[str, Any], name: str) -> Callable[..., Any]:
        module = self.module(code)
        found = getattr(module, name, None)
        if type(found).__module__.startswith("triton"):
            cause = f"`{name}` is a Triton kernel; name a function that launches it as `entry`"
            raise Failure("compile_error", cause)
        if not callable(found):
            own = [
                known
                for known, value in vars(module).items()
                if callable(value) and getattr(value, "__module__", None) == module.__name__
            ]
            remedy = f"set `entry` to one of {', '.join(own)}" if own else "define it"
            raise Failure("compile_error", f"{code['file']} has no function `{name}`; {remedy}")
        return found

    def enter(self, folder: str) -> None:
        """Puts one folder on the path. Two may each have a `utils.py`."""
        if folder == self.folder:
            return
        if self.folder is not None:
            sys.path.remove(self.folder)
            names = [name for name in sys.modules if is_from(self.folder, name)]
            self.set_aside[self.folder] = {name: sys.modules.pop(name) for name in names}
        sys.path.insert(0, folder)
        sys.modules.update(self.set_aside.pop(folder, {}))
        self.folder = folder

    def load(self, file: str, first_line: int, text: str, settings: dict[str, Any]) -> ModuleType:
        # Triton and tracebacks read the source from here. With no date, the entry is never renewed.
        lines = linecache.getlines(file) if first_line > 1 else []
        own = [f"{line}\n" for line in text.split("\n")]
        before = (lines + ["\n"] * first_line)[: first_line - 1]
        after = lines[len(before) + len(own) - 1 :]
        linecache.cache[file] = (
            len(text),
            None,
            before + own[: -1 if after else None] + after,
            file,
        )

        module = ModuleType(f"opseq_source_{len(self.modules)}")
        module.__file__ = file
        sys.modules[module.__name__] = module
        wrote_bytecode = sys.dont_write_bytecode
        # Bytecode goes by the second and the size of an edit, so it can be stale.
        sys.dont_write_bytecode = True
        try:
            tree = ast.parse("\n" * (first_line - 1) + text, file)
            tree.body = [each for old in tree.body for each in [old, *replacing(old, settings)]]
            exec(compile(tree, file, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise Failure(*explain(error, "compile_error")) from error
        finally:
            sys.dont_write_bytecode = wrote_bytecode
        return module


def targets(statement: ast.stmt) -> list[str]:
    nodes = ast.walk(statement) if isinstance(statement, ast.Assign | ast.AnnAssign) else ()
    return [each.id for each in nodes if isinstance(each, ast.Name) and type(each.ctx) is ast.Store]


def assigned_names(text: str, file: str) -> list[str]:
    statements = ast.parse(text, file).body
    return list(dict.fromkeys(name for statement in statements for name in targets(statement)))


def replacing(statement: ast.stmt, settings: dict[str, Any]) -> list[ast.stmt]:
    """What follows an assignment, so that the sizes that are derived later follow too."""
    values = {name: settings[name] for name in targets(statement) if name in settings}
    lines = (f"{name} = {tuple(x) if type(x) is list else x!r}" for name, x in values.items())
    return ast.parse("\n".join(lines)).body


def is_from(folder: str, name: str) -> bool:
    top = name.partition(".")[0]
    # Any ordinary look at a lazy module would load it.
    file = str(inspect.getattr_static(sys.modules[name], "__file__", ""))
    is_there = file == os.path.join(folder, f"{top}.py") or file.startswith(f"{folder}/{top}/")
    return is_there and top != "opseq"
