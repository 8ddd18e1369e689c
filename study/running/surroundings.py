"""The process as a trial finds it: no flags, no input, and a log of what it prints."""

import faulthandler
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, ClassVar, TextIO

from study.running.failures import TimedOut
from study.store.logs import Log

NO_CARDS = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": ""}
Limit = Callable[[Log], AbstractContextManager[None]]
"""Ends the call within it, if that takes too long."""


@contextmanager
def as_a_script_of_its_own(log: Log | None) -> Iterator[None]:
    with ExitStack() as stack:
        changed: dict[str, Any] = {"argv": sys.argv[:1]}
        # A terminal stays, for a debugger. Anywhere else a question would wait for ever.
        if not (sys.stdin and sys.stdin.isatty()):
            changed["stdin"] = stack.enter_context(Path(os.devnull).open())
        if log:
            changed |= {"stdout": _Tee(sys.stdout), "stderr": _Tee(sys.stderr)}
            stack.callback(setattr, _Tee, "log", None)
            _Tee.log = log
        for name, value in changed.items():
            stack.callback(setattr, sys, name, getattr(sys, name))
            setattr(sys, name, value)
        yield


@contextmanager
def ending_the_process(seconds: float | None, log: Log) -> Iterator[None]:
    """For a worker that can be replaced. A crash or a hang leaves its traceback in the log."""
    last_words: Any = log.file or sys.__stderr__
    faulthandler.enable(last_words, all_threads=False)
    if seconds:
        faulthandler.dump_traceback_later(seconds, file=last_words, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        faulthandler.disable()


@contextmanager
def raising_an_error(seconds: float | None, log: Log) -> Iterator[None]:
    """For the caller's own process. It repeats, in case a bare `except` swallows it."""

    def expire(*_: object) -> None:
        raise TimedOut(seconds)

    with ExitStack() as stack:
        if seconds:
            stack.callback(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, expire))
            stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, seconds, 1)
        yield


class _Tee:
    log: ClassVar[Log | None] = None
    """Shared, because a logging handler keeps the stream of the trial that made it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream, self._process = stream, os.getpid()

    def write(self, text: str) -> int:
        # A forked child may have inherited the log's lock while it was held.
        if _Tee.log and os.getpid() == self._process:
            _Tee.log.write(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
