"""Turns an exception into a case's status and message."""

import os
import sysconfig
import traceback

MOST_FRAMES = 4
MOST_LINES = 30
# After one of these, the process cannot use the device again.
FAULTS = (
    "illegal memory access",
    "illegal instruction",
    "misaligned address",
    "device-side assert",
    "unspecified launch failure",
)
LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), os.path.dirname(__file__))

# A Ctrl-C or a caller's mistake, which `opseq.bench` raises again once the device is let go.
pending: list[BaseException] = []


class Failure(Exception):
    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status


def unsupported(reason: str) -> Failure:
    return Failure("unsupported", reason)


def explain(error: BaseException, usual_status: str = "launch_error") -> tuple[str, str]:
    if isinstance(error, Failure):
        return error.status, str(error)
    if isinstance(error, KeyboardInterrupt):
        pending.append(error)
        return "crashed", "interrupted"
    if isinstance(error, ModuleNotFoundError) and error.name:
        return "unsupported", f"the Python package `{error.name}` is missing; install it"
    if "0 active drivers" in str(error):
        remedy = "to check it on the CPU, set TRITON_INTERPRET=1 before Triton is imported"
        return usual_status, f"Triton finds no GPU; {remedy}"
    status = usual_status
    if any(fault in str(error) for fault in FAULTS):
        status = "crashed"
    elif isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        status = "out_of_memory"
    return status, describe(error)


def describe(error: BaseException) -> str:
    """The exception, then the user's own lines of its traceback, as a compiler would quote them."""
    frames = traceback.extract_tb(error.__traceback__)
    places = [(frame.filename, frame.lineno, frame.line) for frame in frames]
    text = str(error).strip()
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno, (error.text or "").strip()))
        text = error.msg
    # Triton says where a kernel failed to compile, and leaves why to the cause.
    if error.__cause__ is not None and str(error.__cause__) not in text:
        text += f"\n{type(error.__cause__).__name__}: {error.__cause__}"
    lines = f"{type(error).__name__}: {text}".removesuffix(": ").splitlines()
    if len(lines) > MOST_LINES:
        lines[MOST_LINES // 2 : -MOST_LINES // 2] = ["…"]
    for file, number, line in [place for place in places if is_users(place[0])][-MOST_FRAMES:]:
        lines.append(f"{file}:{number}:")
        if line:
            lines.append(f"{number:5} | {line}")
    return "\n".join(lines)


def is_users(file: str) -> bool:
    is_installed = file.startswith(LIBRARY_FOLDERS) or "-packages/" in file
    return not is_installed and not file.startswith(("<frozen", "opseq.bench"))
