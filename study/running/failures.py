"""Naming what went wrong in a trial, in the user's own terms."""

import re
import signal
import traceback
from pathlib import Path

from study.spec.errors import Mistake
from study.store.layout import DISK_FULL, reason
from study.store.records import Failure

CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
LAST_LINES = 20
PACKAGE = Path(__file__).parents[1]
OUT_OF_MEMORY = re.compile(
    r"OutOfMemoryError|\bMemoryError|out of memory|can't allocate memory|low on memory", re.I
)


class StorageError(Exception):
    """The results folder let the trial down; the trial itself did nothing wrong."""


class StateCarriedOver(Mistake):
    """No further trial can run in the caller's process. It is no failure of that trial."""


class ProgramFailed(Exception):
    """A command failed. The arguments are the cause, and the program's last lines."""


class TimedOut(BaseException):
    """A trial ran out of time. This passes a trainable's `except Exception`."""


def failure_from(error: BaseException) -> Failure:
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        return Failure("storage", f"the disk is full ({reason(error)})")
    if isinstance(error, ProgramFailed):
        cause, lines = error.args[0], "\n".join(error.args[1])
        return Failure("out of memory" if OUT_OF_MEMORY.search(cause) else "error", cause, lines)
    frames = traceback.extract_tb(error.__traceback__)
    in_store = bool(frames) and any(Path(f.filename).parent == PACKAGE / "store" for f in frames)
    if isinstance(error, StorageError) or (isinstance(error, OSError) and in_store):
        return Failure("storage", f"the results folder failed: {error}")

    described = traceback.TracebackException.from_exception(error)
    described.stack[:] = [
        f for f in described.stack if not Path(f.filename).is_relative_to(PACKAGE)
    ]
    text = "".join(described.format()).rstrip() if described.stack else ""
    summary = f"{type(error).__name__}: {error}".strip().splitlines()[0].removesuffix(":")
    if isinstance(error, TimedOut):
        return _timeout(error.args[0], text.rpartition("\n")[0])
    if isinstance(error, EOFError) and "reading a line" in summary:
        return Failure("error", "end of input: a trial has nobody to answer its questions", text)
    if isinstance(error, MemoryError) or OUT_OF_MEMORY.search(summary):
        return Failure("out of memory", f"out of memory: {summary}", text)
    return Failure("error", summary, text)


def failure_from_loss(
    cause: str, times: int, log: str, timeout: float | None, overdue: bool
) -> Failure:
    """The failure of a worker that vanished, from Ray's words and from its own last ones."""
    # The frames below the user's are ours and Ray's, and the list of modules is no help.
    said = re.split(
        rf'^  File "{re.escape(str(PACKAGE))}/running/|^Extension modules', log, flags=re.M
    )[0]
    last_words = "\n".join(said.strip().splitlines()[-LAST_LINES:])
    if timeout and (overdue or re.search(r"Timeout \([\d:.]+\)!\nThread ", log)):
        return _timeout(timeout, last_words)
    if "OutOfMemoryError" in cause or "low on memory" in cause:
        return Failure("out of memory", "out of memory: Ray stopped its worker to save the node")
    # The interpreter's last words begin as the system's name for the signal does.
    crash = next((s.name for s in CRASHES if f"error: {signal.strsignal(s):.5}" in log), None)
    how = f"of {crash}" if crash else "killed from outside, perhaps for want of memory"
    return Failure(
        "lost", f"its worker died {times} times with no progress, {how}", last_words or cause
    )


def _timeout(seconds: float, where: str) -> Failure:
    return Failure("timeout", f"timed out: it ran for over --trial-timeout {seconds:g}", where)
