"""Decoded data sets, stored once under their fingerprint, for every worker to map."""

import functools
import hashlib
import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from filelock import FileLock


class Images(Protocol):
    """A uint8 array shaped (count, channels, height, width), or files that act as one."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


class Split(NamedTuple):
    images: Images
    labels: np.ndarray


@dataclass(frozen=True)
class Decoded:
    splits: dict[str, Split]
    unreadable: int = 0

    @property
    def summary(self) -> str:
        counts = " and ".join(f"{len(s.labels):,} {name}" for name, s in self.splits.items())
        skipped = f"; {self.unreadable:,} unreadable, skipped" if self.unreadable else ""
        return f"{counts} images{skipped}"


def decoded_once(stamp: str, decode: Callable[[], Decoded]) -> tuple[str, Decoded]:
    """The fingerprint and the arrays. `stamp` changes whenever the files behind them may have."""
    folder = cache_folder() / "decoded"
    folder.mkdir(parents=True, exist_ok=True)
    note = folder / f"{stamp}.json"
    with FileLock(folder / f"{stamp}.lock"):
        try:
            known = json.loads(note.read_text())
            splits = mapped.__wrapped__(known["fingerprint"])
            if fingerprint(splits) == known["fingerprint"]:
                return known["fingerprint"], Decoded(splits, known["unreadable"])
        except (OSError, ValueError, EOFError):
            pass  # Absent or damaged: either way it is decoded again.
        decoded = decode()
        digest = fingerprint(decoded.splits)
        (folder / digest).mkdir(exist_ok=True)
        for name, split in decoded.splits.items():
            for part, array in split._asdict().items():
                with _replacing(folder / digest / f"{name}.{part}.npy") as partial:
                    np.save(partial, array)
        with _replacing(folder / digest / "splits.json") as partial:
            partial.write_text(json.dumps(list(decoded.splits)))
        note.write_text(json.dumps({"fingerprint": digest, "unreadable": decoded.unreadable}))
        mapped.cache_clear()
        return digest, decoded


@functools.cache
def mapped(digest: str) -> dict[str, Split]:
    folder = cache_folder() / "decoded" / digest
    return {
        name: Split(*(np.load(folder / f"{name}.{part}.npy", "r") for part in Split._fields))
        for name in json.loads((folder / "splits.json").read_text())
    }


def fingerprint(splits: dict[str, Split]) -> str:
    digest = hashlib.sha256()
    for name, (images, labels) in sorted(splits.items()):
        digest.update(f"{name} {images.shape}".encode())
        digest.update(np.ascontiguousarray(images).data)
        digest.update(labels.astype("<i8").tobytes())
    return digest.hexdigest()[:16]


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
