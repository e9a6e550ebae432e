"""Finds the program, runs it, and sees that it ends."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable, NoReturn, Sequence

from .errors import FabricsimError, InputError, Unfinished

_BUNDLED = Path(__file__).with_name("program")
_GRACE_S = 5
_PR_SET_PDEATHSIG = 1  # So that the program ends even if Python is killed


@dataclass
class Finished:
    output: str
    warnings: list[str]
    error: FabricsimError | None


def become_fabricsim() -> NoReturn:
    os.execv(_BUNDLED / "fabricsim", sys.argv)


def become_probe() -> NoReturn:
    os.execv(_BUNDLED / "fabricsim-probe", sys.argv)


def is_watched() -> bool:
    """Whether a person sees standard error: in a terminal, or in a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _without_progress(lines: Iterable[str]) -> list[str]:
    """Draws the lines of progress over each other as they come, and returns the rest."""
    others = []
    width = 0
    try:
        for line in lines:
            if line.startswith("progress: "):
                bar = line.removeprefix("progress: ").rstrip()
                width = max(width, len(bar))
                print("\r" + bar.ljust(width), end="", file=sys.stderr, flush=True)
            else:
                others.append(line.rstrip("\n"))
    finally:
        if width > 0:
            print("\r" + " " * width, end="\r", file=sys.stderr, flush=True)
    return others


def _stop(process: subprocess.Popen[str]) -> None:
    """On SIGTERM the program ends its workers. If it must be killed, they die with it."""
    try:
        process.terminate()
        process.wait(_GRACE_S)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
        process.wait()


def _error_of(status: int, log: list[str]) -> FabricsimError:
    lines = [each for each in log if not each.startswith(("warning: ", "info: "))]
    message = "\n".join(each.removeprefix("error: ") for each in lines)
    if status < 0:
        return Unfinished(f"fabricsim ended on {signal.Signals(-status).name}\n{message}".strip())
    kind = {2: InputError, 3: Unfinished}.get(status, FabricsimError)
    return kind(message or f"fabricsim exited with status {status}")


def call(arguments: Sequence[str], text: str = "", folder: str | None = None) -> Finished:
    """Runs the program to its end, with `text` as its standard input."""
    program = os.environ.get("FABRICSIM_PROGRAM") or str(_BUNDLED / "fabricsim")
    program = os.path.abspath(program) if os.sep in program else program
    prctl = ctypes.CDLL(None).prctl
    # Files and not pipes, so that neither side can block while we read the log.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(text.encode())
        given.seek(0)
        with subprocess.Popen(
            [program, *arguments],
            cwd=folder,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM)),
            stdin=given,
            stdout=printed,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "SPDLOG_LEVEL": "info"},  # The log carries the errors
        ) as process:
            try:
                log = _without_progress(process.stderr or ())
                status = process.wait()
            except BaseException:
                _stop(process)
                raise
        printed.seek(0)
        return Finished(
            printed.read().decode(errors="replace"),
            [each.removeprefix("warning: ") for each in log if each.startswith("warning: ")],
            _error_of(status, log) if status != 0 else None,
        )
