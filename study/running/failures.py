"""Naming what went wrong in a trial, in the user's own terms."""

import re
import traceback
from pathlib import Path

from study.store.layout import DISK_FULL, reason
from study.store.records import Failure

OWN_CODE = Path(__file__).parents[1]
OUT_OF_MEMORY = re.compile(
    r"OutOfMemoryError|\bMemoryError|out of memory|can't allocate memory|low on memory", re.I
)


class StorageError(Exception):
    """The results folder let the trial down; the trial itself did nothing wrong."""


def failure_from(error: BaseException) -> Failure:
    if isinstance(error, OSError) and error.errno in DISK_FULL:
        return Failure("storage", f"the disk is full ({reason(error)})")
    frames = traceback.extract_tb(error.__traceback__)
    in_store = bool(frames) and any(Path(f.filename).parent == OWN_CODE / "store" for f in frames)
    if isinstance(error, StorageError) or (isinstance(error, OSError) and in_store):
        return Failure("storage", f"the results folder failed: {error}")

    described = traceback.TracebackException.from_exception(error)
    described.stack[:] = [
        f for f in described.stack if not Path(f.filename).is_relative_to(OWN_CODE)
    ]
    text = "".join(described.format()).rstrip()
    summary = f"{type(error).__name__}: {error}".strip().splitlines()[0].removesuffix(":")
    if isinstance(error, MemoryError) or OUT_OF_MEMORY.search(summary):
        return Failure("out of memory", f"out of memory: {summary}", text)
    return Failure("error", summary, text)


def failure_from_loss(cause: str, times: int) -> Failure:
    """A worker that vanished, in Ray's words."""
    if "OutOfMemoryError" in cause or "low on memory" in cause:
        return Failure("out of memory", "out of memory: Ray stopped its worker to save the node")
    summary = f"its worker died {times} times with no progress: a crash, or out of memory"
    return Failure("lost", summary, cause)


def group_of(failure: Failure) -> tuple[str, ...]:
    """Failures repeat each other if they are of one type and arose at the same lines."""
    places = re.findall(r"^  File .*", failure.traceback, re.MULTILINE)
    if failure.kind == "lost":
        return (failure.kind,)
    return (failure.summary.partition(":")[0], *places) if places else (failure.summary,)
