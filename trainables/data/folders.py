"""A source that stays in the user's picture files, of which nothing is copied."""

import functools
import hashlib
import json
from abc import abstractmethod
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from study import Mistake, Prepared, PreparedData
from trainables.data.cache import Decoded, Split, cache_folder
from trainables.data.pictures import PictureFiles, read_picture
from trainables.data.source import Source
from trainables.parallel import in_parallel

Listing = dict[str, list[tuple[Path, int]]]
"""Each split's files, with their labels."""
CHECKED_AT_ONCE = 1024
NAMED = 3


@dataclass(frozen=True)
class Found:
    root: Path
    unreadable: frozenset[Path]
    listed: str
    """A hash of the files' names, by which a worker knows that it sees the launch's."""


@dataclass(frozen=True)
class FolderSource(Source):
    @property
    @abstractmethod
    def sides(self) -> tuple[int, int]:
        """The side of the images, and the side that files are resized to before the crop."""

    @abstractmethod
    def listing(self, root: Path) -> Listing: ...

    def files(self, root: Path) -> list[Path]:
        return [path for listed in self.listing(root).values() for path, _ in listed]

    def decode(self, root: Path, without: Collection[Path] = ()) -> Decoded:
        splits = {}
        for name, listed in self.listing(root).items():
            usable = [(path, label) for path, label in listed if path not in without]
            images = PictureFiles([path for path, _ in usable], *self.sides)
            splits[name] = Split(images, np.array([label for _, label in usable], np.int64))
        return Decoded(splits, len(without))

    def prepare(self, root: Path) -> Prepared:
        if self.missing(root):
            self.fetch(root)
        fingerprint, unreadable = self._checked_once(root)
        decoded, listing = self.decode(root, set(unreadable)), self.listing(root)
        for name, split in decoded.splits.items():
            kept = set(split.labels.tolist())
            if lost := [path for path, label in listing[name] if label not in kept]:
                raise Mistake(f"no picture of the class of {lost[0]} can be read.")
        names = ", ".join(path.name for path in unreadable[:NAMED])
        more = ", ..." if len(unreadable) > NAMED else ""
        summary = f"{decoded.summary} ({names}{more})" if unreadable else decoded.summary
        return Prepared(fingerprint, summary, Found(root, frozenset(unreadable), _names(decoded)))

    def open(self, data: PreparedData) -> dict[str, Split]:
        return _opened(self, data[self])

    def _checked_once(self, root: Path) -> tuple[str, list[Path]]:
        """Every file is decoded once, for the fingerprint, and again only if some file changes."""
        note = cache_folder() / "decoded" / f"{self._stamp(root)}.json"
        note.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(note.with_suffix(".lock")):
            with suppress(OSError, ValueError):
                fingerprint, names = json.loads(note.read_text())
                return fingerprint, list(map(Path, names))
            fingerprint, unreadable = self._check(root)
            note.write_text(json.dumps([fingerprint, list(map(str, unreadable))]))
            return fingerprint, unreadable

    def _check(self, root: Path) -> tuple[str, list[Path]]:
        def hashed(entry: tuple[Path, int]) -> bytes | None:
            pixels = read_picture(entry[0], *self.sides)
            return None if pixels is None else hashlib.sha256(pixels.tobytes()).digest()

        digest, unreadable = hashlib.sha256(), []
        for name, listed in sorted(self.listing(root).items()):
            for start in range(0, len(listed), CHECKED_AT_ONCE):
                block = listed[start : start + CHECKED_AT_ONCE]
                for (path, label), own in zip(block, in_parallel(hashed, block), strict=True):
                    if own is None:
                        unreadable.append(path)
                    else:
                        digest.update(f"{name} {label} ".encode() + own)
        return digest.hexdigest()[:16], unreadable


@functools.cache
def _opened(source: FolderSource, prepared: Prepared) -> dict[str, Split]:
    found = prepared.details
    if absent := source.missing(found.root):
        raise Mistake(f"{source.name}: {absent}")
    decoded = source.decode(found.root, found.unreadable)
    if _names(decoded) != found.listed:
        raise Mistake(f"The files of {source.name} here differ from the launch's.")
    return decoded.splits


def _names(decoded: Decoded) -> str:
    digest = hashlib.sha256()
    for images, _ in decoded.splits.values():
        assert isinstance(images, PictureFiles)
        digest.update(b"\0".join(map(bytes, images.paths)))
    return digest.hexdigest()[:16]
