"""A labelled image data set that is decoded once and then mapped."""

import hashlib
import inspect
import json
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from study import Data, Mistake, Prepared, PreparedData
from trainables.data import pictures
from trainables.data.cache import Decoded, Split, decoded_once, mapped, note_of
from trainables.data.categories import Category
from trainables.data.downloads import Download, download_all, instructions


class Located(NamedTuple):
    root: Path
    classes: tuple[str, ...]
    stamp: str = ""


@dataclass(frozen=True)
class Source(Data):
    """The base class of a set of labelled images.

    Subclasses give `name` and `decode`, and if they read files, `files`.
    """

    @property
    def read_at_every_launch(self) -> bool:
        """The user's own `decode` may call any code, so only running it shows a change."""
        decoder = next(kind for kind in type(self).__mro__ if "decode" in vars(kind))
        return not decoder.__module__.startswith("trainables.")

    @property
    def classes(self) -> int:
        """For a space, which has no data yet. A trial counts the `class_names`."""
        return len(self.categories) or 10

    @property
    def categories(self) -> tuple[Category, ...]:
        """Each class's name and groups, if the set has them."""
        return ()

    def class_names(self, data: PreparedData) -> tuple[str, ...]:
        """In the order of their labels."""
        return tuple(kind.name for kind in self.categories) or tuple(map(str, range(self.classes)))

    def image_shape(self, data: PreparedData) -> tuple[int, int, int]:
        _, channels, height, width = next(iter(self.open(data).values())).images.shape
        return channels, height, width

    def files(self, root: Path) -> list[Path]:
        """The files that `decode` reads. It runs again when one is written or replaced."""
        return []

    def downloads(self, root: Path) -> list[Download]:
        """Those of its files that are absent, and that a launch can fetch."""
        return []

    def missing(self, root: Path) -> str | None:
        if wanted := self.downloads(root):
            return f"not there yet. A launch downloads it; or by hand,\n{instructions(wanted)}"
        return None

    def fetch(self, root: Path) -> None:
        """Download what `missing` reports."""
        if not (wanted := self.downloads(root)):
            raise Mistake(self.missing(root))
        download_all(wanted)

    @abstractmethod
    def decode(self, root: Path) -> Decoded:
        """A `train` split, and a `test` split if the set has one."""

    def prepare(self, root: Path) -> Prepared:
        if self.missing(root):
            self.fetch(root)
        stamp, anew = self._stamp(root, self.files(root)), self.read_at_every_launch
        fingerprint, decoded = decoded_once(stamp, lambda: self.decode(root), anew)
        return Prepared(fingerprint, decoded.summary(stamp), Located(root, decoded.classes, stamp))

    def open(self, data: PreparedData) -> dict[str, Split]:
        prepared = data[self]
        try:
            return mapped(prepared.fingerprint)
        except FileNotFoundError:
            # The cache is absent on a node that joined late, or after someone has cleared it.
            if self.prepare(prepared.details.root).fingerprint != prepared.fingerprint:
                raise Mistake(f"{self.name} here differs from the launch's.") from None
            return mapped(prepared.fingerprint)

    def picture_names(self, split: str, data: PreparedData) -> list[str] | None:
        """What the user's own pictures are called, in the split's order."""
        located = data[self].details
        if not isinstance(located, Located):
            return None
        if not note_of(located.stamp).is_file():  # As on a node that has its own cache.
            located = self.prepare(located.root).details
        return json.loads(note_of(located.stamp).read_text()).get("names", {}).get(split)

    def version(self, root: Path) -> str:
        """Text that changes whenever the same files may decode to something else."""
        modules = (inspect.getmodule(self) or Source, pictures)
        return "".join([repr(self), *map(inspect.getsource, modules)])

    def _stamp(self, root: Path, files: Iterable[Path], layout: str = "") -> str:
        stamp = hashlib.sha256((self.version(root) + layout).encode())
        for path in files:
            try:
                status = path.stat()
            except OSError:
                status = path.lstat()  # A broken link, which is skipped as unreadable later.
            # Archives and copies give files equal times. The inode shows a swap, and ctime a write.
            marks = status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns
            stamp.update(bytes(path) + f" {marks}\n".encode())
        return stamp.hexdigest()[:32]
