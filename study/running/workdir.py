"""A trial's folder: a stand-in for the user's, with only the command's inputs in it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from study.planning.invocation import SMALL_BYTES, Invocation, few_files, is_relative, size_of
from study.running.read_only import read_only, way_here
from study.spec.errors import Mistake

ELSEWHERE = "absolute"
"""Within a trial's folder, it stands for the root of the file system."""
SHARE_OF_FREE_DISK = 0.25
"""The most that is copied, on a system that cannot make a link read-only."""


class Workdir:
    def __init__(self, invocation: Invocation, folder: Path) -> None:
        self.invocation, self.folder = invocation, folder
        home = invocation.home
        paths = {**invocation.brought, **invocation.writes, **invocation.absent}
        relative = [path for name, path in paths.items() if is_relative(name)]
        # The program starts deep enough in the folder for `../data` to stay within it.
        self._root = Path(os.path.commonpath([home, *relative]))
        self.cwd = self.stand_in(home)
        results = set(folder.parents[:2]) - {home, *home.parents}
        self._left_out = {*results, *invocation.writes.values()}
        self._files: list[Path] = []

    def stand_in(self, path: Path) -> Path:
        if path.is_relative_to(self._root):
            return self.folder / path.relative_to(self._root)
        return self.folder / ELSEWHERE / path.relative_to(path.anchor)

    def words(self) -> list[str]:
        invocation, words = self.invocation, list(self.invocation.words)
        for place, name in invocation.names.items():
            path = invocation.path(name)
            if name in invocation.in_place or not is_relative(name):
                path = path if name in invocation.in_place else self.stand_in(path)
                slash = "/" if name.endswith("/") else ""
                words[place] = f"{words[place].removesuffix(name)}{path}{slash}"
        return words

    def fill(self) -> None:
        """What an earlier attempt left stays."""
        invocation = self.invocation
        # These come first, so that no link lies on the way to a place where the program writes.
        self.cwd.mkdir(parents=True, exist_ok=True)
        for name, path in invocation.writes.items():
            folder = path if path.is_dir() or name.endswith("/") else path.parent
            self.stand_in(folder).mkdir(parents=True, exist_ok=True)
        for path in invocation.absent.values():
            folder = next(filter(os.path.isdir, [path, *path.parents]))
            if not any(parent in self._left_out for parent in folder.parents):
                self.stand_in(folder).mkdir(parents=True, exist_ok=True)
        for path in sorted(set(invocation.brought.values())):
            self._bring(path)

    def protection(self, scratch: Path) -> list[str]:
        """The words that keep the program from writing to an input that is no copy."""
        links = (path for path in self._files if self.stand_in(path).is_symlink())
        linked = [path for path in links if path.is_file() or path.is_dir()]
        shared = linked + [p for name, p in self.invocation.uses.items() if not is_relative(name)]
        if shared and (way := way_here()):
            return read_only(way, shared, scratch, self.folder)
        if linked:
            raise Mistake(
                f"{linked[0]} is too large to copy for each trial, and this system cannot make a "
                "link to it read-only. Give it by an absolute path, on the line and in uses=."
            )
        return []

    def tidy(self) -> None:
        """Leaves only what the program wrote."""
        for path in self._files:
            with suppress(OSError):
                ours, theirs = (copy := self.stand_in(path)).stat(), path.stat()
                is_same = (ours.st_size, ours.st_mtime_ns) == (theirs.st_size, theirs.st_mtime_ns)
                # Behind a link lies the user's own file.
                if is_same and copy.parent.resolve().is_relative_to(self.folder):
                    copy.unlink()

    def _bring(self, source: Path) -> None:
        target = self.stand_in(source)
        if not target.resolve().is_relative_to(self.folder):
            return  # It is within a folder that is linked.
        target.parent.mkdir(parents=True, exist_ok=True)
        # Wholly or not at all: os.walk would pass over a linked folder among real ones.
        if source.is_dir() and (few_files(source) is not None or not way_here()):
            target.mkdir(exist_ok=True)
        sizes = sorted((size_of(path), path) for path in self._make_folders(source))
        room: float = SMALL_BYTES
        whole = sum(size for size, path in sizes if path.is_file())
        if room < whole < SHARE_OF_FREE_DISK * shutil.disk_usage(self.folder).free:
            room = room if way_here() else whole
        for size, path in sizes:
            self._files.append(path)
            room -= size
            if os.path.lexists(target := self.stand_in(path)):
                continue
            if room >= 0:
                shutil.copy2(path, target)
            else:
                target.symlink_to(path)

    def _make_folders(self, source: Path) -> Iterator[Path]:
        """Make the source's folders, and yield what is then left to copy or link."""
        target = self.stand_in(source)
        if not source.is_dir() or not target.is_dir() or target.is_symlink():
            yield source
            return
        for entry in source.iterdir():
            if entry in self._left_out:
                continue
            is_plain = not (entry.is_symlink() or entry.name.startswith("."))
            if entry.is_dir() and (is_plain or not way_here()):
                if any(map(entry.samefile, entry.parents)):
                    continue  # A link to a folder above it has no end.
                self.stand_in(entry).mkdir(exist_ok=True)
            yield from self._make_folders(entry)
