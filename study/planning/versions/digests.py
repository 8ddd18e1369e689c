"""Digests of files and folders by their content. Sizes and times only save reading them again."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from study.planning.code.statements import short_hash
from study.planning.versions.observer.sitecustomize import SMALL_BYTES, stamp_of
from study.store.files import Files

ABSENT = ""
# A clock may tick too slowly to tell a second write from the first.
SETTLED_AFTER_NANOSECONDS = 2 * 10**9


def cache_folder() -> Path:
    return platformdirs.user_cache_path("shapestudy")


def digest_of(path: str, left_out: tuple[str, ...]) -> str:
    """A folder counts without its Python files, which count as code if they are run."""
    if Path(path).is_dir():
        inside = (file for file in files_in(path, left_out) if not file.endswith(".py"))
        digests = _remembered(path, [file.removeprefix(path) for file in inside])
        return short_hash(json.dumps(digests, sort_keys=True))
    if (stamp := stamp_of(path)) is None:
        return ABSENT
    return _read(path) if stamp[0] <= SMALL_BYTES else _remembered(path, [""])[""]


def files_in(folder: str, left_out: tuple[str, ...]) -> Iterator[str]:
    """Through links too. Hidden files and virtual environments are no part of it."""
    seen = set()
    for within, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(within)
        if real in seen or f"{within}/".startswith(left_out) or "pyvenv.cfg" in names:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        yield from (f"{within}/{name}" for name in names if not name.startswith("."))


def _remembered(root: str, names: list[str]) -> dict[str, str]:
    cache, entry = Files(cache_folder() / "digests"), f"{short_hash(root)}.json"
    known, kept, digests = {}, {}, {}
    with suppress(OSError, ValueError):
        known = json.loads(cache.read(entry))
    settled = time.time_ns() - SETTLED_AFTER_NANOSECONDS
    for name in names:
        stamp, (before, digest) = stamp_of(root + name), known.get(name, (None, ABSENT))
        digests[name] = digest if stamp == before else _read(root + name)
        if stamp and stamp[-1] < settled:
            kept[name] = [stamp, digests[name]]
    if kept != known:
        with suppress(OSError):
            cache.write(entry, json.dumps(kept).encode())
    return digests


def _read(path: str) -> str:
    with suppress(OSError):
        if Path(path).is_file():  # Opening a pipe would wait for ever.
            with Path(path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return ABSENT
