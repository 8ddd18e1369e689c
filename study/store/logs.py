"""What an attempt prints. It is written as it comes, so that a crash cannot take it along."""

from contextlib import suppress
from typing import BinaryIO

from study.store.files import Files
from study.store.throttle import Throttle

END_BYTES = 2**20
"""A longer log keeps this much of its start, as much of its end, and says what lay between."""


class Log:
    def __init__(self, files: Files, path: str) -> None:
        self._files, self._path = files, path
        self._start, self._end = bytearray(), bytearray()
        self._lines_cut = self._bytes_cut = 0
        self._throttle = Throttle(self._store)
        self.file: BinaryIO | None = None
        """The log's file if it is on a local disk, open for the interpreter's last words."""
        if files.folder:
            (files.folder / path).parent.mkdir(parents=True, exist_ok=True)
            self.file = (files.folder / path).open("ab", buffering=0)

    def write(self, text: str) -> None:
        content = text.encode(errors="replace")
        with self._throttle.lock, suppress(OSError):
            room = END_BYTES - len(self._start)
            self._start += content[:room]
            if self.file and room:
                self.file.write(content[:room])
            if len(content) > room or not self.file:
                self._end += content[room:]
                self._cut()
                self._throttle.ask()

    def close(self) -> None:
        self._throttle.cancel()
        with suppress(OSError):
            if self._end or (self._start and not self.file):
                self._store()
            if self.file:
                self.file.close()
                if not (self._files.folder and (self._files.folder / self._path).stat().st_size):
                    self._files.delete(self._path)

    def _cut(self) -> None:
        if (excess := len(self._end) - END_BYTES) > 0:
            self._lines_cut += self._end.count(b"\n", 0, excess)
            self._bytes_cut += excess
            del self._end[:excess]

    def _store(self) -> None:
        mark = f"\n[{self._lines_cut:,} lines ({self._bytes_cut:,} bytes) are left out here]\n"
        rest = (mark.encode() if self._bytes_cut else b"") + self._end
        if self.file:
            self.file.truncate(len(self._start))
            self.file.write(rest)
        else:
            self._files.write(self._path, bytes(self._start + rest))
