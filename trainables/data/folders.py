"""A source that stays in the user's picture files, of which nothing is copied."""

import functools
import hashlib
import json
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from study import Mistake, Prepared, PreparedData
from trainables.data.cache import Decoded, Split, note_of
from trainables.data.pictures import PictureFiles, Unreadable, read_picture
from trainables.data.source import Source
from trainables.parallel import in_parallel

Listing = dict[str, list[tuple[Path, int]]]
"""Each split's files, with their labels."""


@dataclass(frozen=True)
class Found:
    root: Path
    skipped: frozenset[str]
    listed: str
    """A hash of the files' names and labels, by which a worker knows that it sees the launch's."""


@dataclass(frozen=True)
class FolderSource(Source):
    @property
    @abstractmethod
    def sides(self) -> tuple[int, int]:
        """The side of the images, and the side that files are resized to before the crop."""

    @abstractmethod
    def listing(self, root: Path) -> Listing: ...

    def decode(self, root: Path) -> Decoded:
        return self._without(self.listing(root), {})

    def prepare(self, root: Path) -> Prepared:
        if self.missing(root):
            self.fetch(root)
        listing = self.listing(root)
        files = (path for listed in listing.values() for path, _ in listed)
        # A table can give the same files, in the same order, other labels.
        stamp = self._stamp(root, files, _layout(self._without(listing, {})))
        fingerprint, skipped = self._checked_once(listing, note_of(stamp))
        decoded = self._without(listing, skipped)
        for name, split in decoded.splits.items():
            kept = set(split.labels.tolist())
            if lost := [path for path, label in listing[name] if label not in kept]:
                raise Mistake(f"no picture of the class of {lost[0]} can be read.")
        found = Found(root, frozenset(skipped), _layout(decoded))
        return Prepared(fingerprint, decoded.summary(stamp), found)

    def open(self, data: PreparedData) -> dict[str, Split]:
        return _opened(self, data[self].details)

    def _without(self, listing: Listing, skipped: Mapping[str, str]) -> Decoded:
        splits = {}
        for name, listed in listing.items():
            usable = [(path, label) for path, label in listed if str(path) not in skipped]
            images = PictureFiles([path for path, _ in usable], *self.sides)
            splits[name] = Split(images, np.array([label for _, label in usable], np.int64))
        return Decoded(splits, skipped)

    def _checked_once(self, listing: Listing, note: Path) -> tuple[str, dict[str, str]]:
        """Every file is decoded once, for the fingerprint, and again only if some file changes."""
        with FileLock(note.with_suffix(".lock")):
            with suppress(OSError, ValueError):
                fingerprint, skipped = json.loads(note.read_text())
                return fingerprint, skipped
            checked = self._check(listing)
            note.write_text(json.dumps(checked, indent=1))
            return checked

    def _check(self, listing: Listing) -> tuple[str, dict[str, str]]:
        def hashed(entry: tuple[Path, int]) -> bytes | Unreadable:
            try:
                return hashlib.sha256(read_picture(entry[0], *self.sides).tobytes()).digest()
            except Unreadable as why:
                return why

        digest, skipped = hashlib.sha256(), {}
        for name, listed in sorted(listing.items()):
            for (path, label), pixels in zip(listed, in_parallel(hashed, listed), strict=True):
                if isinstance(pixels, Unreadable):
                    skipped[str(path)] = str(pixels)
                else:
                    digest.update(f"{name} {label} ".encode() + pixels)
        return digest.hexdigest()[:16], skipped


@functools.cache
def _opened(source: FolderSource, found: Found) -> dict[str, Split]:
    if absent := source.missing(found.root):
        raise Mistake(f"{source.name}: {absent}")
    decoded = source._without(source.listing(found.root), dict.fromkeys(found.skipped, ""))
    if _layout(decoded) != found.listed:
        raise Mistake(f"The files of {source.name} here differ from the launch's.")
    return decoded.splits


def _layout(decoded: Decoded) -> str:
    digest = hashlib.sha256()
    for name, (images, labels, _) in decoded.splits.items():
        assert isinstance(images, PictureFiles)
        digest.update(b"\0".join([name.encode(), *map(bytes, images.paths), labels.tobytes()]))
    return digest.hexdigest()[:16]
