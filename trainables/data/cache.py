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

from study import Mistake
from study.spec.wording import printable, some

NAMED = 10
ARRAYS = ("images", "labels")


class Images(Protocol):
    """A uint8 array shaped (count, channels, height, width), or files that act as one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


class Split(NamedTuple):
    images: Images
    labels: np.ndarray
    attributes: Mapping[str, np.ndarray] = {}
    """By name, a text or a whole number for each picture."""


def pixels_part(fingerprint: str) -> str:
    """The part that seeds the draws. What follows a dash stands for the attributes."""
    return fingerprint.partition("-")[0]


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
        for name, (images, labels, _) in sorted(self.splits.items()):
            digest.update(f"{name} {images.shape}".encode())
            digest.update(np.ascontiguousarray(images).data)
            digest.update(labels.astype("<i8").tobytes())
        digest.update(printable("\0".join(self.classes)).encode())
        if not any(split.attributes for split in self.splits.values()):
            return digest.hexdigest()[:16]
        of_attributes = hashlib.sha256(self.attributes_json.encode())
        return f"{digest.hexdigest()[:16]}-{of_attributes.hexdigest()[:16]}"

    @property
    def attributes_json(self) -> str:
        columns: dict[str, dict[str, list[str | int]]] = {name: {} for name in self.splits}
        for name, split in self.splits.items():
            for attribute, values in split.attributes.items():
                if np.shape(values) != split.labels.shape:
                    raise Mistake(f"{attribute!r} needs one value for each {name} picture.")
                columns[name][attribute] = np.asarray(values).tolist()
        return json.dumps(columns, sort_keys=True)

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
        fingerprint = decoded.fingerprint
        folder = note.parent / pixels_part(fingerprint)
        folder.mkdir(exist_ok=True)
        for name, split in decoded.splits.items():
            for part in ARRAYS:
                with _replacing(folder / f"{name}.{part}.npy") as partial:
                    np.save(partial, getattr(split, part))
        with _replacing(folder / "splits.json") as partial:
            partial.write_text(json.dumps(list(decoded.splits)))
        if fingerprint != folder.name:
            with _replacing(folder / f"{fingerprint}.json") as partial:
                partial.write_text(decoded.attributes_json)
        facts = {name: getattr(decoded, name) for name in ("skipped", "classes", "notes", "names")}
        note.write_text(json.dumps({"fingerprint": fingerprint, **facts}, indent=1))
        mapped.cache_clear()
        return fingerprint, decoded


def note_of(stamp: str) -> Path:
    """The file that says what was found in a set's files."""
    folder = cache_folder() / "decoded"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{stamp}.json"


@functools.cache
def mapped(fingerprint: str) -> dict[str, Split]:
    folder = cache_folder() / "decoded" / pixels_part(fingerprint)
    listed = "{}" if fingerprint == folder.name else (folder / f"{fingerprint}.json").read_text()
    columns, splits = json.loads(listed), {}
    for name in json.loads((folder / "splits.json").read_text()):
        images, labels = (np.load(folder / f"{name}.{part}.npy", "r") for part in ARRAYS)
        attributes = {key: np.array(values) for key, values in columns.get(name, {}).items()}
        splits[name] = Split(images, labels, attributes)
    return splits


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
