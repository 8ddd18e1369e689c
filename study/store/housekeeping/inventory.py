"""Which study each stored file serves, and which files serve none."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from rich.filesize import decimal

from study.spec.space import SCALES
from study.store.catalog import Catalog
from study.store.files import Files
from study.store.heartbeat import STUDY_LOCK, is_held
from study.store.housekeeping.counted import counted_records
from study.store.keys import TaskKey
from study.store.layout import FOLDERS, LIVE, STUDIES, TENSORBOARD, TRIALS, Launched
from study.store.manifest import MANIFEST, Manifest
from study.store.records import WEIGHTS
from study.store.tasks import study_tasks

TASK_FILE = re.compile(rf"(?:{TRIALS}|{LIVE})/([0-9a-f]+(?:/[0-9a-f]+)?)/[^/]+")
SCRIPT_FILE = re.compile(rf"{FOLDERS}/([0-9a-f]+)(?:\.[^/]+)?/.+", re.DOTALL)
STUDY_FILE = re.compile(rf"(?:{STUDIES}|{TENSORBOARD})/([^/]+)/({'|'.join(SCALES)})/(.+)")

Sizes = dict[str, int]
"""Files' sizes, by path."""


def keys_of(manifests: Iterable[Manifest]) -> set[TaskKey]:
    return {task.key for manifest in manifests for task in study_tasks(manifest)}


def disk_use(sizes: Sizes) -> str:
    weights = sum(size for path, size in sizes.items() if path.endswith(f".{WEIGHTS}"))
    unfinished = sum(size for path, size in sizes.items() if path.startswith(f"{LIVE}/"))
    parts = f"weights {decimal(weights)}, checkpoints {decimal(unfinished)}"
    return f"{decimal(sum(sizes.values()))} ({parts})"


class Inventory:
    """List before reading manifests: a launch names a trial before it writes the trial's files."""

    def __init__(self, files: Files) -> None:
        self.catalog = Catalog(files)
        self.by_key: dict[TaskKey, Sizes] = defaultdict(dict)
        self.by_study: dict[Launched, Sizes] = defaultdict(dict)
        self.with_lock: set[Launched] = set()
        """The studies that have a lock file, held or not."""
        sizes = dict(_written_by_scripts(files.folder)) if files.folder else {}
        for folder in (TRIALS, LIVE, STUDIES, TENSORBOARD):
            sizes |= files.sizes(folder)
        self.total = sum(sizes.values())
        for path, size in sizes.items():
            if match := TASK_FILE.fullmatch(path) or SCRIPT_FILE.fullmatch(path):
                self.by_key[TaskKey(match[1])][path] = size
            elif (match := STUDY_FILE.fullmatch(path)) and match[3].startswith(STUDY_LOCK):
                self.with_lock.add(Launched(match[1], match[2]))
            elif match:
                self.by_study[Launched(match[1], match[2])][path] = size

    def sizes(self, keys: Iterable[TaskKey], studies: Iterable[Launched] = ()) -> Sizes:
        each = [*map(self.by_key.get, keys), *map(self.by_study.get, studies)]
        return {path: size for sizes in each if sizes for path, size in sizes.items()}

    def stranded(self, every: list[Manifest]) -> tuple[set[TaskKey], set[Launched]]:
        """The keys that no study lists, and the studies that have files but no manifest."""
        studies = self.by_study.items()
        folders = {study for study, paths in studies if f"{study.folder}/{MANIFEST}" not in paths}
        idle = {study for study in folders if not is_held(self.catalog.files, study)}
        return self.by_key.keys() - keys_of(every), idle

    def replaced(self, every: list[Manifest]) -> Sizes:
        """The files of results that no study counts any more, though it lists their tasks."""
        catalog = self.catalog
        # A running launch lists a result's version only after the result is stored.
        running = [manifest for manifest in every if is_held(catalog.files, manifest)]
        counted = {name for manifest in every for name in counted_records(manifest, catalog)}
        found: Sizes = {}
        for key in keys_of(every) - keys_of(running) - catalog.damaged.keys():
            for record in (record for record in catalog.every(key) if record.name not in counted):
                starts = (record.path(""), f"{FOLDERS}/{key}.{record.attempt}/")
                found |= {p: size for p, size in self.by_key[key].items() if p.startswith(starts)}
        return found


def _written_by_scripts(results: Path) -> Iterator[tuple[str, int]]:
    """The sizes of scripts' files. `Files.sizes` would follow links to the user's data."""
    for within, _, names in os.walk(results / FOLDERS):
        for path in (Path(within, name) for name in names):
            with suppress(FileNotFoundError):
                yield path.relative_to(results).as_posix(), path.lstat().st_size
