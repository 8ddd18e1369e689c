"""Writing at once while that is cheap, and in batches when a trial asks too often."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

# The nth write is due after (n / PACE - 1)² seconds: 20 at once, 220 in 100 s, 3,800 in 10 h.
PACE = 20


class Throttle:
    """A paced writer. Hold `lock` to change what `write` will store, and to `ask`."""

    def __init__(self, write: Callable[[], None]) -> None:
        self.lock = threading.RLock()
        self._write, self._began, self._writes = write, time.monotonic(), 0
        self._timer: threading.Timer | None = None

    def ask(self) -> None:
        if self._timer:
            return
        self._writes += 1
        wait = self._began + max(0.0, self._writes / PACE - 1) ** 2 - time.monotonic()
        if wait <= 0:
            self._write()
        else:
            self._timer = threading.Timer(wait, self._write_late)
            self._timer.daemon = True
            self._timer.start()

    def cancel(self) -> None:
        with self.lock:
            if self._timer:
                self._timer.cancel()
            self._timer = None

    def _write_late(self) -> None:
        # A fault here comes again at the trial's commit, where it can be reported.
        with self.lock, suppress(OSError):
            if self._timer:
                self._timer = None
                self._write()
