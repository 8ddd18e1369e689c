"""What a trial prints. Ray's logs go when Ray does, so a copy is kept with the trial's record."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

WRITES_KEPT = 5000


class Printed:
    def __init__(self) -> None:
        self._writes: deque[str] = deque(maxlen=WRITES_KEPT)

    @property
    def text(self) -> str:
        return "".join(self._writes)

    @contextmanager
    def copying(self) -> Iterator[None]:
        out: Any = _Tee(sys.stdout, self._writes)
        err: Any = _Tee(sys.stderr, self._writes)
        with redirect_stdout(out), redirect_stderr(err):
            yield


class _Tee:
    def __init__(self, stream: TextIO, copy: deque[str]) -> None:
        self._stream, self._copy = stream, copy

    def write(self, text: str) -> int:
        written = self._stream.write(text)
        self._copy.append(text)
        return written

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
