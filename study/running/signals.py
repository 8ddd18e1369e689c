"""Ctrl-C, SIGTERM and a closed terminal as one exception, which spares the closing steps."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

# Under nohup, a closed terminal is no reason to stop.
HANG_UP = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, *HANG_UP)
REPEATS_IGNORED_SECONDS = 2


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


@contextmanager
def signals_raised() -> Iterator[None]:
    """Ends in `Interrupted` if a signal came, even where a library made another error of it."""
    received: list[tuple[int, float]] = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        if not received or time.monotonic() - received[-1][1] > REPEATS_IGNORED_SECONDS:
            received.append((number, time.monotonic()))
            raise Interrupted(number)

    for stop in STOP_SIGNALS:
        signal.signal(stop, interrupt)
    try:
        yield
    finally:
        for stop in STOP_SIGNALS:
            signal.signal(stop, signal.SIG_IGN)
        if received:
            raise Interrupted(received[0][0]) from None


@contextmanager
def signals_deferred() -> Iterator[None]:
    received: list[int] = []
    in_main = threading.current_thread() is threading.main_thread()
    handlers = {
        stop: signal.signal(stop, lambda number, _: received.append(number))
        for stop in (STOP_SIGNALS if in_main else ())
    }
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        if received:
            signal.raise_signal(received[0])
