"""A labelled image data set that is decoded once and then mapped."""

import hashlib
import inspect
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path

from study import Data, Mistake, Prepared, PreparedData
from trainables.data.cache import Decoded, Split, decoded_once, mapped
from trainables.data.categories import Category


@dataclass(frozen=True)
class Source(Data):
    """Subclasses give `name` and `decode`, and if they read files, `files`."""

    @property
    def classes(self) -> int:
        return 10

    @property
    def categories(self) -> tuple[Category, ...]:
        """Each class's name and groups, if the set has them."""
        return ()

    def image_shape(self, data: PreparedData) -> tuple[int, int, int]:
        _, channels, height, width = next(iter(self.open(data).values())).images.shape
        return channels, height, width

    def files(self, root: Path) -> list[Path]:
        """The files that `decode` reads. It runs again when their sizes or times change."""
        return []

    def fetch(self, root: Path) -> None:
        """Download what `missing` reports."""
        raise Mistake(self.missing(root))

    @abstractmethod
    def decode(self, root: Path) -> Decoded:
        """A `train` split, and a `test` split if the set has one."""

    def prepare(self, root: Path) -> Prepared:
        if self.missing(root):
            self.fetch(root)
        fingerprint, decoded = decoded_once(self._stamp(root), lambda: self.decode(root))
        return Prepared(fingerprint, decoded.summary, details=root)

    def open(self, data: PreparedData) -> dict[str, Split]:
        prepared = data[self]
        try:
            return mapped(prepared.fingerprint)
        except FileNotFoundError:
            # The cache is absent on a node that joined late, or after someone has cleared it.
            if self.prepare(prepared.details).fingerprint != prepared.fingerprint:
                raise Mistake(f"{self.name} here differs from the launch's.") from None
            return mapped(prepared.fingerprint)

    def _stamp(self, root: Path) -> str:
        stamp = hashlib.sha256(
            f"{self!r} {inspect.getsource(inspect.getmodule(self) or Source)}".encode()
        )
        for path in self.files(root):
            status = path.stat()
            stamp.update(bytes(path) + f" {status.st_size} {status.st_mtime_ns}\n".encode())
        return stamp.hexdigest()[:32]
