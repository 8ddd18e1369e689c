"""Ctrl-C and SIGTERM as one exception, raised once, and never during the closing steps."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupted(BaseException):
    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


def raise_on_signals() -> None:
    def interrupt(number: int, frame: FrameType | None) -> None:
        for stop in STOP_SIGNALS:
            signal.signal(stop, lambda *_: None)
        raise Interrupted(number)

    for stop in STOP_SIGNALS:
        signal.signal(stop, interrupt)


@contextmanager
def signals_deferred() -> Iterator[None]:
    received: list[int] = []
    handlers = {
        stop: signal.signal(stop, lambda number, _: received.append(number))
        for stop in STOP_SIGNALS
    }
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        if received:
            signal.raise_signal(received[0])
