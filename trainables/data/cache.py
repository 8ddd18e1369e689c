"""Decoded data sets, stored once under their fingerprint, for every worker to map."""

import functools
import hashlib
import json
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from filelock import FileLock
from numpy.typing import ArrayLike

from study.spec.wording import printable, some

NAMED = 10


class Images(Protocol):
    """A uint8 array shaped (count, channels, height, width), or files that act as one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


class Split(NamedTuple):
    images: Images
    labels: np.ndarray


def stacked(images: ArrayLike, labels: ArrayLike) -> Split:
    """Of images shaped (height, width, channels), as Pillow gives them."""
    return Split(np.asarray(images).transpose(0, 3, 1, 2).copy(), np.asarray(labels))


@dataclass(frozen=True)
class Decoded:
    splits: dict[str, Split]
    skipped: Mapping[str, str] = field(default_factory=dict)
    """Why, by the name of the file or row."""
    classes: tuple[str, ...] = ()
    """Where only the files can tell."""
    notes: tuple[str, ...] = ()
    names: Mapping[str, list[str]] = field(default_factory=dict)
    """Each picture's file or row, by split. They are no part of the fingerprint."""

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for name, (images, labels) in sorted(self.splits.items()):
            digest.update(f"{name} {images.shape}".encode())
            digest.update(np.ascontiguousarray(images).data)
            digest.update(labels.astype("<i8").tobytes())
        digest.update(printable("\0".join(self.classes)).encode())
        return digest.hexdigest()[:16]

    def summary(self, stamp: str) -> str:
        *others, last = (f"{len(split.labels):,} {name}" for name, split in self.splits.items())
        text = " and ".join(filter(None, [", ".join(others), last])) + " images"
        if self.classes:
            text += f", in {len(self.classes):,} classes: {some(self.classes, NAMED)}"
        lines = [text, *self.notes]
        if skipped := [f"{name} ({why})" for name, why in self.skipped.items()]:
            lines.append(f"Skipped {len(skipped):,}: {some(skipped, NAMED, '; ')}.")
        if len(skipped) > NAMED:
            lines.append(f"All are listed in {note_of(stamp)}.")
        return printable("\n".join(lines))


def decoded_once(stamp: str, decode: Callable[[], Decoded], anew: bool) -> tuple[str, Decoded]:
    """The fingerprint and the arrays. `stamp` changes whenever the files behind them may have."""
    note = note_of(stamp)
    with FileLock(note.with_suffix(".lock")):
        # Absent or damaged: either way it is decoded again.
        with suppress(OSError, ValueError, EOFError, KeyError):
            known = json.loads(note.read_text())
            splits = mapped.__wrapped__(known["fingerprint"])
            kept = Decoded(splits, known["skipped"], tuple(known["classes"]), tuple(known["notes"]))
            if not anew and kept.fingerprint == known["fingerprint"]:
                return known["fingerprint"], kept
        decoded = decode()
        folder = note.parent / decoded.fingerprint
        folder.mkdir(exist_ok=True)
        for name, split in decoded.splits.items():
            for part, array in split._asdict().items():
                with _replacing(folder / f"{name}.{part}.npy") as partial:
                    np.save(partial, array)
        with _replacing(folder / "splits.json") as partial:
            partial.write_text(json.dumps(list(decoded.splits)))
        facts = {name: getattr(decoded, name) for name in ("skipped", "classes", "notes", "names")}
        note.write_text(json.dumps({"fingerprint": folder.name, **facts}, indent=1))
        mapped.cache_clear()
        return folder.name, decoded


def note_of(stamp: str) -> Path:
    """The file that says what was found in a set's files."""
    folder = cache_folder() / "decoded"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{stamp}.json"


@functools.cache
def mapped(digest: str) -> dict[str, Split]:
    folder = cache_folder() / "decoded" / digest
    return {
        name: Split(*(np.load(folder / f"{name}.{part}.npy", "r") for part in Split._fields))
        for name in json.loads((folder / "splits.json").read_text())
    }


def cache_folder() -> Path:
    # Not under --data, which is often read-only. Imported here: a bare training machine lacks it.
    import platformdirs

    return platformdirs.user_cache_path("shapestudy")


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """Workers may have the old file mapped, so it is replaced, never overwritten."""
    partial = path.with_name(f"{secrets.token_hex(4)}.{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
