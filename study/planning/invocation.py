"""One trial's command line, and what becomes of each path in it."""

import os
import re
import shutil
from itertools import islice
from pathlib import Path
from typing import Any

from study.spec.command import Command, filled
from study.spec.errors import Mistake
from study.spec.paths import expanded

SCRIPTS = (".py", ".sh", ".r", ".jl", ".m", ".js", ".lua")
SEARCH_PATHS = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")
SMALL_BYTES = 2**24
"""The most of a file or a folder that is copied into a trial's folder."""
MOST_FILES = 5000
"""A folder with more is linked as a whole."""


class Invocation:
    """Each dict maps a name, as the user wrote it, to the path that it has from `home`."""

    def __init__(self, command: Command, config: Any, seed: int, home: Path) -> None:
        self.command, self.home = command, home
        self.words = filled(command.words, config, seed)
        self.start = len(command.words) - len(command.arguments)
        """The program's place among the words."""
        self.uses = {name: self.path(name) for name in filled(command.uses, config, seed)}
        self.writes = {name: self.path(name) for name in filled(command.writes, config, seed)}
        self.brought = {name: path for name, path in self.uses.items() if is_relative(name)}
        self.in_place = {name: path for name, path in self.uses.items() if not is_relative(name)}
        self.absent: dict[str, Path] = {}
        """Words that name nothing yet, or an empty folder. They may be outputs."""
        self.script: Path | None = None
        self.names: dict[int, str] = {}
        """The path in each word, by the word's place."""
        self.metrics_file = "".join(filled([command.metrics_file or ""], config, seed))

    def path(self, name: str) -> Path:
        return Path(os.path.normpath(self.home / expanded(name)))

    def settle(self) -> "Invocation":
        """Decides on every path, or asks."""
        after_program = self.words[self.start + 1 : self.start + 2]
        for name in [*self.uses, *(word for word in after_program if is_script(word))]:
            if not self.path(name).exists():
                raise Mistake(f"The command needs {name}, which is not in {self.home}.")
            if self.path(name) in self.writes.values():
                raise Mistake(f"{name} is read, so it cannot be in writes, which start empty.")
        if self.metrics_file:
            fixed = self.metrics_file
            if "*" in fixed:
                fixed = os.path.dirname(fixed.partition("*")[0])  # noqa: PTH120
            self.writes[fixed] = self.path(fixed)
        # The trial's folder itself starts empty anyway.
        self.writes = {name: path for name, path in self.writes.items() if path != self.home}
        for place, word in enumerate(self.words):
            if self.words[place - 1] == "-m" and (module := self.module(word)):
                self.in_place[word] = module
            elif (found := self._name_in(word, place)) is not None:
                self.names[place] = found
                self._settle(found, self.path(found), place == self.start)
        if self.script and self.script in self.in_place.values() and _goes_home(self.script):
            raise Mistake(
                f"{self.script.name} changes to its own folder, which all trials would share. "
                "List it in uses= by a relative path, with the scripts and data that it needs."
            )
        named = [self.path(name) for name in self.names.values()]
        for name, path in self.writes.items():
            related = (path.is_relative_to(other) or other.is_relative_to(path) for other in named)
            if not is_relative(name) and not any(related):
                raise Mistake(
                    f"All trials would share {name}: it is absolute, and the line does not name "
                    "it. Let the script take it as an argument, or write to a relative path."
                )
        return self

    def module(self, word: str) -> Path | None:
        stem = self.home / word.replace(".", "/")
        return next(filter(os.path.isfile, [Path(f"{stem}.py"), stem / "__main__.py"]), None)

    def _name_in(self, word: str, place: int) -> str | None:
        """The path in a word such as `data`, `--data=data` or `DATA=data`."""
        if place == self.start:
            return word if "/" in word and (is_relative(word) or is_script(word)) else None
        key, equals, value = word.partition("=")
        name = value if equals and not os.path.exists(self.path(word)) else word  # noqa: PTH110
        path = self.path(name)
        if place < self.start and key in SEARCH_PATHS:
            return None
        if is_relative(name):
            return None if path == self.home or "*" in name else name
        is_path = len(path.parts) > 1 and os.path.isdir(Path(*path.parts[:2]))  # noqa: PTH112
        is_tool = path.parent.name == "bin" and shutil.which(path)
        return name if is_path and not is_tool and not path.is_char_device() else None

    def _settle(self, name: str, path: Path, is_program: bool) -> None:
        exists = os.path.exists(path)  # noqa: PTH110
        declared = [*self.uses.values(), *self.writes.values()]
        nearest = max(filter(path.is_relative_to, declared), key=lambda p: p.parts, default=None)
        if exists and path.is_file() and (is_program or is_script(name)):
            is_first = self.script is None and is_script(name)
            self.script = path if is_first else self.script
            is_used = is_script(name) and nearest in self.brought.values()
            is_copied = is_used or (is_first and bool(self.command.writes))
            (self.brought if is_copied else self.in_place)[name] = path
        elif nearest in self.writes.values():
            self.absent[name] = path
        elif exists and nearest:
            if nearest in self.in_place.values():
                self.in_place[name] = path
        elif exists and path.is_file() and is_small(path):
            self.brought[name] = path
        elif is_relative(name) and not (exists and _has_content(path)):
            self.absent[name] = path
        else:
            read = f"uses=[{name!r}] if the program only reads it, or " if exists else ""
            raise Mistake(
                f"The command names {name}, which all trials would share. Give the Command "
                f"{read}writes=[{name!r}], and each trial gets an empty one of its own."
            )


def is_relative(name: str) -> bool:
    return not expanded(name).is_absolute()


def is_script(name: str) -> bool:
    return name.lower().endswith(SCRIPTS)


def is_small(path: Path) -> bool:
    files = few_files(path)
    return files is not None and sum(map(size_of, files)) <= SMALL_BYTES


def few_files(path: Path) -> list[Path] | None:
    """The files at a path, or None if there are too many."""
    every = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    files = list(islice(every, MOST_FILES + 1)) if path.is_dir() else [path]
    return files if len(files) <= MOST_FILES else None


def size_of(path: Path) -> float:
    """A pipe or a broken link cannot be copied."""
    return path.stat().st_size if path.is_file() else float("inf")


def _goes_home(script: Path) -> bool:
    changes = rb"(?m)^[^#\n]*(?:\b(?:cd|pushd) +[\"']?[$`]|\bchdir\()"
    finds_itself = rb"\$\{?0|BASH_SOURCE|__file__"
    source = script.read_bytes()
    return bool(re.search(changes, source) and re.search(finds_itself, source))


def _has_content(path: Path) -> bool:
    return not path.is_dir() or any(path.iterdir())
